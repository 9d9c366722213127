#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/load.h"
#include "harness/cli/platform.h"
#include "harness/cli/suite_run.h"
#include "harness/distro/root.h"
#include "harness/process/env.h"
#include "harness/sandbox/ready_view.h"
#include "harness/survey/derived.h"

/* A pipe can be read only once, and may be one that nobody will ever close. */
static char *find_input(const struct observer *observer)
{
    struct stat info = {0};
    fstat(STDIN_FILENO, &info);
    if (S_ISFIFO(info.st_mode))
        observer_note(observer,
                      "The command does not get what is piped to fpab: give it a file with '<'.");
    return S_ISREG(info.st_mode) ? realpath("/dev/stdin", NULL) : NULL;
}

/* All that can be refused before the command has run. */
static bool check(const struct survey *survey, const struct strlist *words,
                  const struct measuring *options, struct error *err)
{
    AUTO(plan) plan = {0};
    AUTO_FREE char *program = env_find_program(NULL, NULL, words->items[0]);
    if (!survey->workdir)
        return error_set(err, "the current folder is gone: change to another");
    if (!*survey->command)
        return error_set(err, "the command is empty");
    if (!program && !strchr(words->items[0], '=') &&
        (words->count > 1 || !strpbrk(words->items[0], " \t\n|;<>")))
        return error_set(err,
                         "'%s' is not installed, or is no program (put a shell's script in quotes)",
                         words->items[0]);
    if (!measuring_plan(&plan, options, err))
        return false;
    return view_check(err) ||
           error_set(err,
                     "your files cannot be kept from the command, so it was not run: %s.\nThis "
                     "works without them: 'fpab init debian:PACKAGE' (or a folder of source) "
                     "writes a suite that builds on this system, for 'fpab run'",
                     err->text);
}

static bool derive(struct strbuf *suite, struct survey *survey, struct platform *platform,
                   const struct measuring *options, struct progress *progress, struct error *err)
{
    AUTO(owners) owners = {0};
    AUTO(choice) choice = {0};
    AUTO(strbuf) table = {0};
    survey->input = find_input(&progress->observer);
    if (!survey_take(survey, &platform->runner, &progress->observer, err) ||
        !owners_find(&owners, &survey->tally.paths, err) ||
        !choice_make(&choice, survey, &owners, &options->rebuild, err))
        return false;
    choice_render(&table, &choice, survey, terminal_width());
    observer_note(&progress->observer, "%s", text_chomp(table.data));
    bool other_release =
        options->root && !text_equal(options->root, ROOT_NONE) && !root_is_native(options->root);
    derived_write(suite, &choice, survey, &owners, other_release);
    return true;
}

/* It waits in the cache until there is a study. */
static bool store_suite(struct strlist *paths, struct cache *cache, const char *text,
                        struct error *err)
{
    if (!cache_open(cache, err))
        return false;
    AUTO_FREE char *dir = cache_path(cache, "recipes", text);
    strlist_take(paths, path_join(dir, DERIVED_SUITE_FILE));
    return dir_create(dir, err) && file_commit(paths->items[0], text, err);
}

static bool find_suite(struct strlist *paths, const char *command, const char *study,
                       struct error *err)
{
    if (!study)
        return error_set(err, "--resume and --extend need -o DIR, the study to go on with");
    strlist_take(paths, path_join(study, DERIVED_SUITE_FILE));
    AUTO_FREE char *text = file_peek(paths->items[0]);
    AUTO_FREE char *line = text_chomp(derived_run_line(command));
    if (!text)
        return error_set(err, "%s is no study of 'fpab measure' (leave out --resume to start one)",
                         study);
    return strstr(text, line) ||
           error_set(err,
                     "cannot add to %s: its " DERIVED_SUITE_FILE
                     " has another command; start a new study with another -o",
                     study);
}

static int run(const struct cli_command *command, char **args)
{
    AUTO(measuring) options = {.timeout_s = DEFAULT_TIMEOUT_S, .derived = true};
    AUTO(strlist) words = {0};
    int status;
    if (!command_line_parse(command, args, &options, &words, &status))
        return status;
    options.resume |= options.extend > 0;
    AUTO(platform) platform = {0};
    struct error err;
    if (!platform_open(&platform, &err))
        return terminal_fail(&err, EXIT_FAILED);
    AUTO(survey)
    survey = {derived_command(&words), getcwd(NULL, 0), .timeout_s = options.timeout_s,
              .network = options.network};
    AUTO(strlist) paths = {0};
    AUTO(strbuf) suite = {0};
    AUTO(cache) cache = CACHE_INIT;
    struct progress progress;
    progress_init(&progress);
    bool ok = options.resume ? find_suite(&paths, survey.command, options.output, &err)
                             : check(&survey, &words, &options, &err) &&
                                   derive(&suite, &survey, &platform, &options, &progress, &err) &&
                                   store_suite(&paths, &cache, suite.data, &err);
    progress_release(&progress);
    if (!ok)
        return terminal_fail(&err, EXIT_USAGE);
    strbuf_putc(&suite, '\n');
    status = options.dry_run ? terminal_print(&suite) : EXIT_DONE;
    return status ? status : suite_run(&platform, &options, &paths);
}

static const struct option options[] = {
    {"rebuild", 0, OPTION_LIST, offsetof(struct measuring, rebuild), "LIST",
     "these source packages (default: those with 5% of the time, but for glibc and GCC's "
     "libraries)"},
    {"network", 0, OPTION_FLAG, offsetof(struct measuring, network), NULL,
     "let COMMAND reach the network and running servers, for real, hundreds of times"},
    {"timeout", 0, OPTION_SECONDS, offsetof(struct measuring, timeout_s), "SECONDS",
     "the limit for one run (default 300)"},
    {0},
};

const struct cli_command measure_command = {
    .name = "measure",
    .operands = "-- COMMAND...",
    .summary = "find, rebuild and measure the packages that a command runs",
    .description =
        "Samples COMMAND, builds the installed packages that hold its time by the "
        "distribution's own packaging, with and without frame pointers, and measures it on "
        "those. Build dependencies go into a private root. COMMAND runs in a sandbox, which drops "
        "what it writes to files, and keeps it from devices, the network and running servers. A "
        "single word with spaces is a script for sh. With "
        "--dry-run it prints the suite that it derived, and builds nothing.",
    .example = "fpab measure -- jq '.[] | .id' big.json",
    .options = options,
    .more_options = suite_run_options,
    .build_options = measuring_build_options,
    .shared_options = measuring_options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
