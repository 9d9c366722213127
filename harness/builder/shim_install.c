#include "harness/builder/shim_install.h"

#include <string.h>
#include <sys/stat.h>

#include "analysis/base/embed.h"
#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/builder/compile_cache_setup.h"
#include "harness/inspect/object_code.h"
#include "harness/process/env.h"
#include "harness/shim/debug_flags.h"
#include "harness/shim/shim.h"

EMBED(shim_wrapper_script, "harness/builder/shim_wrapper.sh");
EMBED(rustc_wrapper_script, "harness/builder/rustc_wrapper.sh");

/* rustc links through cc. By default it would use its own lld, whose links the shim cannot keep. */
static bool install_rustc(const char *dir, struct strlist *env, const struct build_spec *spec,
                          struct error *err)
{
    static const char *const flags[] = {[FRAMES_OFF] = "-C force-frame-pointers=no",
                                        [FRAMES_ON] = "-C force-frame-pointers=yes",
                                        [FRAMES_DEFAULT] = ""};
    if (!spec->toolchain->rustc)
        return true;
    AUTO_FREE char *real = text_shell_word(spec->toolchain->rustc);
    AUTO_FREE char *script =
        xasprintf("#!/bin/sh\n%sexec %s \"$@\" %s -C link-arg=-fuse-ld=bfd\n", rustc_wrapper_script,
                  real, flags[spec->variant->facts.frames]);
    AUTO_FREE char *path = path_join(dir, "shim/cc/rustc");
    env_set(env, "RUSTC", path);
    return file_write_script(path, script, err);
}

/* Writes the script @name, which stands in for the program @real. @role is "cc" or "ld". */
static bool write_script(const char *dir, const struct toolchain *toolchain, const char *role,
                         const char *name, const char *real, struct error *err)
{
    AUTO(strlist) words = {0};
    if (!view_own_command(&words, toolchain->view))
        return error_errno(err, "cannot find fpab's own program");
    STRLIST_ADD(&words, SHIM_COMMAND, dir, role, real);
    for (size_t i = 0; i < words.count; i++)
        string_replace(&words.items[i], text_shell_word(words.items[i]));
    AUTO_FREE char *command = strlist_join(&words, " ");
    AUTO_FREE char *script =
        xasprintf("#!/bin/sh\nset -- %s \"$@\"\n%s", command, shim_wrapper_script);
    AUTO_FREE char *folder = xasprintf("%s/shim/%s", dir, role);
    AUTO_FREE char *path = path_join(folder, name);
    return dir_create(folder, err) && file_write_script(path, script, err);
}

/* Adds the names under which @search holds a native compiler: gcc-12, x86_64-linux-gnu-g++. */
static void add_installed_names(struct strlist *names, const char *search,
                                const struct toolchain *toolchain)
{
    const char *triplet = toolchain->triplet;
    AUTO_FREE char *pattern =
        xasprintf("?(%.*s-*linux-?(gnu-))@(cc|c++|gcc|g++|clang|clang++)?(-[0-9]*)",
                  (int)strcspn(triplet, "-"), triplet);
    AUTO(strlist) folders = {0};
    strlist_split(&folders, search, ":");
    for (size_t i = 0; i < folders.count; i++) {
        AUTO(strlist) entries = {0};
        struct error ignored; /* PATH may name folders that do not exist */
        AUTO_FREE char *folder = view_locate(toolchain->view, folders.items[i]);
        dir_list(folder, &entries, &ignored);
        for (size_t j = 0; j < entries.count; j++)
            if (strpbrk(entries.items[j], "c+") && text_fits(pattern, entries.items[j]))
                strlist_add_unique(names, entries.items[j]);
    }
}

static bool write_scripts(const char *dir, const char *search, const struct toolchain *toolchain,
                          struct error *err)
{
    AUTO(strlist) names = {0};
    STRLIST_ADD(&names, "cc", "gcc", "c++", "g++", path_base(toolchain->cc));
    if (toolchain->is_clang)
        STRLIST_ADD(&names, "clang", "clang++");
    add_installed_names(&names, search, toolchain);
    for (size_t i = 0; i < names.count; i++) {
        const char *real = strstr(names.items[i], "++") ? toolchain->cxx : toolchain->cc;
        if (real && !write_script(dir, toolchain, "cc", names.items[i], real, err))
            return false;
    }
    static const char *const linkers[] = {"ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold"};
    for (size_t i = 0; i < COUNT_OF(linkers); i++) {
        AUTO_FREE char *real = NULL;
        if (!toolchain_helper(&real, toolchain, linkers[i], err) ||
            (real && !write_script(dir, toolchain, "ld", linkers[i], real, err)))
            return false;
    }
    return true;
}

bool shim_install(const struct build *build, struct strlist *env, const struct build_spec *spec,
                  const struct strlist *more_flags, struct error *err)
{
    const char *dir = build->kept;
    const struct build_record *record = &build->record;
    const struct toolchain *toolchain = spec->toolchain;
    /* The start is read from the file system's clock, which also dates the build's files. */
    struct stat info = {0};
    stat(build->dir, &info);
    double started_s = (double)info.st_ctim.tv_sec + 1e-9 * (double)info.st_ctim.tv_nsec;
    AUTO(shim_settings)
    settings = {.path = xstrdup(env_get(env, "PATH")),
                .tree = xstrdup(build->tree),
                .link = {xstrdup(build->dir), path_dir(build->dir), started_s,
                         spec->variant->facts.frames, spec->target->keep_own_flags.count > 0}};
    strlist_extend(&settings.keep_own_flags, &spec->target->keep_own_flags);
    /* Only on these do compilers write unwind tables by default, and not just .debug_frame. */
    settings.drops_debug_information = text_fits("@(x86_64|aarch64)-*", toolchain->triplet) &&
                                       !build->keeps_debug_information &&
                                       !debug_flags_ask_for_any(&spec->target->flags) &&
                                       !debug_flags_ask_for_any(&spec->variant->flags);
    /* GCC's search for the shortest name of each header causes half of the traced system calls. */
    strlist_add(&settings.before,
                toolchain->is_clang ? "-Qunused-arguments" : "-fno-canonical-system-headers");
    strlist_extend(&settings.before, &record->base_flags);
    strlist_extend(&settings.after, more_flags);
    strlist_extend(&settings.after, &record->variant_flags);
    STRLIST_ADD(&settings.after, "-ffunction-sections", RECORD_SWITCHES_FLAG);

    AUTO_FREE char *search = xasprintf("%s/shim/cc:%s", dir, settings.path);
    env_set(env, "PATH", search);
    env_set(env, "CC", toolchain->is_clang ? "clang" : "gcc");
    if (toolchain->cxx)
        env_set(env, "CXX", toolchain->is_clang ? "clang++" : "g++");
    return compile_cache_setup(&settings.cache, build, spec, err) &&
           write_scripts(dir, settings.path, toolchain, err) &&
           install_rustc(dir, env, spec, err) && shim_settings_save(&settings, dir, err);
}
