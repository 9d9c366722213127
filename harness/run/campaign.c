#include "harness/run/campaign.h"

#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/load.h"
#include "harness/measure/cpus.h"
#include "harness/run/rounds.h"
#include "harness/system/interrupt.h"
#include "harness/system/pool.h"

bool campaign_init(struct campaign *campaign, struct session *session, const struct suite *suite,
                   const struct plan *plan, struct error *err)
{
    *campaign = (struct campaign){.session = session,
                                  .suite = suite,
                                  .toolchains = xcalloc(suite->count, sizeof(struct toolchain)),
                                  .sources = xcalloc(suite->count, sizeof(struct fetched))};
    for (size_t side = 0; side < plan->variants.count; side++)
        if (!variant_find(&campaign->variants[side], plan->variants.items[side], err))
            return false;
    for (size_t t = 0; t < suite->count; t++)
        if (!source_check(&suite->targets[t], err) ||
            !toolchain_init(&campaign->toolchains[t], &suite->targets[t], err))
            return false;
    return true;
}

void campaign_release(struct campaign *campaign)
{
    for (size_t t = 0; campaign->suite && t < campaign->suite->count; t++) {
        toolchain_release(&campaign->toolchains[t]);
        fetched_release(&campaign->sources[t]);
    }
    free(campaign->toolchains);
    free(campaign->sources);
}

static size_t side_count(const struct campaign *campaign)
{
    return campaign->session->study.plan.variants.count;
}

static struct recipe recipe_for(const struct campaign *campaign, size_t target, size_t side)
{
    struct recipe recipe = {&campaign->suite->targets[target], &campaign->toolchains[target],
                            &campaign->sources[target], campaign->variants[side], 0};
    for (size_t earlier = 0; earlier < side; earlier++)
        recipe.copy += campaign->variants[earlier] == recipe.variant;
    return recipe;
}

static bool has_samples(const struct target_record *record)
{
    for (size_t i = 0; i < record->workload_count; i++)
        if (record->workloads[i].series.count)
            return true;
    return false;
}

static bool check_same_builds(struct campaign *campaign, size_t target, struct error *err)
{
    const struct target_record *record = &campaign->session->study.targets[target];
    for (size_t side = 0; side < side_count(campaign); side++) {
        struct recipe recipe = recipe_for(campaign, target, side);
        AUTO_FREE char *key = NULL;
        if (!recipe_key(&recipe, &key, err))
            return false;
        if (side < record->build_count && text_equal(key, record->builds[side].key))
            continue;
        bool same_source = text_equal(record->source.sha256, recipe.source->record.sha256);
        return session_refuse(campaign->session, err,
                              "cannot resume: the builds of '%s' have "
                              "changed (its %s); undo that, or start a new study with another -o",
                              record->name,
                              same_source ? "build script, flags or tools" : "source");
    }
    return true;
}

static bool fetch_all(struct campaign *campaign, struct error *err)
{
    struct session *session = campaign->session;
    for (size_t t = 0; t < campaign->suite->count; t++) {
        struct target_record *record = &session->study.targets[t];
        struct error failure;
        if (!rounds_are_due(record))
            continue;
        observer_status(session->observer, "%s: getting the source", record->name);
        if (source_fetch(&campaign->sources[t], &campaign->suite->targets[t], &session->cache,
                         session->observer, &failure)) {
            if (has_samples(record) && !check_same_builds(campaign, t, err))
                return false;
        } else if (!interrupt_check(err) ||
                   !rounds_fail_target(session, record, failure.text, err)) {
            return false;
        }
    }
    return true;
}

/* Copies a build's log into the study, and returns where it is. */
static char *keep_log(const struct campaign *campaign, const struct build *build, size_t target,
                      size_t side)
{
    const struct session *session = campaign->session;
    const char *name = session->study.targets[target].name;
    AUTO_FREE char *file = xasprintf("build-%zu-%s.log", side, campaign->variants[side]->name);
    AUTO_FREE char *log = file_peek(build->log);
    AUTO_FREE char *text = session_redact(session, log ? log : "");
    struct error ignored;
    return store_log(&session->store, name, file, text, &ignored)
               ? study_target_path(session->store.dir, name, file)
               : xstrdup(build->log);
}

/* Opens a build, and makes it unless it is cached. */
static bool ensure_build(const struct campaign *campaign, struct build *build, size_t target,
                         size_t side, unsigned jobs, struct error *err)
{
    struct recipe recipe = recipe_for(campaign, target, side);
    bool built;
    if (!build_open(build, &built, &recipe, &campaign->session->cache, err))
        return false;
    if (built || build_make(build, &recipe, jobs, err))
        return true;
    AUTO_FREE char *log = keep_log(campaign, build, target, side);
    return error_set(err, "the '%s' build failed: %s\n    The whole log is in %s",
                     recipe.variant->name, err->text, log);
}

/* The builds that are not cached. */
struct queue {
    struct campaign *campaign;
    size_t *builds; /* target * sides + side */
    size_t count;
    size_t finished;
    unsigned jobs_each;
    bool store_failed;
    struct error store_failure;
};

static bool build_queued(void *context, size_t job, struct error *err)
{
    const struct queue *queue = context;
    size_t sides = side_count(queue->campaign), target = queue->builds[job] / sides;
    AUTO(build) build = BUILD_INIT;
    return queue->campaign->session->study.targets[target].failure ||
           ensure_build(queue->campaign, &build, target, queue->builds[job] % sides,
                        queue->jobs_each, err);
}

static void build_finished(void *context, size_t job, const struct error *failure)
{
    struct queue *queue = context;
    struct session *session = queue->campaign->session;
    size_t sides = side_count(queue->campaign);
    struct target_record *record = &session->study.targets[queue->builds[job] / sides];
    queue->finished++;
    if (failure && !record->failure)
        queue->store_failed |=
            !rounds_fail_target(session, record, failure->text, &queue->store_failure);
    else if (!record->failure)
        observer_note(session->observer, "%s: built '%s'", record->name,
                      queue->campaign->variants[queue->builds[job] % sides]->name);
    observer_status(session->observer, "building: %zu of %zu done", queue->finished, queue->count);
}

static void fill_queue(struct queue *queue)
{
    const struct campaign *campaign = queue->campaign;
    const struct session *session = campaign->session;
    size_t sides = side_count(campaign);
    for (size_t i = 0; i < campaign->suite->count * sides; i++) {
        if (!rounds_are_due(&session->study.targets[i / sides]))
            continue;
        struct recipe recipe = recipe_for(campaign, i / sides, i % sides);
        AUTO(build) build = BUILD_INIT;
        struct error met_again_later;
        bool built = false;
        if (build_open(&build, &built, &recipe, &session->cache, &met_again_later) && built)
            observer_note(session->observer, "%s: '%s' is cached", recipe.target->name,
                          recipe.variant->name);
        else
            *ARRAY_PUSH(queue->builds, queue->count) = i;
    }
}

static bool build_all(struct campaign *campaign, struct error *err)
{
    const struct observer *observer = campaign->session->observer;
    struct queue queue = {.campaign = campaign};
    fill_queue(&queue);
    AUTO_FREE size_t *builds = queue.builds;
    if (!builds)
        return true;
    AUTO(claim) claim = {0};
    for (claim_shared(&claim); !CPU_COUNT(&claim.cpus); claim_shared(&claim)) {
        observer_status(observer, "other fpab runs are measuring on every CPU: waiting to build");
        if (!interrupt_nap(err))
            return false;
    }
    size_t cpus = (size_t)CPU_COUNT(&claim.cpus);
    queue.jobs_each = (unsigned)MAX(1, cpus / MIN(cpus, queue.count));
    observer_status(observer, "building: 0 of %zu done", queue.count);
    struct pool pool = {queue.count, &claim.cpus, build_queued, build_finished, &queue};
    return pool_run(&pool, err) &&
           (!queue.store_failed || error_set(err, "%s", queue.store_failure.text));
}

static void record_builds(const struct campaign *campaign, size_t target,
                          const struct build *builds)
{
    struct target_record *record = &campaign->session->study.targets[target];
    if (has_samples(record))
        return;
    record_copy(&source_record_type, &record->source, &campaign->sources[target].record);
    for (size_t side = 0; side < side_count(campaign); side++) {
        if (side == record->build_count)
            (void)ARRAY_PUSH(record->builds, record->build_count);
        record_copy(&build_record_type, &record->builds[side], &builds[side].record);
        free(keep_log(campaign, &builds[side], target, side));
    }
}

static bool measure_target(struct campaign *campaign, size_t target, struct error *err)
{
    struct session *session = campaign->session;
    struct build builds[MAX_SIDES];
    struct layouts layouts[MAX_SIDES];
    struct side sides[MAX_SIDES];
    size_t opened = 0;
    bool ok = true;
    for (; ok && opened < side_count(campaign); opened++) {
        builds[opened] = (struct build)BUILD_INIT;
        layouts[opened] = (struct layouts){.build = &builds[opened]};
        sides[opened] =
            (struct side){NULL, campaign->variants[opened], &builds[opened], &layouts[opened]};
        ok = ensure_build(campaign, &builds[opened], target, opened, 1, err);
    }
    if (ok) {
        record_builds(campaign, target, builds);
        ok = rounds_run(session, &campaign->suite->targets[target], target, sides, err);
    } else {
        ok = interrupt_check(err) &&
             rounds_fail_target(session, &session->study.targets[target], err->text, err);
    }
    while (opened--) {
        layouts_release(&layouts[opened]);
        build_release(&builds[opened]);
    }
    return ok;
}

bool campaign_run(struct campaign *campaign, struct error *err)
{
    if (!fetch_all(campaign, err) || !build_all(campaign, err))
        return false;
    for (size_t t = 0; t < campaign->suite->count; t++)
        if (rounds_are_due(&campaign->session->study.targets[t]) &&
            !measure_target(campaign, t, err))
            return false;
    return true;
}
