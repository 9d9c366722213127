#include "harness/builder/build_queue.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/load.h"
#include "harness/host/claim.h"
#include "harness/system/pool.h"

enum { LOG_END_BYTES = 16384 };

/* The log of a large build would outweigh the rest of its study. */
static void keep_ends(char **log)
{
    size_t length = strlen(*log);
    if (length > 3 * LOG_END_BYTES)
        string_replace(log,
                       xasprintf("%.*s\n[%zu bytes are left out; the cache has the whole log]\n%s",
                                 LOG_END_BYTES, *log, length - 2 * LOG_END_BYTES,
                                 *log + length - LOG_END_BYTES));
}

char *building_keep_log(const struct session *session, const struct side *side, size_t index,
                        bool whole)
{
    const char *name = side->layers[0]->recipe.target->name;
    AUTO_FREE char *file = xasprintf("build-%zu-%s.log", index, side->variant->name);
    AUTO_FREE char *log = file_peek(side->build->log);
    const char *suite_dir = side->layers[0]->recipe.target->dir;
    AUTO_FREE char *folder = path_join(suite_dir, "");
    if (log && !path_below(session->cache.root, suite_dir))
        string_replace(&log, text_replace(log, folder, "$SUITE/"));
    AUTO_FREE char *text = session_redact(session, log ? log : "");
    if (!whole)
        keep_ends(&text);
    struct error ignored;
    return session->store.dir && store_log(&session->store, name, file, text, &ignored)
               ? study_target_path(session->store.dir, name, file)
               : xstrdup(side->build->log);
}

static bool explain(const struct layer *layer, const char *log, struct error *err)
{
    return error_set(err, "the '%s' build failed: %s\n    The whole log is in %s",
                     layer->recipe.variant->name, err->text, log);
}

static struct package *package_of(const struct pipeline *pipeline, const struct layer *layer)
{
    return &pipeline->stacks.packages[layer->recipe.target - pipeline->stacks.suite->targets];
}

static bool open_side(struct pipeline *pipeline, struct side *side, size_t target, size_t index,
                      struct error *err)
{
    if (!stacks_open_side(&pipeline->stacks, side, target, index, err))
        return false;
    for (size_t i = 1; i < side->layer_count; i++) {
        const struct package *library = package_of(pipeline, side->layers[i]);
        if (library->failure)
            return error_set(err, "its library '%s': %s", library->target->name, library->failure);
    }
    return true;
}

bool building_ensure(struct pipeline *pipeline, struct side *side, size_t target, size_t index,
                     unsigned jobs, struct error *err)
{
    if (!open_side(pipeline, side, target, index, err))
        return false;
    struct layer *own = side->layers[0];
    if (session_time_left(pipeline->session) <= 0)
        return error_set(err, OUT_OF_TIME);
    if (own->built || build_make(&own->build, &own->recipe, jobs, err))
        return true;
    AUTO_FREE char *log = building_keep_log(pipeline->session, side, index, true);
    return explain(own, log, err);
}

struct task {
    struct layer *library; /* if NULL, it is a package: */
    size_t target;
    size_t side;
};

struct queue {
    struct pipeline *pipeline;
    struct task *tasks;
    size_t count;
    size_t finished;
    unsigned jobs_each;
    bool store_failed;
    struct error store_failure;
};

static void queue_release(struct queue *queue)
{
    free(queue->tasks);
}

static bool make_library(struct layer *layer, unsigned jobs, struct error *err)
{
    return build_make(&layer->build, &layer->recipe, jobs, err) ||
           explain(layer, layer->build.log, err);
}

static bool work(void *context, size_t job, struct error *err)
{
    const struct queue *queue = context;
    const struct task *task = &queue->tasks[job];
    if (session_time_left(queue->pipeline->session) <= 0)
        return error_set(err, OUT_OF_TIME);
    if (task->library)
        return make_library(task->library, queue->jobs_each, err);
    if (!pipeline_is_due(queue->pipeline, task->target))
        return true;
    AUTO(side) side = {0};
    return building_ensure(queue->pipeline, &side, task->target, task->side, queue->jobs_each, err);
}

static void finish_library(const struct queue *queue, struct layer *layer,
                           const struct error *failure)
{
    layer->built = !failure && build_reload(&layer->build);
    if (layer->built)
        observer_note(queue->pipeline->session->observer, "%s: built '%s'",
                      layer->recipe.target->name, layer->recipe.variant->name);
    else
        string_replace(&package_of(queue->pipeline, layer)->failure,
                       xstrdup(failure ? failure->text : "its build is gone from the cache"));
}

static void finish(void *context, size_t job, const struct error *failure)
{
    struct queue *queue = context;
    const struct task *task = &queue->tasks[job];
    struct session *session = queue->pipeline->session;
    struct target_record *record = &session->study.targets[task->target];
    if (task->library)
        finish_library(queue, task->library, failure);
    else if (failure && !record->failure)
        queue->store_failed |=
            !session_fail_target(session, record, failure->text, &queue->store_failure);
    else if (!record->failure)
        observer_note(session->observer, "%s: built '%s'", record->name,
                      queue->pipeline->stacks.variants[task->side]->name);
    observer_status(session->observer, "building: %zu of %zu done", ++queue->finished,
                    queue->count);
}

static bool queue_run(struct queue *queue, struct error *err)
{
    const struct observer *observer = queue->pipeline->session->observer;
    if (!queue->count)
        return true;
    AUTO(claim) claim = {0};
    for (claim_shared(&claim); !CPU_COUNT(&claim.cpus); claim_shared(&claim)) {
        observer_status(observer, "other fpab runs are measuring on every CPU: waiting to build");
        if (!interrupt_nap(err))
            return false;
    }
    size_t cpus = (size_t)CPU_COUNT(&claim.cpus);
    queue->jobs_each = (unsigned)MAX(1, cpus / MIN(cpus, queue->count));
    observer_status(observer, "building: 0 of %zu done", queue->count);
    struct pool pool = {queue->count, &claim.cpus, work, finish, queue};
    return pool_run(&pool, err) &&
           (!queue->store_failed || error_set(err, "%s", queue->store_failure.text));
}

/* Opening every side also opens the libraries. What goes wrong here is met again by its task. */
static void queue_packages(struct queue *queue)
{
    struct pipeline *pipeline = queue->pipeline;
    const struct session *session = pipeline->session;
    for (size_t t = 0; t < session->study.target_count; t++)
        for (size_t i = 0; i < pipeline->stacks.side_count && pipeline_is_due(pipeline, t); i++) {
            AUTO(side) side = {0};
            struct error later;
            if (stacks_open_side(&pipeline->stacks, &side, t, i, &later) && side.layers[0]->built)
                observer_note(session->observer, "%s: '%s' is cached",
                              session->study.targets[t].name, side.variant->name);
            else
                *ARRAY_PUSH(queue->tasks, queue->count) = (struct task){NULL, t, i};
        }
}

static bool can_be_made(const struct pipeline *pipeline, const struct layer *layer)
{
    size_t ready = 0;
    for (size_t i = 0; i < pipeline->stacks.library_count; i++)
        for (size_t j = 0; j < layer->recipe.use_count; j++)
            ready += pipeline->stacks.libraries[i]->built &&
                     layer->recipe.uses[j] == &pipeline->stacks.libraries[i]->build;
    return !layer->built && !package_of(pipeline, layer)->failure &&
           ready == layer->recipe.use_count;
}

bool building_run(struct pipeline *pipeline, struct error *err)
{
    AUTO(queue) packages = {.pipeline = pipeline};
    queue_packages(&packages);
    for (bool more = true; more;) {
        AUTO(queue) wave = {.pipeline = pipeline};
        for (size_t i = 0; i < pipeline->stacks.library_count; i++)
            if (can_be_made(pipeline, pipeline->stacks.libraries[i]))
                ARRAY_PUSH(wave.tasks, wave.count)->library = pipeline->stacks.libraries[i];
        if (!queue_run(&wave, err))
            return false;
        more = wave.count > 0;
    }
    return queue_run(&packages, err);
}
