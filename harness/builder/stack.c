#include "harness/builder/stack.h"

#include "analysis/base/file.h"

static char *root_name(const struct side *side, const struct layer *layer)
{
    return layer == side->layers[0] ? xstrdup("$BUILD")
                                    : xasprintf("$USES/%s", layer->recipe.target->name);
}

struct layer *side_layer_of(const struct side *side, const char *path)
{
    for (size_t i = 0; i < side->layer_count; i++)
        if (path_below(path, side->layers[i]->build.tree))
            return side->layers[i];
    return NULL;
}

char *side_name_path(const struct side *side, const char *path)
{
    const struct layer *layer = side_layer_of(side, path);
    if (!layer)
        return NULL;
    AUTO_FREE char *root = root_name(side, layer);
    return path_join(root, path_below(path, layer->build.tree));
}

struct layer *side_layer_named(const struct side *side, const char *name, const char **relative)
{
    for (size_t i = 0; i < side->layer_count; i++) {
        AUTO_FREE char *root = root_name(side, side->layers[i]);
        *relative = path_below(name, root);
        if (*relative)
            return side->layers[i];
    }
    return NULL;
}
