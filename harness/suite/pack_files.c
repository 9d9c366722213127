#include "harness/suite/pack_files.h"

#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "harness/files/private_file.h"
#include "harness/files/tree.h"
#include "harness/suite/files.h"
#include "harness/suite/shipped.h"

struct packing {
    const char *dir;
    json *files;
    struct strlist taken, left_out;
    size_t bytes;
};

static void packing_release(struct packing *packing)
{
    strlist_release(&packing->taken);
    strlist_release(&packing->left_out);
}

/* The suite's whole folder, or what lies above it, may be anything of the user's. */
static bool may_be_packed(const struct packing *packing, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    AUTO_FREE char *real_dir = realpath(packing->dir, NULL);
    const char *name = path_below(path, packing->dir);
    const char *real_name = real && real_dir ? path_below(real, real_dir) : NULL;
    return name && real_name && suite_file_name_is_valid(name) && !private_file_is_at(name) &&
           !private_file_is_at(real_name);
}

/* A binary file is searched between its zeros. A script may print its own secrets later, so they
 * are learnt too. */
static bool holds_secret(const struct strbuf *content)
{
    for (size_t at = 0; at < content->length; at += strlen(content->data + at) + 1) {
        const char *text = content->data + at;
        AUTO_FREE char *omitted = secrets_omit(text);
        if (!text_equal(omitted, text))
            secrets_learn(text);
        if (!text_equal(omitted, text) || secrets_has_known(text))
            return true;
    }
    return false;
}

static void leave_out(struct packing *packing, const char *path)
{
    AUTO_FREE char *name = text_replace(path, packing->dir, "$SUITE");
    strlist_add_unique(&packing->left_out, name);
    private_file_learn(path);
}

static bool add_file(struct packing *packing, const char *path, const struct stat *info)
{
    const char *name = path_below(path, packing->dir);
    AUTO(strbuf) content = {0};
    struct error unreadable;
    if (strlist_has(&packing->taken, name))
        return true;
    if (!S_ISREG(info->st_mode) ||
        packing->bytes + (size_t)info->st_size > (size_t)PACKED_FILES_KIB << 10 ||
        !file_read(path, &content, &unreadable) || (!shipped_holds(path) && holds_secret(&content)))
        return false;
    packing->bytes += content.length;
    strlist_add(&packing->taken, name);
    AUTO_FREE char *text = xcalloc(BASE64_ENCODE_RAW_LENGTH(content.length) + 1, 1);
    base64_encode_raw(text, content.length, (const uint8_t *)strbuf_text(&content));
    json *file = json_push(packing->files, json_object());
    json_set(file, "path", json_string(name));
    json_set(file, "executable", json_bool(info->st_mode & S_IXUSR));
    json_set(file, "base64", json_string(text));
    return true;
}

/* A folder with more to leave out than a reader would go through is left out from there on. */
static bool add_entry(void *context, const struct tree_entry *entry, struct error *err)
{
    enum { MAX_LEFT_OUT = 20 };
    (void)err;
    struct packing *packing = context;
    AUTO_FREE char *name = text_replace(entry->path, packing->dir, "$SUITE");
    struct stat info;
    if (!path_within_any(name, &packing->left_out) &&
        !(may_be_packed(packing, entry->path) && stat(entry->path, &info) == 0 &&
          (S_ISDIR(entry->info.st_mode) || add_file(packing, entry->path, &info))))
        leave_out(packing, entry->path);
    return packing->left_out.count < MAX_LEFT_OUT;
}

static bool add_path(struct packing *packing, const char *path)
{
    struct stat info;
    struct error unreadable;
    return may_be_packed(packing, path) && stat(path, &info) == 0 &&
           (S_ISDIR(info.st_mode) ? tree_walk_source(path, add_entry, packing, &unreadable)
                                  : add_file(packing, path, &info));
}

void pack_files(json *target, const struct strlist *paths, const char *dir)
{
    if (!paths->count)
        return;
    AUTO(packing) packing = {dir, .files = json_set(target, PACKED_FILES_KEY, json_array())};
    for (size_t i = 0; i < paths->count; i++) {
        AUTO_FREE char *path = xstrdup(paths->items[i]);
        for (size_t end = strlen(path); end > strlen(dir) && path[end - 1] == '/';)
            path[--end] = '\0';
        if (!add_path(&packing, path))
            leave_out(&packing, path);
    }
    AUTO_FREE char *names = strlist_join(&packing.left_out, " ");
    if (packing.left_out.count)
        json_set(target, UNPACKED_FILES_KEY, json_string(names));
}
