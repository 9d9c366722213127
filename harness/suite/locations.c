#include "harness/suite/locations.h"

#include <stdlib.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/study/load.h"
#include "harness/files/redact.h"
#include "harness/suite/shipped.h"

/* A study is known by its header, which never changes, wherever the study has been moved. */
static char *entry_path(const struct cache *cache, const char *study_dir)
{
    AUTO_FREE char *path = path_join(study_dir, STUDY_FILE);
    AUTO_FREE char *text = file_peek(path);
    AUTO_JSON json *header = NULL;
    struct error unknown; /* the path then stands in for the header */
    AUTO_FREE char *key =
        text && json_parse(text, &header, &unknown) ? json_print(header, false) : NULL;
    return cache_path(cache, "studies", key ? key : path);
}

void locations_write(const struct cache *cache, const char *study_dir, const struct strlist *paths)
{
    AUTO(strbuf) lines = {0};
    AUTO_FREE char *here = getcwd(NULL, 0);
    for (size_t i = 0; here && i < paths->count; i++) {
        AUTO_FREE char *path = NULL;
        struct error impossible; /* the suite has just been loaded */
        AUTO_FREE char *absolute = path_join(
            here, shipped_locate(&path, paths->items[i], &impossible) ? path : paths->items[i]);
        strbuf_printf(&lines, "%s\n", absolute);
    }
    AUTO_FREE char *entry = entry_path(cache, study_dir);
    AUTO_FREE char *folder = path_dir(entry);
    struct error dispensable; /* the user can name the suites instead */
    if (dir_create(folder, &dispensable))
        file_write(entry, strbuf_text(&lines), &dispensable);
}

void locations_read(const struct cache *cache, const char *study_dir, struct strlist *paths)
{
    AUTO_FREE char *entry = entry_path(cache, study_dir);
    AUTO_FREE char *lines = file_peek(entry);
    strlist_split(paths, lines ? lines : "", "\n");
}

struct strlist locations_suite_folders(const struct cache *cache, const char *study_dir,
                                       const struct strlist *suites)
{
    AUTO(strlist) paths = {0};
    struct strlist folders = {0};
    locations_read(cache, study_dir, &paths);
    strlist_extend(&paths, suites);
    for (size_t i = 0; i < paths.count; i++)
        strlist_take(&folders, path_is_dir(paths.items[i]) ? xstrdup(paths.items[i])
                                                           : path_dir(paths.items[i]));
    strlist_add(&folders, ".");
    return folders;
}

char *locations_find_local(const char *location, const struct strlist *folders)
{
    AUTO_FREE char *whole = redact_restore_home(location);
    char *real = NULL;
    for (size_t i = 0; !real && i < folders->count; i++) {
        AUTO_FREE char *path = path_join(folders->items[i], whole);
        real = realpath(path, NULL);
    }
    return real;
}

void locations_resolve(const char *study_dir, struct strlist *suites)
{
    struct error unknown; /* the names then stay as the study has them */
    bool found = true;
    for (size_t i = 0; i < suites->count; i++) {
        AUTO_FREE char *path = NULL;
        string_replace(&suites->items[i], redact_restore_home(suites->items[i]));
        found &= shipped_locate(&path, suites->items[i], &unknown) && path_exists(path);
    }
    AUTO(cache) cache = CACHE_INIT;
    AUTO(strlist) remembered = {0};
    if (!found && cache_open(&cache, &unknown))
        locations_read(&cache, study_dir, &remembered);
    if (!remembered.count)
        return;
    strlist_release(suites);
    strlist_extend(suites, &remembered);
}
