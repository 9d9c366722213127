#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/load.h"
#include "harness/cli/run.h"
#include "harness/distro/systems.h"
#include "harness/process/env.h"
#include "harness/sandbox/ready_view.h"
#include "harness/survey/derived.h"

struct measure_settings {
    struct study_options study;
    struct strlist rebuild;
    bool network;
    double timeout_s;
};

/* Returns the file that is fpab's standard input, or NULL. A pipe will not do: it can be read only
 * once, and nobody may ever close it. */
static char *find_input(const struct observer *observer)
{
    struct stat info = {0};
    fstat(STDIN_FILENO, &info);
    if (S_ISFIFO(info.st_mode))
        observer_note(observer,
                      "The command does not get what is piped to fpab: give it a file with '<'.");
    return S_ISREG(info.st_mode) ? realpath("/dev/stdin", NULL) : NULL;
}

/* Refuses all that can be refused before the user's command has run. */
static bool check(const struct survey *survey, const struct strlist *words,
                  const struct study_options *options, struct error *err)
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
    if (!study_options_plan(&plan, options, err))
        return false;
    return view_check(err) ||
           error_set(err,
                     "your files cannot be kept from the command, so it was not run: %s.\nThis "
                     "works without them: 'fpab init debian:PACKAGE' (or a folder of source) "
                     "writes a suite that builds on this system, for 'fpab run'",
                     err->text);
}

/* Samples the command, chooses the packages to rebuild, and writes a @suite that measures them. */
static bool derive_suite(struct strbuf *suite, struct survey *survey, struct invocation *call,
                         struct error *err)
{
    const struct measure_settings *settings = call->settings;
    const struct observer *observer = &call->progress.observer;
    AUTO(owners) owners = {0};
    AUTO(choice) choice = {0};
    AUTO(strbuf) table = {0};
    survey->input = find_input(observer);
    if (!survey_take(survey, &call->platform.runner, observer, err) ||
        !owners_find(&owners, &survey->files.paths, err) ||
        !choice_make(&choice, survey, &owners, &settings->rebuild, err))
        return false;
    choice_render(&table, &choice, survey, terminal_width());
    observer_note(observer, "%s", text_chomp(table.data));
    const char *root = settings->study.root;
    bool other_release = root && !text_equal(root, ROOT_NONE) && !root_is_native(root);
    derived_write(suite, &choice, survey, &owners, other_release);
    return true;
}

/* The suite is kept in the cache until there is a study to hold it. */
static bool store_suite(struct strlist *paths, struct cache *cache, const char *text,
                        struct error *err)
{
    if (!cache_open(cache, err))
        return false;
    AUTO_FREE char *dir = cache_path(cache, "recipes", text);
    strlist_take(paths, path_join(dir, DERIVED_SUITE_FILE));
    return dir_create(dir, err) && file_commit(paths->items[0], text, err);
}

/* Finds the suite that a @study of the same @command holds, to resume that study. */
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

static bool run(struct invocation *call, struct error *err)
{
    struct measure_settings *settings = call->settings;
    struct study_options *options = &settings->study;
    options->keeps_suite = true;
    options->resume |= options->extend > 0;
    if (!invocation_open_platform(call, err))
        return false;
    AUTO(survey)
    survey = {derived_command(&call->operands), getcwd(NULL, 0),
              .timeout_s = settings->timeout_s > 0 ? settings->timeout_s : DEFAULT_TIMEOUT_S,
              .network = settings->network};
    AUTO(strlist) paths = {0};
    AUTO(strbuf) suite = {0};
    AUTO(cache) cache = CACHE_INIT;
    bool ok = options->resume ? find_suite(&paths, survey.command, options->output, err)
                              : check(&survey, &call->operands, options, err) &&
                                    derive_suite(&suite, &survey, call, err) &&
                                    store_suite(&paths, &cache, suite.data, err);
    if (ok && options->dry_run) {
        strbuf_printf(&call->out, "%s\n", strbuf_text(&suite));
        invocation_flush(call);
    }
    return ok && run_suites(call, options, &paths, err);
}

static const struct option options[] = {
    {"rebuild", 0, OPTION_LIST, offsetof(struct measure_settings, rebuild), "LIST",
     "these source packages (default: those with 5% of the time, but for glibc and GCC's "
     "libraries)"},
    {"network", 0, OPTION_FLAG, offsetof(struct measure_settings, network), NULL,
     "let COMMAND reach the network and running servers, for real, hundreds of times"},
    {"timeout", 0, OPTION_SECONDS, offsetof(struct measure_settings, timeout_s), "SECONDS",
     "the limit for one run (default 300)"},
    {0},
};

const struct subcommand measure_command = {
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
    .options = {options, run_options, build_options, measuring_options},
    .settings_size = sizeof(struct measure_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
