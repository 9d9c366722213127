#include "harness/sides/stack.h"

#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/builder/prefix.h"
#include "harness/process/env.h"

static char *root_name(const struct stack *stack, const struct layer *layer)
{
    return layer == stack->layers[0] ? xstrdup("$BUILD")
                                     : xasprintf("$USES/%s", layer->spec.target->name);
}

struct layer *stack_layer_of(const struct stack *stack, const char *path)
{
    for (size_t i = 0; i < stack->layer_count; i++)
        if (path_below(path, stack->layers[i]->build.tree))
            return stack->layers[i];
    return NULL;
}

struct layer *stack_layer_named(const struct stack *stack, const char *name, const char **relative)
{
    for (size_t i = 0; i < stack->layer_count; i++) {
        AUTO_FREE char *root = root_name(stack, stack->layers[i]);
        *relative = path_below(name, root);
        if (*relative)
            return stack->layers[i];
    }
    return NULL;
}

static void layer_close(struct layer *layer)
{
    layouts_release(&layer->layouts);
    while (layer->lane_count) {
        struct lane_files *files = &layer->lanes[--layer->lane_count];
        workspace_close(&files->workspace);
        home_release(&files->home);
    }
    strlist_release(&layer->used);
    free(layer->lanes);
    layer->lanes = NULL;
}

void layer_free(struct layer *layer)
{
    layer_close(layer);
    build_release(&layer->build);
    free((void *)layer->spec.uses);
    free(layer);
}

void stack_release(struct stack *stack)
{
    for (size_t i = 1; i < stack->layer_count; i++)
        layer_close(stack->layers[i]);
    if (stack->layer_count)
        layer_free(stack->layers[0]);
    free(stack->layers);
    *stack = (struct stack){0};
}

bool stack_open_files(const struct stack *stack, const char *label, struct error *err)
{
    for (size_t i = 0; i < stack->layer_count; i++) {
        struct layer *layer = stack->layers[i];
        AUTO_FREE char *files = build_kept_files(&layer->build);
        if (!layer->lane_count &&
            !workspace_open(&ARRAY_PUSH(layer->lanes, layer->lane_count)->workspace,
                            layer->build.dir, files, err))
            return note_fail(err, NOTE(CODE_BUILD_FAILED, "side", label, "message", err->text));
    }
    return true;
}

static void enter_workspace(struct launch *launch, const struct build *build)
{
    AUTO_FREE char *temporary = path_join(build->dir, "tmp");
    string_replace(&launch->dir, xstrdup(build->tree));
    env_use_plain_locale(&launch->env);
    env_set(&launch->env, "TMPDIR", temporary);
    launch->home = home_in(build->dir);
    home_export(&launch->home, &launch->env);
    env_set(&launch->env, "BUILD", build->tree);
    env_set(&launch->env, "PREFIX", build->prefix);
    if (launch->view.root)
        env_set(&launch->env, "PATH", SYSTEM_PATH);
}

/* The study may well grow in the folder that the command reads. */
static void enter_workdir(struct launch *launch, const struct sides *sides)
{
    const char *study = sides->supply->store->dir, *socket = env_get(&launch->env, "SOCKET");
    string_replace(&launch->dir, xstrdup(sides->target->workdir));
    launch->view.hidden = study ? realpath(study, NULL) : NULL;
    if (socket && !text_equal(socket, getenv("SOCKET")))
        strlist_take(&launch->view.shared, path_dir(socket));
}

void stacks_set_launch(const struct sides *sides, size_t side, struct launch *launch)
{
    const struct stack *stack = stack_of(sides, side);
    const struct target *target = sides->target;
    const struct systems *systems = stack->layers[0]->spec.systems;
    systems_view_for_running(&launch->view, systems, target, sides->supply->cache);
    for (size_t i = 0; i < stack->layer_count; i++)
        if (stack->layers[i]->spec.target->installed)
            prefix_add_layers(&launch->view.layers, &stack->layers[i]->build, systems);
    if (target->workdir)
        enter_workdir(launch, sides);
    else
        enter_workspace(launch, stack->build);
    env_set(&launch->env, "SUITE", target->dir);
    if (!target->installed)
        prefix_export_for_running(&launch->env, stack->build->prefix);
    launch->mask = xstrdup(path_base(stack->build->dir));
}

void stacks_close(struct sides *sides)
{
    struct stack *stacks = sides->state;
    for (size_t side = 0; side < sides->count; side++)
        stack_release(&stacks[side]);
    free(stacks);
}

const char *stacks_scratch(const struct sides *sides, size_t side)
{
    return stack_of(sides, side)->build->dir;
}

char *stacks_name_file(const struct sides *sides, size_t side, const char *path)
{
    const struct stack *stack = stack_of(sides, side);
    const struct layer *layer = stack_layer_of(stack, path);
    if (!layer)
        return NULL;
    AUTO_FREE char *root = root_name(stack, layer);
    return path_join(root, path_below(path, layer->build.tree));
}

char *stacks_find_copies(const struct sides *sides, const char *path, struct strlist *copies)
{
    const struct stack *stacks = sides->state;
    for (size_t depth = 0; depth < stacks[0].layer_count; depth++) {
        const char *relative = path_below(path, stacks[0].layers[depth]->build.dir);
        if (!relative)
            continue;
        for (size_t side = 0; side < sides->count; side++) {
            AUTO_FREE char *copy = path_join(stacks[side].layers[depth]->build.dir, relative);
            strlist_add_unique(copies, copy);
        }
        char *name = stacks_name_file(sides, 0, path);
        return name ? name : xstrdup(relative);
    }
    return NULL;
}

void all_layers_release(struct all_layers *all)
{
    free(all->items);
}

struct all_layers all_layers_of(const struct sides *sides)
{
    const struct stack *stacks = sides->state;
    struct all_layers all = {0};
    for (size_t depth = 0; depth < stacks[0].layer_count; depth++)
        for (size_t side = 0; side < sides->count; side++) {
            size_t first = 0;
            while (stacks[first].layers[depth] != stacks[side].layers[depth])
                first++;
            if (first == side)
                *ARRAY_PUSH(all.items, all.count) = stacks[side].layers[depth];
        }
    return all;
}

bool stacks_enter(struct sides *sides, size_t workload, size_t lane, size_t draw, struct error *err)
{
    AUTO(all_layers) all = all_layers_of(sides);
    for (size_t i = 0; i < all.count; i++) {
        struct layer *layer = all.items[i];
        struct lane_files *files = &layer->lanes[lane];
        if (lane && !workspace_follow(&files->workspace, &layer->lanes[0].workspace, err))
            return note_fail(err, NOTE(CODE_LANES_FAILED, "message", err->text));
        bool in_place = workspace_holds(&files->workspace, workload) && !layer->layouts.drawn;
        AUTO_FREE char *tree =
            path_join(files->workspace.dir, path_below(layer->build.tree, layer->build.dir));
        if (!in_place && !(workspace_enter(&files->workspace, workload, err) &&
                           layouts_place(&layer->layouts, workload, draw, tree, err)))
            return false;
        if (i < sides->count && !sides->target->workdir && !files->home.dir)
            files->home = home_in(files->workspace.dir);
        if (!home_create(&files->home, err))
            return false;
    }
    return true;
}

bool all_layers_leave(const struct all_layers *all, bool drawn, struct error *err)
{
    for (size_t i = 0; i < all->count; i++) {
        struct layer *layer = all->items[i];
        layer->layouts.drawn = drawn;
        for (size_t lane = 0; lane < layer->lane_count; lane++)
            if (!workspace_leave(&layer->lanes[lane].workspace, err))
                return false;
    }
    return true;
}

void all_layers_note_end(void *context, size_t job, const struct error *failure)
{
    (void)job;
    struct all_layers *all = context;
    all->failed |= failure != NULL;
    if (failure)
        all->failure = *failure;
}
