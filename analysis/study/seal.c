#include "analysis/study/seal.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "analysis/study/load.h"

enum { NAME_START = 66, MAX_SEAL_MIB = 256, MAX_MISSING = 100000 };

/* Adds the file @relative, or what is in that folder down to @depth. */
static bool add_lines(struct strlist *lines, const char *dir, const char *relative, int depth,
                      struct error *err)
{
    AUTO_FREE char *path = path_join(dir, relative);
    AUTO_FREE char *hex = NULL;
    AUTO(strlist) names = {0};
    struct stat info;
    if (lstat(path, &info) != 0)
        return errno == ENOENT || error_errno(err, "cannot examine %s", path);
    if (!depth || !S_ISDIR(info.st_mode)) {
        if (S_ISREG(info.st_mode) && !hash_of_file(path, &hex, err))
            return false;
        strlist_take(lines, hex ? xasprintf("%s  %s", hex, relative)
                                : xasprintf("%064d  %s", 0, relative));
    } else if (!dir_list(path, &names, err)) {
        return false;
    }
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *below = path_join(relative, names.items[i]);
        /* File managers leave these behind, and no name of a study starts so. */
        if (names.items[i][0] != '.' && !add_lines(lines, dir, below, depth - 1, err))
            return false;
    }
    return true;
}

static bool take_lines(struct strlist *lines, const char *dir, struct error *err)
{
    return add_lines(lines, dir, STUDY_FILE, 0, err) &&
           add_lines(lines, dir, SUMMARY_FILE, 0, err) &&
           add_lines(lines, dir, ALTERED_FILE, 0, err) && add_lines(lines, dir, "targets", 2, err);
}

bool seal_write(const char *dir, struct error *err)
{
    AUTO_FREE char *path = path_join(dir, SEAL_FILE);
    AUTO(strlist) lines = {0};
    if (!take_lines(&lines, dir, err))
        return false;
    strlist_add(&lines, "");
    AUTO_FREE char *text = strlist_join(&lines, "\n");
    return file_commit(path, text, err);
}

static const char *name_in(const char *line)
{
    return strlen(line) > NAME_START ? line + NAME_START : line;
}

bool seal_list_files(struct strlist *names, const char *dir, struct error *err)
{
    AUTO(strlist) lines = {0};
    if (!take_lines(&lines, dir, err) || !add_lines(&lines, dir, SEAL_FILE, 0, err) ||
        !add_lines(&lines, dir, PHASES_FILE, 0, err))
        return false;
    for (size_t i = 0; i < lines.count; i++)
        strlist_add(names, name_in(lines.items[i]));
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(name_in(*(char *const *)a), name_in(*(char *const *)b));
}

static void compare(struct strlist *problems, struct strlist *then, struct strlist *now)
{
    array_sort(then->items, then->count, sizeof(char *), by_name);
    array_sort(now->items, now->count, sizeof(char *), by_name);
    for (size_t i = 0, j = 0; i < then->count || j < now->count;) {
        int order = i == then->count  ? 1
                    : j == now->count ? -1
                                      : by_name(&then->items[i], &now->items[j]);
        if (order < 0)
            strlist_take(problems, xasprintf("%s is missing", name_in(then->items[i])));
        else if (order > 0)
            strlist_take(problems,
                         xasprintf("%s has no recorded checksum", name_in(now->items[j])));
        else if (!text_equal(then->items[i], now->items[j]))
            strlist_take(problems,
                         xasprintf("%s differs from its checksum", name_in(now->items[j])));
        i += order <= 0;
        j += order >= 0;
    }
}

/* Fails only if a file cannot be read, which shows no edit. */
static bool check_files(struct strlist *problems, size_t *files, const char *dir, const char *seal,
                        struct error *err)
{
    AUTO(strbuf) text = {0};
    AUTO(strlist) then = {0};
    AUTO(strlist) now = {0};
    if (!file_read_limited(seal, MAX_SEAL_MIB, &text, err) || !take_lines(&now, dir, err))
        return false;
    for (const char *at = strbuf_text(&text); *at;) {
        char *line = text_next_line(&at);
        if (line)
            strlist_take(&then, line);
        if (then.count > now.count + MAX_MISSING)
            return error_set(err, SEAL_FILE " names over %d files that the study lacks",
                             MAX_MISSING);
    }
    compare(problems, &then, &now);
    *files = now.count;
    return true;
}

bool seal_note_altered(const char *dir, const struct strlist *problems, struct error *err)
{
    AUTO_FREE char *altered = path_join(dir, ALTERED_FILE);
    AUTO_FREE char *lines = strlist_join(problems, "\n");
    AUTO_FREE char *text = xasprintf("%s\n", lines);
    return !problems->count || file_append(altered, text, err);
}

bool seal_break(const char *dir, struct error *err)
{
    AUTO_FREE char *seal = path_join(dir, SEAL_FILE);
    if (!path_exists(seal))
        return true;
    AUTO(strlist) problems = {0};
    size_t files;
    return check_files(&problems, &files, dir, seal, err) &&
           seal_note_altered(dir, &problems, err) &&
           (unlink(seal) == 0 || errno == ENOENT || error_errno(err, "cannot remove %s", seal));
}

static void mention_altered(struct strlist *problems, const char *dir)
{
    AUTO_FREE char *altered = path_join(dir, ALTERED_FILE);
    if (path_exists(altered))
        strlist_add(problems, "files had been changed when fpab last added to it: " ALTERED_FILE
                              " names them");
}

bool seal_find_changes(struct strlist *problems, const char *dir, struct error *err)
{
    AUTO_FREE char *seal = path_join(dir, SEAL_FILE);
    if (!path_exists(seal))
        return true;
    mention_altered(problems, dir);
    return check_files(problems, &(size_t){0}, dir, seal, err);
}

size_t seal_check(struct strlist *problems, const char *dir)
{
    AUTO_FREE char *seal = path_join(dir, SEAL_FILE);
    mention_altered(problems, dir);
    struct stat info;
    struct error err;
    size_t files = 0;
    if (lstat(seal, &info) != 0 || !S_ISREG(info.st_mode))
        strlist_add(problems,
                    SEAL_FILE " is missing: the study is being written, or its run was "
                              "killed (finish it with --resume), or the file was removed");
    else if (!check_files(problems, &files, dir, seal, &err))
        strlist_add(problems, err.text);
    return files;
}
