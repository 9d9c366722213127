#include "harness/process/env.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"

void env_inherit(struct strlist *env)
{
    strlist_add_all(env, (const char *const *)environ);
}

static char **find(const struct strlist *env, const char *name)
{
    for (size_t i = 0; i < env->count; i++) {
        const char *rest = text_after(env->items[i], name);
        if (rest && *rest == '=')
            return &env->items[i];
    }
    return NULL;
}

const char *env_get(const struct strlist *env, const char *name)
{
    char **entry = find(env, name);
    return entry ? *entry + strlen(name) + 1 : NULL;
}

void env_set(struct strlist *env, const char *name, const char *value)
{
    char **entry = find(env, name);
    char *assignment = xasprintf("%s=%s", name, value);
    if (entry)
        string_replace(entry, assignment);
    else
        strlist_take(env, assignment);
}

void env_use_plain_locale(struct strlist *env)
{
    struct strlist kept = {0};
    for (size_t i = 0; i < env->count; i++)
        if (!text_fits("@(LANG|LANGUAGE|LC_+([A-Z]))=*", env->items[i]))
            strlist_add(&kept, env->items[i]);
    strlist_add(&kept, "LANG=C.UTF-8");
    strlist_release(env);
    *env = kept;
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return isdigit((unsigned char)*text) ? 0 : length;
}

bool env_name_is_valid(const char *name)
{
    return *name && !name[name_length(name)];
}

char *env_scan_reference(const char **cursor)
{
    if (**cursor != '$')
        return NULL;
    bool braced = (*cursor)[1] == '{';
    const char *name = *cursor + 1 + braced;
    size_t length = name_length(name);
    if (!length || (braced && name[length] != '}'))
        return NULL;
    *cursor = name + length + braced;
    return xstrndup(name, length);
}

char *env_expand(const struct strlist *env, const char *text)
{
    struct strbuf out = {0};
    while (*text) {
        AUTO_FREE char *name = env_scan_reference(&text);
        if (!name)
            strbuf_putc(&out, *text++);
        else if (env_get(env, name))
            strbuf_puts(&out, env_get(env, name));
    }
    return strbuf_take(&out);
}

void env_apply(struct strlist *env, const struct strlist *more)
{
    for (size_t i = 0; i < more->count; i++) {
        size_t length = strcspn(more->items[i], "=");
        AUTO_FREE char *name = xstrndup(more->items[i], length);
        AUTO_FREE char *value = env_expand(env, more->items[i] + length + 1);
        env_set(env, name, value);
    }
}

char *env_search_path(const struct strlist *env, const char *dir, const char *name,
                      bool (*is_program)(const void *context, const char *path),
                      const void *context)
{
    const char *search = env ? env_get(env, "PATH") : getenv("PATH");
    AUTO(strlist) candidates = {0};
    if (strchr(name, '/'))
        strlist_add(&candidates, name);
    else
        strlist_split(&candidates, search ? search : "/usr/bin:/bin", ":");
    for (size_t i = 0; i < candidates.count; i++) {
        AUTO_FREE char *named =
            strchr(name, '/') ? xstrdup(name) : path_join(candidates.items[i], name);
        AUTO_FREE char *path = dir ? path_join(dir, named) : xstrdup(named);
        if (is_program(context, path))
            return xstrdup(path);
    }
    return NULL;
}

static bool is_program_here(const void *context, const char *path)
{
    (void)context;
    return path_is_program(path);
}

char *env_find_program(const struct strlist *env, const char *dir, const char *name)
{
    return env_search_path(env, dir, name, is_program_here, NULL);
}
