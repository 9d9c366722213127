#include "harness/builder/pgo.h"

#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/files/tree.h"
#include "harness/process/command.h"

#define MERGED_FILE "merged.profdata"
enum { GCDA_ARC_COUNTS = 0x01a10000 };

struct pgo pgo_for(const struct toolchain *toolchain, const char *build_dir)
{
    return (struct pgo){
        .toolchain = toolchain, .folder = path_join(build_dir, "profile"), .watch = -1};
}

void pgo_release(struct pgo *pgo)
{
    free(pgo->folder);
    strlist_release(&pgo->files);
    fd_close_at(&pgo->watch);
}

bool pgo_check(const struct toolchain *toolchain, struct error *err)
{
    AUTO_FREE char *merger = NULL;
    if (toolchain->is_clang && !toolchain_helper(&merger, toolchain, "llvm-profdata", err))
        return false;
    if (toolchain->is_clang && !merger)
        return error_set(err, "llvm-profdata is not installed: install llvm");
    return toolchain_links(toolchain, ARGV("-fprofile-generate"), err) ||
           error_set(err, "the profiling runtime is missing: install %s (%s)",
                     toolchain->is_clang ? "libclang-rt-dev (Fedora, Arch: compiler-rt)"
                                         : "GCC's libgcov",
                     err->text);
}

void pgo_instrument_flags(const struct pgo *pgo, struct strlist *flags)
{
    strlist_take(flags, xasprintf("-fprofile-generate=%s", pgo->folder));
}

/* Configure's probes and the build's own tools have written profiles too. */
bool pgo_clear(const struct pgo *pgo, struct error *err)
{
    return tree_reset(pgo->folder, err);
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

bool pgo_collect(struct pgo *pgo, struct error *err)
{
    if (!tree_walk(pgo->folder, add_file, pgo, err) ||
        (pgo->files.count && pgo->toolchain->is_clang && !merge_raw_profiles(pgo, err)))
        return false;
    if (!pgo->functions)
        return error_set(err, "its training wrote no profile: 'train' must run the programs that "
                              "were built, and they must exit normally");
    /* A missing profile only earns a warning, and making that an error breaks configure's probes.
     */
    pgo->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    for (size_t i = 0; i < pgo->files.count; i++)
        if (inotify_add_watch(pgo->watch, pgo->files.items[i], IN_OPEN | IN_ONESHOT) != (int)i + 1)
            return error_errno(
                err, "cannot watch the use of the profiles (raise fs.inotify.max_user_watches)");
    return true;
}

void pgo_use_flags(const struct pgo *pgo, struct strlist *flags)
{
    bool is_clang = pgo->toolchain->is_clang;
    strlist_take(flags,
                 xasprintf("-fprofile-use=%s%s", pgo->folder, is_clang ? "/" MERGED_FILE : ""));
    if (is_clang)
        strlist_add(flags, "-Wno-error=backend-plugin");
    else
        STRLIST_ADD(flags, "-fprofile-correction", "-Wno-missing-profile");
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

bool pgo_confirm(const struct pgo *pgo, const char *log, struct error *err)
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
