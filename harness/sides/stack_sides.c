#include "harness/sides/stack_sides.h"

#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/builder/prefix.h"
#include "harness/process/env.h"

struct note *stack_sides_open_files(const struct sides *sides, size_t side, const char *label)
{
    const struct stack *stack = stack_sides_get(sides, side);
    for (size_t i = 0; i < stack->layer_count; i++) {
        struct layer *layer = stack->layers[i];
        AUTO_FREE char *files = build_kept_files(&layer->build);
        struct error err;
        if (!layer->lane_count &&
            !workspace_open(&ARRAY_PUSH(layer->lanes, layer->lane_count)->workspace,
                            layer->build.dir, files, &err))
            return NOTE(CODE_BUILD_FAILED, "side", label, "message", err.text);
    }
    return NULL;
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
    const char *study = sides->builder->store->dir, *socket = env_get(&launch->env, "SOCKET");
    string_replace(&launch->dir, xstrdup(sides->target->workdir));
    launch->view.hidden = study ? realpath(study, NULL) : NULL;
    if (socket && !text_equal(socket, getenv("SOCKET")))
        strlist_take(&launch->view.shared, path_dir(socket));
}

void stack_sides_surround(const struct sides *sides, size_t side, struct launch *launch)
{
    const struct stack *stack = stack_sides_get(sides, side);
    const struct target *target = sides->target;
    const struct systems *systems = stack->layers[0]->recipe.systems;
    systems_view_for_running(&launch->view, systems, target, sides->builder->cache);
    for (size_t i = 0; i < stack->layer_count; i++)
        if (stack->layers[i]->recipe.target->installed)
            build_add_layers(&launch->view.layers, &stack->layers[i]->build, systems);
    if (target->workdir)
        enter_workdir(launch, sides);
    else
        enter_workspace(launch, stack->build);
    env_set(&launch->env, "SUITE", target->dir);
    if (!target->installed)
        prefix_export_for_running(&launch->env, stack->build->prefix);
    launch->mask = xstrdup(path_base(stack->build->dir));
}

void stack_sides_close(struct sides *sides)
{
    struct stack *stacks = sides->state;
    for (size_t side = 0; side < sides->count; side++)
        stack_release(&stacks[side]);
    free(stacks);
}

const struct stack *stack_sides_get(const struct sides *sides, size_t side)
{
    return (const struct stack *)sides->state + side;
}

const char *stack_sides_scratch(const struct sides *sides, size_t side)
{
    return stack_sides_get(sides, side)->build->dir;
}

char *stack_sides_name_file(const struct sides *sides, size_t side, const char *path)
{
    return stack_name_path(stack_sides_get(sides, side), path);
}

char *stack_sides_find_copies(const struct sides *sides, const char *path, struct strlist *copies)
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
        char *name = stack_name_path(&stacks[0], path);
        return name ? name : xstrdup(relative);
    }
    return NULL;
}
