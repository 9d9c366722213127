#include "harness/sides/build_queue.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/study/codes.h"
#include "harness/files/tree.h"
#include "harness/host/claim.h"
#include "harness/process/clock.h"
#include "harness/process/pool.h"
#include "harness/shim/frame_flags.h"
#include "harness/shim/shim.h"
#include "harness/sides/build_log.h"
#include "harness/sides/packages.h"

struct task {
    struct layer *library; /* if NULL, it is a package: */
    size_t target;
    size_t side;
    char *kept;     /* where its build will be, if that is known */
    double sources; /* that it may compile; 0 unless it is running */
};

struct queue {
    struct builder *builder;
    struct packages *packages;
    struct task *tasks;
    size_t count;
    size_t finished;
    unsigned jobs_each;
    double started_s, shown_s;
    double configured_s; /* when the first file was compiled */
};

static void queue_release(struct queue *queue)
{
    for (size_t i = 0; i < queue->count; i++)
        free(queue->tasks[i].kept);
    free(queue->tasks);
}

static struct package *package_of(const struct packages *packages, const struct layer *layer)
{
    return &packages->items[layer->recipe.target - packages->suite->targets];
}

static bool point_to_log(const char *log, struct error *err)
{
    return error_set(err, "%s\n    The whole log is in %s", err->text, log);
}

static struct note *build_failure(const struct variant *variant, const struct error *err)
{
    return NOTE(CODE_BUILD_FAILED, "side", variant->name, "message", err->text);
}

static bool make_package(const struct builder *builder, struct stack *stack, size_t target,
                         size_t side, unsigned jobs, struct error *err)
{
    if (!packages_open_stack(builder->state, stack, target, side, err))
        return false;
    struct layer *own = stack->layers[0];
    if (own->built || build_make(&own->build, &own->recipe, jobs, err))
        return true;
    AUTO_FREE char *log = build_log_keep(builder, stack, side, true);
    return point_to_log(log, err);
}

struct note *build_queue_open(struct builder *builder, struct stack *stack, size_t target,
                              size_t side)
{
    const struct packages *packages = builder->state;
    struct note *failure = packages_library_failure(packages, target);
    struct error err;
    if (failure || make_package(builder, stack, target, side, 1, &err))
        return failure;
    return build_failure(packages->variants[side], &err);
}

static bool is_wanted(void *context, size_t job)
{
    const struct queue *queue = context;
    const struct builder *builder = queue->builder;
    const struct task *task = &queue->tasks[job];
    if (task->library) {
        size_t target = 0;
        while (target < builder->suite->count && !builder->may_start(builder->context, target))
            target++;
        return target < builder->suite->count;
    }
    if (!builder->may_start(builder->context, task->target))
        return false;
    struct note *failure = packages_library_failure(queue->packages, task->target);
    if (failure)
        builder->fail(builder->context, task->target, failure);
    return !failure;
}

static bool count_source(void *count, const struct tree_entry *entry, struct error *err)
{
    (void)err;
    *(double *)count +=
        frame_flags_is_source(path_base(entry->path)) && !strstr(entry->relative, "test");
    return true;
}

static bool start(void *context, size_t job)
{
    const struct queue *queue = context;
    struct task *task = &queue->tasks[job];
    if (!is_wanted(context, job))
        return false;
    const struct package *package = task->library ? package_of(queue->packages, task->library)
                                                  : &queue->packages->items[task->target];
    struct error partly;
    tree_walk_source(package->source.tree, count_source, &task->sources, &partly);
    return true;
}

/* Builds compile some files twice and others never, so this is a rough guide. One that has outrun
 * its sources is taken to need as long again. */
static void show_progress(void *context)
{
    struct queue *queue = context;
    double now_s = clock_seconds(), done = (double)queue->finished;
    if (now_s - queue->shown_s < 1)
        return;
    queue->shown_s = now_s;
    uint64_t files = 0;
    for (const struct task *task = queue->tasks; task < queue->tasks + queue->count; task++) {
        uint64_t own = task->sources > 0 && task->kept ? shim_count_compilations(task->kept) : 0;
        done += !own ? 0 : (double)own > task->sources ? 0.5 : 0.9 * (double)own / task->sources;
        files += own;
    }
    /* Configuring takes long, and may compile a few helpers. */
    if (!queue->finished && files <= 3 * queue->count) {
        queue->configured_s = now_s;
        done = 0;
    }
    AUTO_FREE char *compiled =
        files ? xasprintf(", %" PRIu64 " files into the next", files) : xstrdup("");
    AUTO_FREE char *step =
        xasprintf("building: %zu of %zu done%s", queue->finished, queue->count, compiled);
    observer_progress(queue->builder->observer, step, now_s - queue->started_s,
                      now_s - queue->configured_s, done / (double)queue->count);
}

static bool work(void *context, size_t job, struct error *err)
{
    const struct queue *queue = context;
    const struct task *task = &queue->tasks[job];
    struct layer *library = task->library;
    if (library)
        return build_make(&library->build, &library->recipe, queue->jobs_each, err) ||
               point_to_log(library->build.log, err);
    AUTO(stack) stack = {0};
    /* Two builds that install to one place can trip over each other. It gets another try alone,
     * when its sides are opened. */
    return make_package(queue->builder, &stack, task->target, task->side, queue->jobs_each, err) ||
           (stack.build->kept && build_wrote_outside(stack.build));
}

static void finish_library(const struct queue *queue, struct layer *layer,
                           const struct error *failure)
{
    static const struct error gone = {.text = "it is gone from the cache"};
    layer->built = !failure && build_reload(&layer->build, &layer->recipe);
    if (layer->built)
        observer_note(queue->builder->observer, "%s: built '%s'", layer->recipe.target->name,
                      layer->recipe.variant->name);
    else
        note_replace(&package_of(queue->packages, layer)->failure,
                     build_failure(layer->recipe.variant, failure ? failure : &gone));
}

static void finish(void *context, size_t job, const struct error *failure)
{
    struct queue *queue = context;
    const struct builder *builder = queue->builder;
    struct task *task = &queue->tasks[job];
    const struct variant *variant = queue->packages->variants[task->side];
    if (task->library)
        finish_library(queue, task->library, failure);
    else if (failure)
        builder->fail(builder->context, task->target, build_failure(variant, failure));
    else
        observer_note(builder->observer, "%s: built '%s'",
                      builder->suite->targets[task->target].name, variant->name);
    task->sources = 0;
    queue->finished++;
}

static bool queue_run(struct queue *queue, struct error *err)
{
    const struct observer *observer = queue->builder->observer;
    if (!queue->count)
        return true;
    AUTO(claim) claim = {0};
    if (!claim_for_building(&claim, observer, err))
        return false;
    size_t cpus = (size_t)CPU_COUNT(&claim.cpus);
    queue->jobs_each = (unsigned)MAX(1, cpus / MIN(cpus, queue->count));
    queue->started_s = queue->configured_s = clock_seconds();
    return pool_run(
        &(struct pool){queue->count, &claim.cpus, start, work, finish, queue, show_progress}, err);
}

/* Opening every side also opens the libraries. What goes wrong here is met again by its task. */
static void queue_packages(struct queue *queue)
{
    const struct builder *builder = queue->builder;
    for (size_t t = 0; t < builder->suite->count; t++)
        for (size_t side = 0; side < builder->side_count && builder->may_start(builder->context, t);
             side++) {
            AUTO(stack) stack = {0};
            struct error later;
            if (packages_open_stack(queue->packages, &stack, t, side, &later) &&
                stack.layers[0]->built)
                observer_note(builder->observer, "%s: '%s' is cached",
                              builder->suite->targets[t].name, stack.variant->name);
            else
                *ARRAY_PUSH(queue->tasks, queue->count) =
                    (struct task){NULL, t, side, xstrdup(stack.build->kept), 0};
        }
}

static bool can_be_made(const struct packages *packages, const struct layer *layer)
{
    size_t ready = 0;
    for (size_t i = 0; i < packages->library_count; i++)
        for (size_t j = 0; j < layer->recipe.use_count; j++)
            ready += packages->libraries[i]->built &&
                     layer->recipe.uses[j] == &packages->libraries[i]->build;
    return !layer->built && !package_of(packages, layer)->failure &&
           ready == layer->recipe.use_count;
}

bool build_queue_run(struct builder *builder, struct error *err)
{
    struct packages *packages = builder->state;
    AUTO(queue) last = {.builder = builder, .packages = packages};
    queue_packages(&last);
    for (bool more = true; more;) {
        AUTO(queue) wave = {.builder = builder, .packages = packages};
        for (size_t i = 0; i < packages->library_count; i++)
            if (can_be_made(packages, packages->libraries[i]))
                *ARRAY_PUSH(wave.tasks, wave.count) = (struct task){
                    packages->libraries[i], .kept = xstrdup(packages->libraries[i]->build.kept)};
        if (!queue_run(&wave, err))
            return false;
        more = wave.finished > 0;
    }
    return queue_run(&last, err);
}
