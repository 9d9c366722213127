#include "harness/sides/stack.h"

#include <stdlib.h>

#include "analysis/base/file.h"

static char *root_name(const struct stack *stack, const struct layer *layer)
{
    return layer == stack->layers[0] ? xstrdup("$BUILD")
                                     : xasprintf("$USES/%s", layer->recipe.target->name);
}

struct layer *stack_layer_of(const struct stack *stack, const char *path)
{
    for (size_t i = 0; i < stack->layer_count; i++)
        if (path_below(path, stack->layers[i]->build.tree))
            return stack->layers[i];
    return NULL;
}

char *stack_name_path(const struct stack *stack, const char *path)
{
    const struct layer *layer = stack_layer_of(stack, path);
    if (!layer)
        return NULL;
    AUTO_FREE char *root = root_name(stack, layer);
    return path_join(root, path_below(path, layer->build.tree));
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
    while (layer->lane_count)
        workspace_close(&layer->lanes[--layer->lane_count].workspace);
    free(layer->lanes);
    layer->lanes = NULL;
}

void layer_free(struct layer *layer)
{
    layer_close(layer);
    build_release(&layer->build);
    free((void *)layer->recipe.uses);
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
