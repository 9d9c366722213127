#include "harness/builder/build.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/builder/bolt.h"
#include "harness/builder/failure.h"
#include "harness/builder/pgo.h"
#include "harness/builder/prefix.h"
#include "harness/builder/train.h"
#include "harness/distro/packaging.h"
#include "harness/files/tree.h"
#include "harness/process/command.h"
#include "harness/sandbox/workspace.h"
#include "harness/shim/shim.h"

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

static bool is_current(const struct build *found, const struct build *build,
                       const struct recipe *recipe)
{
    AUTO_FREE char *context = recipe_context(recipe);
    return text_equal(found->context, context) &&
           (text_equal(found->run, build->cache->run) ||
            (found->trace.complete && !footprint_change(&found->trace.inputs)));
}

bool build_reload(struct build *build, const struct recipe *recipe)
{
    AUTO_FREE char *path = path_join(build->kept, MANIFEST_FILE);
    AUTO_FREE char *files = build_kept_files(build);
    struct build found = {0};
    struct error ignored;
    bool usable = record_load(&manifest_type, &found, path, &ignored) &&
                  is_current(&found, build, recipe) &&
                  workspace_repair(build->dir, files, &ignored);
    if (usable) {
        const struct build open = *build;
        record_release(&manifest_type, build);
        *build = found;
        build->dir = open.dir;
        build->kept = open.kept;
        build->tree = open.tree;
        build->prefix = open.prefix;
        build->log = open.log;
        build->cache = open.cache;
        build->lock = open.lock;
    } else {
        record_release(&manifest_type, &found);
    }
    return usable;
}

bool build_take_entry(struct build *build, unsigned copy, const char *places,
                      const struct cache *cache, struct error *err)
{
    for (unsigned attempt = 0; build->lock < 0; attempt++) {
        AUTO_FREE char *entry = xasprintf("%s %u %u%s", build->record.key, copy, attempt, places);
        string_replace(&build->dir, cache_path(cache, "builds", entry));
        if (!cache_lock(build->dir, &build->lock, false, err))
            return false;
    }
    build->tree = path_join(build->dir, "src");
    build->cache = cache;
    build->kept = xasprintf("%s.kept", build->dir);
    build->log = path_join(build->kept, "build.log");
    build->prefix = path_join(build->tree, "_prefix");
    return true;
}

bool build_open(struct build *build, bool *built, const struct recipe *recipe,
                const struct cache *cache, struct error *err)
{
    /* A program holds the paths of its libraries. */
    AUTO(strbuf) places = {0};
    for (size_t i = 0; i < recipe->use_count; i++)
        strbuf_puts(&places, recipe->uses[i]->dir);
    if (!recipe_key(recipe, &build->record.key, err) ||
        !build_take_entry(build, recipe->copy, strbuf_text(&places), cache, err))
        return false;
    *built = build_reload(build, recipe);
    return true;
}

static struct strlist installed_trees(const struct build *build)
{
    struct strlist trees = {0};
    AUTO_FREE char *packages = path_join(build->tree, PACKAGES_FOLDER);
    dir_find(&trees, packages, "*");
    if (path_is_dir(build->prefix))
        strlist_add(&trees, build->prefix);
    return trees;
}

/* One source may give packages that exclude each other, and modules that the system lacks. */
void build_add_layers(struct strlist *layers, const struct build *build,
                      const struct systems *systems)
{
    AUTO(strlist) trees = installed_trees(build);
    size_t before = layers->count;
    for (size_t i = 0; i < trees.count; i++)
        if (strlist_has(&systems->installed, path_base(trees.items[i])))
            strlist_add(layers, trees.items[i]);
    if (layers->count == before)
        strlist_extend(layers, &trees);
}

static bool prepare_layers(const struct build *build, struct error *err)
{
    AUTO(strlist) trees = installed_trees(build);
    for (size_t i = 0; i < trees.count; i++)
        if (!prefix_merge_usr(trees.items[i], err))
            return false;
    return trees.count || error_set(err, "it is to be 'installed', and put nothing under $PREFIX");
}

static void describe(struct build_record *record, const struct recipe *recipe)
{
    record->variant = xstrdup(recipe->variant->name);
    record->compiler = xstrdup(recipe->toolchain->version);
    variant_base_flags(&record->base_flags, recipe->target, recipe->toolchain);
    variant_flags(recipe->variant, &record->variant_flags, recipe->toolchain);
}

/* Debian's own rules read nothing but their source and the system, and a root is in the key. */
static bool needs_no_trace(const struct recipe *recipe)
{
    const struct target *target = recipe->target;
    return target->root && !target->build && !target->env.count && !recipe->variant->env.count &&
           text_equal(recipe->source->record.kind, source_kind_names[SOURCE_DEBIAN]);
}

static bool add_tracer(struct strlist *argv, const struct build *build, const struct recipe *recipe,
                       const char *result, struct error *err)
{
    const struct view *view = &recipe->systems->building;
    if (!view_own_command(argv, view))
        return error_errno(err, "cannot find fpab's own program");
    AUTO(home) home = recipe_home(recipe, build);
    AUTO_FREE char *source = realpath(recipe->source->tree, NULL);
    AUTO_FREE char *folders = record_print(&home_type, &home, false);
    STRLIST_ADD(argv, BUILD_TRACE_COMMAND, result, folders, source ? source : recipe->source->tree,
                build->dir, build->kept);
    if (view->root) {
        strlist_add(argv, VIEW_HOST);
        strlist_add_all(argv, view_system_folders);
    }
    for (size_t i = 0; i < recipe->use_count; i++)
        strlist_add(argv, recipe->uses[i]->dir);
    strlist_add(argv, "--");
    return true;
}

static bool run_script(struct build *build, const struct recipe *recipe, const struct strlist *env,
                       struct error *err)
{
    const struct target *target = recipe->target;
    AUTO_FREE char *result = path_join(build->kept, TRACE_FILE);
    AUTO_FREE char *packaging = packaging_script(target);
    AUTO_FREE char *commands = xasprintf("%s%s%s", packaging_settings(target), packaging,
                                         target->build ? target->build : "");
    bool traced = !needs_no_trace(recipe);
    AUTO(strlist) argv = {0};
    if (traced && !add_tracer(&argv, build, recipe, result, err))
        return false;
    STRLIST_ADD(&argv, "/bin/sh", "-e", "-c", commands);
    AUTO_FREE char *program = xstrdup(argv.items[0]);
    string_replace(&argv.items[0], xstrdup("sh"));
    if (!command_run(&(struct command){(const char *const *)argv.items, program, build->tree, env,
                                       build->log, .view = &recipe->systems->building},
                     err)) {
        failure_name_cause(build->log, err);
        shim_explain_failure(build->kept, err);
        return false;
    }
    build->trace.complete |= !traced;
    /* An earlier stage read the same, and the training adds to this. */
    return !traced || build->trace.inputs.count ||
           record_load(&build_trace_type, &build->trace, result, err);
}

/* Runs the build script in a fresh copy of the source. @env is the one without the shim. */
static bool compile(struct build *build, const struct recipe *recipe, const struct strlist *env,
                    const struct strlist *stage_flags, struct error *err)
{
    AUTO_FREE char *links = path_join(build->kept, "links");
    AUTO_FREE char *shim = path_join(build->kept, "shim");
    AUTO(strlist) shimmed = {0};
    AUTO(strlist) flags = {0};
    strlist_extend(&shimmed, env);
    strlist_extend(&flags, stage_flags);
    for (size_t i = 0; i < recipe->use_count; i++)
        prefix_link_flags(&flags, recipe->uses[i]->prefix);

    return tree_reset(links, err) && tree_remove(shim, err) && tree_remove(build->tree, err) &&
           tree_copy(recipe->source->tree, build->tree, err) &&
           shim_install(build, &shimmed, recipe, &flags, err) &&
           run_script(build, recipe, &shimmed, err) &&
           (!recipe->target->installed || prepare_layers(build, err));
}

/* Both builds have the same path, since GCC names profiles after objects' paths. */
static bool compile_with_profile(struct build *build, const struct recipe *recipe,
                                 const struct strlist *env, struct error *err)
{
    AUTO(pgo) pgo = pgo_for(recipe->toolchain, build->kept);
    AUTO(strlist) instrument = {0};
    AUTO(strlist) use = {0};
    pgo_instrument_flags(&pgo, &instrument);
    pgo_use_flags(&pgo, &use);
    bool ok = compile(build, recipe, env, &instrument, err) && pgo_clear(&pgo, err) &&
              train_run(build, recipe, env, err) && pgo_collect(&pgo, err) &&
              compile(build, recipe, env, &use, err) && pgo_confirm(&pgo, build->log, err);
    build->record.profiled_functions = pgo.functions;
    return ok;
}

static bool check_lto(const struct links *links, struct error *err)
{
    for (size_t i = 0; i < links->count; i++)
        if (links->items[i].lto)
            return true;
    return error_set(err, "no link was optimised, so this would be a plain build: the build must "
                          "link through the compiler");
}

bool build_make(struct build *build, const struct recipe *recipe, unsigned jobs, struct error *err)
{
    const struct variant *variant = recipe->variant;
    describe(&build->record, recipe);
    build->context = recipe_context(recipe);
    build->run = xstrdup(build->cache->run);
    AUTO_FREE char *scratch = path_join(build->dir, "tmp");
    AUTO_FREE char *manifest = path_join(build->kept, MANIFEST_FILE);
    AUTO_FREE char *files = build_kept_files(build);
    AUTO(strlist) env = {0};
    AUTO(home) home = recipe_home(recipe, build);
    recipe_env(recipe, &env, build, scratch, jobs);
    if (!tree_remove(manifest, err) || !tree_reset(build->kept, err) ||
        !tree_reset(build->dir, err) || !dir_create(scratch, err) || !home_create(&home, err) ||
        !(variant->facts.pgo ? compile_with_profile(build, recipe, &env, err)
                             : compile(build, recipe, &env, &(struct strlist){0}, err)))
        return false;
    shim_summarise(&build->record, build->kept);
    if (!links_collect(&build->links, &build->build_ids, build->kept, build->tree, err) ||
        (variant->facts.lto && !check_lto(&build->links, err)) ||
        (variant->facts.bolt && !bolt_apply(build, recipe, &env, err)) ||
        !home_drop_copies(&home, err) || !workspace_create(build->dir, files, err))
        return false;
    AUTO_FREE char *text = record_print(&manifest_type, build, true);
    return file_commit(manifest, text, err);
}

bool build_wrote_outside(const struct build *build)
{
    AUTO_FREE char *path = path_join(build->kept, TRACE_FILE);
    struct build_trace trace = {0};
    struct error none;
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
