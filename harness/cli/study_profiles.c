#include "harness/cli/study_profiles.h"

#include "analysis/base/file.h"
#include "analysis/study/load.h"
#include "analysis/study/seal.h"
#include "analysis/trend/summarise.h"
#include "harness/session/resume.h"
#include "harness/suite/locations.h"
#include "harness/suite/pin.h"

static bool has_work(struct profiler *profiler)
{
    const struct study *study = &profiler->session->study;
    struct target_step step = profiler_step(profiler);
    for (size_t t = 0; t < study->target_count; t++)
        if (!study->targets[t].failure && step.is_due(step.context, &study->targets[t]))
            return true;
    return false;
}

/* A study is only data, so the paths in it are never followed to a suite. */
static bool load_suite(struct suite *suite, const struct session *session,
                       const struct strlist *named, const char *dir, struct error *err)
{
    const struct plan *plan = &session->study.plan;
    AUTO(strlist) paths = {0};
    strlist_extend(&paths, named);
    if (!paths.count)
        locations_read(&session->cache, dir, &paths);
    AUTO_FREE char *typed = strlist_join(&plan->suites, " ");
    if (!session->platform->origins[plan_origin(plan)]->name_file)
        return error_set(err, "%s has no builds to profile: it was not made by 'fpab run'", dir);
    if (!paths.count)
        return error_set(err,
                         "the cache does not know where the suites of %s are: name them, as in "
                         "'fpab profile %s %s'",
                         dir, dir, typed);
    if (!suite_load(suite, &paths, err) || !suite_select(suite, &plan->only, err) ||
        !suite_follow(suite, plan, err))
        return false;
    pin_measured(suite, &session->study, dir);
    return true;
}

static size_t failed_targets(const struct study *study)
{
    size_t count = 0;
    for (size_t t = 0; t < study->target_count; t++)
        count += study->targets[t].failure != NULL;
    return count;
}

static bool sample(struct profiler *profiler, const struct strlist *suites, struct error *err)
{
    struct session *session = profiler->session;
    const char *dir = profiler->store->dir;
    AUTO(suite) suite = {0};
    AUTO(pipeline) pipeline = {0};
    session->refused =
        !cache_open(&session->cache, err) || !load_suite(&suite, session, suites, dir, err) ||
        !resume_check(session, &suite, dir, err) || !profiler_check(profiler, err) ||
        !pipeline_init(&pipeline, session, &suite, &session->study.plan, ORIGIN_BUILT, err);
    for (size_t t = 0; profiler->counting == COUNTING_ON && t < suite.count; t++)
        suite.targets[t].tool = "valgrind";
    size_t failed_before = failed_targets(&session->study);
    struct target_step step = profiler_step(profiler);
    if (session->refused || !pipeline_run(&pipeline, &step, err))
        return false;
    profiler->failed |= failed_targets(&session->study) > failed_before;
    return true;
}

/* From the files, since profiling has used the records in memory as scratch. */
static bool reseal(const struct store *store, struct error *err)
{
    AUTO(study) study = {0};
    if (!study_load(&study, store->dir, err))
        return false;
    AUTO(findings) findings = findings_of(&study, study.plan.margin_pct);
    return summarise_and_seal(store, &findings, err);
}

bool study_profiles_add(struct profiler *profiler, const struct strlist *suites, bool *fresh,
                        struct error *err)
{
    *fresh = has_work(profiler);
    bool ok = !*fresh || sample(profiler, suites, err);
    AUTO_FREE char *seal = path_join(profiler->store->dir, SEAL_FILE);
    /* An earlier profile may have ended between its last write and the checksums. */
    if ((!*fresh && path_exists(seal)) || profiler->session->refused)
        return ok;
    struct error unsealed;
    return reseal(profiler->store, &unsealed) ? ok : error_set(err, "%s", unsealed.text);
}
