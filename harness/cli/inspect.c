#include <inttypes.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/render/table.h"
#include "analysis/wording/sentences.h"
#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"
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

/* Each row is looked up as a walk would do it. */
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

static int list_sframe(const struct strlist *paths)
{
    AUTO(strbuf) out = {0};
    struct error err;
    int status = EXIT_DONE;
    for (size_t i = 0; i < paths->count; i++)
        if (!add_sframe(&out, paths->items[i], &err))
            status = terminal_fail(&err, EXIT_USAGE);
    return terminal_print(&out) == EXIT_DONE ? status : EXIT_USAGE;
}

struct settings {
    bool as_json, sframe;
};

static int run(const struct cli_command *command, char **args)
{
    struct settings settings = {0};
    AUTO(strlist) paths = {0};
    int status = EXIT_DONE;
    if (!command_line_parse(command, args, &settings, &paths, &status))
        return status;
    if (settings.sframe && settings.as_json)
        return terminal_fail(&(struct error){.text = "--sframe gives text (remove --json)"},
                             EXIT_USAGE);
    if (settings.sframe)
        return list_sframe(&paths);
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
            status = terminal_fail(&err, EXIT_USAGE);
            continue;
        }
        census_take(&census, &image);
        add_json(files, paths.items[i], &census);
        add_row(&table, &notes, paths.items[i], &census);
    }
    AUTO(strbuf) out = {0};
    if (settings.as_json) {
        json_render(&out, root);
    } else if (json_first(files)) {
        table_render(&table, &out, terminal_width());
        strbuf_puts(&out, strbuf_text(&notes));
    }
    return terminal_print(&out) == EXIT_DONE ? status : EXIT_USAGE;
}

static const struct option options[] = {
    {"json", 0, OPTION_FLAG, offsetof(struct settings, as_json), NULL, "print JSON"},
    {"sframe", 0, OPTION_FLAG, offsetof(struct settings, sframe), NULL,
     "list the rows of its SFrame instead, as fpab reads them"},
    {0},
};

const struct cli_command inspect_command = {
    .name = "inspect",
    .operands = "ELF...",
    .summary = "count the functions of any binary that have a frame",
    .description = "Reads the unwind tables of x86-64 and aarch64 programs and libraries, stripped "
                   "or not. A function has a frame; or needs none, as it leaves the frame-pointer "
                   "register alone; or reuses that register, which breaks a profiler's chain.",
    .example = "fpab inspect /usr/bin/python3",
    .options = options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
