#include "harness/cli/study_options.h"

#include <math.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/quantity.h"
#include "analysis/base/text.h"
#include "harness/exec/events.h"
#include "harness/files/redact.h"
#include "harness/host/cpus.h"
#include "harness/process/clock.h"
#include "harness/suite/policy_file.h"

enum { MAX_EVENTS = 32 };
/* With the usual spread between layouts, this many give an interval of about one point each way. */
enum { DEFAULT_LEAST_UNITS = 20 };

#define AT(member) offsetof(struct study_options, member)

const struct option measuring_options[] = {
    {"pairs", 0, OPTION_COUNT, AT(pairs), "N", "measure this many pairs"},
    {"precision", 0, OPTION_PERCENT, AT(precision_pct), "PCT",
     "or go on until the interval's half-width is PCT points (default 0.5)"},
    {"time-limit", 0, OPTION_SECONDS, AT(time_limit_s), "SECONDS",
     "measuring time for each workload (default: 60, or 600 with --until-decided, and longer if 20 "
     "layouts need that; none with --pairs)"},
    {"margin", 0, OPTION_PERCENT, AT(margin_pct), "PCT",
     "a change within this is negligible (default 1)"},
    {"schedule", 0, OPTION_TEXT, AT(schedule), "MODE",
     "auto (default: a pilot decides), lockstep or sequential"},
    {"layouts", 0, OPTION_TEXT, AT(layouts), "MODE",
     "auto (default: a new one for each pair where possible), or off for the default link"},
    {"cpus", 0, OPTION_TEXT, AT(cpus), "LIST",
     "pin workloads to these CPUs, which must be of one kind, as in 3 or 2-3 (default: those of "
     "the "
     "fastest kind that no other fpab uses)"},
    {"lanes", 0, OPTION_TEXT, AT(lanes), "N",
     "measure N pairs at once, each on a core of its own (default auto: on all free cores, where "
     "copies cannot disturb each other; with --cpus, 1)"},
    {"seed", 0, OPTION_TEXT, AT(seed), "N",
     "fixes the layouts and the order of runs (default: random)"},
    {"events", 0, OPTION_LIST, AT(events), "LIST",
     "counters, as in cycles,branch-misses,r01c2, or none (default: a set of ten)"},
    {"strict-counters", 0, OPTION_FLAG, AT(strict_counters), NULL,
     "make a counter that cannot be counted an error"},
    {"resume", 0, OPTION_FLAG, AT(resume), NULL, "go on with the unfinished study in -o DIR"},
    {0},
};

const struct option build_options[] = {
    {"variants", 0, OPTION_LIST, AT(variants), "A,B",
     "the first is the baseline (default omit,fp). Join omit, fp, fp-package, fp-nonleaf or "
     "default with lto, pgo, bolt, sframe or the suite's own, as in fp+pgo"},
    {"flag-set", 0, OPTION_TEXT, AT(flag_set), "NAME",
     "build with the base flags of fedora or ubuntu"},
    {"root", 0, OPTION_TEXT, AT(root), "RELEASE",
     "build and run in a clean root of this system's release (native) or of another, such "
     "as " ROOT_EXAMPLES "; or "
     "none"},
    {"compiler", 0, OPTION_TEXT, AT(compiler), "CC", "for every target, as in clang or gcc-13"},
    {0},
};

const struct option run_options[] = {
    {"output", 'o', OPTION_TEXT, AT(output), "DIR",
     "the study's folder (default: results/run-DATE-TIME)"},
    {"into", 0, OPTION_TEXT, AT(into), "DIR",
     "or a new folder in DIR, unless an earlier run into it is still going"},
    {"recheck", 0, OPTION_FLAG, AT(recheck), NULL,
     "then measure again each workload that stands out from the nights before"},
    {"precision-of", 0, OPTION_TEXT, AT(precision_of), "WHAT",
     "workloads (default), or packages: their means, with the time going where it narrows them"},
    {"until-decided", 0, OPTION_FLAG, AT(until_decided), NULL,
     "measure each package until it is clear whether it keeps frame pointers"},
    {"policy", 0, OPTION_TEXT, AT(policy), "FILE",
     "the budgets for that (default: 2% a package, 5% a workload), or what --recheck may let pass"},
    {"total-time", 0, OPTION_SECONDS, AT(total_time_s), "SECONDS",
     "fit the whole run into this, sharing it among the workloads"},
    {"shard", 0, OPTION_TEXT, AT(shard), "I/N",
     "only every Nth target, from the Ith on; 'fpab merge' joins the shards"},
    {"ref", 0, OPTION_TEXT, AT(ref), "REF",
     "measure this branch, tag or commit of the suite's git source"},
    {"only", 0, OPTION_LIST, AT(only), "GLOB", ONLY_HELP},
    {"extend", 0, OPTION_COUNT, AT(extend), "FACTOR",
     "bring the targets of the study in -o DIR to 2, 4, 8... times their first pairs"},
    {"dry-run", 0, OPTION_FLAG, AT(dry_run), NULL,
     "check the suites and print the plan, but do nothing"},
    {0},
};

static void replace_list(struct strlist *list, const struct strlist *given)
{
    if (given->count) {
        strlist_release(list);
        strlist_extend(list, given);
    }
}

static bool apply_events(struct plan *plan, const struct strlist *typed, struct error *err)
{
    if (typed->count)
        strlist_release(&plan->events);
    for (size_t i = 0; i < typed->count; i++) {
        AUTO_FREE char *metric = NULL;
        if (text_equal(typed->items[i], "none"))
            continue;
        if (!events_resolve(&metric, typed->items[i], err))
            return error_context(err, "--events");
        if (events_is_counter(metric))
            strlist_add_unique(&plan->events, metric);
    }
    return plan->events.count <= MAX_EVENTS ||
           error_set(err, "--events takes up to %d counters", MAX_EVENTS);
}

static bool apply_measuring(struct plan *plan, const struct study_options *options,
                            struct error *err)
{
    int schedule = (int)plan->schedule, layouts = (int)plan->layouts,
        flag_set = (int)plan->flag_set;
    if (!option_choose(&schedule, "--schedule", options->schedule, schedule_names, err) ||
        !option_choose(&layouts, "--layouts", options->layouts, layout_mode_names, err) ||
        !option_choose(&flag_set, "--flag-set", options->flag_set, flag_set_names, err))
        return false;
    plan->flag_set = (enum flag_set)flag_set;
    plan->schedule = (enum schedule)schedule;
    plan->layouts = (enum layout_mode)layouts;
    if (options->seed && !quantity_count(options->seed, &plan->seed))
        return error_set(err, "--seed takes a whole number below 2^64, not '%s'", options->seed);
    cpu_set_t cpus;
    if (options->cpus && !cpus_parse(&cpus, options->cpus))
        return error_set(err, "--cpus takes a list such as 3 or 0,2-3, not '%s'", options->cpus);
    if (options->cpus)
        string_replace(&plan->cpus, cpus_format(&cpus));
    return apply_events(plan, &options->events, err);
}

/* The path in --compiler is relative to the current folder, and a suite's to the suite's file. */
static bool apply_building(struct plan *plan, const struct study_options *options,
                           struct error *err)
{
    AUTO_FREE char *hint = options->root ? root_name_mistake(options->root) : NULL;
    if (hint)
        return error_set(err, "--root cannot be '%s' (%s)", options->root, hint);
    if (options->root)
        string_replace(&plan->root, xstrdup(options->root));
    AUTO_FREE char *here = getcwd(NULL, 0);
    if (!options->compiler)
        return true;
    AUTO_FREE char *path = here && strchr(options->compiler, '/')
                               ? path_join(here, options->compiler)
                               : xstrdup(options->compiler);
    string_replace(&plan->compiler, redact_home(path));
    return true;
}

static bool apply_shard(struct plan *plan, const char *text, struct error *err)
{
    AUTO(strlist) parts = {0};
    strlist_split(&parts, text, "/");
    return (parts.count == 2 && quantity_count(parts.items[0], &plan->shard) &&
            quantity_count(parts.items[1], &plan->shards) && plan->shard >= 1 &&
            plan->shard <= plan->shards && plan->shards <= 1000000) ||
           error_set(err, "--shard takes I/N with I from 1 to N, as in 2/8, not '%s'", text);
}

static bool apply_lanes(struct plan *plan, const char *text, struct error *err)
{
    bool has_one_unasked = !plan->auto_lanes && !plan->lanes;
    plan->auto_lanes = text_equal(text, "auto");
    plan->lanes = 0;
    if (!plan->auto_lanes &&
        (!quantity_count(text, &plan->lanes) || !plan->lanes || plan->lanes > CPU_SETSIZE))
        return error_set(err, "--lanes takes auto or a number from 1 to %d, not '%s'", CPU_SETSIZE,
                         text);
    /* Asking for the one lane that it has anyway does not change a plan. */
    plan->lanes = plan->lanes == 1 && has_one_unasked ? 0 : plan->lanes;
    return true;
}

static bool apply_policy(struct plan *plan, const char *path, struct error *err)
{
    AUTO(policy) policy = POLICY_INIT;
    if (!policy_file_load(&policy, path, err))
        return false;
    if (!plan->policy) {
        plan->policy = xcalloc(1, sizeof(*plan->policy));
        plan->policy_file = path ? redact_person(path) : NULL;
    }
    record_copy(&policy_type, plan->policy, &policy);
    return true;
}

static bool apply_goal(struct plan *plan, const struct study_options *options, struct error *err)
{
    int goal = (int)plan->goal;
    const char *const precise[] = {goal_names[GOAL_WORKLOADS], goal_names[GOAL_PACKAGES], NULL};
    if (!option_choose(&goal, "--precision-of", options->precision_of, precise, err))
        return false;
    plan->goal = options->until_decided ? GOAL_DECISIONS : (enum goal)goal;
    const char *asking = options->until_decided ? "--until-decided" : "--precision-of";
    const char *conflicting = options->pairs                                    ? "--pairs"
                              : plan->layouts == LAYOUTS_OFF                    ? "--layouts off"
                              : options->until_decided && options->precision_of ? "--precision-of"
                              : options->until_decided && options->precision_pct > 0 ? "--precision"
                                                                                     : NULL;
    if (plan->goal && conflicting && !options->resume)
        return error_set(err, "%s and %s exclude each other: keep one", asking, conflicting);
    if (plan->goal != GOAL_DECISIONS)
        return !options->policy || options->recheck || options->keeps_suite ||
               error_set(err, "--policy needs --until-decided or --recheck");
    return (plan->policy && !options->policy) || apply_policy(plan, options->policy, err);
}

static bool apply(struct plan *plan, const struct study_options *options, struct error *err)
{
    if (options->pairs && options->precision_pct > 0)
        return error_set(err, "--pairs and --precision exclude each other: keep one");
    if (options->variants.count == 1 || options->variants.count > MAX_SIDES)
        return error_set(err, "--variants takes 2 to %d names, the baseline first, as in omit,fp",
                         MAX_SIDES);
    if (options->pairs || options->precision_pct > 0) {
        plan->pairs = options->pairs;
        plan->precision_pct = options->pairs ? NAN : options->precision_pct;
    }
    if (options->time_limit_s > 0)
        plan->time_limit_s = options->time_limit_s;
    if (options->total_time_s > 0)
        plan->total_time_s = options->total_time_s;
    if (options->shard && !apply_shard(plan, options->shard, err))
        return false;
    if (options->margin_pct > 0)
        plan->margin_pct = options->margin_pct;
    if (options->ref)
        string_replace(&plan->ref, xstrdup(options->ref));
    plan->strict_counters |= options->strict_counters;
    replace_list(&plan->variants, &options->variants);
    if (!options->extend)
        replace_list(&plan->only, &options->only);
    return apply_measuring(plan, options, err) && apply_building(plan, options, err) &&
           (!options->lanes || apply_lanes(plan, options->lanes, err)) &&
           apply_goal(plan, options, err);
}

bool study_options_plan(struct plan *plan, const struct study_options *options, struct error *err)
{
    *plan =
        (struct plan){.precision_pct = 0.5,
                      .time_limit_s = options->pairs || options->total_time_s > 0 ? NAN
                                      : options->until_decided                    ? 600
                                                                                  : 60,
                      .total_time_s = NAN,
                      .timeout_s = NAN,
                      .margin_pct = 1,
                      .minds_totals = true,
                      .auto_lanes = !options->cpus,
                      .adjusts = true,
                      .by_measure = options->keeps_suite,
                      .nightly = options->into || options->rechecked,
                      .rechecks = options->rechecked ? xstrdup(options->rechecked->started) : NULL};
    if (plan->time_limit_s > 0 && !(options->time_limit_s > 0))
        plan->least_units = DEFAULT_LEAST_UNITS;
    uint32_t seed;
    if (getrandom(&seed, sizeof(seed), 0) != sizeof(seed))
        seed = (uint32_t)fmod(clock_seconds() * 1e6, 0x1p32);
    plan->seed = seed;
    strlist_split(&plan->variants, DEFAULT_VARIANTS, ",");
    events_default(&plan->events);
    return apply(plan, options, err);
}

/* Takes the @original's rule for when to stop, unless the options give one. */
static void inherit_goal(struct study_options *like, const struct plan *original)
{
    if (like->pairs)
        return;
    if (!like->precision_of && !(like->precision_pct > 0)) {
        like->until_decided = original->goal == GOAL_DECISIONS;
        like->pairs = original->pairs;
    }
    if (!like->precision_of && original->goal == GOAL_PACKAGES)
        like->precision_of = goal_names[GOAL_PACKAGES];
    if (!like->until_decided && !like->pairs && !(like->precision_pct > 0))
        like->precision_pct = original->precision_pct;
}

/* Anyone may have written the original, so its values go through the same checks as options. */
bool study_options_plan_like(struct plan *plan, const struct plan *original,
                             const struct study_options *options, struct error *err)
{
    struct study_options like = *options;
    inherit_goal(&like, original);
    like.variants = original->variants;
    like.flag_set = flag_set_names[original->flag_set];
    like.root = original->root;
    like.compiler = plan_usual_compiler(original);
    like.strict_counters |= original->strict_counters;
    like.total_time_s = original->total_time_s;
    if (!(like.time_limit_s > 0) && !original->least_units)
        like.time_limit_s = original->time_limit_s;
    like.margin_pct = like.margin_pct > 0 ? like.margin_pct : original->margin_pct;
    like.schedule = like.schedule ? like.schedule : schedule_names[original->schedule];
    like.layouts = like.layouts ? like.layouts : layout_mode_names[original->layouts];
    if (!like.lanes && (original->auto_lanes || original->lanes))
        like.lanes = original->lanes == 1 ? "1" : "auto";
    char *none[] = {"none", NULL};
    if (!like.events.count)
        like.events = original->events.count ? original->events : (struct strlist){none, 1};
    if (!study_options_plan(plan, &like, err))
        return false;
    strlist_extend(&plan->suites, &original->suites);
    plan->by_measure = original->by_measure;
    plan->metric = xstrdup(original->metric);
    plan->check_output = original->check_output;
    plan->timeout_s = original->timeout_s;
    if (plan->policy) {
        record_copy(&policy_type, plan->policy, original->policy);
        plan->policy_file = xstrdup(original->policy_file);
    }
    return true;
}

/* Another root is the remedy for a source that cannot be fetched. It is for the targets that failed
 * before they had samples, and those that have some keep theirs. */
static bool give_root_to_failed(struct study *study, const char *root)
{
    bool given = false;
    for (size_t t = 0; t < study->target_count; t++) {
        struct target_record *target = &study->targets[t];
        if (target->failure && !target_has_samples(target))
            string_replace(&target->later_root, xstrdup(root));
        given |= text_equal(target->later_root, root);
    }
    return given;
}

bool study_options_resume(struct session *session, const struct study_options *options,
                          struct error *err)
{
    if (!options->output)
        return error_set(err, "%s needs -o DIR, the study to go on with",
                         options->extend ? "--extend" : "--resume");
    if (!store_reopen(&session->store, &session->study, options->output, err))
        return false;
    AUTO(plan) asked = {0};
    record_copy(&plan_type, &asked, &session->study.plan);
    if (!apply(&asked, options, err))
        return false;
    if (options->root && give_root_to_failed(&session->study, options->root))
        string_replace(&asked.root, xstrdup(session->study.plan.root));
    AUTO_JSON json *then = record_to_json(&plan_type, &session->study.plan);
    AUTO_JSON json *now = record_to_json(&plan_type, &asked);
    JSON_EACH (field, then) {
        AUTO_FREE char *was = text_chomp(json_print(field, false));
        AUTO_FREE char *is = text_chomp(json_print(json_get(now, json_key(field)), false));
        if (!text_equal(was, is))
            return error_set(err,
                             "cannot resume %s: its plan has %s %s, not %s; leave the option "
                             "out, or start a new study with another -o",
                             options->output, json_key(field), was, is);
    }
    return true;
}
