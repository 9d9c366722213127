#include "harness/cli/platform.h"
#include "harness/cli/suite_run.h"

static int run(const struct cli_command *command, char **args)
{
    AUTO(measuring) options = {0};
    AUTO(strlist) paths = {0};
    int status;
    if (!command_line_parse(command, args, &options, &paths, &status))
        return status;
    options.resume |= options.extend > 0;
    AUTO(platform) platform = {0};
    struct error err;
    return platform_open(&platform, &err) ? suite_run(&platform, &options, &paths)
                                          : terminal_fail(&err, EXIT_FAILED);
}

const struct cli_command run_command = {
    .name = "run",
    .operands = "SUITE...",
    .summary = "build, prove, measure, and print the result",
    .description = "Builds each target of the suites with and without frame pointers, proves from "
                   "the binaries that the flag took effect, measures pairs of runs over many "
                   "layouts, and stores it all as a study. A SUITE is a YAML file, a folder of "
                   "them, or a name such as lua or quick.",
    .example = "fpab run lua --precision 0.5 -o lua-study",
    .options = suite_run_options,
    .build_options = measuring_build_options,
    .shared_options = measuring_options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
