#include "harness/builder/home.h"

#include <stdlib.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/system/env.h"

#define HOME_FOLDER "home"

static const struct {
    const char *variable, *folder;
} private_folders[] = {{"XDG_CACHE_HOME", ".cache"}, {"XDG_STATE_HOME", ".state"}};

bool home_create(const char *dir, struct error *err)
{
    AUTO_FREE char *home = path_join(dir, HOME_FOLDER);
    if (path_exists(home))
        return true;
    for (size_t i = 0; i < COUNT_OF(private_folders); i++) {
        AUTO_FREE char *folder = path_join(home, private_folders[i].folder);
        if (!dir_create(folder, err))
            return false;
    }
    const char *real = getenv("HOME");
    AUTO(strlist) names = {0};
    struct error homeless;
    dir_list(real ? real : "", &names, &homeless);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *target = path_join(real, names.items[i]);
        AUTO_FREE char *link = path_join(home, names.items[i]);
        if (!path_exists(link) && symlink(target, link) != 0)
            return error_errno(err, "cannot create the link %s", link);
    }
    return true;
}

void home_export(const char *dir, struct strlist *env)
{
    AUTO_FREE char *home = path_join(dir, HOME_FOLDER);
    env_set(env, "HOME", home);
    for (size_t i = 0; i < COUNT_OF(private_folders); i++) {
        AUTO_FREE char *folder = path_join(home, private_folders[i].folder);
        env_set(env, private_folders[i].variable, folder);
    }
}
