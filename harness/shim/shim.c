#include "harness/shim/shim.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/shim/debug_flags.h"
#include "harness/shim/frame_flags.h"
#include "harness/shim/link.h"
#include "harness/tool/command.h"
#include "harness/tool/words.h"

#define SETTINGS_FILE "shim/settings.json"
/* The notes. Each file has a line for each source file. */
#define COMPILES_FILE "shim/compiles.txt" /* the package's own flag if any, a tab, the file */
#define EXEMPT_FILE "shim/exempt.txt"
#define BROKEN_FILE "shim/broken.txt" /* it compiles only without our frame flags */
#define FRAMES_FILE "shim/frames.txt" /* see frame_flags_note() */
#define SAVED_FILE "shim/saved.txt"   /* the microseconds that the cache saved, a tab, the file */
#define NO_DEBUG_FILE "shim/no-debug.txt"

enum { MAX_NAMED = 8 };

/* clang-format off */
static const struct record_type settings_type = RECORD_TYPE(shim_settings,
    FIELD(shim_settings, before, STRINGS),
    FIELD(shim_settings, after, STRINGS),
    FIELD(shim_settings, keep_own_flags, STRINGS),
    FIELD(shim_settings, path, NAME),
    FIELD(shim_settings, tree, NAME),
    FIELD(shim_settings, drops_debug_information, BOOL),
    FIELD_OF(shim_settings, link, RECORD, &link_setting_type),
    FIELD_OF(shim_settings, cache, RECORD, &compile_cache_type));
/* clang-format on */

bool shim_settings_save(const struct shim_settings *settings, const char *dir, struct error *err)
{
    AUTO_FREE char *path = path_join(dir, SETTINGS_FILE);
    AUTO_FREE char *text = record_print(&settings_type, settings, true);
    return file_write(path, text, err);
}

void shim_settings_release(struct shim_settings *settings)
{
    record_release(&settings_type, settings);
}

bool shim_is_source_file(const char *argument)
{
    return text_fits("[!-]*.@(c|cc|cp|cpp|cxx|c++|C|i|ii)", argument);
}

/* One call of the compiler by the build. */
struct compilation {
    const char *dir;
    const struct shim_settings *settings;
    const char *compiler;
    struct strlist args;     /* the package's, with response files written out */
    struct strlist sources;  /* those of them that are no probe of a configure script */
    const char *only_source; /* if it has just one, in C, C++ or assembly */
    bool is_probe;           /* that source is autoconf's, and all that it makes is thrown away */
    bool drops_debug_information;
};

static void compilation_release(struct compilation *compilation)
{
    strlist_release(&compilation->args);
    strlist_release(&compilation->sources);
}

static bool is_query(const struct strlist *args)
{
    for (size_t i = 0; i < args->count; i++)
        if (text_fits("@(?(-)-print-*|-dumpmachine|-dump?(full)version|-dumpspecs|--version)",
                      args->items[i]))
            return true;
    return !args->count || (args->count == 1 && text_equal(args->items[0], "-v"));
}

static void find_sources(struct compilation *compilation)
{
    const struct strlist *args = &compilation->args;
    if (strlist_has(args, "-E") || strlist_has(args, "-M") || strlist_has(args, "-MM"))
        return;
    for (size_t i = 0; i < args->count; i++) {
        if (!shim_is_source_file(args->items[i]))
            continue;
        AUTO_FREE char *full = realpath(args->items[i], NULL);
        if (!full || !text_fits("*/@(conftest.*|CMakeFiles/*|meson-private/*)", full))
            strlist_add(&compilation->sources, args->items[i]);
    }
}

static void classify(struct compilation *compilation)
{
    const struct strlist *args = &compilation->args;
    const char *output = "conftest";
    size_t count = 0;
    for (size_t i = 0; i < args->count; i++)
        if (text_equal(args->items[i], "-o") && i + 1 < args->count)
            output = args->items[++i];
        else if (shim_is_source_file(args->items[i]) || text_fits("[!-]*.[sS]", args->items[i]))
            compilation->only_source = count++ ? NULL : args->items[i];
    compilation->is_probe = compilation->only_source &&
                            text_starts_with(compilation->only_source, "conftest.") &&
                            text_starts_with(output, "conftest");
    AUTO(strlist) all = {0};
    strlist_extend(&all, &compilation->settings->before);
    strlist_extend(&all, args);
    strlist_extend(&all, &compilation->settings->after);
    compilation->drops_debug_information =
        count && compilation->settings->drops_debug_information && debug_flags_are_needless(&all);
}

static bool note(const struct compilation *compilation, const char *list, const char *prefix,
                 const char *file, struct error *err)
{
    AUTO_FREE char *path = path_join(compilation->dir, list);
    AUTO_FREE char *line = xasprintf("%s%s\n", prefix, path_base(file));
    return file_append(path, line, err);
}

static struct strlist command_for(const struct compilation *compilation, char *const *args,
                                  bool with_frame_flags)
{
    const struct shim_settings *settings = compilation->settings;
    struct strlist command = {0};
    strlist_add(&command, compilation->compiler);
    /* -B makes the compiler find our linker scripts, which note each link for later layouts. */
    if (!compilation->is_probe && !strlist_has(&compilation->args, "-c"))
        strlist_take(&command, xasprintf("-B%s/shim/ld/", compilation->dir));
    strlist_extend(&command, &settings->before);
    /* A package that opts out is built without the distribution's frame flags. */
    bool opts_out = settings->link.frames == FRAMES_DEFAULT;
    AUTO(strlist) own = opts_out ? frame_flags_opt_out(args) : (struct strlist){0};
    for (args = own.count ? own.items : args; *args && !text_equal(*args, "--"); args++)
        strlist_add(&command, *args);
    if (compilation->drops_debug_information)
        strlist_add(&command, "-g0");
    for (size_t i = 0; i < settings->after.count; i++)
        if (with_frame_flags || !frame_flag_is(settings->after.items[i]))
            strlist_add(&command, settings->after.items[i]);
    strlist_add_all(&command, (const char *const *)args);
    return command;
}

/* Returns the command for the source @file alone, without outputs and libraries, and with @more. */
static struct strlist command_for_one(const struct compilation *compilation, const char *file,
                                      bool with_frame_flags, const char *const *more)
{
    const struct strlist *all = &compilation->args;
    AUTO(strlist) args = {0};
    for (size_t i = 0; i < all->count; i++) {
        const char *argument = all->items[i];
        bool is_input =
            shim_is_source_file(argument) || text_fits("[!-]*.@([oasS]|so?(.*))", argument);
        if (text_fits("-@(o|MF|MT|MQ|Xlinker)", argument))
            i++;
        else if (text_fits("-@(include|imacros|D|I)", argument) && i + 1 < all->count)
            STRLIST_ADD(&args, argument, all->items[++i]);
        else if ((!is_input || text_equal(argument, file)) &&
                 !text_fits("-@(c|S|o*|M|MM|MD|MMD|MP|l*|Wl,*|Wp,-M*)", argument))
            strlist_add(&args, argument);
    }
    struct strlist command = command_for(compilation, args.items, with_frame_flags);
    strlist_add_all(&command, more);
    return command;
}

static bool compiles(const struct compilation *compilation, const char *file, bool with_frame_flags)
{
    AUTO(strlist)
    command = command_for_one(compilation, file, with_frame_flags,
                              ARGV("-fno-lto", "-S", "-o", "/dev/null"));
    struct error refusal;
    return command_run(&(struct command){.argv = (const char *const *)command.items}, &refusal);
}

static bool note_broken(const struct compilation *compilation, struct error *err)
{
    for (size_t i = 0; i < compilation->sources.count; i++) {
        const char *file = compilation->sources.items[i];
        if (strlist_has(&compilation->args, file) && !compiles(compilation, file, true) &&
            compiles(compilation, file, false) && !note(compilation, BROKEN_FILE, "", file, err))
            return false;
    }
    return true;
}

/* Compiles an exempt source by itself. In a link its object takes its place. LTO would mix its code
 * with the rest, and then it could not be told from code that has the variant's flags. */
static bool compile_apart(struct compilation *compilation, const char *file, int *status,
                          struct error *err)
{
    struct strlist *args = &compilation->args;
    const char *stage = strlist_has(args, "-S") ? "-S" : "-c";
    bool links = !strlist_has(args, stage);
    AUTO_FREE char *folder = path_join(compilation->settings->link.workspace, "tmp/exempt-XXXXXX");
    if (links && !mkdtemp(folder))
        return error_errno(err, "cannot create %s", folder);
    AUTO_FREE char *object = xasprintf("%s/%s.o", folder, path_base(file));
    AUTO(strlist)
    command = command_for_one(compilation, file, false,
                              ARGV("-fno-lto", stage, links ? "-o" : NULL, object));
    struct strlist rest = {0};
    for (size_t i = 0; i < args->count; i++)
        if (links || !text_equal(args->items[i], file))
            strlist_add(&rest, text_equal(args->items[i], file) ? object : args->items[i]);
    strlist_release(args);
    *args = rest;
    return command_pass_through(command.items, status, err);
}

static bool is_exempt(const struct shim_settings *settings, const char *file)
{
    const struct strlist *globs = &settings->keep_own_flags;
    AUTO_FREE char *full = globs->count ? realpath(file, NULL) : NULL;
    const char *relative = full ? path_below(full, settings->tree) : NULL;
    for (size_t i = 0; i < globs->count; i++)
        if (text_fits(globs->items[i], path_base(file)) ||
            (relative && text_fits(globs->items[i], relative)))
            return true;
    return false;
}

static bool note_sources(const struct compilation *compilation, struct strlist *exempt,
                         struct error *err)
{
    AUTO(strlist) args = frame_flags_opt_out(compilation->args.items);
    const char *own = "";
    for (size_t i = 0; i < args.count; i++)
        if (frame_flag_is(args.items[i]))
            own = args.items[i];
    AUTO_FREE char *overridden = xasprintf("%s\t", own);
    for (size_t i = 0; i < compilation->sources.count; i++) {
        const char *file = compilation->sources.items[i];
        bool kept = is_exempt(compilation->settings, file);
        if (kept)
            strlist_add(exempt, file);
        if (!note(compilation, COMPILES_FILE, kept ? "\t" : overridden, file, err) ||
            (kept && !note(compilation, EXEMPT_FILE, "", file, err)))
            return false;
    }
    return true;
}

static bool note_frames(const struct compilation *compilation, struct error *err)
{
    AUTO_FREE char *path = path_join(compilation->dir, FRAMES_FILE);
    AUTO_FREE char *line =
        frame_flags_note(compilation->sources.count ? compilation->args.items : NULL);
    return !line || file_append(path, line, err);
}

/* A link must really run, to be kept. CMake's and Meson's probes lie in folders with random names,
 * and a distribution's package is not configured twice in the same way, so theirs would never hit.
 */
static bool is_worth_caching(const struct compilation *compilation)
{
    if (compilation->is_probe)
        return compilation->settings->cache.is_traced;
    AUTO_FREE char *cwd = getcwd(NULL, 0);
    const struct strlist *args = &compilation->args;
    bool links = !strlist_has(args, "-c") && !strlist_has(args, "-M") && !strlist_has(args, "-MM");
    return compilation->only_source && !links && cwd &&
           !text_fits("*/@(CMakeScratch|CMakeTmp|meson-private)?(/*)", cwd);
}

static bool run_command(const struct compilation *compilation, const struct strlist *command,
                        bool with_frame_flags, int *status, struct error *err)
{
    const struct shim_settings *settings = compilation->settings;
    const char *source = compilation->only_source;
    if (compilation->drops_debug_information && !compilation->is_probe &&
        !note(compilation, NO_DEBUG_FILE, "", source ? source : "several", err))
        return false;
    if (!is_worth_caching(compilation))
        return command_pass_through(command->items, status, err);
    AUTO(strlist)
    preprocess = command_for_one(compilation, source, with_frame_flags, ARGV("-E", "-P"));
    const struct compile_request request = {settings->link.workspace, command, &preprocess, source,
                                            compilation->is_probe};
    double saved_s = -1;
    if (!compile_cache_run(&settings->cache, &request, status, &saved_s, err))
        return false;
    AUTO_FREE char *saved = xasprintf("%.0f\t", 1e6 * saved_s);
    return saved_s < 0 || note(compilation, SAVED_FILE, saved, source, err);
}

static bool run_compiler(struct compilation *compilation, char *const *argv, int *status,
                         struct error *err)
{
    AUTO(strlist) exempt = {0};
    words_expand_response_files(&compilation->args, argv + 1);
    setenv("PATH", compilation->settings->path, 1);
    if (is_query(&compilation->args))
        return command_pass_through(argv, status, err);
    find_sources(compilation);
    classify(compilation);
    if (!note_sources(compilation, &exempt, err) || !note_frames(compilation, err))
        return false;
    bool apart = exempt.count && exempt.count < compilation->sources.count;
    *status = 0;
    for (size_t i = 0; apart && i < exempt.count && !*status; i++)
        if (!compile_apart(compilation, exempt.items[i], status, err))
            return false;
    if (*status)
        return true;
    bool with_frame_flags = apart || !exempt.count;
    /* The distribution's flags, which an opt-out drops, may be in a response file. */
    bool expands = apart || (compilation->sources.count && !compilation->settings->link.frames);
    AUTO(strlist)
    command =
        command_for(compilation, expands ? compilation->args.items : argv + 1, with_frame_flags);
    if (!with_frame_flags && strlist_has(&compilation->args, "-c"))
        strlist_add(&command, "-fno-lto"); /* as in compile_apart() */
    return (apart ? command_pass_through(command.items, status, err)
                  : run_command(compilation, &command, with_frame_flags, status, err)) &&
           (!*status || !with_frame_flags || note_broken(compilation, err));
}

bool shim_run(char *const *args, int *exit_status, struct error *err)
{
    if (!args[0] || !args[1] || !args[2])
        return error_set(err, SHIM_COMMAND " is for fpab's own use during a build");
    const char *preload = getenv("FPAB_PRELOAD"); /* see shim_wrapper.sh */
    if (preload && *preload)
        setenv("LD_PRELOAD", preload, 1);
    AUTO(shim_settings) settings = {0};
    AUTO_FREE char *path = path_join(args[0], SETTINGS_FILE);
    if (!record_load(&settings_type, &settings, path, err))
        return false;
    if (text_equal(args[1], "ld"))
        return link_capture(args[0], &settings.link, args + 2, exit_status, err);
    AUTO(compilation) compilation = {args[0], &settings, .compiler = args[2]};
    return run_compiler(&compilation, args + 2, exit_status, err);
}

static struct strlist read_notes(const char *dir, const char *list)
{
    AUTO_FREE char *path = path_join(dir, list);
    AUTO_FREE char *text = file_peek(path);
    struct strlist lines = {0};
    strlist_split(&lines, text ? text : "", "\n");
    strlist_sort(&lines);
    return lines;
}

void shim_summarise(struct build_record *record, const char *dir)
{
    AUTO(strlist) lines = read_notes(dir, COMPILES_FILE);
    AUTO(strlist) exempt = read_notes(dir, EXEMPT_FILE);
    AUTO(strlist) frames = read_notes(dir, FRAMES_FILE);
    frame_flags_summarise(record, &frames);
    record->compilations = lines.count;
    for (size_t i = 0; i < lines.count; i++)
        if (lines.items[i][0] != '\t')
            strlist_take(&record->own_frame_flags, text_replace(lines.items[i], "\t", " "));
    for (size_t i = 0; i < exempt.count; i++)
        strlist_add_unique(&record->exempt_files, exempt.items[i]);
}

uint64_t shim_count_compilations(const char *dir)
{
    AUTO(strlist) lines = read_notes(dir, COMPILES_FILE);
    return lines.count;
}

double shim_saved_seconds(const char *dir)
{
    AUTO(strlist) lines = read_notes(dir, SAVED_FILE);
    double saved_us = 0;
    for (size_t i = 0; i < lines.count; i++)
        saved_us += strtod(lines.items[i], NULL);
    return 1e-6 * saved_us;
}

bool shim_dropped_debug_information(const char *dir)
{
    AUTO_FREE char *path = path_join(dir, NO_DEBUG_FILE);
    return path_exists(path);
}

void shim_explain_failure(const char *dir, struct error *err)
{
    AUTO(strlist) broken = read_notes(dir, BROKEN_FILE);
    AUTO(strlist) names = {0};
    for (size_t i = 0; i < broken.count && names.count < MAX_NAMED; i++)
        strlist_add_unique(&names, broken.items[i]);
    AUTO_FREE char *list = strlist_join(&names, ", ");
    if (names.count)
        error_format(
            err,
            "fpab overrode the package's frame-pointer flags, and %s compiles only without that, "
            "as with -pg or assembly that needs the register. To leave such files alone, add "
            "'keep_own_flags: [%s]' to the target. Here, %s",
            list, list, err->text);
}
