#include "harness/suite/locations.h"

#include <unistd.h>

#include "analysis/base/file.h"
#include "harness/suite/shipped.h"

static char *note_path(const struct session *session)
{
    AUTO_FREE char *key = record_print(&study_type, &session->study, false);
    return cache_path(&session->cache, "studies", key);
}

void suite_note_write(const struct session *session, const struct strlist *paths)
{
    AUTO(strbuf) lines = {0};
    AUTO_FREE char *here = getcwd(NULL, 0);
    for (size_t i = 0; here && i < paths->count; i++) {
        AUTO_FREE char *path = NULL;
        struct error loaded_already;
        AUTO_FREE char *absolute = path_join(
            here, shipped_locate(&path, paths->items[i], &loaded_already) ? path : paths->items[i]);
        strbuf_printf(&lines, "%s\n", absolute);
    }
    AUTO_FREE char *note = note_path(session);
    AUTO_FREE char *folder = path_dir(note);
    struct error dispensable;
    if (dir_create(folder, &dispensable))
        file_write(note, strbuf_text(&lines), &dispensable);
}

void suite_note_read(const struct session *session, struct strlist *paths)
{
    AUTO_FREE char *note = note_path(session);
    AUTO_FREE char *lines = file_peek(note);
    strlist_split(paths, lines ? lines : "", "\n");
}
