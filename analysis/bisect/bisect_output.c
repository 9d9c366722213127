#include "analysis/bisect/bisect_output.h"

#include <sys/param.h>

#include "analysis/render/sections.h"
#include "analysis/study/command_line.h"
#include "analysis/wording/figures.h"
#include "analysis/wording/sentences.h"

enum { MAX_CANDIDATES = 20, MAX_SUBJECT = 60, MAX_REASON = 70 };

static struct interval interval_of(const struct measurement *measurement)
{
    return interval_of_normal(measurement->value,
                              hypot(measurement->error, measurement->systematic_sd));
}

char *bisection_describe(const struct measurement *measurement, const struct note *reason)
{
    if (!isnan(measurement->value))
        return xstrdup(format_interval(interval_of(measurement)).text);
    AUTO_FREE char *brief = sentence_brief(reason, MAX_REASON);
    return xasprintf("skipped: %s", brief);
}

static double level_pct(const struct search *search, size_t commit)
{
    return 100 * expm1(search_level(search, commit).value);
}

static char *describe_step(const struct search *search, size_t from, size_t to,
                           const struct estimate *step)
{
    struct interval interval = estimate_interval(step);
    return xasprintf("from %+.2f%% to %+.2f%%, by %+.2f points (%+.2f to %+.2f)",
                     level_pct(search, from), level_pct(search, to), interval.change_pct,
                     interval.low_pct, interval.high_pct);
}

/* The model is not exact enough for more nines. */
static char *describe_chance(double chance)
{
    return chance > 0.99 ? xstrdup("over 99%") : xasprintf("%.2g%%", 100 * chance);
}

static void add_found(struct sections *sections, const struct bisection *bisection)
{
    const struct search *search = bisection->search;
    const struct commit *all = search->commits->items, *best = &all[search->best];
    AUTO_FREE char *chance = describe_chance(search->chances[search->best]);
    AUTO_FREE char *step = describe_step(search, search->parent, search->best, &search->step);
    sections_caption(sections, "The first bad commit, with a probability of %s:", chance);
    sections_code(sections, "%s %s", best->hash, best->subject);
    if (isnan(search->step.value))
        sections_say(sections, "It cannot be measured itself, and is known by its children.");
    else
        sections_say(sections, "Against %.10s it takes the overhead %s.", all[search->parent].hash,
                     step);
}

static void add_more_steps(struct sections *sections, const struct bisection *bisection)
{
    const struct search *search = bisection->search;
    const struct commit *all = search->commits->items;
    sections_say(sections, "That is not the whole difference: there is more than one step. To look "
                           "before it, and after it:");
    size_t ranges[][2] = {{GOOD_END}, {0, search->commits->count - 1}};
    search_neighbours(search, &ranges[0][1], &ranges[1][0]);
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (ranges[i][0] == ranges[i][1] || !all[ranges[i][1]].subject)
            continue;
        AUTO_FREE char *command =
            command_line_to_bisect(bisection->plan, 1, bisection->target, bisection->workload,
                                   all[ranges[i][0]].hash, all[ranges[i][1]].hash);
        sections_code(sections, "%s%s", command, bisection->first_parent ? " --first-parent" : "")
            ->depth = 1;
    }
}

static bool is_skipped(const struct search *search, size_t commit)
{
    for (size_t m = 0; m < search->count; m++)
        if (search->measurements[m].commit == commit && isnan(search->measurements[m].value))
            return true;
    return false;
}

static void add_several(struct sections *sections, const struct search *search)
{
    AUTO(candidates) candidates = search_candidates(search);
    sections_caption(sections,
                     "It is one of %zu commits that cannot be told apart%s:", candidates.count,
                     candidates.count > MAX_CANDIDATES ? " (JSON holds them all)" : "");
    struct table *table = sections_table(sections, "lrll");
    TABLE_ADD(table, "commit", "probability", "", "subject");
    for (size_t i = 0; i < MIN(candidates.count, MAX_CANDIDATES); i++) {
        size_t commit = candidates.items[i];
        table_add(table, "%.12s", search->commits->items[commit].hash);
        strlist_take(&table->cells, describe_chance(search->chances[commit]));
        TABLE_ADD(table, is_skipped(search, commit) ? "skipped" : "");
        table_add_short(table, search->commits->items[commit].subject, MAX_SUBJECT);
    }
}

static void add_outcome(struct sections *sections, const struct bisection *bisection)
{
    const struct search *search = bisection->search;
    const struct commits *commits = search->commits;
    AUTO_FREE char *ends = describe_step(search, GOOD_END, commits->count - 1, &search->ends);
    sections_say(sections, "Over the %zu commit%s after %.10s, the overhead of %s/%s goes %s.",
                 commits->suspects, commits->suspects == 1 ? "" : "s", commits->items->hash,
                 bisection->target, bisection->workload, ends);
    if (search->state == SEARCH_FOUND)
        add_found(sections, bisection);
    else if (search->state == SEARCH_SEVERAL)
        add_several(sections, search);
    else if (search->state == SEARCH_NO_STEP)
        sections_say(sections,
                     "No commit is named: the search led to %.10s, which shows no step from its "
                     "parent. The cost may have changed a little at a time, in more than one step.",
                     commits->items[search->best].hash);
    else if (estimate_is_stuck(&search->ends))
        sections_say(sections,
                     "No commit is named: the ends are on a single layout each, and differ by no "
                     "more than the luck of their links explains. 'fpab report' on one of the "
                     "studies says why its layouts could not be varied.");
    else
        sections_say(
            sections, "The ends do not differ%s, so there is no commit to find. %s",
            search->state == SEARCH_ENDS_ALIKE ? "" : " beyond noise",
            search->state == SEARCH_ENDS_ALIKE
                ? "An alarm may come from the compiler, or show on another processor only."
                : "A smaller --precision and a longer --time-limit would show a smaller step.");
    if (search_is_partial(search))
        add_more_steps(sections, bisection);
    if (search->ends.systematic_sd > 0)
        sections_say(
            sections,
            "Each commit is on a single layout, and its interval includes the luck of its link.");
    AUTO_FREE char *others = strlist_join(bisection->others, ", ");
    if (bisection->others->count)
        sections_say(sections, "These changed too, and --only follows one of them: %s.", others);
}

static void add_functions(struct sections *sections, const struct bisection *bisection)
{
    const struct function_changes *changes = bisection->function_changes;
    bool rose = search_rose(bisection->search);
    if (!changes->count) {
        sections_say(sections, "No function is named: %s.",
                     bisection->unprofiled ? bisection->unprofiled : "the profiles show no change");
        return;
    }
    sections_caption(sections, "%s %s. What frame pointers add to each, in percent of the whole:",
                     changes->items->shown ? "The functions that"
                                           : "No function's change is beyond chance. "
                                             "These are the likeliest to have",
                     !rose                   ? "stopped paying"
                     : changes->items->shown ? "began to pay"
                                             : "begun to pay");
    struct table *table = sections_table(sections, "llrrrr");
    TABLE_ADD(table, "function", "file", "time before", "after", "instructions before", "after");
    for (const struct function_change *change = changes->items;
         change < changes->items + changes->count; change++) {
        table_add_short(table, change->name, MAX_SUBJECT);
        TABLE_ADD(table, change->object);
        table_add_number(table, "%+.1f", change->time_pct[!rose]);
        table_add_number(table, "%+.1f", change->time_pct[rose]);
        table_add_number(table, "%+.1f", change->instructions_pct[!rose]);
        table_add_number(table, "%+.1f", change->instructions_pct[rose]);
    }
}

static void add_commits(struct sections *sections, const struct bisection *bisection)
{
    const struct search *search = bisection->search;
    sections_caption(sections, "The %zu studies are in %s. By commit, oldest first:", search->count,
                     bisection->dir);
    struct table *table = sections_table(sections, "lrll");
    TABLE_ADD(table, "commit", "studies", "overhead", "subject");
    for (size_t c = 0; c < search->commits->count; c++) {
        const struct commit *commit = &search->commits->items[c];
        size_t studies = 0, last = 0;
        for (size_t m = 0; m < search->count; m++)
            if (search->measurements[m].commit == c) {
                studies++;
                last = m;
            }
        if (!studies)
            continue;
        struct estimate level = search_level(search, c);
        table_add(table, "%.10s", commit->hash);
        table_add(table, "%zu", studies);
        AUTO_FREE char *result = bisection_describe(
            &(struct measurement){c, level.value, level.error, level.systematic_sd},
            &bisection->reasons->items[last]);
        table_add_short(table, result, 40);
        const char *stand_in = c ? "(where a branch began)" : "(the good end)";
        table_add_short(table, commit->subject ? commit->subject : stand_in, 44);
    }
}

void bisection_text(struct strbuf *out, const struct bisection *bisection, size_t width)
{
    AUTO(sections) sections = {0};
    add_outcome(&sections, bisection);
    if (bisection->search->state == SEARCH_FOUND || bisection->search->state == SEARCH_SEVERAL)
        add_functions(&sections, bisection);
    add_commits(&sections, bisection);
    sections_text(out, &sections, width);
}

static void put_steps(json *root, const struct bisection *bisection)
{
    const struct search *search = bisection->search;
    json *steps = json_set(root, "steps", json_array());
    for (size_t m = 0; m < search->count; m++) {
        const struct measurement *measurement = &search->measurements[m];
        json *step = json_push(steps, json_object());
        json_set(step, "commit", json_string(search->commits->items[measurement->commit].hash));
        interval_put(step, interval_of(measurement));
        json_set(step, "skipped", json_bool(isnan(measurement->value)));
        sentence_put(step, "reason",
                     isnan(measurement->value) ? &bisection->reasons->items[m] : NULL);
        json_set(step, "study", json_string(bisection->studies->items[m]));
    }
}

static void put_functions(json *root, const struct bisection *bisection)
{
    bool rose = search_rose(bisection->search);
    json *functions = json_set(root, "functions", json_array());
    for (size_t i = 0; i < bisection->function_changes->count; i++) {
        const struct function_change *change = &bisection->function_changes->items[i];
        json *item = json_push(functions, json_object());
        json_set(item, "name", json_string(change->name));
        json_set(item, "object", json_string(change->object));
        json_set(item, "beyond_chance", json_bool(change->shown));
        json_set(item, "time_before_pct", json_number(change->time_pct[!rose]));
        json_set(item, "time_after_pct", json_number(change->time_pct[rose]));
        json_set(item, "instructions_before_pct", json_number(change->instructions_pct[!rose]));
        json_set(item, "instructions_after_pct", json_number(change->instructions_pct[rose]));
    }
    json_set(root, "unprofiled", json_string(bisection->unprofiled));
}

void bisection_json(struct strbuf *out, const struct bisection *bisection)
{
    const struct search *search = bisection->search;
    const struct commit *all = search->commits->items;
    bool found = search->state == SEARCH_FOUND;
    AUTO_JSON json *root = json_object();
    json_set(root, "format", json_number(1));
    json_set(root, "target", json_string(bisection->target));
    json_set(root, "workload", json_string(bisection->workload));
    json_set(root, "good", json_string(all->hash));
    json_set(root, "bad", json_string(all[search->commits->count - 1].hash));
    json_set(root, "commits", json_number((double)search->commits->suspects));
    json_set(root, "outcome", json_string(search_state_names[search->state]));
    json_set(root, "first_bad", json_string(found ? all[search->best].hash : NULL));
    json_set(root, "probability", json_number(found ? search->chances[search->best] : NAN));
    AUTO(candidates) ranked = search_candidates(search);
    json *candidates = json_set(root, "candidates", json_array()),
         *chances = json_set(root, "probabilities", json_array());
    for (size_t i = 0; i < ranked.count; i++) {
        json_push(candidates, json_string(all[ranked.items[i]].hash));
        json_push(chances, json_number(search->chances[ranked.items[i]]));
    }
    interval_put(json_set(root, "ends", json_object()), estimate_interval(&search->ends));
    interval_put(json_set(root, "step", json_object()),
                 found ? estimate_interval(&search->step) : NO_INTERVAL);
    json_set(root, "partial", json_bool(search_is_partial(search)));
    put_functions(root, bisection);
    put_steps(root, bisection);
    json_set(root, "folder", json_string(bisection->dir));
    json_render(out, root);
}
