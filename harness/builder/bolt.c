#include "harness/builder/bolt.h"

#include <stdlib.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/import/extract.h"
#include "harness/builder/train.h"
#include "harness/process/command.h"
#include "harness/process/env.h"

enum { OLDEST_VERSION = 15, NEWEST_VERSION = 40 };

char *bolt_find(void)
{
    AUTO_FREE char *found = env_find_program(NULL, NULL, "llvm-bolt");
    for (int version = NEWEST_VERSION; !found && version >= OLDEST_VERSION; version--) {
        AUTO_FREE char *name = xasprintf("llvm-bolt-%d", version);
        found = env_find_program(NULL, NULL, name);
    }
    return found ? realpath(found, NULL) : NULL;
}

struct bolting {
    struct build *build;
    char *tool;
};

static void bolting_release(struct bolting *bolting)
{
    free(bolting->tool);
}

static bool instrument(const struct bolting *bolting, const struct link *link, struct error *err)
{
    AUTO_FREE char *input = path_join(bolting->build->tree, link->paths.items[0]);
    AUTO_FREE char *output = path_join(link->folder, "instrumented");
    AUTO_FREE char *file = xasprintf("--instrumentation-file=%s/counts", link->folder);
    AUTO_FREE char *self = xasprintf("--instrumentation-binpath=%s", input);
    return command_run(
               &(struct command){.argv = ARGV(bolting->tool, input, "-o", output, "--instrument",
                                              file, "--instrumentation-file-append-pid", self),
                                 .log = bolting->build->log},
               err) &&
           link_place(link, bolting->build->tree, output, err);
}

static bool merge_counts(const struct bolting *bolting, const struct link *link, const char *merged,
                         struct error *err)
{
    AUTO_FREE char *tools = path_dir(bolting->tool);
    AUTO(strlist) names = {0};
    AUTO(strlist) argv = {0};
    if (!dir_list(link->folder, &names, err))
        return false;
    strlist_take(&argv, path_join(tools, "merge-fdata"));
    for (size_t i = 0; i < names.count; i++)
        if (text_starts_with(names.items[i], "counts"))
            strlist_add(&argv, names.items[i]);
    if (argv.count == 1)
        return error_set(err, "its training wrote no profile of %s, which must exit normally",
                         link->paths.items[0]);
    STRLIST_ADD(&argv, "-o", merged);
    return command_run(
        &(struct command){.argv = (const char *const *)argv.items, .dir = link->folder}, err);
}

static bool optimise(const struct bolting *bolting, struct link *link, struct error *err)
{
    struct build *build = bolting->build;
    AUTO_FREE char *input = path_join(build->tree, link->paths.items[0]);
    AUTO_FREE char *output = path_join(link->folder, "optimised");
    AUTO_FREE char *merged = path_join(link->folder, "merged.fdata");
    AUTO_FREE char *said = NULL;
    if (!link_place(link, build->tree, NULL, err) || !merge_counts(bolting, link, merged, err) ||
        !command_run(
            &(struct command){.argv = ARGV(bolting->tool, input, "-o", output, "--data", merged,
                                           "--reorder-blocks=ext-tsp", "--reorder-functions=hfsort",
                                           "--split-functions", "--split-all-cold", "--split-eh"),
                              .output = &said},
            err) ||
        !file_append(build->log, said, err))
        return false;
    double functions = 0;
    if (!extract_by_regex(&functions, "([0-9]+) out of [0-9]+ functions in the binary", said,
                          err) ||
        functions < 1)
        return error_set(err, "BOLT found no function of %s in its profile", link->paths.items[0]);
    build->record.profiled_functions = MAX(build->record.profiled_functions, (uint64_t)functions);
    return link_freeze(link, build->tree, output,
                       "BOLT chose its layout, and padding would undo that", err);
}

bool bolt_apply(struct build *build, const struct recipe *recipe, const struct strlist *env,
                struct error *err)
{
    AUTO(bolting) bolting = {build, bolt_find()};
    if (!bolting.tool)
        return error_set(err, "llvm-bolt is not installed");
    /* The first run only tells which files to instrument. */
    if (!train_run(build, recipe, env, err))
        return false;
    AUTO_FREE struct link **chosen = NULL;
    size_t count = 0;
    for (size_t i = 0; i < build->links.count; i++)
        if (link_is_among(&build->links.items[i], &build->record.trained))
            *ARRAY_PUSH(chosen, count) = &build->links.items[i];
    if (!count)
        return error_set(err, "its training was not seen to run anything that was built (BOLT also "
                              "needs ptrace for that)");
    for (size_t i = 0; i < count; i++)
        if (!instrument(&bolting, chosen[i], err))
            return false;
    if (!train_run(build, recipe, env, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!optimise(&bolting, chosen[i], err))
            return false;
    return true;
}
