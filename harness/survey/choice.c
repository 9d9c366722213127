#include "harness/survey/choice.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/proof/proof.h"
#include "analysis/render/table.h"

/* A package with less would add a build, and little to the answer. */
static const double min_share_pct = 5;
/* Even the package with the most time needs this much to be rebuilt. */
static const double min_first_pct = 1;

static struct package_share *share_named(struct choice *choice, const char *name,
                                         const char *version)
{
    for (size_t i = 0; i < choice->count; i++)
        if (text_equal(choice->shares[i].name, name))
            return &choice->shares[i];
    struct package_share *share = ARRAY_PUSH(choice->shares, choice->count);
    *share = (struct package_share){name, version, .action = LEAVE_NO_PACKAGE};
    return share;
}

static int by_time(const void *left, const void *right)
{
    const struct package_share *a = left, *b = right;
    return a->pct < b->pct ? 1 : a->pct > b->pct ? -1 : strcmp(a->name, b->name);
}

static void add_up(struct choice *choice, const struct file_samples *files,
                   const struct owners *owners)
{
    choice->kernel_pct = 100;
    for (size_t i = 0; i < files->paths.count; i++) {
        const struct owner *owner = &owners->items[i];
        const char *path = files->paths.items[i];
        struct package_share *share =
            share_named(choice, owner->source ? owner->source : path, owner->version);
        double pct = files->total > 0 ? 100 * numbers_at(&files->samples, i) / files->total : 0;
        share->pct += pct;
        bool is_program = !text_fits("*.so?(.*)", path_base(path));
        share->has_program |= is_program;
        share->program_pct += is_program ? pct : 0;
        choice->kernel_pct -= pct;
    }
    if (choice->count)
        qsort(choice->shares, choice->count, sizeof(*choice->shares), by_time);
}

/* Nearly every command runs on these, and their packaging builds whole toolchains. */
static bool is_runtime(const struct package_share *share)
{
    return share->program_pct < min_first_pct &&
           text_fits("@(" LIBC_SOURCE "|gcc?(-+([0-9])))", share->name);
}

bool package_share_is_libc(const struct package_share *share)
{
    return is_runtime(share) && text_equal(share->name, LIBC_SOURCE);
}

static void choose_actions(struct choice *choice, const struct strlist *asked)
{
    double least_pct = min_first_pct;
    for (size_t i = 0; i < choice->count; i++) {
        struct package_share *share = &choice->shares[i];
        if (!share->version)
            continue;
        if (asked->count)
            share->action = strlist_has(asked, share->name) ? REBUILD : LEAVE_UNASKED;
        else
            share->action = is_runtime(share)         ? LEAVE_RUNTIME
                            : share->pct >= least_pct ? REBUILD
                                                      : LEAVE_SMALL;
        if (share->action == REBUILD)
            least_pct = min_share_pct;
    }
}

/* The study is named after a program, if one is rebuilt. Returns whether anything is. */
static bool put_first(struct choice *choice)
{
    struct package_share *first = NULL;
    for (struct package_share *share = choice->shares;
         share && share < choice->shares + choice->count; share++)
        if (share->action == REBUILD && (!first || (share->has_program && !first->has_program)))
            first = share;
    if (!first)
        return false;
    struct package_share moved = *first;
    memmove(choice->shares + 1, choice->shares, (size_t)(first - choice->shares) * sizeof(moved));
    choice->shares[0] = moved;
    return true;
}

static bool explain_nothing(const struct choice *choice, const struct survey *survey,
                            struct error *err)
{
    const struct package_share *largest = choice->shares;
    if (survey->files.total <= 0)
        return error_set(err, "no sample of the command could be taken: give it more to do, or "
                              "allow perf_event_open or ptrace");
    if (!largest || choice->kernel_pct > largest->pct)
        return error_set(err,
                         "there is nothing to rebuild: %.0f%% of the command's CPU time is in the "
                         "kernel (give it more to do for each start and system call)",
                         choice->kernel_pct);
    if (largest->action == LEAVE_RUNTIME)
        return error_set(err,
                         "%.0f%% of the command's CPU time is in %s, and next to none in another "
                         "package: --rebuild %s builds that, which can take hours",
                         largest->pct, largest->name, largest->name);
    return error_set(
        err,
        "there is nothing to rebuild: %.0f%% of the command's CPU time is in %s, which is in no "
        "installed package (for a program of your own, give its source to 'fpab init')",
        largest->pct, largest->name);
}

bool choice_make(struct choice *choice, const struct survey *survey, const struct owners *owners,
                 const struct strlist *asked, struct error *err)
{
    add_up(choice, &survey->files, owners);
    AUTO(strlist) sources = {0};
    for (size_t i = 0; i < choice->count; i++)
        if (choice->shares[i].version)
            strlist_add(&sources, choice->shares[i].name);
    for (size_t i = 0; i < asked->count; i++) {
        AUTO_FREE char *hint = text_suggest(asked->items[i], &sources);
        if (!strlist_has(&sources, asked->items[i]))
            return error_set(err,
                             "--rebuild: the command runs no code of the source package '%s' (%s)",
                             asked->items[i], hint);
    }
    choose_actions(choice, asked);
    return put_first(choice) || explain_nothing(choice, survey, err);
}

void choice_render(struct strbuf *out, const struct choice *choice, const struct survey *survey,
                   size_t width)
{
    static const char *const actions[] = {[REBUILD] = "rebuilt",
                                          [LEAVE_SMALL] = "left: too little",
                                          [LEAVE_RUNTIME] = "left: slow to build",
                                          [LEAVE_UNASKED] = "left: not asked for",
                                          [LEAVE_NO_PACKAGE] = "left: in no package"};
    AUTO(table) table = {.alignment = "llrl", .indent = 2};
    AUTO(strlist) rebuilt = {0};
    AUTO(strlist) worth = {0};
    double covered_pct = 0;
    STRLIST_ADD(&table.cells, "source package", "version", "CPU time", "");
    for (size_t i = 0; i < choice->count; i++) {
        const struct package_share *share = &choice->shares[i];
        if (share->action == REBUILD) {
            strlist_add(&rebuilt, share->name);
            covered_pct += share->pct;
        }
        if (share->action == REBUILD || (share->version && share->pct >= min_share_pct))
            strlist_add(&worth, share->name);
        if (share->action != REBUILD && share->pct < min_first_pct)
            continue;
        STRLIST_ADD(&table.cells, share->name, share->version ? share->version : "");
        table_add(&table, "%.0f%%", share->pct);
        strlist_add(&table.cells, actions[share->action]);
    }
    if (choice->kernel_pct >= min_first_pct) {
        STRLIST_ADD(&table.cells, "[kernel]", "");
        table_add(&table, "%.0f%%", choice->kernel_pct);
        strlist_add(&table.cells, "");
    }
    strbuf_printf(out, "The command takes %.3g s of CPU time (%zu runs):\n", survey->cpu_s,
                  survey->runs);
    table_render(&table, out, width);
    AUTO_FREE char *names = strlist_join(&rebuilt, ", ");
    AUTO_FREE char *more = strlist_join(&worth, ",");
    AUTO(strbuf) text = {0};
    strbuf_printf(&text, "Rebuilding %s covers %.0f%% of that.", names, covered_pct);
    if (covered_pct < MIN_REBUILT_PCT)
        strbuf_puts(&text, " That is too little to call a cost negligible.");
    if (worth.count > rebuilt.count)
        strbuf_printf(&text, " For more: --rebuild %s", more);
    if (survey->status)
        strbuf_puts(&text, "\nIt exits with status 1 and no complaint, so that counts as success.");
    if (survey->output_varies)
        strbuf_puts(&text,
                    "\nIts output differs from run to run, so the sides' will not be compared.");
    paragraph_render(out, "", text.data, width);
}

void choice_release(struct choice *choice)
{
    free(choice->shares);
}
