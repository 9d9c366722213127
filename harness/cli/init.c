#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"
#include "harness/distro/packaging.h"
#include "harness/sides/packages.h"
#include "harness/suite/starter.h"

/* A suite's paths are relative to its file. */
static char *as_seen_from(const char *file, const char *absolute)
{
    AUTO_FREE char *dir = path_dir(file);
    AUTO_FREE char *base = realpath(dir, NULL);
    const char *below = base ? path_below(absolute, base) : NULL;
    return text_equal(base, absolute)
               ? xstrdup(".")
               : xasprintf("%s%s", below ? "./" : "", below ? below : absolute);
}

static bool fetch_debian_tree(struct fetched *fetched, struct source *source, struct error *err)
{
    AUTO(cache) cache = CACHE_INIT;
    struct progress progress;
    progress_init(&progress);
    struct target target = {
        .name = source->location, .dir = "/", .sources = source, .source_count = 1};
    const char *mistake = source_mistake(source);
    if (mistake)
        return error_set(err, "%s", mistake);
    return cache_open(&cache, err) &&
           source_fetch(fetched, &target, NULL, &cache, &progress.observer, err);
}

/* A dry run of the suite with a stand-in for its command. */
static bool try_suite(const struct starter *starter, const char *file, struct error *err)
{
    AUTO(strbuf) text = {0};
    AUTO(strlist) paths = {0};
    AUTO(strlist) variants = {0};
    AUTO(suite) suite = {0};
    AUTO(packages) packages = {0};
    starter_write(&text, starter, " true");
    strlist_add(&paths, file);
    STRLIST_ADD(&variants, "omit", "fp");
    return file_write(file, text.data, err) && suite_load(&suite, &paths, err) &&
           packages_init(&packages, &suite, NULL, &variants, err) &&
           (!suite.targets->packaging || packaging_check(suite.targets, starter->tree, err));
}

static bool write_suite(struct strbuf *out, const struct starter *starter, const char *file,
                        struct error *err)
{
    struct error obstacle;
    bool works = try_suite(starter, file, &obstacle);
    AUTO(strbuf) suite = {0};
    const char *system = starter_write(&suite, starter, "");
    strbuf_printf(out, "Wrote %s (build system: %s).\n", file, system ? system : "not recognised");
    AUTO_FREE char *printable = works ? NULL : text_printable(obstacle.text);
    if (works)
        strbuf_puts(out, "A dry run found nothing missing.\n");
    else
        strbuf_printf(out, "A dry run found that it cannot be built yet: %s\n", printable);
    strbuf_printf(out, "Fill in %s, then: fpab run %s\n",
                  system ? "its 'run'" : "its 'build' and 'run'", file);
    return file_commit(file, suite.data, err);
}

static bool init(struct strbuf *out, const char *operand, const char *output, struct error *err)
{
    const char *package = text_after(operand, "debian:");
    AUTO(fetched) fetched = {.tree = package ? NULL : realpath(operand, NULL)};
    if (package ? !*package : !fetched.tree || !path_is_dir(fetched.tree))
        return error_set(
            err, "'%s' is not a folder (for a Debian source package, write debian:NAME)", operand);
    const char *base = package ? package : path_base(fetched.tree);
    AUTO_FREE char *name =
        study_name_is_valid(base) ? xstrndup(base, strcspn(base, "=")) : xstrdup("package");
    AUTO_FREE char *file = output ? xstrdup(output) : xasprintf("%s.yaml", name);
    if (path_exists(file))
        return error_set(err, "%s exists already: choose another name with -o", file);
    AUTO_FREE char *location = package ? xstrdup(package) : as_seen_from(file, fetched.tree);
    struct source source = {.kind = package ? SOURCE_DEBIAN : SOURCE_PATH, .location = location};
    if (package && !fetch_debian_tree(&fetched, &source, err))
        return false;
    struct error no_roots;
    const struct starter starter = {name, source, fetched.tree, packaging_detect(fetched.tree),
                                    root_check(ROOT_NATIVE, &no_roots)};
    return write_suite(out, &starter, file, err);
}

static int run(const struct cli_command *command, char **args)
{
    const char *output = NULL;
    AUTO(strlist) operands = {0};
    int status;
    if (!command_line_parse(command, args, &output, &operands, &status))
        return status;
    AUTO(strbuf) out = {0};
    struct error err;
    return init(&out, operands.items[0], output, &err) ? terminal_print(&out)
                                                       : terminal_fail(&err, EXIT_USAGE);
}

const struct cli_command init_command = {
    .name = "init",
    .operands = "DIR|debian:NAME",
    .summary = "write a first suite for your own package",
    .description =
        "Writes a commented suite for a source folder or a Debian source package, which runs once "
        "its workload is filled in. It takes the distribution's packaging where there is one, and "
        "otherwise detects the build system. A dry run then tells what is missing.",
    .example = "fpab init debian:gzip",
    .options = (const struct option[]){{"output", 'o', OPTION_TEXT, 0, "FILE",
                                        "the suite to write (default: NAME.yaml)"},
                                       {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
