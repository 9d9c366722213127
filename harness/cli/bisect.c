/* `fpab bisect`. It measures both ends of every workload, and then follows the workload whose ends
 * differ most clearly. analysis/bisect/search.h chooses the commits. */
#include <assert.h>
#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/bisect/bisect_output.h"
#include "analysis/study/codes.h"
#include "analysis/study/processor.h"
#include "analysis/wording/sentences.h"
#include "harness/cli/bisect_studies.h"
#include "harness/cli/run.h"
#include "harness/process/interrupt.h"
#include "harness/suite/pack.h"
#include "harness/suite/pin.h"
#include "harness/tool/git.h"

struct bisect_settings {
    struct study_options study;
    const char *good, *bad;
    bool first_parent;
};

/* The search for the commit, by one workload's measurements. */
struct workload_search {
    const char *workload;
    struct search search;
    struct notes reasons;   /* for each measurement: why it has no value, or CODE_OTHER */
    struct strlist studies; /* for each measurement: the folder of its study */
};

struct bisector {
    const struct observer *observer; /* borrowed */
    struct plan plan;
    struct suite suite; /* with one target to measure */
    struct commits commits;
    struct cache cache;
    struct bisect_studies studies;
    struct workload_search *searches; /* one for each of the target's workloads */
    size_t count;
    struct workload_search *followed; /* NULL until the ends have been measured */
    struct strlist others;            /* the other workloads whose ends differ */
    double cpu_s;                     /* of the slowest run in the last study */
    struct function_changes function_changes;
    char *unprofiled; /* why the commit could not be profiled, or NULL */
};

static void bisector_release(struct bisector *bisector)
{
    for (size_t w = 0; w < bisector->count; w++) {
        search_release(&bisector->searches[w].search);
        notes_release(&bisector->searches[w].reasons);
        strlist_release(&bisector->searches[w].studies);
    }
    free(bisector->searches);
    strlist_release(&bisector->others);
    function_changes_release(&bisector->function_changes);
    free(bisector->unprofiled);
    bisect_studies_release(&bisector->studies);
    plan_release(&bisector->plan);
    suite_release(&bisector->suite);
    commits_release(&bisector->commits);
    cache_release(&bisector->cache);
}

/* Drops the targets without a git source. If none has one, they stay, and pin_find_repository()
 * says so. */
static bool choose_target(struct suite *suite, struct error *err)
{
    bool any = false;
    for (size_t t = 0; t < suite->count; t++)
        any |= pin_git_source(&suite->targets[t]) != NULL;
    for (size_t t = 0; any && t < suite->count; t++)
        if (!pin_git_source(&suite->targets[t]))
            target_drop_workloads(&suite->targets[t]);
    suite_arrange(suite);
    const struct target *owner;
    return pin_find_repository(&owner, suite, err) &&
           (suite->count == 1 ||
            error_set(err, "a bisection follows one target: choose it, as with --only '%s/*'",
                      suite->targets->name));
}

static bool read_commits(struct bisector *bisector, const struct bisect_settings *settings,
                         struct error *err)
{
    const struct target *owner;
    AUTO(git_mirror) mirror = GIT_MIRROR_INIT;
    return pin_find_repository(&owner, &bisector->suite, err) &&
           cache_open(&bisector->cache, err) &&
           git_mirror_open(&mirror, pin_git_source(owner)->location, owner->dir, &bisector->cache,
                           bisector->observer, err) &&
           git_mirror_commits(&mirror, &bisector->commits, settings->good, settings->bad,
                              settings->first_parent, err);
}

/* Makes the plan, loads and checks the suite, and lists the commits. */
static bool prepare(struct bisector *bisector, struct invocation *call, struct error *err)
{
    const struct bisect_settings *settings = call->settings;
    struct study_options options = settings->study;
    if (!settings->good || !settings->bad)
        return error_set(err, "bisect needs --good REF and --bad REF, the older and the newer end");
    if (options.variants.count > 2)
        return error_set(err, "a bisection follows one comparison: give --variants two names");
    if (!study_options_plan(&bisector->plan, &options, err) ||
        !suite_load(&bisector->suite, &call->operands, err) ||
        !suite_select(&bisector->suite, &options.only, err) ||
        !choose_target(&bisector->suite, err))
        return false;
    strlist_extend(&bisector->plan.suites, &call->operands);
    AUTO(strlist) only = {0};
    for (size_t w = 0; w < bisector->suite.targets->workload_count; w++)
        strlist_take(&only, study_glob_of(bisector->suite.targets->name,
                                          bisector->suite.targets->workloads[w].name));
    options.only = only;
    options.ref = "HEAD";
    options.resume = false;
    AUTO(session) session = session_for(&call->platform, NULL);
    AUTO(strbuf) outline = {0};
    return run_dry(&outline, &session, &options, &call->operands, err) &&
           read_commits(bisector, settings, err);
}

/* Returns a text that covers all that must be unchanged for a bisection to go on. */
static char *key_of(const struct bisector *bisector, const struct bisect_settings *settings,
                    const struct platform *platform)
{
    const struct commits *commits = &bisector->commits;
    AUTO(machine) machine = {0};
    host_describe(platform->host, &machine, bisector->plan.cpus, NULL);
    AUTO_FREE char *model = processor_describe(&machine);
    struct plan plan = bisector->plan;
    plan.seed = settings->study.seed ? plan.seed : 0;
    plan.suites = (struct strlist){0};
    AUTO_JSON json *recipe = suite_pack(&bisector->suite, 0, &plan.variants);
    AUTO_FREE char *suite = json_print(recipe, false);
    AUTO_FREE char *options = record_print(&plan_type, &plan, false);
    /* A recipe leaves out the files that are large or private. */
    const struct target *target = bisector->suite.targets;
    for (size_t w = 0; w < target->workload_count; w++) {
        AUTO_FREE char *definition = NULL;
        struct error unreadable; /* the first study will report that */
        if (session_hash_definition(&definition, &target->workloads[w], target, &unreadable))
            string_replace(&suite, xasprintf("%s%s", suite, definition));
    }
    return xasprintf("%s %s %s %s %s %s%s", commits->items->hash,
                     commits->items[commits->count - 1].hash, text_or_unknown(machine.id),
                     text_or_unknown(model), options, suite,
                     settings->first_parent ? " first parent" : "");
}

/* How many standard errors lie between the two ends, or -1 if one cannot be measured. */
static double clearness(const struct workload_search *own)
{
    const struct search *search = &own->search;
    double z = fabs(search->ends.value) / search->ends.error;
    return search->state == SEARCH_END_UNUSABLE ? -1 : isnan(z) ? 0 : z;
}

static bool ends_differ(const struct workload_search *own)
{
    return own->search.state > SEARCH_ENDS && own->search.state < SEARCH_ENDS_ALIKE;
}

/* Returns the search that chooses the next commit. As soon as the ends of some workloads differ, it
 * follows the one whose ends differ most clearly. Until then it returns one that still wants its
 * ends measured. */
static struct workload_search *leading_search(struct bisector *bisector)
{
    struct workload_search *end = bisector->searches + bisector->count, *open = NULL,
                           *best = bisector->searches;
    if (bisector->followed)
        return bisector->followed;
    for (struct workload_search *own = bisector->searches; own < end; own++) {
        open = !open && own->search.state == SEARCH_ENDS ? own : open;
        if (ends_differ(own) != ends_differ(best) ? ends_differ(own)
                                                  : clearness(own) > clearness(best))
            best = own;
    }
    if (open && !ends_differ(best))
        return open;
    for (struct workload_search *own = bisector->searches; own < end; own++)
        if (own != best && ends_differ(own))
            strlist_add(&bisector->others, own->workload);
    return bisector->followed = best;
}

/* Fills in the value of @measurement. If the @workload has none, it returns the reason. */
static struct note *read_measurement(struct measurement *measurement,
                                     const struct workload_findings *workload)
{
    const struct comparison *primary = findings_primary(workload, 1);
    const struct estimate *estimate = &primary->figure.estimate;
    /* A gain that no flag could bring is refused, unless it comes from a single layout. That may
     * cause such a gain, and the search allows for it. */
    const struct note *huge_gain = notes_find(&workload->sides[1].caveats, CODE_GAIN_TOO_LARGE);
    if (huge_gain && !workload->record->single_layout)
        return note_copy(huge_gain);
    if (workload->left_out || isnan(primary->figure.interval.low_pct))
        return primary->reason ? note_copy(primary->reason) : NOTE(CODE_TOO_FEW_PAIRS);
    measurement->value = estimate->value;
    measurement->error = estimate_normal_error(estimate);
    measurement->systematic_sd = estimate->systematic_sd;
    return NULL;
}

/* Gives a search the result of its @workload in the newest study, and prints a line about it.
 * Returns the CPU time of a run in seconds, or 0 if there is no result. */
static double add_result(struct bisector *bisector, struct workload_search *own,
                         const struct workload_findings *workload, size_t commit, bool stored)
{
    const struct strlist *studies = &bisector->studies.taken;
    const struct commits *commits = &bisector->commits;
    struct measurement measurement = {commit, NAN, NAN, 0};
    struct note *reason = read_measurement(&measurement, workload);
    AUTO_FREE char *text = bisection_describe(&measurement, reason);
    double cpu_ns = reason ? 0
                           : pairing_median(&workload->record->series, "cpu_time", 0,
                                            !workload->record->single_layout);
    search_add(&own->search, measurement);
    notes_append(&own->reasons, reason ? reason : NOTE(CODE_OTHER));
    strlist_add(&own->studies, studies->items[studies->count - 1]);
    AUTO(candidates) left = belief_candidates(own->search.chances, commits);
    AUTO_FREE char *rest = left.count ? xasprintf("; %zu left", left.count) : xstrdup("");
    observer_note(bisector->observer, "%2zu. %.10s%s %s: %s%s%s", studies->count,
                  commits->items[commit].hash,
                  commit == GOOD_END             ? " (good)"
                  : commit == commits->count - 1 ? " (bad)"
                                                 : "",
                  own->workload, text, rest, stored ? " (from before)" : "");
    return 1e-9 * cpu_ns;
}

/* Takes the study that the @leader wants next, and gives its results to the searches. */
static bool take_study(struct bisector *bisector, const struct workload_search *leader,
                       struct error *err)
{
    assert(leader && bisector->searches);
    struct workload_search *end = bisector->searches + bisector->count;
    AUTO(strlist) only = {0};
    for (struct workload_search *own = bisector->searches; own < end; own++)
        if (bisector->followed ? own == leader : own->search.state == SEARCH_ENDS)
            strlist_take(&only, study_glob_of(bisector->suite.targets->name, own->workload));
    AUTO(study) study = {0};
    bool stored;
    if (!bisect_studies_take(&bisector->studies, &study, &stored, &leader->search, &only, err))
        return false;
    AUTO(findings) findings = findings_of(&study, study.plan.margin_pct);
    size_t before = leader->search.count, commit = leader->search.next;
    double cpu_s = 0;
    for (struct workload_search *own = bisector->searches; own < end; own++)
        for (size_t w = 0; w < findings.workload_count; w++)
            if (text_equal(findings.workloads[w].record->name, own->workload) &&
                (own == leader || own->search.state == SEARCH_ENDS))
                cpu_s =
                    fmax(cpu_s, add_result(bisector, own, &findings.workloads[w], commit, stored));
    bisector->cpu_s = cpu_s > 0 ? cpu_s : bisector->cpu_s;
    return leader->search.count > before ||
           error_set(err, "the studies in %s do not follow each other: remove it to start again",
                     bisector->studies.dir);
}

static bool explain_end(const struct workload_search *own, struct error *err)
{
    const struct search *search = &own->search;
    size_t last = search->count - 1, commit = search->measurements[last].commit;
    const struct note *reason = &own->reasons.items[last];
    AUTO_FREE char *why = sentence_of(reason);
    return error_set(err, "cannot measure the %s end, %.12s (%s): %s", commit ? "bad" : "good",
                     search->commits->items[commit].hash,
                     note_is(reason, CODE_TOO_FEW_PAIRS) ? "raise --time-limit or --pairs"
                                                         : "mend that, or choose another commit",
                     why);
}

/* Returns the folder of the last study that has a value for @commit, or else of the first study. */
static const char *last_study_of(const struct workload_search *own, size_t commit,
                                 const char **hash)
{
    const struct search *search = &own->search;
    size_t found = 0;
    for (size_t m = 0; m < search->count; m++)
        if (search->measurements[m].commit == commit && !isnan(search->measurements[m].value))
            found = m;
    *hash = search->commits->items[search->measurements[found].commit].hash;
    return own->studies.items[found];
}

/* Profiles the commits before and after the change, to find the functions that pay for it. The
 * result holds without them, so only an interrupt is an error. */
static bool profile_change(struct bisector *bisector, struct error *err)
{
    const struct workload_search *own = bisector->followed;
    size_t before, after;
    search_neighbours(&own->search, &before, &after);
    const char *hashes[2];
    const char *dirs[] = {last_study_of(own, before, &hashes[0]),
                          last_study_of(own, after, &hashes[1])};
    observer_note(bisector->observer, "Profiling %.10s and %.10s", hashes[0], hashes[1]);
    AUTO_FREE char *glob = study_glob_of(bisector->suite.targets->name, own->workload);
    /* Valgrind counts the instructions of a run of half a second within a minute or two. */
    bool quick = bisector->cpu_s < 0.5, rose = search_rose(&own->search);
    AUTO(study) low_study = {0};
    AUTO(study) high_study = {0};
    const struct profile *low, *high;
    if (bisect_studies_profile(&bisector->studies, &low_study, &low, dirs[!rose], glob, quick,
                               err) &&
        bisect_studies_profile(&bisector->studies, &high_study, &high, dirs[rose], glob, quick,
                               err))
        bisector->function_changes = function_changes_of(low, high);
    else
        bisector->unprofiled = xstrdup(err->text);
    return interrupt_check(err);
}

/* Measures until the followed search is over. Fails if no workload can be measured at both ends. */
static bool find_commit(struct bisector *bisector, struct error *err)
{
    const struct target *target = bisector->suite.targets;
    for (size_t w = 0; w < target->workload_count; w++)
        *ARRAY_PUSH(bisector->searches, bisector->count) = (struct workload_search){
            target->workloads[w].name, .search = search_start(&bisector->commits)};
    const struct workload_search *leader = leading_search(bisector);
    do {
        if (!take_study(bisector, leader, err))
            return false;
        leader = leading_search(bisector);
    } while (!search_is_over(&leader->search));
    enum search_state state = leader->search.state;
    if (state == SEARCH_END_UNUSABLE)
        return explain_end(leader, err);
    return (state != SEARCH_FOUND && state != SEARCH_SEVERAL) || profile_change(bisector, err);
}

static bool conclude(struct invocation *call, const struct bisector *bisector, struct error *err)
{
    const struct bisect_settings *settings = call->settings;
    const struct workload_search *own = bisector->followed;
    const struct bisection bisection = {&own->search,
                                        bisector->suite.targets->name,
                                        own->workload,
                                        &own->studies,
                                        &own->reasons,
                                        &bisector->others,
                                        &bisector->function_changes,
                                        bisector->unprofiled,
                                        bisector->studies.dir,
                                        &bisector->plan,
                                        settings->first_parent};
    AUTO(strbuf) result = {0};
    bisection_json(&result, &bisection);
    bool stored = bisect_studies_finish(&bisector->studies, result.data, err);
    if (call->format == FORMAT_JSON)
        strbuf_puts(&call->out, result.data);
    else
        bisection_text(&call->out, &bisection, terminal_width());
    invocation_flush(call);
    return stored || invocation_fail(call, EXIT_FAILED);
}

static void ignore_note(void *context, const char *text)
{
    (void)context, (void)text;
}

static bool run(struct invocation *call, struct error *err)
{
    struct bisect_settings *settings = call->settings;
    /* The studies' own notes are dropped: each study gets one line, which says what came of it. */
    struct observer terse = call->progress.observer;
    terse.note = ignore_note;
    AUTO(bisector)
    bisector = {
        &call->progress.observer, .cache = CACHE_INIT,
        .studies = {&call->platform, &terse, &settings->study, &call->operands, .lock = -1}};
    if (!invocation_open_platform(call, err) || !prepare(&bisector, call, err))
        return false;
    AUTO_FREE char *key = key_of(&bisector, settings, &call->platform);
    if (!bisect_studies_open(&bisector.studies, &bisector.cache, key, bisector.plan.seed, err))
        return false;
    if (find_commit(&bisector, err))
        return conclude(call, &bisector, err);
    if (interrupt_signal())
        strbuf_puts(&call->advice,
                    "Every finished study is stored. To go on, repeat the command.\n");
    return invocation_fail(call, EXIT_FAILED);
}

#define AT(member) offsetof(struct bisect_settings, member)

static const struct option options[] = {
    {"good", 0, OPTION_TEXT, AT(good), "REF", "a commit from before the change"},
    {"bad", 0, OPTION_TEXT, AT(bad), "REF", "and one that descends from it, from after the change"},
    {"first-parent", 0, OPTION_FLAG, AT(first_parent), NULL,
     "take each merge as one commit, and do not search the branch that it brought in"},
    {"only", 0, OPTION_LIST, AT(study.only), "GLOB", ONLY_HELP},
    {"format", 0, OPTION_FORMAT, 0, "FORMAT", "text (default) or json"},
    {"output", 'o', OPTION_TEXT, AT(study.output), "DIR",
     "the folder for its studies (default: one in the cache)"},
    {0},
};

const struct subcommand bisect_command = {
    .name = "bisect",
    .operands = "SUITE...",
    .summary = "find the commit at which the overhead changed",
    .description =
        "Confirms that two commits of a git source differ, measures those between them "
        "until one is likely enough, and profiles it against its parent. It chooses each "
        "study's precision by the size of the step, unless you "
        "give one. The same command goes on after a kill. Your checkout is only read.",
    .example = "fpab bisect suite.yaml --good v1.2 --bad main --only lua/calls",
    .options = {options, build_options, measuring_options},
    .formats = (const char *const[]){"text", "json", NULL},
    .settings_size = sizeof(struct bisect_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
