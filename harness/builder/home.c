#include "harness/builder/home.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/system/env.h"

#define HOME_FOLDER "home"

/* Programs make their own folders in these. Children stand before their parents. */
static const struct folder {
    const char *variable, *path;
    bool linked; /* it starts with links to the user's files */
} folders[] = {{"XDG_CACHE_HOME", HOME_FOLDER "/.cache", false},
               {"XDG_STATE_HOME", HOME_FOLDER "/.local/state", false},
               {"XDG_DATA_HOME", HOME_FOLDER "/.local/share", true},
               {"XDG_CONFIG_HOME", HOME_FOLDER "/.config", true},
               {NULL, HOME_FOLDER "/.local", true},
               {"HOME", HOME_FOLDER, true}};

static bool link_files(const struct folder *folder, const char *own, struct error *err)
{
    const char *home = getenv("HOME"), *named = folder->variable ? getenv(folder->variable) : NULL;
    AUTO_FREE char *real =
        named ? xstrdup(named)
              : xasprintf("%s%s", home ? home : "", folder->path + strlen(HOME_FOLDER));
    AUTO(strlist) names = {0};
    struct error absent;
    dir_list(real, &names, &absent);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *target = path_join(real, names.items[i]);
        AUTO_FREE char *link = path_join(own, names.items[i]);
        if (!path_exists(link) && symlink(target, link) != 0)
            return error_errno(err, "cannot create the link %s", link);
    }
    return true;
}

bool home_create(const char *dir, struct error *err)
{
    AUTO_FREE char *home = path_join(dir, HOME_FOLDER);
    if (path_exists(home))
        return true;
    for (const struct folder *folder = folders; folder < folders + COUNT_OF(folders); folder++) {
        AUTO_FREE char *own = path_join(dir, folder->path);
        if (!dir_create(own, err) || (folder->linked && !link_files(folder, own, err)))
            return false;
    }
    return true;
}

void home_export(const char *dir, struct strlist *env)
{
    for (const struct folder *folder = folders; folder < folders + COUNT_OF(folders); folder++) {
        AUTO_FREE char *own = path_join(dir, folder->path);
        if (folder->variable)
            env_set(env, folder->variable, own);
    }
}
