#include "harness/builder/build.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/builder/build_cost.h"
#include "harness/builder/compile_cache_setup.h"
#include "harness/builder/prefix.h"
#include "harness/builder/shim_install.h"
#include "harness/builder/training.h"
#include "harness/distro/packaging.h"
#include "harness/files/tree.h"
#include "harness/process/clock.h"
#include "harness/process/interrupt.h"
#include "harness/shim/compile_store.h"
#include "harness/shim/debug_flags.h"
#include "harness/shim/shim.h"
#include "harness/tool/command.h"
#include "harness/workspace/workspace.h"

#define MANIFEST_FILE "build.json"
#define TRACE_FILE "trace.json"

static const struct record_type manifest_type =
    RECORD_TYPE(build, FIELD_OF(build, record, RECORD, &build_record_type),
                FIELD(build, build_ids, STRINGS), FIELD_OF(build, trace, RECORD, &build_trace_type),
                FIELD(build, context, NAME), FIELD(build, run, NAME),
                {"links", FIELD_ARRAY, offsetof(struct build, links.items), &link_type,
                 offsetof(struct build, links.count)});

char *build_kept_files(const struct build *build)
{
    return path_join(build->kept, "files");
}

bool build_reload(struct build *build, const struct build_spec *spec)
{
    AUTO_FREE char *path = path_join(build->kept, MANIFEST_FILE);
    AUTO_FREE char *files = build_kept_files(build);
    AUTO_FREE char *context = build_spec_context(spec);
    struct build found = {.dir = build->dir,
                          .kept = build->kept,
                          .tree = build->tree,
                          .prefix = build->prefix,
                          .log = build->log,
                          .cache = build->cache,
                          .lock = build->lock};
    struct error ignored; /* an entry that is missing or damaged is built again */
    bool usable = record_load(&manifest_type, &found, path, &ignored) &&
                  text_equal(found.context, context) &&
                  (text_equal(found.run, build->cache->run) ||
                   (found.trace.complete && !file_states_first_change(&found.trace.inputs))) &&
                  workspace_repair(build->dir, files, &ignored);
    record_release(&manifest_type, usable ? build : &found);
    if (usable)
        *build = found;
    return usable;
}

bool build_take_entry(struct build *build, unsigned copy, const char *library_dirs,
                      const struct cache *cache, struct error *err)
{
    for (unsigned attempt = 0; build->lock < 0; attempt++) {
        AUTO_FREE char *entry =
            xasprintf("%s %u %u%s", build->record.key, copy, attempt, library_dirs);
        string_replace(&build->dir, cache_path(cache, "builds", entry));
        if (!cache_try_lock(build->dir, &build->lock, err))
            return false;
    }
    build->tree = path_join(build->dir, "src");
    build->cache = cache;
    build->kept = xasprintf("%s.kept", build->dir);
    build->log = path_join(build->kept, "build.log");
    build->prefix = path_join(build->tree, "_prefix");
    return true;
}

static void note_use(const struct build *build, const struct build_spec *spec)
{
    AUTO_FREE char *name = xasprintf("%s, %s", spec->target->name, spec->variant->name);
    AUTO(strlist) needs = {0};
    strlist_take(&needs, compile_cache_folder(build, spec));
    /* The list ends at the first root that the target does not have. */
    STRLIST_ADD(&needs, spec->source->tree, spec->systems->build.dir, spec->systems->run.dir);
    for (size_t i = 0; i < spec->use_count; i++)
        strlist_add(&needs, spec->uses[i]->dir);
    cache_note_use(build->dir, name, &needs);
}

bool build_open(struct build *build, bool *built, const struct build_spec *spec,
                const struct cache *cache, struct error *err)
{
    /* A program holds the paths of its libraries. */
    AUTO(strbuf) library_dirs = {0};
    for (size_t i = 0; i < spec->use_count; i++)
        strbuf_puts(&library_dirs, spec->uses[i]->dir);
    if (!build_spec_key(spec, &build->record.key, err) ||
        !build_take_entry(build, spec->copy, strbuf_text(&library_dirs), cache, err))
        return false;
    note_use(build, spec);
    *built = build_reload(build, spec);
    return true;
}

static bool add_tracer(struct strlist *argv, const struct build *build,
                       const struct build_spec *spec, const char *result, struct error *err)
{
    const struct view *view = &spec->systems->building;
    if (!view_own_command(argv, view))
        return error_errno(err, "cannot find fpab's own program");
    AUTO(home) home = build_spec_home(spec, build);
    AUTO_FREE char *source = realpath(spec->source->tree, NULL);
    AUTO_FREE char *compiles = compile_cache_folder(build, spec);
    AUTO_FREE char *folders = record_print(&home_type, &home, false);
    STRLIST_ADD(argv, BUILD_TRACE_COMMAND, result, folders, source ? source : spec->source->tree,
                build->dir, build->kept, compiles);
    if (view->root) {
        strlist_add(argv, VIEW_HOST);
        strlist_add_all(argv, view_system_folders);
    }
    for (size_t i = 0; i < spec->use_count; i++)
        strlist_add(argv, spec->uses[i]->dir);
    strlist_add(argv, "--");
    return true;
}

static bool tells_cause(const char *line)
{
    static const char *const signs[] = {"error: ",         "Error: ",       "ERROR: ",
                                        "error[E",         "CMake Error",   "undefined reference",
                                        "No rule to make", "No space left", "command not found"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(line, signs[i]))
            return !text_starts_with(line, "conftest");
    return text_ends_with(line, ": not found") && strstr(line, "sh: ");
}

/* Returns the first of the @count last lines of the @log that @fits, or NULL. */
static char *find_near_end(const char *log, size_t count, bool (*fits)(const char *line))
{
    AUTO_FREE char *text = file_peek(log);
    AUTO(strlist) lines = {0};
    strlist_split(&lines, text ? text : "", "\n");
    for (size_t at = lines.count > count ? lines.count - count : 0; at < lines.count; at++)
        if (fits(lines.items[at]))
            return xstrdup(lines.items[at]);
    return NULL;
}

/* Adds the first error near the end of the @log to @err, unless that shows it already. Parallel
 * jobs go on printing after an error. Much earlier errors are those of probes, which are meant to
 * fail. */
static void add_first_error(const char *log, struct error *err)
{
    enum { LAST_LINES = 400, MAX_WIDTH = 300 };
    AUTO_FREE char *line = find_near_end(log, LAST_LINES, tells_cause);
    AUTO_FREE char *start = line ? xstrndup(line, 60) : NULL;
    if (start && !strstr(err->text, start))
        error_format(err, "%s\n    The first error: %.*s", err->text, MAX_WIDTH, line);
}

static bool run_script(struct build *build, const struct build_spec *spec,
                       const struct strlist *env, struct error *err)
{
    const struct target *target = spec->target;
    AUTO_FREE char *result = path_join(build->kept, TRACE_FILE);
    AUTO_FREE char *packaging = packaging_script(target, true);
    AUTO_FREE char *commands = xasprintf("%s%s", packaging, target->build ? target->build : "");
    bool traced = build_spec_needs_trace(spec);
    AUTO(strlist) argv = {0};
    if (traced && !add_tracer(&argv, build, spec, result, err))
        return false;
    STRLIST_ADD(&argv, "/bin/sh", "-e", "-c", commands);
    AUTO_FREE char *program = xstrdup(argv.items[0]);
    string_replace(&argv.items[0], xstrdup("sh"));
    if (!command_run(&(struct command){(const char *const *)argv.items, program, build->tree, env,
                                       build->log, .view = &spec->systems->building},
                     err)) {
        add_first_error(build->log, err);
        shim_explain_failure(build->kept, err);
        return false;
    }
    build->trace.complete |= !traced;
    /* PGO's second build keeps the trace of the first, to which the training has added. */
    return !traced || build->trace.inputs.count ||
           record_load(&build_trace_type, &build->trace, result, err);
}

static bool compile_once(struct build *build, const struct build_spec *spec,
                         const struct strlist *env, const struct strlist *stage_flags,
                         struct error *err)
{
    AUTO_FREE char *links = path_join(build->kept, "links");
    AUTO_FREE char *shim = path_join(build->kept, "shim");
    AUTO(strlist) shimmed = {0};
    AUTO(strlist) flags = {0};
    strlist_extend(&shimmed, env);
    strlist_extend(&flags, stage_flags);
    for (size_t i = 0; i < spec->use_count; i++)
        prefix_link_flags(&flags, spec->uses[i]->prefix);

    return tree_reset(links, err) && tree_remove(shim, err) && tree_remove(build->tree, err) &&
           tree_copy(spec->source->tree, build->tree, err) &&
           shim_install(build, &shimmed, spec, &flags, err) &&
           run_script(build, spec, &shimmed, err) &&
           (!spec->target->installed || prefix_prepare_layers(build, err));
}

/* A step of the package's own may read debug information, as pahole and some versions of dwz do.
 * So a build that fails with a word about that gets a second try, in which it has all of it. */
static bool compile(struct build *build, const struct build_spec *spec, const struct strlist *env,
                    const struct strlist *stage_flags, struct error *err)
{
    enum { LAST_LINES = 40 };
    if (compile_once(build, spec, env, stage_flags, err))
        return true;
    AUTO_FREE char *complaint = find_near_end(build->log, LAST_LINES, debug_flags_are_missed);
    if (!complaint || !shim_dropped_debug_information(build->kept) || interrupt_signal())
        return false;
    build->keeps_debug_information = true;
    return file_append(build->log, "fpab: building again, with debug information\n", err) &&
           compile_once(build, spec, env, stage_flags, err);
}

bool build_make(struct build *build, const struct build_spec *spec, unsigned jobs,
                struct error *err)
{
    const struct variant *variant = spec->variant;
    double started_s = clock_cpu_seconds();
    struct timespec began;
    clock_gettime(CLOCK_REALTIME_COARSE, &began); /* the clock that dates files */
    build->record.variant = xstrdup(variant->name);
    build->record.compiler = xstrdup(spec->toolchain->version);
    variant_base_flags(&build->record.base_flags, spec->target, spec->toolchain);
    variant_flags(variant, &build->record.variant_flags, spec->toolchain);
    build->context = build_spec_context(spec);
    build->run = xstrdup(build->cache->run);
    AUTO_FREE char *scratch = path_join(build->dir, "tmp");
    AUTO_FREE char *manifest = path_join(build->kept, MANIFEST_FILE);
    AUTO_FREE char *files = build_kept_files(build);
    AUTO(strlist) env = {0};
    AUTO(home) home = build_spec_home(spec, build);
    build_spec_env(spec, &env, build, scratch, jobs);
    if (!tree_remove(manifest, err) || !tree_reset(build->kept, err) ||
        !tree_reset(build->dir, err) || !dir_create(scratch, err) || !home_create(&home, err) ||
        !(variant->facts.pgo ? training_build_with_pgo(build, spec, &env, compile, err)
                             : compile(build, spec, &env, &(struct strlist){0}, err)))
        return false;
    shim_summarise(&build->record, build->kept);
    if (!links_collect(&build->links, &build->build_ids, build->kept, build->tree, err))
        return false;
    bool has_lto = false;
    for (size_t i = 0; i < build->links.count; i++)
        has_lto |= build->links.items[i].lto;
    if (variant->facts.lto && !has_lto)
        return error_set(err,
                         "no link was optimised, so this would be a plain build: the build must "
                         "link through the compiler");
    if ((variant->facts.bolt && !training_apply_bolt(build, spec, &env, err)) ||
        !home_drop_copies(&home, err) || !workspace_create(build->dir, files, err))
        return false;
    AUTO_FREE char *compiles = compile_cache_folder(build, spec);
    compile_store_prune(compiles, began);
    build_cost_store(build, spec, started_s);
    AUTO_FREE char *text = record_print(&manifest_type, build, true);
    return file_commit(manifest, text, err);
}

bool build_wrote_outside(const struct build *build)
{
    AUTO_FREE char *path = path_join(build->kept, TRACE_FILE);
    struct build_trace trace = {0};
    struct error none; /* a build that was not traced leaves no file */
    bool wrote = record_load(&build_trace_type, &trace, path, &none) && trace.code_outside.count;
    record_release(&build_trace_type, &trace);
    return wrote;
}

void build_release(struct build *build)
{
    free(build->dir);
    free(build->kept);
    free(build->tree);
    free(build->prefix);
    free(build->log);
    fd_close_at(&build->lock);
    record_release(&manifest_type, build);
    build->lock = -1;
}
