#include "harness/layout/layout.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/study/codes.h"

static struct relink *relink_for(struct layouts *layouts, const struct link *link,
                                 const char *code_sha256, const char *scratch, struct error *err)
{
    for (size_t i = 0; i < layouts->count; i++)
        if (layouts->relinks[i].link == link)
            return &layouts->relinks[i];
    struct relink relink = {.link = link,
                            .view = layouts->view,
                            .folder = xasprintf("%s/layout-%zu", scratch, layouts->count)};
    if (!relink_prepare(&relink, code_sha256, err)) {
        relink_release(&relink);
        return NULL;
    }
    *ARRAY_PUSH(layouts->relinks, layouts->count) = relink;
    return &layouts->relinks[layouts->count - 1];
}

/* Returns the place of @workload among those that run the file, or their count if it is none. */
static size_t find_workload(const struct relink *relink, size_t workload)
{
    size_t place = 0;
    while (place < relink->workload_count && relink->workloads[place] != workload)
        place++;
    return place;
}

bool layouts_add(struct layouts *layouts, const struct link *link, size_t workload,
                 const char *code_sha256, const char *scratch, struct notes *warnings,
                 struct error *err)
{
    struct relink *relink = relink_for(layouts, link, code_sha256, scratch, err);
    if (!relink || !relink_check_code(relink, code_sha256, err))
        return error_context(err, "cannot relink %s", link->paths.items[0]);
    if (find_workload(relink, workload) == relink->workload_count)
        *ARRAY_PUSH(relink->workloads, relink->workload_count) = workload;
    if (relink->offset_share < 0.5)
        notes_add(warnings, NOTE(CODE_START_STAYS, "path", link->paths.items[0]));
    return true;
}

bool layouts_draw(const struct layouts *layouts, size_t draw, uint64_t seed, struct error *err)
{
    for (size_t i = 0; i < layouts->count; i++) {
        const struct relink *relink = &layouts->relinks[i];
        if (relink->workload_count && !relink_draw(relink, draw, seed, err))
            return error_context(err, "cannot relink %s", relink->link->paths.items[0]);
    }
    return true;
}

void layouts_retire(struct layouts *layouts, size_t workload)
{
    for (size_t i = 0; i < layouts->count; i++) {
        struct relink *relink = &layouts->relinks[i];
        size_t place = find_workload(relink, workload);
        if (place < relink->workload_count)
            relink->workloads[place] = relink->workloads[--relink->workload_count];
    }
}

double layouts_locate(const struct layouts *layouts, size_t draw, const char *path,
                      uint64_t address)
{
    for (size_t i = 0; i < layouts->count; i++)
        if (strlist_has(&layouts->relinks[i].link->paths, path) &&
            relink_locate(&layouts->relinks[i], layouts->drawn, draw, &address))
            return (double)address;
    return NAN;
}

bool layouts_place(const struct layouts *layouts, size_t workload, size_t draw, const char *tree,
                   struct error *err)
{
    for (size_t i = 0; i < layouts->count; i++)
        if (find_workload(&layouts->relinks[i], workload) < layouts->relinks[i].workload_count &&
            !relink_place(&layouts->relinks[i], layouts->drawn, draw, tree, err))
            return false;
    return true;
}

void layouts_release(struct layouts *layouts)
{
    for (size_t i = 0; i < layouts->count; i++)
        relink_release(&layouts->relinks[i]);
    free(layouts->relinks);
    *layouts = (struct layouts){0};
}
