#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"
#include "harness/files/cache.h"

static int run(const struct cli_command *command, char **args)
{
    AUTO(strlist) none = {0};
    int status;
    if (!command_line_parse(command, args, NULL, &none, &status))
        return status;
    AUTO(cache) cache = CACHE_INIT;
    struct error err;
    if (!cache_open(&cache, &err) || !cache_empty(&cache, &err))
        return terminal_fail(&err, EXIT_USAGE);
    AUTO(strbuf) out = {0};
    strbuf_printf(&out, "Emptied %s\n", cache.root);
    return terminal_print(&out);
}

const struct cli_command clean_command = {
    .name = "clean",
    .operands = "",
    .summary = "empty the cache of downloads, clean roots and builds",
    .description =
        "Removes the downloads, sources, clean roots and builds under $XDG_CACHE_HOME/fpab (by "
        "default ~/.cache/fpab). Studies are not touched.",
    .example = "fpab clean",
    .run = run,
};
