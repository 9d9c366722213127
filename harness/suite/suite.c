#include "harness/suite/suite.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "analysis/base/text.h"

const char *const source_kind_names[] = {"path", "archive", "git", "debian", "srpm", NULL};

static void workload_release(struct workload *workload)
{
    free(workload->name);
    free(workload->about);
    free(workload->run);
    free(workload->setup);
    free(workload->input);
    free(workload->metric);
    strlist_release(&workload->env);
}

static void target_release(struct target *target)
{
    for (size_t i = 0; i < target->source_count; i++) {
        free(target->sources[i].location);
        free(target->sources[i].sha256);
        free(target->sources[i].ref);
    }
    for (size_t i = 0; i < target->workload_count; i++)
        workload_release(&target->workloads[i]);
    free(target->sources);
    free(target->workloads);
    free(target->name);
    free(target->file);
    free(target->dir);
    free(target->build);
    free(target->train);
    free(target->compiler);
    free(target->cxx);
    strlist_release(&target->flags);
    strlist_release(&target->env);
}

void suite_release(struct suite *suite)
{
    for (size_t i = 0; i < suite->count; i++)
        target_release(&suite->targets[i]);
    free(suite->targets);
    *suite = (struct suite){0};
}

/* Marks in @used each glob that matches. */
static bool matches(const struct strlist *globs, bool *used, const char *target,
                    const char *workload, const char *both)
{
    bool any = false;
    for (size_t i = 0; i < globs->count; i++) {
        const char *glob = globs->items[i];
        if (!fnmatch(glob, target, 0) || !fnmatch(glob, workload, 0) || !fnmatch(glob, both, 0))
            any = used[i] = true;
    }
    return any;
}

bool suite_select(struct suite *suite, const struct strlist *globs, struct error *err)
{
    if (!globs->count)
        return true;
    AUTO_FREE bool *used = xcalloc(globs->count, sizeof(*used));
    AUTO(strlist) names = {0};
    size_t targets = 0;
    for (size_t t = 0; t < suite->count; t++) {
        struct target *target = &suite->targets[t];
        size_t kept = 0;
        for (size_t w = 0; w < target->workload_count; w++) {
            struct workload *workload = &target->workloads[w];
            strlist_take(&names, xasprintf("%s/%s", target->name, workload->name));
            if (matches(globs, used, target->name, workload->name, names.items[names.count - 1]))
                target->workloads[kept++] = *workload;
            else
                workload_release(workload);
        }
        target->workload_count = kept;
        if (kept)
            suite->targets[targets++] = *target;
        else
            target_release(target);
    }
    suite->count = targets;
    for (size_t i = 0; i < globs->count; i++)
        if (!used[i]) {
            AUTO_FREE char *hint = text_suggest(globs->items[i], &names);
            return error_set(err, "--only '%s' matches no target or workload (%s)", globs->items[i],
                             hint);
        }
    return true;
}
