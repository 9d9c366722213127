#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/study/load.h"
#include "harness/cli/answer.h"
#include "harness/distro/systems.h"
#include "harness/exec/endpoint.h"
#include "harness/exec/events.h"
#include "harness/host/cpus.h"
#include "harness/process/env.h"
#include "harness/sandbox/ready_view.h"
#include "harness/session/no_namespaces.h"
#include "harness/sides/forecast.h"
#include "harness/survey/command_name.h"
#include "harness/survey/derived.h"
#include "harness/tool/words.h"

struct measure_settings {
    struct study_options study;
    const char *name, *server, *ready, *metric;
    struct strlist rebuild;
    bool network, ignore_output;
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

/* Refuses the options that are wrong whatever the command is. */
static bool check_options(const struct measure_settings *settings, struct error *err)
{
    AUTO_FREE char *metric = NULL;
    if (settings->study.ref)
        return error_set(err,
                         "'measure' builds the installed version, and has no commit to choose "
                         "(for a newer version, name its release, as in --root %s)",
                         release_to_suggest());
    if (settings->name && !study_name_is_valid(settings->name))
        return error_set(err,
                         "--name cannot be '%s' (use up to 100 bytes, with no '/', control "
                         "character or leading '.')",
                         settings->name);
    AUTO_FREE char *public = settings->name ? secrets_conceal(settings->name) : NULL;
    if (!text_equal(public, settings->name))
        return error_set(err, "--name holds a secret, and the study would show it: choose another");
    for (size_t i = 0; i < settings->study.variants.count; i++)
        if (text_fits("?(*+)@(pgo|bolt)?(+*)", settings->study.variants.items[i]))
            return error_set(err,
                             "'measure' cannot build '%s', because that needs other commands to "
                             "train on. Leave it out of --variants, or start with 'fpab init'",
                             settings->study.variants.items[i]);
    if (settings->ready && !settings->server)
        return error_set(err, "--ready goes only with --server");
    return !settings->metric || events_resolve(&metric, settings->metric, err) ||
           error_context(err, "--metric");
}

/* The first words of scripts that are no programs. */
#define SHELL_WORDS                                                                                \
    "@(cd|exec|set|export|unset|ulimit|umask|trap|eval|command|for|while|until|if|case)"

/* Daemons often lie in /usr/sbin, which is not on an ordinary user's PATH. */
static bool check_server_program(const char *server, struct error *err)
{
    AUTO(strlist) env = {0};
    AUTO(strlist) words = {0};
    STRLIST_ADD(&env, "PORT=1", "SOCKET=/socket");
    if (!words_of_command(&words, server, &env) || strchr(words.items[0], '/') ||
        text_fits(SHELL_WORDS, words.items[0]))
        return true;
    env_set(&env, "PATH", SYSTEM_PATH);
    AUTO_FREE char *found = env_find_program(NULL, NULL, words.items[0]);
    AUTO_FREE char *elsewhere = env_find_program(&env, NULL, words.items[0]);
    if (!found && elsewhere)
        return error_set(err, "--server: '%s' is not on your PATH (write %s)", words.items[0],
                         elsewhere);
    return found || error_set(err, "--server: '%s' is not installed", words.items[0]);
}

static bool check_server(const struct survey *survey, const struct plan *plan,
                         const struct host *host, struct error *err)
{
    cpu_set_t cpus = host->candidates(plan->cpus);
    if (!*survey->server || (survey->ready && !*survey->ready))
        return error_set(err, "the command of %s is empty",
                         *survey->server ? "--ready" : "--server");
    if (!check_server_program(survey->server, err))
        return false;
    if (CPU_COUNT(&cpus) < 2)
        return error_set(err,
                         "--server needs two CPUs, one for the server and one for its client (%s)",
                         plan->cpus ? "widen --cpus" : "this process may use only one");
    return !survey->network || endpoint_is_named(survey->server) ||
           error_set(err,
                     "with --network, the server's own address would be this machine's real one, "
                     "where another server may answer. Leave --network out, as the client reaches "
                     "the server without it. Or write $PORT or $SOCKET as the address in both, "
                     "within single quotes");
}

static bool check_without_namespaces(const struct survey *survey,
                                     const struct measure_settings *settings, struct error *err)
{
    const char *root = settings->study.root;
    if (root && !text_equal(root, ROOT_NONE))
        return root_check(root, err);
    return !survey->server || endpoint_is_named(survey->server) ||
           error_set(err, NO_NAMESPACES_SERVER ", within single quotes");
}

/* Refuses all that can be refused before the user's command has run. */
static bool check(const struct survey *survey, const struct invocation *call, struct error *err)
{
    const struct measure_settings *settings = call->settings;
    const struct strlist *words = &call->operands;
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
    if (!study_options_plan(&plan, &settings->study, err) ||
        (survey->server && !check_server(survey, &plan, call->platform.host, err)))
        return false;
    if (!view_check_either(true, err))
        return error_set(err,
                         "your files cannot be kept from the command, so it was not run: %s.\nThis "
                         "works all the same: 'fpab init debian:PACKAGE' (or a folder of source) "
                         "writes a suite that builds on this system, for 'fpab run'",
                         err->text);
    return !view_must_be_emulated() || check_without_namespaces(survey, settings, err);
}

/* The builds come first, and may take long, so the user should not have to wait for them to learn
 * this. A server's client takes a core too. */
static bool tell_forecast(const struct survey *survey, const struct choice *choice,
                          const struct invocation *call, struct error *err)
{
    const struct measure_settings *settings = call->settings;
    const struct host *host = call->platform.host;
    AUTO(plan) plan = {0};
    if (!study_options_plan(&plan, &settings->study, err))
        return false;
    cpu_set_t cpus = host->candidates(plan.cpus);
    size_t lanes = cores_count(host->core_of, &cpus) / (survey->server ? 2 : 1), packages = 0;
    lanes = MAX(1, plan.auto_lanes ? lanes : MIN(lanes, plan.lanes));
    for (size_t i = 0; i < choice->count; i++)
        packages += choice->shares[i].action == REBUILD;
    plan.time_limit_s = fmin(plan.time_limit_s, plan.total_time_s / (double)packages);
    AUTO_FREE char *text = forecast_measuring(&plan, survey->wall_s, lanes, 1);
    observer_note(&call->progress.observer, "%s%s", packages > 1 ? "For each package: " : "", text);
    return true;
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
    survey->name = survey->name ? survey->name : command_name(survey);
    survey->timeout_s = survey->timeout_s > 0 ? survey->timeout_s : DEFAULT_TIMEOUT_S;
    if (!survey_take(survey, &call->platform.runner, observer, err) ||
        !owners_find(&owners, &survey->files.paths, err) ||
        !choice_make(&choice, survey, &owners, &settings->rebuild, err))
        return false;
    choice_render(&table, &choice, survey, terminal_width());
    observer_note(observer, "%s", text_chomp(table.data));
    if (!tell_forecast(survey, &choice, call, err))
        return false;
    /* A client takes no part in the choice, but the suite needs its packages too. */
    AUTO(owners) with_client = {0};
    for (size_t i = 0; i < survey->client_files.count; i++)
        file_samples_add(&survey->files, survey->client_files.items[i], 0);
    if (survey->server && !owners_find(&with_client, &survey->files.paths, err))
        return false;
    const char *root = settings->study.root;
    bool other_release = root && !text_equal(root, ROOT_NONE) && !root_is_native(root);
    return derived_write(suite, &choice, survey, survey->server ? &with_client : &owners,
                         other_release, err);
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

/* Finds the suite that a @study of the same command holds, to resume that study. */
static bool find_suite(struct strlist *paths, const struct survey *survey, const char *study,
                       struct error *err)
{
    if (!study)
        return error_set(err, "--resume and --extend need -o DIR, the study to go on with");
    strlist_take(paths, path_join(study, DERIVED_SUITE_FILE));
    if (!path_is_file(paths->items[0]))
        return error_set(err, "%s is no study of 'fpab measure' (leave out --resume to start one)",
                         study);
    AUTO(suite) suite = {0};
    if (!suite_load(&suite, paths, err))
        return false;
    const char *difference = derived_difference(&suite.targets[0], survey);
    return !difference || error_set(err,
                                    "cannot add to %s: it has another %s. Repeat the line that "
                                    "made it, or start a new study with another -o",
                                    study, difference);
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
    survey = {.name = xstrdup(settings->name),
              .command = derived_command(&call->operands, settings->server != NULL),
              .server = derived_script(settings->server),
              .ready = derived_script(settings->ready),
              .metric = xstrdup(settings->metric),
              .workdir = getcwd(NULL, 0),
              .timeout_s = settings->timeout_s,
              .network = settings->network,
              .ignores_output = settings->ignore_output};
    AUTO(strlist) paths = {0};
    AUTO(strbuf) suite = {0};
    AUTO(cache) cache = CACHE_INIT;
    if (!check_options(settings, err))
        return false;
    bool ok = options->resume
                  ? find_suite(&paths, &survey, options->output, err)
                  : check(&survey, call, err) && derive_suite(&suite, &survey, call, err) &&
                        store_suite(&paths, &cache, suite.data, err);
    if (ok && options->dry_run) {
        strbuf_printf(&call->out, "%s\n", strbuf_text(&suite));
        invocation_flush(call);
    }
    return ok && answer_suites(call, options, &paths, err);
}

#define AT(member) offsetof(struct measure_settings, member)

static const struct option options[] = {
    {"name", 0, OPTION_TEXT, AT(name), "NAME",
     "what reports call this command (default: its program and a hash, as in jq-3fa29c)"},
    {"server", 0, OPTION_TEXT, AT(server), "'COMMAND'",
     "measure this daemon, which is started anew for each run; the COMMAND after -- is then its "
     "client. Give both its usual port or socket, or $PORT or $SOCKET in single quotes"},
    {"ready", 0, OPTION_TEXT, AT(ready), "'COMMAND'",
     "succeeds once the server is ready (default: it is once it listens and is idle)"},
    {"rebuild", 0, OPTION_LIST, AT(rebuild), "LIST",
     "these source packages, each measured by itself (default: those with 5% of the time, but for "
     "glibc and GCC's libraries)"},
    {"network", 0, OPTION_FLAG, AT(network), NULL,
     "let COMMAND reach the network and running servers, for real, hundreds of times"},
    {"timeout", 0, OPTION_SECONDS, AT(timeout_s), "SECONDS", "the limit for one run (default 300)"},
    {"metric", 0, OPTION_TEXT, AT(metric), "NAME",
     "what to judge by (default: cpu_time for a server or in lockstep, otherwise wall_time)"},
    {"ignore-output", 0, OPTION_FLAG, AT(ignore_output), NULL,
     "let the two builds print or write different things; times and process ids may differ anyway"},
    {0},
};

/* The shared tables speak of suites, with many targets and workloads. */
static const struct own_help own_help[] = {
    {"until-decided", "measure until it is clear whether the package keeps frame pointers"},
    {"policy", "the budgets by which to decide (default: 2% a package, 5% a command)"},
    {"recheck", "then measure again if the result stands out from the nights before"},
    {"total-time", "fit the whole run, with its builds, into this"},
    {"extend", "bring the study in -o DIR to 2, 4, 8... times its first pairs"},
    {"dry-run", "say what would be rebuilt and print the derived suite, but build nothing"},
    {"variants", "the first is the baseline (default omit,fp). Join omit, fp, fp-package, "
                 "fp-nonleaf or default with lto or sframe, as in fp+lto"},
    {"compiler", "build with this, as in clang or gcc-13"},
    {"time-limit", "measuring time for each package (default: 60, or 600 with --until-decided, and "
                   "longer if 20 layouts need that; none with --pairs)"},
    {"cpus", "pin the command to these CPUs, as in 3 or 2-3; with --server, one of them is the "
             "client's (default: those that no other fpab uses)"},
    {"precision-of", NULL},
    {"shard", NULL},
    {"ref", NULL},
    {"only", NULL},
    {0},
};

const struct subcommand measure_command = {
    .name = "measure",
    .operands = "-- COMMAND...",
    .summary = "decide whether the packages that a command runs keep frame pointers",
    .description =
        "Samples COMMAND, builds the installed packages that hold its time by the "
        "distribution's own packaging, with and without frame pointers, and measures it on "
        "those. It ends with each package's decision, and the share of whole stacks that frame "
        "pointers gain. Build dependencies go into a private root, where the system allows user "
        "namespaces. COMMAND runs in a sandbox, "
        "which drops what it writes to files, and keeps it from devices, the network and running "
        "servers. A single word with spaces is a script for sh. To decide by several commands, "
        "measure each, and give 'fpab decide' all their studies.",
    .example = "fpab measure -- jq '.[] | .id' big.json",
    .options = {options, run_options, build_options, measuring_options},
    .own_help = own_help,
    .settings_size = sizeof(struct measure_settings),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
