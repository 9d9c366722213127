#include "harness/shim/compile_store.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/clock.h"

enum { OLD_FOR_EACH_USED = 3, FEWEST_OLD = 100 };

/* clang-format off */
static const struct record_type result_type = RECORD_TYPE(compile_result,
    FIELD_OF(compile_result, footprint, RECORD, &footprint_type),
    FIELD(compile_result, exit_status, COUNT),
    FIELD(compile_result, printed, NAME),
    FIELD(compile_result, complained, NAME),
    FIELD(compile_result, checksums, STRINGS),
    FIELD(compile_result, is_tied, BOOL),
    FIELD(compile_result, cpu_s, NUMBER));
/* clang-format on */

char *compile_store_slot(const char *folder, const char *key, unsigned number)
{
    return xasprintf("%s/%.40s-%u", folder, key, number);
}

static char *output_path(const char *slot, size_t index)
{
    return xasprintf("%s.%zu", slot, index);
}

bool compile_store_load(struct compile_result *result, const char *slot)
{
    gzFile file = gzopen(slot, "rbe");
    if (!file)
        return false;
    AUTO(strbuf) text = {0};
    char chunk[16384];
    int got;
    while ((got = gzread(file, chunk, sizeof(chunk))) > 0)
        strbuf_add(&text, chunk, (size_t)got);
    struct error damaged;
    return gzclose(file) == Z_OK && !got &&
           record_parse(&result_type, result, strbuf_text(&text), &damaged) &&
           result->checksums.count == result->footprint.outputs.count;
}

bool compile_store_read_output(const struct compile_result *result, const char *slot, size_t index,
                               struct strbuf *bytes)
{
    AUTO_FREE char *path = output_path(slot, index);
    struct error gone;
    if (!file_read(path, bytes, &gone))
        return false;
    struct hash hash;
    hash_init(&hash);
    hash_add(&hash, strbuf_text(bytes), bytes->length);
    AUTO_FREE char *hex = hash_finish(&hash);
    const char *checksum = result->checksums.items[index];
    return *checksum && text_equal(hex, checksum + 1);
}

void compile_store_save(const struct compile_result *result, const char *slot)
{
    AUTO_FREE char *text = record_print(&result_type, result, false);
    AUTO_FREE char *draft = xasprintf("%s.draft-XXXXXX", slot);
    int fd = mkostemp(draft, O_CLOEXEC);
    gzFile file = fd < 0 ? NULL : gzdopen(fd, "wb1");
    if (!file)
        return;
    bool written = gzputs(file, text) > 0;
    if (gzclose(file) != Z_OK || !written || rename(draft, slot) != 0)
        unlink(draft);
}

static struct timespec last_use(const char *slot)
{
    struct stat info;
    return stat(slot, &info) == 0 ? info.st_mtim : (struct timespec){0};
}

void compile_store_touch(const char *slot)
{
    utimensat(AT_FDCWD, slot, NULL, 0);
}

static char *choose_slot(const char *folder, const char *key)
{
    char *oldest = compile_store_slot(folder, key, 0);
    struct timespec used = last_use(oldest);
    for (unsigned number = 1; used.tv_sec && number < COMPILE_STORE_SLOTS; number++) {
        AUTO_FREE char *slot = compile_store_slot(folder, key, number);
        if (clock_is_later(used, last_use(slot))) {
            string_replace(&oldest, xstrdup(slot));
            used = last_use(oldest);
        }
    }
    return oldest;
}

void compile_store_add(struct compile_result *result, const char *folder, const char *key)
{
    AUTO_FREE char *slot = choose_slot(folder, key);
    struct error dispensable;
    for (size_t i = 0; i < result->footprint.outputs.count; i++) {
        const char *output = result->footprint.outputs.items[i];
        AUTO_FREE char *kept = output_path(slot, i);
        AUTO_FREE char *hex = NULL;
        /* A second link would stop tools such as gzip, but builds do not use those on objects. */
        bool is_object = text_fits("*.@(o|os|lo|obj)", output);
        if (!hash_of_file(output, &hex, &dispensable) ||
            !(is_object ? file_link : file_copy)(output, kept, &dispensable))
            return;
        strlist_take(&result->checksums,
                     xasprintf("%c%s", path_is_program(output) ? 'x' : '-', hex));
    }
    compile_store_save(result, slot);
}

static int newest_first(const void *first, const void *second)
{
    const struct timespec *a = first, *b = second;
    return clock_is_later(*b, *a) - clock_is_later(*a, *b);
}

/* Returns the time of the last use of the oldest slot that stays. */
static struct timespec find_limit(const struct strlist *paths, struct timespec began)
{
    AUTO_FREE struct timespec *old = xcalloc(paths->count + 1, sizeof(*old));
    size_t old_count = 0, allowed = FEWEST_OLD;
    for (size_t i = 0; i < paths->count; i++) {
        if (strchr(path_base(paths->items[i]), '.'))
            continue;
        old[old_count] = last_use(paths->items[i]);
        if (clock_is_later(began, old[old_count]))
            old_count++;
        else
            allowed += OLD_FOR_EACH_USED;
    }
    array_sort(old, old_count, sizeof(*old), newest_first);
    return old_count > allowed ? old[allowed - 1] : (struct timespec){1, 0};
}

void compile_store_prune(const char *folder, struct timespec began)
{
    AUTO(strlist) paths = {0};
    dir_find(&paths, folder, "*");
    struct timespec limit = find_limit(&paths, began);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i], *name = path_base(path);
        AUTO_FREE char *slot = xstrndup(path, (size_t)(name - path) + strcspn(name, "."));
        /* Another build may be in the middle of storing a new file. */
        struct stat info;
        if (lstat(path, &info) == 0 && clock_is_later(began, info.st_ctim) &&
            (strstr(name, ".draft-") || clock_is_later(limit, last_use(slot))))
            unlink(path);
    }
}

void compile_result_release(struct compile_result *result)
{
    record_release(&result_type, result);
}
