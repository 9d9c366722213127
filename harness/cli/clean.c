#include "harness/cli/command.h"
#include "harness/files/cache.h"

static bool run(struct invocation *call, struct error *err)
{
    AUTO(cache) cache = CACHE_INIT;
    if (!cache_open(&cache, err) || !cache_empty(&cache, err))
        return false;
    strbuf_printf(&call->out, "Emptied %s\n", cache.root);
    return true;
}

const struct subcommand clean_command = {
    .name = "clean",
    .operands = "",
    .summary = "empty the cache of downloads, clean roots and builds",
    .description =
        "Removes the downloads, sources, clean roots and builds under $XDG_CACHE_HOME/fpab (by "
        "default ~/.cache/fpab). That includes the studies of any bisection that was run without "
        "-o. Other studies are not touched.",
    .example = "fpab clean",
    .run = run,
};
