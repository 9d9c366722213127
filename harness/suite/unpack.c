#include "harness/suite/unpack.h"

#include <fcntl.h>
#include <nettle/base64.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/secret_scan.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "harness/suite/files.h"
#include "harness/suite/pack.h"

static bool write_file(const json *file, const char *dir, struct error *err)
{
    const char *name = json_as_string(json_get(file, "path")),
               *text = json_as_string(json_get(file, "base64"));
    if (!name || !text || !suite_file_name_is_valid(name))
        return error_set(err, "'%s' cannot be a file of a recipe", text_or_unknown(name));
    size_t length = BASE64_DECODE_LENGTH(strlen(text));
    AUTO_FREE uint8_t *bytes = xcalloc(length, 1);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &length, bytes, strlen(text), text) ||
        !base64_decode_final(&decoder))
        return error_set(err, "the content of '%s' is damaged", name);
    AUTO_FREE char *path = path_join(dir, name);
    AUTO_FREE char *folder = path_dir(path);
    if (!dir_create(folder, err))
        return false;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                             json_is_true(json_get(file, "executable")) ? 0777 : 0666);
    return (fd >= 0 && fd_write_all(fd, bytes, length)) ||
           error_errno(err, "cannot write %s", path);
}

/* A recipe holds a secret variable as `NAME: $NAME`. A build would not get that from the
 * environment, and nobody would be asked for it. */
static void ask_for_secrets(json *parent)
{
    JSON_EACH (member, parent) {
        const char *name = text_equal(json_key(parent), "env") ? json_key(member) : NULL;
        const char *value = json_as_string(member);
        if (name && value && *value == '$' && text_equal(value + 1, name) &&
            secrecy_of_name(name)) {
            AUTO_FREE char *placeholder = secrets_placeholder(name);
            json_change_string((json *)member, placeholder);
        }
        ask_for_secrets((json *)member);
    }
}

/* Each target has a folder, and so a $SUITE, of its own. */
static bool write_target(struct strlist *names, const json *target, const char *root,
                         struct error *err)
{
    const char *name = json_as_string(json_get(target, "name"));
    if (!name || !study_name_is_valid(name))
        return error_set(err, "a recipe has a target without a valid name");
    if (json_get(target, "like") || json_get(target, "<<"))
        return error_set(err, "the recipe of '%s' refers to another, as none of fpab's does", name);
    if (strlist_has(names, name))
        return true;
    strlist_add(names, name);
    AUTO_FREE char *dir = path_join(root, name);
    AUTO_FREE char *path = path_join(dir, UNPACKED_SUITE_FILE);
    AUTO_FREE char *own = json_print(target, false);
    AUTO_FREE char *text = xasprintf("{\"targets\": [%s]}\n", own);
    if (!dir_create(dir, err))
        return false;
    JSON_EACH (file, json_get(target, PACKED_FILES_KEY))
        if (!write_file(file, dir, err))
            return false;
    return file_write(path, text, err);
}

/* Those that are measured come first, since one of them may also be another's library. */
static bool write_targets(struct strlist *names, const json *recipes, const char *root,
                          struct error *err)
{
    JSON_EACH (recipe, recipes)
        if (!write_target(names, json_first(json_get(recipe, "targets")), root, err))
            return false;
    JSON_EACH (recipe, recipes)
        JSON_EACH (target, json_get(recipe, "targets"))
            if (!write_target(names, target, root, err))
                return false;
    return true;
}

static bool write_suite(const json *recipes, const char *root, struct error *err)
{
    AUTO(strlist) names = {0};
    if (!write_targets(&names, recipes, root, err))
        return false;
    AUTO_JSON json *included = json_array();
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *relative = xasprintf("./%s/" UNPACKED_SUITE_FILE, names.items[i]);
        json_push(included, json_string(relative));
    }
    const json *defined = json_get(json_first(recipes), "variants");
    AUTO_FREE char *files = json_print(included, false);
    AUTO_FREE char *variants = defined ? json_print(defined, false) : xstrdup("{}");
    AUTO_FREE char *text = xasprintf("{\"include\": %s, \"variants\": %s}\n", files, variants);
    AUTO_FREE char *path = path_join(root, UNPACKED_SUITE_FILE);
    return file_commit(path, text, err);
}

bool suite_unpack(struct suite *suite, struct strlist *paths, json *recipes,
                  const struct cache *cache, struct error *err)
{
    ask_for_secrets(recipes);
    AUTO_FREE char *key = json_print(recipes, false);
    AUTO_FREE char *root = cache_path(cache, "recipes", key);
    strlist_take(paths, path_join(root, UNPACKED_SUITE_FILE));
    AUTO_CLOSE int lock = -1;
    /* The top file is written last, so with it all is there. */
    if (!cache_lock(root, &lock, "unpacking these recipes", NULL, err) ||
        (!path_exists(paths->items[paths->count - 1]) && !write_suite(recipes, root, err)) ||
        !suite_load(suite, paths, err))
        return false;
    for (size_t i = 0; i < suite->count + suite->library_count; i++)
        if (!text_equal(path_base(suite->targets[i].file), UNPACKED_SUITE_FILE))
            return error_set(err, "the recipes use '%s', and do not hold it",
                             suite->targets[i].name);
    return true;
}

static void show(struct strbuf *out, const json *value, int depth)
{
    const char *key = json_key(value);
    bool nested = json_is_object(value) || json_is_array(value);
    if (nested && !json_first(value))
        return;
    AUTO_FREE char *plain = nested || json_as_string(value) ? xstrdup(json_as_string(value))
                                                            : text_chomp(json_print(value, false));
    AUTO_FREE char *margin = xasprintf("\n%*s| ", 2 * depth + 2, "");
    AUTO_FREE char *indented = text_replace(plain ? plain : "", "\n", margin);
    if (key || !nested)
        strbuf_printf(out, "%*s%s:%s%s\n", 2 * depth, "", key ? key : "-",
                      !plain                ? ""
                      : strchr(plain, '\n') ? margin
                                            : " ",
                      indented);
    JSON_EACH (item, nested ? value : NULL)
        show(out, text_equal(key, PACKED_FILES_KEY) && depth == 1 ? json_get(item, "path") : item,
             depth + (key != NULL));
}

void suite_show_recipes(struct strbuf *out, const json *recipes)
{
    JSON_EACH (recipe, recipes)
        JSON_EACH (target, json_get(recipe, "targets")) {
            show(out, target, 1);
            strbuf_putc(out, '\n');
        }
    const json *variants = json_get(json_first(recipes), "variants");
    if (variants)
        show(out, variants, 1);
}
