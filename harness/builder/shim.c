#include "harness/builder/shim.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/system/env.h"
#include "harness/system/process.h"
#include "harness/system/words.h"

#define SETTINGS_FILE "shim/settings.json"
#define COMPILES_FILE "shim/compiles.txt"

struct settings {
    struct strlist before; /* the package's flags may override these */
    struct strlist after;  /* ...but not these */
    char *path;            /* without the shim, for compilers that are wrappers themselves */
};

static const struct record_type settings_type =
    RECORD_TYPE(settings, FIELD(settings, before, STRINGS), FIELD(settings, after, STRINGS),
                FIELD(settings, path, NAME));

static void settings_release(struct settings *settings)
{
    record_release(&settings_type, settings);
}

/* rustc links through cc. Left to itself it would use its own lld, whose links we could not keep.
 */
static bool install_rustc(const char *dir, struct strlist *env, const struct recipe *recipe,
                          struct error *err)
{
    static const char *const flags[] = {[FRAMES_OFF] = "-C force-frame-pointers=no",
                                        [FRAMES_ON] = "-C force-frame-pointers=yes",
                                        [FRAMES_DEFAULT] = ""};
    if (!recipe->toolchain->rustc)
        return true;
    AUTO_FREE char *real = text_shell_word(recipe->toolchain->rustc);
    AUTO_FREE char *script = xasprintf("#!/bin/sh\nexec %s \"$@\" %s -C link-arg=-fuse-ld=bfd\n",
                                       real, flags[recipe->variant->facts.frames]);
    AUTO_FREE char *path = path_join(dir, "shim/cc/rustc");
    env_set(env, "RUSTC", path);
    return file_write_script(path, script, err);
}

static bool write_script(const char *dir, const char *role, const char *name, const char *real,
                         struct error *err)
{
    AUTO_FREE char *self = process_own_program();
    if (!self)
        return error_errno(err, "cannot find fpab's own program");
    AUTO_FREE char *quoted_self = text_shell_word(self);
    AUTO_FREE char *quoted_dir = text_shell_word(dir);
    AUTO_FREE char *quoted_real = text_shell_word(real);
    AUTO_FREE char *script = xasprintf("#!/bin/sh\nexec %s " SHIM_COMMAND " %s %s %s \"$@\"\n",
                                       quoted_self, quoted_dir, role, quoted_real);
    AUTO_FREE char *folder = xasprintf("%s/shim/%s", dir, role);
    AUTO_FREE char *path = path_join(folder, name);
    return dir_create(folder, err) && file_write_script(path, script, err);
}

/* Adds the names under which @search holds a native compiler: gcc-12, x86_64-linux-gnu-g++. */
static void add_installed_names(struct strlist *names, const char *search, const char *triplet)
{
    AUTO_FREE char *pattern =
        xasprintf("?(%.*s-*linux-?(gnu-))@(cc|c++|gcc|g++|clang|clang++)?(-[0-9]*)",
                  (int)strcspn(triplet, "-"), triplet);
    AUTO(strlist) folders = {0};
    strlist_split(&folders, search, ":");
    for (size_t i = 0; i < folders.count; i++) {
        AUTO(strlist) entries = {0};
        struct error ignored;
        dir_list(folders.items[i], &entries, &ignored);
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
    add_installed_names(&names, search, toolchain->triplet);
    for (size_t i = 0; i < names.count; i++) {
        const char *real = strstr(names.items[i], "++") ? toolchain->cxx : toolchain->cc;
        if (real && !write_script(dir, "cc", names.items[i], real, err))
            return false;
    }
    static const char *const linkers[] = {"ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold"};
    for (size_t i = 0; i < COUNT_OF(linkers); i++) {
        AUTO_FREE char *real = toolchain_helper(toolchain, linkers[i]);
        if (real && !write_script(dir, "ld", linkers[i], real, err))
            return false;
    }
    return true;
}

bool shim_install(const char *dir, struct strlist *env, const struct recipe *recipe,
                  const struct build_record *record, const struct strlist *more_flags,
                  struct error *err)
{
    const struct toolchain *toolchain = recipe->toolchain;
    AUTO(settings) settings = {.path = xstrdup(env_get(env, "PATH"))};
    /* -B makes the compiler find our linker scripts, which note each link for later layouts. */
    strlist_take(&settings.before, xasprintf("-B%s/shim/ld/", dir));
    if (toolchain->is_clang)
        strlist_add(&settings.before, "-Qunused-arguments");
    strlist_extend(&settings.before, &record->base_flags);
    strlist_extend(&settings.after, more_flags);
    strlist_extend(&settings.after, &record->variant_flags);
    strlist_add(&settings.after, "-ffunction-sections");

    AUTO_FREE char *search = xasprintf("%s/shim/cc:%s", dir, settings.path);
    env_set(env, "PATH", search);
    env_set(env, "CC", toolchain->is_clang ? "clang" : "gcc");
    if (toolchain->cxx)
        env_set(env, "CXX", toolchain->is_clang ? "clang++" : "g++");
    AUTO_FREE char *path = path_join(dir, SETTINGS_FILE);
    AUTO_FREE char *text = record_print(&settings_type, &settings, true);
    return write_scripts(dir, settings.path, toolchain, err) &&
           install_rustc(dir, env, recipe, err) && file_write(path, text, err);
}

static bool is_query(const struct strlist *args)
{
    for (size_t i = 0; i < args->count; i++)
        if (text_fits("@(?(-)-print-*|-dumpmachine|-dump?(full)version|-dumpspecs|--version)",
                      args->items[i]))
            return true;
    return !args->count || (args->count == 1 && text_equal(args->items[0], "-v"));
}

/* One line for each source file: the package's own frame-pointer flag if any, a tab, the file. */
static bool note_compilation(const char *dir, const struct strlist *args, struct error *err)
{
    const char *own = "";
    for (size_t i = 0; i < args->count; i++) {
        if (text_fits("-@(E|M|MM)", args->items[i]))
            return true;
        if (text_fits("-[fm]?(no-)omit-?(leaf-)frame-pointer", args->items[i]))
            own = args->items[i];
    }
    AUTO(strbuf) lines = {0};
    for (size_t i = 0; i < args->count; i++) {
        const char *file = args->items[i];
        if (!text_fits("[!-]*.@(c|cc|cp|cpp|cxx|c++|C|i|ii)", file))
            continue;
        AUTO_FREE char *full = realpath(file, NULL);
        if (!full || !text_fits("*/@(conftest.*|CMakeFiles/*|meson-private/*)", full))
            strbuf_printf(&lines, "%s\t%s\n", own, path_base(file));
    }
    AUTO_FREE char *path = path_join(dir, COMPILES_FILE);
    return !lines.length || file_append(path, lines.data, err);
}

static bool run_compiler(const char *dir, char *const *argv, struct error *err)
{
    AUTO_FREE char *path = path_join(dir, SETTINGS_FILE);
    AUTO(settings) settings = {0};
    AUTO(strlist) seen = {0};
    words_expand_response_files(&seen, argv + 1);
    if (!record_load(&settings_type, &settings, path, err) || !note_compilation(dir, &seen, err))
        return false;
    if (is_query(&seen)) {
        strlist_release(&settings.before);
        strlist_release(&settings.after);
    }
    AUTO(strlist) command = {0};
    strlist_add(&command, *argv++);
    strlist_extend(&command, &settings.before);
    for (; *argv && !text_equal(*argv, "--"); argv++)
        strlist_add(&command, *argv);
    strlist_extend(&command, &settings.after);
    strlist_add_all(&command, (const char *const *)argv);
    setenv("PATH", settings.path, 1);
    execv(command.items[0], command.items);
    return error_errno(err, "cannot run %s", command.items[0]);
}

bool shim_run(char *const *args, int *exit_status, struct error *err)
{
    if (!args[0] || !args[1] || !args[2])
        return error_set(err, SHIM_COMMAND " is for fpab's own use during a build");
    if (text_equal(args[1], "ld"))
        return link_capture(args[0], args + 2, exit_status, err);
    return run_compiler(args[0], args + 2, err);
}

void shim_summarise(struct build_record *record, const char *dir)
{
    AUTO_FREE char *path = path_join(dir, COMPILES_FILE);
    AUTO_FREE char *text = file_peek(path);
    AUTO(strlist) lines = {0};
    strlist_split(&lines, text ? text : "", "\n");
    strlist_sort(&lines);
    record->compilations = lines.count;
    for (size_t i = 0; i < lines.count; i++)
        if (lines.items[i][0] != '\t')
            strlist_take(&record->own_frame_flags, text_replace(lines.items[i], "\t", " "));
}
