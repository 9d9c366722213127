#include "harness/survey/choice.h"

#include <math.h>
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
/* In a shorter command, the kernel and the loader take most of the time. */
static const double min_work_s = 0.005;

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
        double pct = files->total > 0 ? 100 * numbers_at(&files->samples, i) / files->total : 0;
        choice->kernel_pct -= pct;
        if (file_samples_is_wrapper(files, i)) {
            choice->wrapper_pct += pct;
            continue;
        }
        struct package_share *share =
            share_named(choice, owner->source ? owner->source : path, owner->version);
        share->pct += pct;
        bool is_program = !text_fits("*.so?(.*)", path_base(path));
        share->program_pct += is_program ? pct : 0;
        share->has_program |= is_program;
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

static const char *build_effort(const struct package_share *runtime)
{
    return package_share_is_libc(runtime)
               ? "its build takes about a quarter of an hour, once for all commands"
               : "its build can take hours";
}

/* A shell that only starts other programs has a few percent of a short command's time. */
static bool is_shell(const struct package_share *share)
{
    return text_fits("[bd]ash", share->name);
}

/* Returns whether anything is rebuilt. In a command that @is_short, a small share is only the work
 * of starting a program. */
static bool choose_actions(struct choice *choice, const struct strlist *asked, bool is_short)
{
    bool any = false;
    for (size_t i = 0; i < choice->count; i++) {
        struct package_share *share = &choice->shares[i];
        double least_pct = any || is_short || is_shell(share) ? min_share_pct : min_first_pct;
        if (!share->version)
            continue;
        if (asked->count)
            share->action = strlist_has(asked, share->name) ? REBUILD : LEAVE_UNASKED;
        else
            share->action = is_runtime(share)         ? LEAVE_RUNTIME
                            : share->pct >= least_pct ? REBUILD
                                                      : LEAVE_SMALL;
        any |= share->action == REBUILD;
    }
    return any;
}

static const char *subject_of(const struct survey *survey)
{
    return survey->server ? "server" : "command";
}

static bool explain_nothing(const struct choice *choice, const struct survey *survey,
                            struct error *err)
{
    const struct package_share *largest = choice->shares;
    const char *subject = subject_of(survey);
    double largest_pct = largest ? largest->pct : 0;
    if (survey->files.total <= 0)
        return error_set(err,
                         "no sample of the %s could be taken: give it more to do, or "
                         "allow perf_event_open or ptrace",
                         subject);
    if (survey->cpu_s < min_work_s)
        return error_set(err,
                         "there is nothing to rebuild: the %s takes only %.1f ms of CPU time (give "
                         "it more to do, such as %s)",
                         subject, survey->cpu_s * 1e3,
                         survey->server ? "a client that makes more requests" : "a larger input");
    if (choice->wrapper_pct > fmax(largest_pct, choice->kernel_pct))
        return error_set(err,
                         "there is nothing to rebuild: %.0f%% of the %s's CPU time is in the "
                         "shell through which fpab runs it (to measure a shell, name it, as in: "
                         "fpab measure -- sh -c 'SCRIPT')",
                         choice->wrapper_pct, subject);
    if (!largest || choice->kernel_pct > largest_pct)
        return error_set(err,
                         "there is nothing to rebuild: %.0f%% of the %s's CPU time is in the "
                         "kernel (give it more to do for each start and system call)",
                         choice->kernel_pct, subject);
    if (largest->action == LEAVE_RUNTIME)
        return error_set(err,
                         "%.0f%% of the %s's CPU time is in %s, and next to none in another "
                         "package: to measure %s, add --rebuild %s (%s)",
                         largest->pct, subject, largest->name, largest->name, largest->name,
                         build_effort(largest));
    return error_set(
        err,
        "there is nothing to rebuild: %.0f%% of the %s's CPU time is in %s, which is in no "
        "installed package (for a program of your own, give its source to 'fpab init')",
        largest->pct, subject, largest->name);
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
            return error_set(err, "--rebuild: the %s runs no code of the source package '%s' (%s)",
                             subject_of(survey), asked->items[i], hint);
    }
    return choose_actions(choice, asked, survey->cpu_s < min_work_s) ||
           explain_nothing(choice, survey, err);
}

static void render_table(struct strbuf *out, const struct choice *choice, size_t width)
{
    static const char *const actions[] = {[REBUILD] = "rebuilt",
                                          [LEAVE_SMALL] = "left: too little",
                                          [LEAVE_RUNTIME] = "left: slow to build",
                                          [LEAVE_UNASKED] = "left: not asked for",
                                          [LEAVE_NO_PACKAGE] = "left: in no package"};
    AUTO(table) table = {.alignment = "llrl", .indent = 2};
    STRLIST_ADD(&table.cells, "source package", "version", "CPU time", "");
    for (size_t i = 0; i < choice->count; i++) {
        const struct package_share *share = &choice->shares[i];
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
    table_render(&table, out, width);
}

static void describe_rebuilt(struct strbuf *text, const struct choice *choice,
                             const struct strlist *rebuilt)
{
    double covered_pct = 0;
    bool has_libc = false, has_small = false;
    for (size_t i = 0; i < choice->count; i++) {
        const struct package_share *share = &choice->shares[i];
        if (share->action != REBUILD)
            continue;
        covered_pct += share->pct;
        has_libc |= package_share_is_libc(share);
        has_small |= share->pct < MIN_REBUILT_PCT;
    }
    AUTO_FREE char *names = strlist_join(rebuilt, ", ");
    strbuf_printf(text, "Rebuilding %s covers %.0f%% of that.", names, covered_pct);
    if (rebuilt->count > 1)
        strbuf_puts(text, " Each is measured by itself, with the others as they are installed.");
    if (has_small)
        strbuf_puts(text, " The smaller a package's share, the more pairs its decision needs.");
    if (has_libc)
        strbuf_puts(text, " Of " LIBC_SOURCE ", only libc, libm and the loader are built.");
    if (choice->wrapper_pct >= min_share_pct)
        strbuf_printf(text, " Another %.0f%% is in the shell or env that starts it.",
                      choice->wrapper_pct);
}

/* Names the option for each large share that is left, and for the command's programs if only
 * libraries are rebuilt. It repeats the @rebuilt packages, because --rebuild replaces the default
 * choice. */
static void suggest_more(struct strbuf *text, const struct choice *choice,
                         const struct strlist *rebuilt)
{
    AUTO_FREE char *names = strlist_join(rebuilt, ",");
    bool only_libraries = true;
    for (size_t i = 0; i < choice->count; i++)
        only_libraries &= choice->shares[i].action != REBUILD || !choice->shares[i].has_program;
    for (size_t i = 0; i < choice->count; i++) {
        const struct package_share *share = &choice->shares[i];
        if (share->action == REBUILD || !share->version ||
            (share->pct < min_share_pct && !(only_libraries && share->has_program)))
            continue;
        strbuf_printf(text, "\nTo measure %s too", share->name);
        if (share->pct < min_share_pct)
            strbuf_printf(text, ", whose own code has only %.0f%% of the time", share->pct);
        if (is_runtime(share))
            strbuf_printf(text, " (%s)", build_effort(share));
        strbuf_printf(text, ", add:\n    --rebuild %s,%s", names, share->name);
    }
}

void choice_render(struct strbuf *out, const struct choice *choice, const struct survey *survey,
                   size_t width)
{
    AUTO(strlist) rebuilt = {0};
    for (size_t i = 0; i < choice->count; i++)
        if (choice->shares[i].action == REBUILD)
            strlist_add(&rebuilt, choice->shares[i].name);
    strbuf_printf(out, "The %s takes %.3g s of CPU time (%zu run%s):\n", subject_of(survey),
                  survey->cpu_s, survey->runs, survey->runs == 1 ? "" : "s");
    render_table(out, choice, width);
    AUTO(strbuf) text = {0};
    describe_rebuilt(&text, choice, &rebuilt);
    if (survey->status)
        strbuf_puts(&text, "\nIt exits with status 1 and no complaint, so that counts as success.");
    if (survey->output_varies)
        strbuf_puts(&text,
                    "\nIts output differs from run to run, so the sides' will not be compared.");
    suggest_more(&text, choice, &rebuilt);
    paragraph_render(out, "", text.data, width);
}

void choice_release(struct choice *choice)
{
    free(choice->shares);
}
