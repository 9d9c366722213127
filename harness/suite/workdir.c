#include "harness/suite/workdir.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/files/file_states.h"
#include "harness/process/env.h"
#include "harness/tool/words.h"

enum { MAX_HASHED_MIB = 256 };

/* Each word may be a path, or hold some, as an option or a script does. */
struct strlist workdir_words(const char *command)
{
    AUTO(strlist) env = {0};
    struct strlist words = {0};
    env_inherit(&env);
    words_split(&words, command ? command : "");
    for (size_t i = 0, count = words.count; i < count; i++) {
        string_replace(&words.items[i], env_expand(&env, words.items[i]));
        strlist_split(&words, words.items[i], " \t\n\"'=<>|;&()");
    }
    return words;
}

struct strlist workdir_named_paths(const char *workdir, const char *command)
{
    AUTO(strlist) words = workdir_words(command);
    struct strlist paths = {0};
    for (size_t i = 0; i < words.count; i++) {
        AUTO_FREE char *path = path_join(workdir, words.items[i]);
        AUTO_FREE char *real = path_real_place(path);
        if (real && !path_within(real, "/usr"))
            strlist_add_unique(&paths, real);
    }
    return paths;
}

static void add_if_writable(struct strlist *folders, const char *path)
{
    AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;
    if (real && path_is_dir(real) && !path_within(real, "/usr") && access(real, W_OK) == 0)
        strlist_add_unique(folders, real);
}

void workdir_writable_folders(struct strlist *folders, const char *workdir, const char *command)
{
    const char *const usual[] = {workdir, "/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        add_if_writable(folders, usual[i]);
    for (char **variable = environ; *variable; variable++)
        if (text_fits("@(HOME|TMPDIR|XDG_+([A-Z])_@(HOME|DIR))=/*", *variable))
            add_if_writable(folders, strchr(*variable, '=') + 1);
    /* The folders in the home may be links to another disk. */
    AUTO_FREE char *more =
        xasprintf("%s ~/.cache ~/.config ~/.local/share ~/.local/state", command ? command : "");
    AUTO_FREE char *untilded = text_replace(more, "~/", "$HOME/");
    AUTO(strlist) paths = workdir_named_paths(workdir, untilded);
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_FREE char *parent = path_dir(paths.items[i]);
        add_if_writable(folders, path_is_dir(paths.items[i]) ? paths.items[i] : parent);
    }
    strlist_sort(folders);
}

void workdir_named_sockets(struct strlist *sockets, const char *workdir, const char *server)
{
    /* An address may be written as in "unix:PATH,mode=600". */
    AUTO_FREE char *untilded = text_replace(server, "~/", "$HOME/");
    for (char *at = untilded; (at = strpbrk(at, ":,"));)
        *at = ' ';
    AUTO(strlist) paths = workdir_named_paths(workdir, untilded);
    for (size_t i = 0; i < paths.count; i++) {
        struct stat info;
        if (lstat(paths.items[i], &info) == 0 && S_ISSOCK(info.st_mode))
            strlist_add_unique(sockets, paths.items[i]);
    }
}

bool workdir_hash_inputs(struct hash *hash, const char *workdir, const char *command,
                         struct error *err)
{
    AUTO(strlist) paths = workdir_named_paths(workdir, command);
    for (size_t i = 0; i < paths.count; i++) {
        struct stat info;
        AUTO_FREE char *digest = NULL;
        if (stat(paths.items[i], &info) != 0 || !S_ISREG(info.st_mode))
            continue;
        if (info.st_size >> 20 >= MAX_HASHED_MIB || access(paths.items[i], R_OK) != 0)
            digest = xasprintf("%lld", (long long)info.st_size);
        else if (!hash_of_file(paths.items[i], &digest, err))
            return false;
        hash_add_text(hash, digest);
    }
    return true;
}
