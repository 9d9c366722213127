#include <inttypes.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/render/table.h"
#include "analysis/wording/sentences.h"
#include "harness/cli/command.h"
#include "harness/inspect/census.h"
#include "harness/inspect/sframe.h"

static void add_json(json *files, const char *path, const struct census *census)
{
    json *file = json_push(files, json_object());
    json_set(file, "path", json_string(path));
    json_set(file, "arch", json_string(census->arch));
    sentence_put(file, "unknown", census->unknown);
    const char *const keys[] = {"functions", "framed", "frameless", "reused"};
    const uint64_t counts[] = {census_functions(census), census->framed, census->frameless,
                               census->reused};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_set(file, keys[i],
                 census->unknown ? json_string(NULL) : json_number((double)counts[i]));
    json_set(file, "code_bytes", json_number((double)census->code_bytes));
}

static void add_row(struct table *table, struct strbuf *notes, const char *path,
                    const struct census *census)
{
    table_add(table, "%s", path);
    table_add(table, "%s", census->arch);
    if (census->unknown) {
        STRLIST_ADD(&table->cells, "-", "-", "-", "-");
        AUTO_FREE char *why = sentence_of(census->unknown);
        AUTO_FREE char *note = xasprintf("%s: cannot tell: %s", path, why);
        if (!notes->length)
            strbuf_putc(notes, '\n');
        paragraph_render(notes, "- ", note, terminal_width());
    } else {
        uint64_t functions = census_functions(census);
        const uint64_t counts[] = {census->framed, census->frameless, census->reused};
        table_add(table, "%" PRIu64, functions);
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            table_add(table, "%" PRIu64 " (%.0f%%)", counts[i],
                      100 * (double)counts[i] / (double)functions);
    }
    table_add(table, "%" PRIu64, census->code_bytes);
}

static void add_rule(struct strbuf *out, const struct unwind_rule *rule, const struct arch *arch)
{
    AUTO_FREE char *other = xasprintf("r%d", rule->base);
    const char *base = rule->base == BASE_CFA               ? "cfa"
                       : rule->base == arch->stack_register ? "sp"
                       : rule->base == arch->frame_register ? "fp"
                                                            : other;
    if (rule->base == BASE_SAME || rule->base == BASE_UNKNOWN)
        strbuf_puts(out, " -");
    else
        strbuf_printf(out, rule->loads ? " [%s%+" PRId64 "]" : " %s%+" PRId64, base, rule->offset);
}

/* Lists the rows by looking each one up, as the unwinder does. */
static bool add_sframe(struct strbuf *out, const char *path, struct error *err)
{
    AUTO(image) image = IMAGE_INIT;
    AUTO(sframe) sframe = {0};
    if (!image_open(&image, path, err))
        return false;
    sframe_init(&sframe, &image);
    AUTO_FREE char *refusal = sentence_of(sframe.refusal);
    if (refusal || !sframe.bytes)
        return error_set(
            err, "%s: %s", path,
            refusal ? refusal : "it has no SFrame for x86-64 or aarch64: build with -Wa,--gsframe");
    AUTO_FREE char *name = text_printable(path);
    strbuf_printf(out, "# %s: version %u; address, CFA, frame pointer, return address\n", name,
                  sframe.version);
    struct unwind_row row;
    for (size_t i = 0; i < sframe.count; i++) {
        struct address_range function = sframe_function(&sframe, i);
        function.end = MIN(function.end, function.start + image_code_bytes(&image));
        for (uint64_t at = function.start; at < function.end && sframe_row_at(&sframe, &row, at);
             at = row.range.end) {
            strbuf_printf(out, "%" PRIx64, at);
            add_rule(out, &row.cfa, sframe.arch);
            add_rule(out, &row.frame, sframe.arch);
            add_rule(out, &row.return_address, sframe.arch);
            strbuf_puts(out, row.outermost       ? " outermost\n"
                             : row.signed_return ? " signed\n"
                                                 : "\n");
        }
    }
    return true;
}

/* A file that cannot be read is reported at once, and the others are still inspected. */
static void report_unreadable(struct invocation *call, const struct error *err)
{
    terminal_print_error(err);
    call->status = EXIT_USAGE;
}

static void count_frames(struct invocation *call, bool as_json)
{
    const struct strlist paths = call->operands;
    AUTO_JSON json *root = json_object();
    json_set(root, "format", json_number(1));
    json *files = json_set(root, "files", json_array());
    AUTO(table) table = {.alignment = "llrrrrr"};
    AUTO(strbuf) notes = {0};
    STRLIST_ADD(&table.cells, "file", "arch", "functions", "has a frame", "needs none",
                "reuses register", "code bytes");
    for (size_t i = 0; i < paths.count; i++) {
        AUTO(image) image = IMAGE_INIT;
        AUTO(census) census = {0};
        struct error err;
        if (!image_open(&image, paths.items[i], &err)) {
            report_unreadable(call, &err);
            continue;
        }
        census_take(&census, &image);
        add_json(files, paths.items[i], &census);
        add_row(&table, &notes, paths.items[i], &census);
    }
    if (as_json) {
        json_render(&call->out, root);
    } else if (json_first(files)) {
        table_render(&table, &call->out, terminal_width());
        strbuf_puts(&call->out, strbuf_text(&notes));
    }
}

struct inspect_settings {
    bool as_json, sframe;
};

static bool run(struct invocation *call, struct error *err)
{
    const struct inspect_settings *settings = call->settings;
    if (settings->sframe && settings->as_json)
        return error_set(err, "--sframe gives text (remove --json)");
    if (!settings->sframe)
        count_frames(call, settings->as_json);
    for (size_t i = 0; settings->sframe && i < call->operands.count; i++)
        if (!add_sframe(&call->out, call->operands.items[i], err))
            report_unreadable(call, err);
    return true;
}

static const struct option options[] = {
    {"json", 0, OPTION_FLAG, offsetof(struct inspect_settings, as_json), NULL, "print JSON"},
    {"sframe", 0, OPTION_FLAG, offsetof(struct inspect_settings, sframe), NULL,
     "list the rows of its SFrame instead, as fpab reads them"},
    {0},
};

const struct subcommand inspect_command = {
    .name = "inspect",
    .operands = "ELF...",
    .summary = "count the functions of any binary that have a frame",
    .description = "Reads the unwind tables of x86-64 and aarch64 programs and libraries, stripped "
                   "or not. A function has a frame; or needs none, as it leaves the frame-pointer "
                   "register alone; or reuses that register, which breaks a profiler's chain.",
    .example = "fpab inspect /usr/bin/python3",
    .options = {options},
    .settings_size = sizeof(struct inspect_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
