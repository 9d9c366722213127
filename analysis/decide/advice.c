#include "analysis/decide/advice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/decide/package_studies.h"
#include "analysis/decide/remedies.h"
#include "analysis/pooled/replicates.h"
#include "analysis/study/codes.h"
#include "analysis/study/command_line.h"
#include "analysis/study/load.h"

/* More studies than MAX_EXTENDED are not extended one by one: a replicate is simpler. */
enum { MAX_EXTENDED = 4, MIN_REPLICATE_PAIRS = 32 };

#define MORE_SUFFIX "-more"

/* What the advice on all packages shares. */
struct adviser {
    const struct decisions *decisions;
    struct advice_context context;
    struct study_access **accesses; /* each study is looked up once */
    size_t access_count;
    struct index located; /* their places, by folder */
    struct index taken;   /* the new folders that commands name */
    char *collection;     /* the folder for new replicates; NULL until one is needed */
};

static void adviser_release(struct adviser *adviser)
{
    for (size_t i = 0; i < adviser->access_count; i++) {
        strlist_release(&adviser->accesses[i]->suites);
        free(adviser->accesses[i]->shipped);
        free(adviser->accesses[i]);
    }
    free(adviser->accesses);
    index_release(&adviser->located);
    index_release(&adviser->taken);
    free(adviser->collection);
}

/* One undecided package, while its advice is written. */
struct task {
    struct adviser *adviser;
    const struct decision *decision;
    const char *name;
    const struct remedy_entry *entry;
    struct package_studies studies;
    uint64_t factor; /* for --extend; 0 unless more pairs would settle it */
    struct advice *advice;
    struct strbuf words;
    struct strlist then; /* the operands of the next `fpab decide` */
};

static void task_release(struct task *task)
{
    package_studies_release(&task->studies);
    strbuf_release(&task->words);
    strlist_release(&task->then);
}

#define EACH_STUDY(own, task)                                                                      \
    for (const struct package_study *(own) = (task)->studies.items;                                \
         (own) < (task)->studies.items + (task)->studies.count; (own)++)

/* A report may depend on the names of the studies' folders, but not on where they are. */
static char *dir_of(const struct task *task, const struct package_study *own)
{
    const struct advice_context *context = &task->adviser->context;
    if (!own->dir)
        return xstrdup(context->study_dir);
    return context->locate ? xstrdup(own->dir)
                           : path_join(context->study_dir, path_base(own->name));
}

static const struct study_access *access_of(const struct task *task,
                                            const struct package_study *own)
{
    struct adviser *adviser = task->adviser;
    AUTO_FREE char *dir = dir_of(task, own);
    size_t place = index_get_or_set(&adviser->located, dir, adviser->access_count);
    if (place < adviser->access_count)
        return adviser->accesses[place];
    struct study_access *found = xcalloc(1, sizeof(*found));
    *ARRAY_PUSH(adviser->accesses, adviser->access_count) = found;
    if (adviser->context.locate)
        adviser->context.locate(found, own->study, dir);
    return found;
}

/* New folders */

/* A path in @parent, or with NULL in the current folder, that is free and that no command has. */
static char *new_folder(struct adviser *adviser, const char *parent, const char *name,
                        const char *suffix)
{
    AUTO_FREE char *plain = xstrndup(name, 64);
    for (char *c = plain; *c; c++)
        if (!strchr(c == plain ? LOWER UPPER DIGITS : LOWER UPPER DIGITS "+-.", *c))
            *c = '_';
    for (unsigned number = 1;; number++) {
        AUTO_FREE char *base = number > 1 ? xasprintf("%s-%u%s", plain, number, suffix)
                                          : xasprintf("%s%s", plain, suffix);
        char *path = parent ? path_join(parent, base) : xstrdup(base);
        if (!index_has(&adviser->taken, path) && !(adviser->context.locate && path_exists(path))) {
            index_set(&adviser->taken, path, 0);
            return path;
        }
        free(path);
    }
}

/* Whether @dir is a folder of studies that may get one more. A replicate among nights would pass
 * for a night with `fpab trend`, and one among shards would stop `fpab merge`. */
static bool takes_replicates(const char *dir, const struct findings *findings)
{
    AUTO_FREE char *header = path_join(dir, STUDY_FILE);
    if (path_exists(header) || access(dir, W_OK) != 0)
        return false;
    if (text_ends_with(dir, MORE_SUFFIX))
        return true;
    const struct replicates *all = findings->replicates;
    for (size_t i = 0; i < (all ? all->sitting_count : 1); i++) {
        const struct plan *plan = all ? &all->sittings[i].study.plan : &findings->study->plan;
        if (plan->nightly || plan->shard)
            return false;
    }
    for (size_t t = 0; t < findings->target_count; t++)
        if (findings->targets[t].recent_nights)
            return false;
    return true;
}

static const char *collection_of(struct adviser *adviser)
{
    const struct strlist *dirs = adviser->context.dirs;
    for (size_t i = dirs->count; i-- > 0 && adviser->context.locate && !adviser->collection;)
        if (takes_replicates(dirs->items[i], adviser->decisions->findings))
            adviser->collection = xstrdup(dirs->items[i]);
    if (!adviser->collection) {
        AUTO_FREE char *real = adviser->context.locate ? realpath(dirs->items[0], NULL) : NULL;
        adviser->collection =
            new_folder(adviser, NULL, real ? path_base(real) : "study", MORE_SUFFIX);
    }
    return adviser->collection;
}

/* Commands */

static void add_duration(struct strbuf *out, double seconds)
{
    if (seconds < 100)
        strbuf_printf(out, "%.0f s", ceil(seconds));
    else
        strbuf_printf(out, seconds < 6000 ? "%.0f min" : "%.1f h",
                      seconds < 6000 ? seconds / 60 : seconds / 3600);
}

static void add_in_place(struct task *task, const struct package_study *own, uint64_t factor)
{
    AUTO_FREE char *dir = dir_of(task, own);
    strlist_take(&task->advice->commands,
                 command_line_to_go_on(&access_of(task, own)->suites, dir, task->name, factor));
}

/* The suites to name for a new study like @own, if any. Naming them skips the question that
 * `fpab replicate` asks about a stranger's commands, so they must be the user's own. */
static struct strlist suites_to_name(struct task *task, const struct package_study *own,
                                     const char *processor)
{
    const struct study_access *access = access_of(task, own);
    struct strlist suites = {0};
    bool is_own = access->made_here && access->suites.count && !access->shipped;
    bool is_edited = task->entry->action == ACTION_EDIT || task->advice->first;
    if (task->entry->action == ACTION_EDIT && !is_own)
        strlist_take(&suites, new_folder(task->adviser, NULL, task->name, "-changed.yaml"));
    else if (is_own && (is_edited || access->unchanged) &&
             (!processor || text_equal(processor, own->target->processor)))
        strlist_extend(&suites, &access->suites);
    if (task->entry->action != ACTION_EDIT)
        return suites;
    AUTO_FREE char *names = strlist_join(&suites, " and ");
    if (!is_own)
        strbuf_printf(&task->words, " Copy %s to %s for that, with any files that it names.",
                      access->shipped ? access->shipped : "the study's suite", names);
    else if (own->study->plan.by_measure)
        strbuf_printf(&task->words,
                      " Give a changed command to 'fpab measure', or change it in %s.", names);
    else
        strbuf_printf(&task->words, " Its suite is %s.", names);
    return suites;
}

/* A package whose shard or files are lost has no recipe to replicate, so its suites are run. */
static char *command_for_lost(struct task *task, const struct package_study *own,
                              const char *output)
{
    const struct strlist *found = &access_of(task, own)->suites;
    if (!found->count && task->adviser->context.locate)
        strbuf_puts(&task->words, " First get the suite from the study's author.");
    return command_line_for_lost(&own->study->plan, found->count ? found : &own->study->plan.suites,
                                 task->name, output);
}

static void add_study(struct task *task, const struct package_study *own, const char *output,
                      const char *options, const char *processor)
{
    if (target_is_stand_in(own->target->record)) {
        strlist_take(&task->advice->commands, command_for_lost(task, own, output));
        return;
    }
    const struct advice_context *context = &task->adviser->context;
    AUTO(strlist) suites = suites_to_name(task, own, processor);
    /* Given a folder, `fpab replicate` chooses the fullest study by itself. */
    bool by_folder = context->dirs->count == 1 && !suites.count && !own->flawed &&
                     task->entry->action == ACTION_ADD &&
                     own->workloads == task->decision->target->workload_count;
    AUTO_FREE char *dir = by_folder ? xstrdup(context->dirs->items[0]) : dir_of(task, own);
    strlist_take(&task->advice->commands,
                 command_line_to_replicate(&(struct replicate_line){
                     dir, &suites, task->name, options, context->policy_file, output}));
}

/* More evidence */

static bool is_on(const struct package_study *own, const char *processor)
{
    return !processor || text_equal(own->target->processor, processor);
}

/* The forecast is just enough if the estimate stays where it is, and it moves towards the budget
 * about every second time. So the command asks for twice as many pairs. */
static void choose_factor(struct task *task)
{
    const struct decision *decision = task->decision;
    double now = 1, forecast = (double)decision->extend;
    EACH_STUDY (own, task)
        for (size_t w = 0; is_on(own, decision->processor) && w < own->target->workload_count; w++)
            now = fmax(now, exp2((double)own->target->workloads[w].record->doublings));
    bool has_room = text_equal(decision->reason, CODE_NEAR_BUDGET) && now < forecast &&
                    decision->extend < 1 << MAX_DOUBLINGS;
    task->factor = decision->extend << has_room;
    task->advice->seconds =
        decision->extend_s * (has_room ? (2 * forecast - now) / (forecast - now) : 1);
}

static bool extend(struct task *task, const char *processor)
{
    size_t count = 0;
    EACH_STUDY (own, task)
        if (is_on(own, processor) && (++count > MAX_EXTENDED || !access_of(task, own)->can_add))
            return false;
    EACH_STUDY (own, task)
        if (is_on(own, processor))
            add_in_place(task, own, task->factor);
    return count > 0;
}

/* The processor that adds most to the error of an average, or NULL if the decision is none. */
static const char *least_certain_processor(const struct decision *decision, size_t side)
{
    const struct workload_findings *workload = decision->deciding.workload;
    if (decision->processor || !decision->mean || decision->rule != COMBINE_AVERAGE)
        return NULL;
    const struct scope *scope =
        workload ? &findings_primary(workload, side)->scope : &decision->mean->scope;
    const struct processor_figure *least = NULL;
    for (size_t i = 0; i < scope->processor_count; i++)
        if (!least || scope->processors[i].estimate.error > least->estimate.error)
            least = &scope->processors[i];
    return least ? least->processor : NULL;
}

/* A replicate gets as many pairs as the study would have if it were extended. Where studies differ,
 * it gets a smaller error than they usually differ by, since a rough one would add little. */
static char *length_options(const struct task *task, const struct package_study *own)
{
    if (!task->factor)
        return task->decision->obstacle || task->decision->rule == COMBINE_MEAN
                   ? NULL
                   : xstrdup("--precision 0.2 --time-limit 600");
    uint64_t first = 0;
    for (size_t w = 0; w < own->target->workload_count; w++) {
        const struct workload_record *record = own->target->workloads[w].record;
        first = MAX(first, series_count(&record->series, true) >> MIN(record->doublings, 63));
        first = MAX(first, record->first_pairs);
    }
    return xasprintf("--pairs %" PRIu64, MAX(first * task->factor, MIN_REPLICATE_PAIRS));
}

static void add_place(struct task *task, const char *processor)
{
    const struct decision *decision = task->decision;
    if (processor)
        strbuf_printf(&task->words, " on a machine with %s", processor);
    else if (decision->rule == COMBINE_MEAN && decision->remedy == REMEDY_MACHINE)
        strbuf_puts(&task->words, " on a processor that is not measured yet");
    else if (task->adviser->decisions->findings->overall_count > 1)
        strbuf_printf(&task->words, " on an %s machine", text_or_unknown(decision->target->arch));
}

static void add_evidence(struct task *task)
{
    const struct decision *decision = task->decision;
    bool more_pairs = decision->extend > 0;
    if (more_pairs)
        choose_factor(task);
    strlist_extend(&task->then, task->adviser->context.dirs);
    /* The forecast is for more pairs in all studies that the figure rests on. */
    if (more_pairs && !decision->target->recent_nights &&
        (extend(task, decision->processor) || extend(task, decision->wanted))) {
        strbuf_puts(&task->words, " About ");
        add_duration(&task->words, task->advice->seconds);
        strbuf_puts(&task->words, " more of measuring should settle it:");
        return;
    }
    const char *processor = decision->processor_count < 2 && !decision->obstacle ? NULL
                            : decision->wanted
                                ? decision->wanted
                                : least_certain_processor(decision, task->adviser->decisions->side);
    const char *collection = collection_of(task->adviser);
    strlist_add_unique(&task->then, collection);
    EACH_STUDY (own, task) {
        if (!own->covers)
            continue;
        AUTO_FREE char *length = length_options(task, own);
        AUTO_FREE char *output = new_folder(task->adviser, collection, task->name, "");
        add_study(task, own, output, length, processor);
    }
    if (decision->target->recent_nights && !decision->obstacle)
        strbuf_puts(&task->words, " More nights may settle it. So may another study now");
    else
        strbuf_puts(&task->words, decision->obstacle ? " To settle it, measure it"
                                  : more_pairs       ? " To narrow that, add a longer study"
                                                     : " More pairs alone would not settle it, so "
                                                       "add another study");
    add_place(task, processor);
    strbuf_putc(&task->words, ':');
}

/* Evidence in place of what is flawed */

static bool needs_other_variants(const struct task *task)
{
    const struct decisions *decisions = task->adviser->decisions;
    const struct plan *plan = &decisions->findings->study->plan;
    return plan_origin(plan) != ORIGIN_BUILT || !judged_side_is_fit(plan, decisions->side) ||
           task->decision->target->compilers_differ ||
           text_equal(task->entry->code, CODE_LIBRARIES_INCLUDED) ||
           text_equal(task->entry->code, CODE_BASELINE_HAS_FRAMES);
}

/* Whether a study by the same plan and suite could be decided at all. */
static bool is_repeatable(const struct task *task)
{
    return (task->entry->action == ACTION_RESUME || task->entry->action == ACTION_AGAIN) &&
           !needs_other_variants(task) &&
           task->adviser->decisions->findings->study->plan.layouts != LAYOUTS_OFF;
}

/* Resuming tries a failure again, but leaves an invalid result as it is. */
static bool resume(struct task *task)
{
    EACH_STUDY (own, task)
        if (own->flawed &&
            (!access_of(task, own)->can_add || (own->flawed->left_out && !own->flawed->failed)))
            return false;
    EACH_STUDY (own, task)
        if (own->flawed)
            add_in_place(task, own, 0);
    if (!task->advice->commands.count)
        return false;
    strlist_extend(&task->then, task->adviser->context.dirs);
    strbuf_puts(&task->words, task->advice->first ? " Then go on with the study:"
                                                  : " To settle it, go on with the study:");
    return true;
}

static char *options_to_measure_again(const struct task *task, const struct package_study *own,
                                      bool alone)
{
    AUTO(strlist) options = {0};
    if (needs_other_variants(task))
        STRLIST_ADD(&options, "--variants",
                    own->target->record->use_count ? "omit,fp-package" : DEFAULT_VARIANTS);
    if (own->study->plan.layouts == LAYOUTS_OFF)
        strlist_add(&options, "--layouts auto");
    if (task->entry->options)
        strlist_add(&options, task->entry->options);
    if (alone)
        strlist_add(&options, "--until-decided");
    return strlist_join(&options, " ");
}

/* Whether @own still counts beside the new studies. After a change to the suite or the method, it
 * does only if it supplies other workloads than the flawed one, as another command does. */
static bool stays(const struct task *task, const struct package_study *own)
{
    const struct package_study *flawed = package_studies_flawed(&task->studies);
    return flawed && !own->flawed &&
           (is_repeatable(task) || (own->covers && flawed->covers && !needs_other_variants(task)));
}

/* A flaw counts for as long as its study does, so the next decision must leave that study out. */
static void measure_again(struct task *task)
{
    EACH_STUDY (own, task)
        if (stays(task, own))
            strlist_take(&task->then, dir_of(task, own));
    bool alone = !task->then.count, each_flawed = !alone && is_repeatable(task);
    EACH_STUDY (own, task) {
        if (stays(task, own) || !(own->covers || each_flawed))
            continue;
        AUTO_FREE char *options = options_to_measure_again(task, own, alone);
        strlist_take(&task->then, new_folder(task->adviser, NULL, task->name, "-again"));
        add_study(task, own, task->then.items[task->then.count - 1], options, NULL);
    }
    strbuf_printf(&task->words, " %s measure it again",
                  task->words.length ? "Then" : "To settle it,");
    add_place(task, NULL);
    strbuf_printf(&task->words, ", and decide %s:",
                  alone ? "by the new study" : "without the study that has this fault");
}

static void advise(struct adviser *adviser, const struct decision *decision, struct advice *advice)
{
    AUTO(task)
    task = {.adviser = adviser,
            .decision = decision,
            .name = decision->target->record->name,
            .entry = remedy_entry_of(decision, adviser->decisions),
            .studies = package_studies_of(decision, adviser->decisions),
            .advice = advice};
    enum action action = task.entry->action;
    const struct package_study *flawed = package_studies_flawed(&task.studies);
    advice->first = action == ACTION_NONE ? NULL : task.entry->first;
    if (task.entry->first)
        strbuf_printf(&task.words, " %s", task.entry->first);
    if (action == ACTION_NONE && decision->objecting_study && flawed) {
        strbuf_puts(&task.words, " For that study by itself:");
        strlist_take(&task.then, dir_of(&task, flawed));
    } else if (action == ACTION_ADD) {
        add_evidence(&task);
    } else if (action != ACTION_NONE &&
               !(action == ACTION_RESUME && is_repeatable(&task) && resume(&task))) {
        measure_again(&task);
    }
    advice->words = xstrdup(strbuf_text(&task.words) + (task.words.length > 0));
    if (task.then.count)
        advice->then = command_line_to_decide(&task.then, adviser->context.policy_file);
}

struct advice_list advice_for(const struct decisions *decisions,
                              const struct advice_context *context)
{
    char *placeholder[] = {"STUDY", NULL};
    const struct strlist unknown = {placeholder, 1};
    AUTO(adviser) adviser = {.decisions = decisions, .context = *context};
    if (!context->locate)
        adviser.context = (struct advice_context){.dirs = &unknown, .study_dir = placeholder[0]};
    struct advice_list list = {decisions, xcalloc(decisions->count, sizeof(*list.items))};
    for (size_t i = 0; i < decisions->count; i++) {
        list.items[i].seconds = NAN;
        if (decisions->items[i].kind == DECISION_UNDECIDED)
            advise(&adviser, &decisions->items[i], &list.items[i]);
    }
    return list;
}

const struct advice *advice_on(const struct advice_list *list, const struct decision *decision)
{
    return &list->items[decision->target - list->decisions->findings->targets];
}

void advice_list_release(struct advice_list *list)
{
    for (size_t i = 0; list->items && i < list->decisions->count; i++) {
        free(list->items[i].words);
        strlist_release(&list->items[i].commands);
        free(list->items[i].then);
    }
    free(list->items);
}
