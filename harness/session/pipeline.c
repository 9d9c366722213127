#include "harness/session/pipeline.h"

#include "analysis/base/secrets.h"
#include "analysis/study/codes.h"
#include "harness/files/redact.h"
#include "harness/process/interrupt.h"
#include "harness/process/phase_clock.h"
#include "harness/sides/forecast.h"

static bool is_due(const struct pipeline *pipeline, size_t target)
{
    const struct target_record *record = &pipeline->session->study.targets[target];
    return !record->failure && pipeline->step->is_due(pipeline->step->context, record);
}

/* What an interrupt broke off has not failed. */
static void fail(void *context, size_t target, struct note *failure)
{
    struct pipeline *pipeline = context;
    struct target_record *record = &pipeline->session->study.targets[target];
    if (record->failure || interrupt_signal())
        note_free_at(&failure);
    else if (!session_fail_target(pipeline->session, record, failure, &pipeline->store_failure))
        pipeline->store_failed = true;
}

static bool may_start(void *context, size_t target)
{
    struct pipeline *pipeline = context;
    if (is_due(pipeline, target) && session_time_left(pipeline->session) <= 0)
        fail(pipeline, target, NOTE(CODE_OUT_OF_TIME));
    return is_due(pipeline, target);
}

static bool can_go_on(const struct pipeline *pipeline, struct error *err)
{
    return interrupt_check(err) &&
           (!pipeline->store_failed || error_set(err, "%s", pipeline->store_failure.text));
}

static void redact_facts(struct side_facts *facts)
{
    for (size_t i = 0; i < facts->flags.count; i++)
        string_replace(&facts->flags.items[i], redact_person(facts->flags.items[i]));
    if (facts->compiler)
        string_replace(&facts->compiler, redact_person(facts->compiler));
    if (facts->cxx)
        string_replace(&facts->cxx, redact_person(facts->cxx));
}

/* Exchanges the plan's facts for those that are @found. */
static bool adopt_facts(struct plan *plan, struct plan *found, struct error *err)
{
    for (size_t side = 0; side < found->side_count; side++) {
        redact_facts(&found->sides[side]);
        if (plan->side_count && !plan->sides_derived &&
            !side_facts_equal(&plan->sides[side], &found->sides[side]))
            return error_set(err,
                             "cannot add to the study: the variant '%s' has changed; undo that, or "
                             "start a new study with another -o",
                             plan->variants.items[side]);
    }
    if (!plan->side_count)
        plan->factorial = factorial_find(found->sides, found->side_count);
    const struct plan before = *plan;
    plan->sides = found->sides;
    plan->side_count = found->side_count;
    found->sides = before.sides;
    found->side_count = before.side_count;
    return true;
}

static bool check_secrets(struct error *err)
{
    AUTO(strlist) missing = {0};
    secrets_missing(&missing);
    AUTO_FREE char *names = strlist_join(&missing, ", ");
    return !missing.count ||
           error_set(err,
                     "the commands need secrets that their study left out: set %s in the "
                     "environment, and repeat the command",
                     names);
}

bool pipeline_init(struct pipeline *pipeline, struct session *session, const struct suite *suite,
                   struct plan *plan, enum origin_kind origin, struct error *err)
{
    PHASE_SCOPE(session->observer, PHASE_BUILD);
    size_t count = plan->variants.count;
    pipeline->session = session;
    pipeline->supply = (struct supply){
        .origin = session->platform->origins[plan->side_count ? plan_origin(plan) : origin],
        .suite = suite,
        .cache = &session->cache,
        .store = &session->store,
        .observer = session->observer,
        .may_start = may_start,
        .fail = fail,
        .context = pipeline,
        .side_count = count};
    AUTO(plan) found = {.sides = xcalloc(count, sizeof(*found.sides)), .side_count = count};
    return check_secrets(err) &&
           pipeline->supply.origin->supply.check(&pipeline->supply, &plan->variants, found.sides,
                                                 err) &&
           adopt_facts(plan, &found, err);
}

void pipeline_release(struct pipeline *pipeline)
{
    const struct origin *origin = pipeline->supply.origin;
    if (origin && origin->supply.release)
        origin->supply.release(&pipeline->supply);
}

/* Handles the failure in @err: one with a note ends only @target, and any other ends the study. */
static bool skip_target(struct pipeline *pipeline, size_t target, struct error *err)
{
    if (!err->note)
        return false;
    fail(pipeline, target, err->note);
    return can_go_on(pipeline, err);
}

static bool fetch_target(struct pipeline *pipeline, size_t target, struct error *err)
{
    struct supply *supply = &pipeline->supply;
    PHASE_SCOPE(supply->observer, PHASE_FETCH);
    const struct supply_ops *ops = &supply->origin->supply;
    const struct target_record *record = &pipeline->session->study.targets[target];
    const char *change = NULL;
    if ((ops->fetch && !ops->fetch(supply, target, err)) ||
        (target_has_samples(record) && ops->find_change &&
         !ops->find_change(supply, target, record, &change, err)))
        return false;
    if (change)
        return session_refuse(pipeline->session, err,
                              "cannot add to the study: the builds of '%s' have changed (its %s); "
                              "undo that, or start a new study with another -o",
                              record->name, change);
    return session_store_recipe(pipeline->session, supply->suite, target, err);
}

static void sides_release(struct sides *sides)
{
    if (sides->origin->supply.close)
        sides->origin->supply.close(sides);
}

static bool visit_target(struct pipeline *pipeline, size_t target, struct error *err)
{
    struct supply *supply = &pipeline->supply;
    const struct supply_ops *ops = &supply->origin->supply;
    struct target_record *record = &pipeline->session->study.targets[target];
    AUTO(sides)
    sides = {supply->origin, supply, &supply->suite->targets[target], supply->side_count, NULL};
    if (ops->open && !ops->open(&sides, target, err))
        return false;
    if (!target_has_samples(record))
        record->without_namespaces = sides.target->without_namespaces;
    if (ops->record && !target_has_samples(record))
        ops->record(&sides, record);
    PHASE_SCOPE(supply->observer, PHASE_PROBE);
    return pipeline->step->visit(pipeline->step->context, record, &sides, err);
}

/* Roots are made before the sources are known, so they get an early and rougher forecast. The
 * origin gives a better one for the builds, just before it starts them. */
static bool announce_roots(const struct pipeline *pipeline, struct error *err)
{
    const struct supply *supply = &pipeline->supply;
    bool has_root = false;
    for (size_t t = 0; t < supply->suite->count + supply->suite->library_count; t++)
        has_root |= supply->suite->targets[t].root != NULL;
    if (!has_root)
        return true;
    struct forecast forecast =
        forecast_of_suite(supply, supply->cache, &pipeline->session->study.plan.variants, true);
    return !forecast.dependencies ||
           forecast_announce(&forecast, supply->cache, supply->observer, err);
}

/* The failure is told once, but stored for each target that has not begun. The same command can
 * then be repeated, with or without --resume. */
static bool check_fetched(struct pipeline *pipeline, struct error *err)
{
    const struct supply_ops *ops = &pipeline->supply.origin->supply;
    struct session *session = pipeline->session;
    if (!ops->check_fetched || ops->check_fetched(&pipeline->supply, err))
        return true;
    for (size_t t = 0; t < session->study.target_count; t++) {
        struct target_record *record = &session->study.targets[t];
        if (!is_due(pipeline, t) || target_has_samples(record))
            continue;
        record->failure =
            session_redact_note(session, NOTE(CODE_PACKAGING_UNUSABLE, "message", err->text));
        if (!session_store_target(session, record, err))
            return false;
    }
    session->refused = true;
    return false;
}

static bool run_targets(struct pipeline *pipeline, struct error *err)
{
    struct supply *supply = &pipeline->supply;
    PHASE_SCOPE(supply->observer, PHASE_BUILD);
    size_t count = pipeline->session->study.target_count;
    if (!announce_roots(pipeline, err))
        return false;
    for (size_t t = 0; t < count; t++)
        if (is_due(pipeline, t) && !fetch_target(pipeline, t, err) &&
            !skip_target(pipeline, t, err))
            return false;
    if (!check_fetched(pipeline, err))
        return false;
    if (supply->origin->supply.build &&
        (!supply->origin->supply.build(supply, err) || !can_go_on(pipeline, err)))
        return false;
    for (size_t t = 0; t < count; t++)
        if (may_start(pipeline, t) && !visit_target(pipeline, t, err) &&
            !skip_target(pipeline, t, err))
            return false;
    return can_go_on(pipeline, err);
}

bool pipeline_run(struct pipeline *pipeline, const struct target_step *step, struct error *err)
{
    struct session *session = pipeline->session;
    pipeline->step = step;
    phase_clock_attach(session->observer, &session->study.phases, session->store.dir);
    bool ok = run_targets(pipeline, err);
    phase_clock_detach(session->observer);
    return ok;
}
