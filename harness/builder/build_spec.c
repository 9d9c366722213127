#include "harness/builder/build_spec.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "harness/builder/build.h"
#include "harness/builder/prefix.h"
#include "harness/distro/packaging.h"
#include "harness/process/env.h"
#include "harness/suite/files.h"
#include "harness/tool/command.h"

/* Raise it when a build by an older fpab can no longer be used. */
#define BUILD_FORMAT "1"

/* A build sees only these of the user's variables, and they are part of its key. One in a clean
 * root sees none. */
static void add_passed_variables(struct strlist *env, const struct target *target)
{
    static const char *const names[] = {
        "CPATH",           "C_INCLUDE_PATH",  "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",
        "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH",  "SOURCE_DATE_EPOCH"};
    for (size_t i = 0; !target->root && i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value)
            env_set(env, names[i], value);
    }
}

bool build_spec_key(const struct build_spec *spec, char **key, struct error *err)
{
    const struct target *target = spec->target;
    const struct source_record *source = &spec->source->record;
    AUTO(strlist) parts = {0};
    AUTO_FREE char *script = secrets_omit(target->build ? target->build : "");
    STRLIST_ADD(&parts, BUILD_FORMAT, source->kind, source->sha256,
                source->patched ? "patched" : "", spec->toolchain->identity, script);
    if (target->packaging)
        strlist_take(&parts, packaging_script(target, false));
    if (target->packaging && spec->variant->facts.frames == FRAMES_DEFAULT)
        strlist_add(&parts, "without the distribution's frame flags");
    if (target->installed)
        strlist_add(&parts, "installed");
    for (size_t i = 0; i < spec->use_count; i++)
        strlist_add(&parts, spec->uses[i]->record.key);
    variant_flags(spec->variant, &parts, spec->toolchain);
    /* Otherwise fp and fp-package would race for one cache entry where a target uses nothing. */
    if (spec->variant->libraries)
        strlist_add(&parts, spec->variant->libraries->name);
    strlist_extend(&parts, &spec->variant->env);
    strlist_extend(&parts, &spec->toolchain->set_flags);
    const char *const training[] = {spec->variant->facts.pgo ? "pgo" : NULL, target->train.run,
                                    target->train.server, target->train.ready};
    AUTO_FREE char *bolt = spec->variant->facts.bolt ? toolchain_find_bolt() : NULL;
    if (bolt)
        strlist_take(&parts, path_stamp(bolt));
    add_passed_variables(&parts, target);
    strlist_extend(&parts, &target->keep_own_flags);
    struct hash hash;
    hash_init(&hash);
    hash_add_list(&hash, &parts);
    AUTO(strlist) flags = secrets_omit_each(&target->flags);
    AUTO(strlist) env = secrets_omit_each(&target->env);
    hash_add_list(&hash, &flags);
    hash_add_list(&hash, &env);
    for (size_t i = 0; (spec->variant->facts.pgo || bolt) && i < COUNT_OF(training); i++) {
        secrets_omit_into(&hash, training[i]);
        if (!suite_files_hash(&hash, training[i], target->dir, err))
            return false;
    }
    AUTO_FREE char *values = strlist_join(&target->env, " ");
    if (!suite_files_hash(&hash, target->build, target->dir, err) ||
        !suite_files_hash(&hash, values, target->dir, err))
        return false;
    *key = hash_finish(&hash);
    return true;
}

/* A build without $SUITE can be shared between suites. A source of the user's own may read that
 * variable anywhere, but a distribution's source knows nothing of it. */
static bool may_read_suite(const struct build_spec *spec)
{
    const struct target *target = spec->target;
    if (target->env.count || target->train.run || spec->variant->env.count)
        return true;
    for (size_t i = 0; target->build && i < target->source_count; i++)
        if (!distro_of_source(target->sources[i].kind))
            return true;
    return target->build && strstr(target->build, "SUITE");
}

/* Adds the variables that say where tools are. They are not in the key, so that a study can be
 * resumed from another shell if the code comes out the same. */
static void add_tool_variables(struct strlist *env, const struct build_spec *spec)
{
    const struct target *target = spec->target;
    env_set(env, "PATH", target->root ? SYSTEM_PATH : "/usr/bin:/bin");
    if (may_read_suite(spec))
        env_set(env, "SUITE", target->dir);
    for (const char *const *name =
             ARGV("PATH", "HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN");
         *name; name++)
        if (!target->root && getenv(*name))
            env_set(env, *name, getenv(*name));
}

char *build_spec_context(const struct build_spec *spec)
{
    AUTO(strlist) parts = {0};
    add_tool_variables(&parts, spec);
    if (spec->target->packaging && spec->toolchain->rustc)
        strlist_add(&parts, spec->toolchain->rustc);
    for (size_t i = 0; i < spec->use_count; i++)
        strlist_add(&parts, text_or_unknown(spec->uses[i]->run));
    struct hash hash;
    hash_init(&hash);
    hash_add_list(&hash, &parts);
    const struct target *target = spec->target;
    const char *const scripts[] = {target->build, target->train.run, target->train.server,
                                   target->train.ready};
    bool trains = spec->variant->facts.pgo || spec->variant->facts.bolt;
    for (size_t i = 0; i < (trains ? COUNT_OF(scripts) : 1); i++)
        hash_add_text(&hash, scripts[i]);
    hash_add_list(&hash, &target->flags);
    hash_add_list(&hash, &target->env);
    return hash_finish(&hash);
}

bool build_spec_needs_trace(const struct build_spec *spec)
{
    const struct target *target = spec->target;
    const struct distro *distro = distro_of_packaging(target->packaging);
    return !(target->root && !target->build && !target->env.count && !spec->variant->env.count &&
             distro && distro->is_self_contained &&
             text_equal(spec->source->record.kind,
                        source_kind_names[family_keys[distro->manager].source_kind]));
}

struct home build_spec_home(const struct build_spec *spec, const struct build *build)
{
    return spec->target->root ? (struct home){0} : home_in(build->dir);
}

void build_spec_env(const struct build_spec *spec, struct strlist *env, const struct build *build,
                    const char *scratch, unsigned jobs)
{
    env_set(env, "HOME", scratch);
    add_tool_variables(env, spec);
    AUTO(home) home = build_spec_home(spec, build);
    if (home.dir)
        home_export(&home, env);
    env_set(env, "TMPDIR", scratch);
    env_set(env, "PREFIX", build->prefix);
    env_set(env, "BUILD", build->tree);
    /* The cache may lie in a repository, which git would otherwise take for the package's own. */
    env_set(env, "GIT_CEILING_DIRECTORIES", build->dir);
    strlist_take(env, xasprintf("JOBS=%u", jobs));
    /* The leak checker does not work in a traced process. */
    STRLIST_ADD(env, "LC_ALL=C.UTF-8", "TZ=UTC", "CCACHE_DISABLE=1", "LSAN_OPTIONS=detect_leaks=0");
    add_passed_variables(env, spec->target);
    for (size_t i = 0; i < spec->use_count; i++)
        prefix_export_for_building(env, spec->uses[i]->prefix);
    env_apply(env, &spec->target->env);
    env_apply(env, &spec->variant->env);
}
