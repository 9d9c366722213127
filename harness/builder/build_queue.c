#include "harness/builder/build_queue.h"

#include <stdlib.h>
#include <sys/param.h>

#include "analysis/study/codes.h"
#include "harness/builder/build_log.h"
#include "harness/builder/packages.h"
#include "harness/host/claim.h"
#include "harness/system/interrupt.h"
#include "harness/system/pool.h"

struct task {
    struct layer *library; /* if NULL, it is a package: */
    size_t target;
    size_t side;
};

struct queue {
    struct builder *builder;
    struct packages *packages;
    struct task *tasks;
    size_t count;
    size_t finished;
    unsigned jobs_each;
};

static void queue_release(struct queue *queue)
{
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
    static const struct error gone = {"it is gone from the cache"};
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
    const struct task *task = &queue->tasks[job];
    const struct variant *variant = queue->packages->variants[task->side];
    if (task->library)
        finish_library(queue, task->library, failure);
    else if (failure)
        builder->fail(builder->context, task->target, build_failure(variant, failure));
    else
        observer_note(builder->observer, "%s: built '%s'",
                      builder->suite->targets[task->target].name, variant->name);
    observer_status(builder->observer, "building: %zu of %zu done", ++queue->finished,
                    queue->count);
}

static bool queue_run(struct queue *queue, struct error *err)
{
    const struct observer *observer = queue->builder->observer;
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
    return pool_run(&(struct pool){queue->count, &claim.cpus, is_wanted, work, finish, queue}, err);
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
                *ARRAY_PUSH(queue->tasks, queue->count) = (struct task){NULL, t, side};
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
                ARRAY_PUSH(wave.tasks, wave.count)->library = packages->libraries[i];
        if (!queue_run(&wave, err))
            return false;
        more = wave.finished > 0;
    }
    return queue_run(&last, err);
}
