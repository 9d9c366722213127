#include "harness/cli/suite_study.h"

#include <fcntl.h>
#include <time.h>

#include "analysis/base/file.h"
#include "analysis/study/load.h"
#include "analysis/trend/summarise.h"
#include "harness/cli/dry_run.h"
#include "harness/measure/pairs.h"
#include "harness/session/preflight.h"
#include "harness/session/resume.h"
#include "harness/suite/locations.h"
#include "harness/suite/pin.h"

static char *fresh_folder(const char *parent)
{
    char name[48];
    struct tm local;
    strftime(name, sizeof(name), "run-%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &local));
    char *dir = path_join(parent, name);
    for (unsigned attempt = 2; path_exists(dir); attempt++)
        string_replace(&dir, xasprintf("%s/%s-%u", parent, name, attempt));
    return dir;
}

/* Holds the folder of a series of runs, so that one never measures beside the last. */
static bool lock_series(int *lock, const struct measuring *options, struct error *err)
{
    if (!options->into)
        return true;
    if (options->output)
        return error_set(err, "--into and -o exclude each other: keep one");
    if (!dir_create(options->into, err))
        return false;
    *lock = open(options->into, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd_lock(*lock) ||
           error_set(err,
                     "an earlier run into %s has not ended: wait for it, and bound runs with "
                     "--total-time",
                     options->into);
}

static bool select_targets(struct suite *suite, struct plan *fresh, const struct plan *plan,
                           struct error *err)
{
    if (!suite_select(suite, &plan->only, err))
        return false;
    for (size_t i = 0; fresh->shards && i < suite->count; i++)
        strlist_add(&fresh->all_targets, suite->targets[i].name);
    return suite_follow(suite, plan, err);
}

static void take_labels(struct plan *fresh, const struct suite *suite)
{
    if (suite_origin(suite) != ORIGIN_PREBUILT)
        return;
    strlist_release(&fresh->variants);
    for (size_t i = 0; i < suite->targets[0].prebuilt_count; i++)
        strlist_add(&fresh->variants, suite->targets[0].prebuilt[i].label);
}

/* Everything that can be wrong with the request shows here, before a study folder is made. */
static bool check(struct pipeline *pipeline, struct session *session, struct suite *suite,
                  struct plan *fresh, const struct strlist *paths, const struct measuring *options,
                  struct error *err)
{
    if (!suite_load(suite, paths, err))
        return false;

    if (!(options->resume ? measuring_resume(session, options, err)
                          : measuring_plan(fresh, options, err)))
        return false;
    struct plan *plan = options->resume ? &session->study.plan : fresh;
    if (!select_targets(suite, fresh, plan, err))
        return false;
    for (size_t t = 0; options->night && t < options->night->target_count; t++)
        pin_like(suite, &options->night->targets[t]);
    if (options->resume)
        pin_measured(suite, &session->study, session->store.dir);
    if (!options->variants.count)
        take_labels(fresh, suite);
    return preflight_prepare(pipeline, session, suite, options->resume ? NULL : fresh,
                             suite_origin(suite), err) &&
           (!options->extend || resume_extend(session, &options->only, options->extend, err));
}

static bool open_study(struct session *session, const struct suite *suite, struct plan *fresh,
                       const struct strlist *paths, const struct measuring *options,
                       struct error *err)
{
    if (!cache_open(&session->cache, err))
        return false;
    if (options->resume)
        return true;
    AUTO_FREE char *dir = options->output ? xstrdup(options->output)
                                          : fresh_folder(options->into ? options->into : "results");
    AUTO_FREE char *kept = options->derived ? path_join(dir, DERIVED_SUITE_FILE) : NULL;
    const struct strlist *named = kept ? &(struct strlist){(char *[]){kept, NULL}, 1} : paths;
    for (size_t i = 0; i < named->count; i++)
        strlist_take(&fresh->suites, session_redact(session, named->items[i]));
    if (!session_create(session, fresh, suite, dir, kept ? paths->items[0] : NULL, err))
        return false;
    if (kept)
        observer_note(session->observer, "The suite for this is in %s", kept);
    locations_write(&session->cache, dir, named);
    return true;
}

bool suite_study_make(struct session *session, const struct measuring *options,
                      const struct strlist *paths, int *series, struct error *err)
{
    AUTO(suite) suite = {0};
    AUTO(pipeline) pipeline = {0};
    AUTO(plan) fresh = {0};
    session->refused = !check(&pipeline, session, &suite, &fresh, paths, options, err) ||
                       !lock_series(series, options, err) ||
                       !open_study(session, &suite, &fresh, paths, options, err);
    struct target_step step = pairs_step(session);
    return !session->refused && pipeline_run(&pipeline, &step, err);
}

bool suite_study_sealed(struct session *session, const struct measuring *options,
                        const struct strlist *paths, struct error *err)
{
    AUTO_CLOSE int series = -1;
    if (!suite_study_make(session, options, paths, &series, err))
        return false;
    AUTO(findings) findings = findings_of(&session->study, session->study.plan.margin_pct);
    return summarise_and_seal(&session->store, &findings, err);
}

bool suite_study_outline(struct strbuf *out, struct session *session,
                         const struct measuring *options, const struct strlist *paths,
                         struct error *err)
{
    AUTO(suite) suite = {0};
    AUTO(pipeline) pipeline = {0};
    AUTO(plan) fresh = {0};
    if (!check(&pipeline, session, &suite, &fresh, paths, options, err))
        return false;
    dry_run_render(out, &pipeline.builder, options->resume ? &session->study.plan : &fresh);
    return true;
}
