#include "harness/builder/training.h"

#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/import/extract.h"
#include "analysis/wording/sentences.h"
#include "harness/builder/prefix.h"
#include "harness/exec/endpoint.h"
#include "harness/exec/runner.h"
#include "harness/files/tree.h"
#include "harness/host/cpus.h"
#include "harness/tool/command.h"

#define MERGED_FILE "merged.profdata"
enum { TIMEOUT_S = 1800, GCDA_ARC_COUNTS = 0x01a10000 };

static void add_launch(struct launch **launches, size_t *count, const char *command,
                       const struct build *build, const struct build_spec *spec,
                       const struct strlist *env)
{
    struct launch *launch = ARRAY_PUSH(*launches, *count);
    launch->dir = xstrdup(build->tree);
    launch->mask = xstrdup(path_base(build->dir));
    strlist_extend(&launch->env, env);
    launch->home = build_spec_home(spec, build);
    systems_view_for_running(&launch->view, spec->systems, spec->target, build->cache);
    if (spec->target->installed)
        prefix_add_layers(&launch->view.layers, build, spec->systems);
    launch_set_command(launch, command);
}

/* A server must exit by itself when it is asked to, or it writes no profile. */
static bool train_run(struct build *build, const struct build_spec *spec,
                      const struct strlist *build_env, struct error *err)
{
    const struct training *train = &spec->target->train;
    AUTO(endpoints) endpoints = {0};
    if (train->server && !endpoints_reserve(&endpoints, 1, err))
        return false;
    AUTO(strlist) env = {0};
    strlist_extend(&env, build_env);
    if (!spec->target->installed)
        prefix_export_for_running(&env, build->prefix);
    endpoints_export(&endpoints, 0, &env);
    cpu_set_t cpus = cpus_allowed();
    AUTO(job)
    job = {.mode = JOB_TRACE,
           .cpus = cpus_format(&cpus),
           .client_cpus = cpus_format(&cpus),
           .timeout_s = TIMEOUT_S,
           .must_exit = true};
    add_launch(&job.launches, &job.count, train->server ? train->server : train->run, build, spec,
               &env);
    if (train->server)
        add_launch(&job.clients, &job.client_count, train->run, build, spec, &env);
    if (train->server && train->ready)
        add_launch(&job.checks, &job.check_count, train->ready, build, spec, &env);

    AUTO(runner) runner = {0};
    AUTO(reply) reply = {0};
    if (!runner_start(&runner, err) || !runner_run(&runner, &job, NULL, &reply, err))
        return false;
    const struct outcome *outcome = reply.outcomes;
    strlist_release(&build->record.trained);
    for (size_t i = 0; !outcome->ptrace_refused && i < outcome->mapped.count; i++)
        if (path_below(outcome->mapped.items[i], build->tree))
            strlist_add(&build->record.trained, path_below(outcome->mapped.items[i], build->tree));
    for (size_t i = 0; i < outcome->outside.count; i++)
        file_states_add(&build->trace.inputs, outcome->outside.items[i], USE_READ);
    AUTO_FREE char *failure = sentence_of(outcome->failure);
    return !failure || error_set(err, "its training %s", failure);
}

struct pgo {
    const struct toolchain *toolchain;
    char *folder;
    struct strlist files; /* the profiles that the second build must read */
    int watch;            /* an inotify descriptor, which tells whether it did */
    uint64_t functions;   /* the number that ran in the training */
};

static void pgo_release(struct pgo *pgo)
{
    free(pgo->folder);
    strlist_release(&pgo->files);
    fd_close_at(&pgo->watch);
}

/* After a header, a .gcda file is records of a tag, a length and data. From GCC 12 on, the header
 * is a word longer and lengths are in bytes; counts that are all zero have a negative length. */
static uint64_t count_executed(const struct strbuf *gcda)
{
    uint32_t head[2] = {0};
    memcpy(head, strbuf_text(gcda), MIN(sizeof(head), gcda->length));
    bool in_bytes = ((head[1] >> 24) - 'A') * 10 + ((head[1] >> 16 & 0xff) - '0') >= 12;
    uint64_t functions = 0;
    for (size_t at = in_bytes ? 16 : 12; at + sizeof(head) <= gcda->length;) {
        memcpy(head, gcda->data + at, sizeof(head));
        at += sizeof(head);
        size_t end = MIN(gcda->length,
                         at + ((int32_t)head[1] < 0 ? 0 : (size_t)head[1] * (in_bytes ? 1 : 4)));
        bool executed = false;
        for (; at < end; at++)
            executed |= gcda->data[at] != 0;
        functions += head[0] == GCDA_ARC_COUNTS && executed;
    }
    return functions;
}

static bool add_file(void *context, const struct tree_entry *entry, struct error *err)
{
    struct pgo *pgo = context;
    AUTO(strbuf) bytes = {0};
    if (text_ends_with(entry->path, ".gcda") && !file_read(entry->path, &bytes, err))
        return false;
    uint64_t functions = count_executed(&bytes);
    pgo->functions += functions;
    if (functions || text_ends_with(entry->path, ".profraw"))
        strlist_add(&pgo->files, entry->path);
    return true;
}

static bool merge_raw_profiles(struct pgo *pgo, struct error *err)
{
    AUTO_FREE char *tool = NULL;
    if (!toolchain_helper(&tool, pgo->toolchain, "llvm-profdata", err))
        return false;
    AUTO_FREE char *merged = path_join(pgo->folder, MERGED_FILE);
    AUTO_FREE char *summary = NULL;
    AUTO(strlist) argv = {0};
    STRLIST_ADD(&argv, tool ? tool : "llvm-profdata", "merge", "--sparse", "-o", merged);
    strlist_extend(&argv, &pgo->files);
    if (!toolchain_run(pgo->toolchain, (const char *const *)argv.items, NULL, err) ||
        !toolchain_run(pgo->toolchain, ARGV(argv.items[0], "show", merged), &summary, err))
        return false;
    const char *total = strstr(summary, "Total functions:");
    pgo->functions = total ? strtoull(strchr(total, ':') + 1, NULL, 10) : 0;
    strlist_release(&pgo->files);
    strlist_add(&pgo->files, merged);
    return true;
}

/* Gathers the training's profiles, and starts to watch which of them are opened. */
static bool pgo_collect(struct pgo *pgo, struct error *err)
{
    if (!tree_walk(pgo->folder, add_file, pgo, err) ||
        (pgo->files.count && pgo->toolchain->is_clang && !merge_raw_profiles(pgo, err)))
        return false;
    if (!pgo->functions)
        return error_set(err, "its training wrote no profile: 'train' must run the programs that "
                              "were built, and they must exit normally");
    /* A missing profile is only a warning, and making it an error breaks configure's probes. */
    pgo->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    for (size_t i = 0; i < pgo->files.count; i++)
        if (inotify_add_watch(pgo->watch, pgo->files.items[i], IN_OPEN | IN_ONESHOT) != (int)i + 1)
            return error_errno(
                err, "cannot watch the use of the profiles (raise fs.inotify.max_user_watches)");
    return true;
}

/* Clang knows functions by name, so any other program's main seems to have changed. */
static bool check_fresh(const char *log, struct error *err)
{
    AUTO_FREE char *text = file_peek(log);
    AUTO(strlist) lines = {0};
    strlist_split(&lines, text ? text : "", "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (strstr(lines.items[i], "coverage-mismatch]") ||
            (strstr(lines.items[i], "(hash mismatch)") &&
             !strstr(lines.items[i], "mismatch) main ")))
            return error_set(
                err, "a profile is stale, so the build must make the same code each time: %s",
                lines.items[i]);
    return true;
}

static bool pgo_confirm(const struct pgo *pgo, const char *log, struct error *err)
{
    AUTO_FREE bool *opened = xcalloc(pgo->files.count, sizeof(*opened));
    for (struct inotify_event event; read(pgo->watch, &event, sizeof(event)) > 0;)
        if (event.wd >= 1 && (size_t)event.wd <= pgo->files.count)
            opened[event.wd - 1] = true;
    for (size_t i = 0; i < pgo->files.count; i++) {
        const char *name = path_base(pgo->files.items[i]), *last = strrchr(name, '#');
        if (!opened[i])
            return error_set(err,
                             "the second build did not read the profile %s: the build must give "
                             "its objects the same names each time",
                             last ? last + 1 : name);
    }
    return check_fresh(log, err);
}

/* Both builds have the same path, since GCC names profiles after objects' paths. */
bool training_build_with_pgo(struct build *build, const struct build_spec *spec,
                             const struct strlist *env, compile_step *compile, struct error *err)
{
    bool is_clang = spec->toolchain->is_clang;
    AUTO(pgo) pgo = {spec->toolchain, path_join(build->kept, "profile"), .watch = -1};
    AUTO(strlist) generate = {0};
    AUTO(strlist) use = {0};
    strlist_take(&generate, xasprintf("-fprofile-generate=%s", pgo.folder));
    strlist_take(&use,
                 xasprintf("-fprofile-use=%s%s", pgo.folder, is_clang ? "/" MERGED_FILE : ""));
    strlist_add_all(&use, is_clang ? ARGV("-Wno-error=backend-plugin")
                                   : ARGV("-fprofile-correction", "-Wno-missing-profile"));
    /* The folder is emptied because configure's probes and the build's tools write profiles too. */
    bool ok = compile(build, spec, env, &generate, err) && tree_reset(pgo.folder, err) &&
              train_run(build, spec, env, err) && pgo_collect(&pgo, err) &&
              compile(build, spec, env, &use, err) && pgo_confirm(&pgo, build->log, err);
    build->record.profiled_functions = pgo.functions;
    return ok;
}

static bool bolt_instrument(const char *tool, const struct build *build, const struct link *link,
                            struct error *err)
{
    AUTO_FREE char *input = path_join(build->tree, link->paths.items[0]);
    AUTO_FREE char *output = path_join(link->folder, "instrumented");
    AUTO_FREE char *file = xasprintf("--instrumentation-file=%s/counts", link->folder);
    AUTO_FREE char *self = xasprintf("--instrumentation-binpath=%s", input);
    return command_run(
               &(struct command){.argv = ARGV(tool, input, "-o", output, "--instrument", file,
                                              "--instrumentation-file-append-pid", self),
                                 .log = build->log},
               err) &&
           link_place(link, build->tree, output, err);
}

static bool bolt_merge_counts(const char *tool, const struct link *link, const char *merged,
                              struct error *err)
{
    AUTO_FREE char *tools = path_dir(tool);
    AUTO(strlist) argv = {0};
    strlist_take(&argv, path_join(tools, "merge-fdata"));
    dir_find(&argv, link->folder, "counts*");
    if (argv.count == 1)
        return error_set(err, "its training wrote no profile of %s, which must exit normally",
                         link->paths.items[0]);
    STRLIST_ADD(&argv, "-o", merged);
    return command_run(
        &(struct command){.argv = (const char *const *)argv.items, .dir = link->folder}, err);
}

static bool bolt_optimise(const char *tool, struct build *build, struct link *link,
                          struct error *err)
{
    AUTO_FREE char *input = path_join(build->tree, link->paths.items[0]);
    AUTO_FREE char *output = path_join(link->folder, "optimised");
    AUTO_FREE char *merged = path_join(link->folder, "merged.fdata");
    AUTO_FREE char *said = NULL;
    if (!link_place(link, build->tree, NULL, err) || !bolt_merge_counts(tool, link, merged, err) ||
        !command_run(
            &(struct command){.argv = ARGV(tool, input, "-o", output, "--data", merged,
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

bool training_apply_bolt(struct build *build, const struct build_spec *spec,
                         const struct strlist *env, struct error *err)
{
    AUTO_FREE char *tool = toolchain_find_bolt();
    if (!tool)
        return error_set(err, "llvm-bolt is not installed");
    /* The first run only tells which files to instrument. */
    if (!train_run(build, spec, env, err))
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
        if (!bolt_instrument(tool, build, chosen[i], err))
            return false;
    if (!train_run(build, spec, env, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!bolt_optimise(tool, build, chosen[i], err))
            return false;
    return true;
}
