#include "harness/sandbox/home.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "harness/files/tree.h"
#include "harness/process/env.h"
#include "harness/process/process.h"

#define HOME_FOLDER "home"
/* Holds an empty file for each path that has been copied in, named by the path's hash. */
#define MARKS_FOLDER "home.supplied"

enum { MAX_LINKS = 40, ENTRY_BYTES = 4096 };

const struct record_type home_type = RECORD_TYPE(
    home, FIELD(home, dir, STRING), FIELD(home, variables, STRINGS), FIELD(home, folders, STRINGS));

/* Children stand before their parents. */
static const struct usual_folder {
    const char *variable, *below_home;
    bool copied_in;
} usual_folders[] = {{"XDG_CACHE_HOME", "/.cache", false},
                     {"XDG_STATE_HOME", "/.local/state", true},
                     {"XDG_DATA_HOME", "/.local/share", true},
                     {"XDG_CONFIG_HOME", "/.config", true},
                     {"HOME", "", true}};

static void add_folder(struct home *home, const char *variable, const char *own, const char *real)
{
    env_set(&home->variables, variable, own);
    STRLIST_ADD(&home->folders, own, real && *real == '/' ? real : "");
}

struct home home_in(const char *dir)
{
    struct home home = {.dir = xstrdup(dir)};
    const char *user = getenv("HOME");
    for (size_t i = 0; i < COUNT_OF(usual_folders); i++) {
        const struct usual_folder *folder = &usual_folders[i];
        const char *named = getenv(folder->variable);
        AUTO_FREE char *own = xasprintf("%s/" HOME_FOLDER "%s", dir, folder->below_home);
        AUTO_FREE char *usual = user && *user ? xasprintf("%s%s", user, folder->below_home) : NULL;
        add_folder(&home, folder->variable, own,
                   !folder->copied_in       ? NULL
                   : named && *named == '/' ? named
                                            : usual);
    }
    for (char **variable = environ; *variable; variable++) {
        AUTO_FREE char *name = xstrndup(*variable, strcspn(*variable, "="));
        AUTO_FREE char *own = xasprintf("%s/" HOME_FOLDER ".%s", dir, name);
        if (text_fits("@(XDG_+([A-Z])_@(HOME|DIR)|CARGO_HOME)=/*", *variable) &&
            !env_get(&home.variables, name))
            add_folder(&home, name, own, getenv(name));
    }
    return home;
}

static bool create_private(const char *path, struct error *err)
{
    return path_exists(path) ||
           (dir_create(path, err) &&
            (chmod(path, S_IRWXU) == 0 || error_errno(err, "cannot change the mode of %s", path)));
}

bool home_create(const struct home *home, struct error *err)
{
    for (size_t i = home->folders.count; i; i -= 2)
        if (!create_private(home->folders.items[i - 2], err))
            return false;
    return true;
}

/* The private path that stands for the user's file at @original, or NULL. With @resolve, @original
 * is free of links, and is compared with the user's folders in that form. */
static char *private_path(const struct home *home, const char *original, bool resolve)
{
    for (size_t i = 0; i + 1 < home->folders.count; i += 2) {
        const char *real = home->folders.items[i + 1];
        AUTO_FREE char *folder = resolve ? realpath(real, NULL) : xstrdup(real);
        if (!folder || !*folder || !path_within(original, folder))
            continue;
        AUTO_FREE char *own = xasprintf("%s%s", home->folders.items[i], original + strlen(folder));
        AUTO_FREE char *back = home_original(home, own);
        if (back && resolve)
            string_replace(&back, realpath(back, NULL));
        if (text_equal(back, original))
            return xstrdup(own);
    }
    return NULL;
}

/* Variables such as HISTFILE and GNUPGHOME name a program's settings by their full path. Those that
 * say where software is installed stay, since it is large and only read. */
static void redirect_settings(const struct home *home, struct strlist *env)
{
    for (size_t i = 0; i < env->count; i++) {
        const char *value = strchr(env->items[i], '=');
        AUTO_FREE char *own = value ? private_path(home, value + 1, false) : NULL;
        const char *below = own ? path_below(own, home->dir) : NULL;
        if (below && text_fits(HOME_FOLDER "?(/).*", below) && !path_is_channel(value + 1) &&
            !path_is_program(value + 1) &&
            !text_fits("@(*PATH|*_ROOT|*_PREFIX|*PWD|@(JAVA|RUSTUP)_HOME|VIRTUAL_ENV)=*",
                       env->items[i]) &&
            !path_within(value + 1, home->dir))
            string_replace(&env->items[i],
                           xasprintf("%.*s=%s", (int)(value - env->items[i]), env->items[i], own));
    }
}

void home_export(const struct home *home, struct strlist *env)
{
    redirect_settings(home, env);
    for (size_t i = 0; i < home->variables.count; i++) {
        const char *variable = home->variables.items[i];
        AUTO_FREE char *name = xstrndup(variable, strcspn(variable, "="));
        env_set(env, name, variable + strlen(name) + 1);
    }
    /* A Rust toolchain is too large to copy for each build, so rustup reads it where it is. */
    AUTO_FREE char *toolchains = getenv("HOME") ? path_join(getenv("HOME"), ".rustup") : NULL;
    if (!env_get(env, "RUSTUP_HOME") && toolchains && path_is_dir(toolchains))
        env_set(env, "RUSTUP_HOME", toolchains);
    if (env_get(env, "RUSTUP_HOME"))
        env_set(env, "RUSTUP_AUTO_INSTALL", "0");
}

char *home_original(const struct home *home, const char *path)
{
    for (size_t i = 0; i + 1 < home->folders.count; i += 2) {
        const char *own = home->folders.items[i], *real = home->folders.items[i + 1];
        if (path_within(path, own))
            return *real ? xasprintf("%s%s", real, path + strlen(own)) : NULL;
    }
    return NULL;
}

struct copying {
    const struct home *home;
    uint64_t *copied_bytes;
    struct error *err;
    unsigned links;
    bool failed;
};

/* A link to elsewhere becomes a copy of what it leads to. Sockets and devices are left out. */
static bool copy_in(const struct copying *copying, const char *original, const struct stat *info,
                    const char *path)
{
    *copying->copied_bytes += ENTRY_BYTES + (S_ISREG(info->st_mode) ? (uint64_t)info->st_size : 0);
    if (*copying->copied_bytes >> 30 >= HOME_COPY_LIMIT_GIB)
        return error_set(
            copying->err,
            "it looks at over %d GiB of your files through $HOME, up to %s, and fpab "
            "copies those to keep them from harm (name large ones by their full paths)",
            HOME_COPY_LIMIT_GIB, original);
    AUTO_FREE char *link = path_link_target(original);
    AUTO_FREE char *real = link ? realpath(original, NULL) : NULL;
    AUTO_FREE char *target = real ? private_path(copying->home, real, true) : NULL;
    if (target && !text_equal(target, path))
        return symlink(target, path) == 0 ||
               error_errno(copying->err, "cannot create the link %s", path);
    if (S_ISDIR(info->st_mode))
        return mkdir(path, (info->st_mode & ACCESSPERMS) | S_IRWXU) == 0 || errno == EEXIST ||
               error_errno(copying->err, "cannot create the folder %s", path);
    return !S_ISREG(info->st_mode) || file_copy(original, path, copying->err);
}

/* @path has no link in its folder's part. */
static void copy_in_once(struct copying *copying, const char *path)
{
    AUTO_FREE char *original = copying->failed ? NULL : home_original(copying->home, path);
    AUTO_FREE char *real = original ? realpath(original, NULL) : NULL;
    struct stat info;
    /* A copy of the folder that holds this home would never end. */
    if (!real || stat(real, &info) != 0 || access(real, R_OK) != 0 ||
        path_within(real, copying->home->dir))
        return;
    AUTO_FREE char *marks = path_join(copying->home->dir, MARKS_FOLDER);
    AUTO_FREE char *name = hash_of_text(path);
    AUTO_FREE char *mark = path_join(marks, name);
    AUTO_FREE char *parent = path_dir(path);
    if (path_exists(mark) || access(parent, W_OK) != 0)
        return;
    copying->failed = !dir_create(marks, copying->err) ||
                      (!path_exists(path) && !copy_in(copying, original, &info, path)) ||
                      !file_write(mark, "", copying->err);
}

/* Follows @path as the kernel will, copies in each step, and returns where it ends. */
static char *copy_in_along(struct copying *copying, const char *path)
{
    AUTO(strlist) steps = {0};
    strlist_split(&steps, path, "/");
    char *place = xstrdup("/");
    for (size_t i = 0; i < steps.count; i++) {
        const char *step = steps.items[i];
        if (text_equal(step, "."))
            continue;
        string_replace(&place, text_equal(step, "..") ? path_dir(place) : path_join(place, step));
        copy_in_once(copying, place);
        AUTO_FREE char *link = copying->links < MAX_LINKS ? path_link_target(place) : NULL;
        if (!link)
            continue;
        AUTO_FREE char *folder = path_dir(place);
        AUTO_FREE char *target = path_join(folder, link);
        copying->links++;
        string_replace(&place, copy_in_along(copying, target));
    }
    return place;
}

static void copy_in_content(struct copying *copying, const char *folder, bool deeply)
{
    AUTO_FREE char *original = home_original(copying->home, folder);
    AUTO_FREE char *link = path_link_target(folder);
    AUTO(strlist) names = {0};
    struct error unlisted;
    if (original && !link && path_is_dir(folder))
        dir_list(original, &names, &unlisted);
    for (size_t i = 0; i < names.count && !copying->failed; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        copy_in_once(copying, path);
        if (deeply)
            copy_in_content(copying, path, true);
    }
}

static bool copy_in_for(struct copying copying, const char *path, enum call_kind kind)
{
    bool moves = kind == CALL_MOVE;
    if (!copying.home->dir || !path || (kind != CALL_LIST && !moves && access(path, F_OK) == 0))
        return true;
    AUTO_FREE char *place = copy_in_along(&copying, path);
    /* Once a folder has moved, nothing tells what belongs in it. */
    if (kind == CALL_LIST || moves)
        copy_in_content(&copying, place, moves);
    return !copying.failed;
}

bool home_copy_in(const struct home *home, const char *path, uint64_t *copied_bytes,
                  struct error *err)
{
    return copy_in_for((struct copying){home, copied_bytes, .err = err}, path, CALL_READ);
}

bool home_copy_in_for_call(const struct home *home, pid_t pid, const struct call *call,
                           uint64_t *copied_bytes, struct error *err)
{
    for (size_t i = 0; home->dir && i < MAX_CALL_PATHS; i++) {
        AUTO_FREE char *path = tracee_path(pid, call, i);
        if (!copy_in_for((struct copying){home, copied_bytes, .err = err}, path, call->kind))
            return false;
    }
    return true;
}

static bool drop_copy(void *context, const struct tree_entry *entry, struct error *err)
{
    AUTO_FREE char *original = home_original(context, entry->path);
    struct stat info;
    bool unchanged = S_ISREG(entry->info.st_mode) && original && stat(original, &info) == 0 &&
                     info.st_size == entry->info.st_size &&
                     info.st_mtim.tv_sec == entry->info.st_mtim.tv_sec;
    return !unchanged || file_is_code(entry->path) || tree_remove(entry->path, err);
}

bool home_drop_copies(const struct home *home, struct error *err)
{
    for (size_t i = 0; i + 1 < home->folders.count; i += 2) {
        const char *own = home->folders.items[i];
        bool is_cache = text_equal(own, env_get(&home->variables, "XDG_CACHE_HOME"));
        if (is_cache ? !tree_remove(own, err)
                     : path_is_dir(own) && !tree_walk(own, drop_copy, (void *)home, err))
            return false;
    }
    AUTO_FREE char *marks = home->dir ? path_join(home->dir, MARKS_FOLDER) : NULL;
    return !marks || tree_remove(marks, err);
}

void home_release(struct home *home)
{
    record_release(&home_type, home);
}
