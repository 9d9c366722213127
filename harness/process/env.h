/* Environments, as lists of NAME=VALUE. The strings that are not const belong to the caller. */
#pragma once

#include "analysis/base/strlist.h"

/* A PATH with only the system's own programs. */
#define SYSTEM_PATH "/usr/sbin:/usr/bin:/sbin:/bin"

void env_inherit(struct strlist *env);
const char *env_get(const struct strlist *env, const char *name);
void env_set(struct strlist *env, const char *name, const char *value);
/* Replaces the user's locale with C.UTF-8, because a locale changes what programs do and print. */
void env_use_plain_locale(struct strlist *env);
/* Sets each NAME=VALUE of @more in turn, replacing $NAME and ${NAME} in the values. */
void env_apply(struct strlist *env, const struct strlist *more);
/* Returns @text with $NAME and ${NAME} replaced. A variable that is not set becomes empty. */
char *env_expand(const struct strlist *env, const char *text);
/* If *@cursor is at $NAME or ${NAME}, moves past it and returns the name. Otherwise NULL. */
char *env_scan_reference(const char **cursor);
bool env_name_is_valid(const char *name);
/* Returns the path of the program @name, as found in the PATH of @env from the folder @dir, or
 * NULL. A NULL @env or @dir means fpab's own. */
char *env_find_program(const struct strlist *env, const char *dir, const char *name);
/* Searches as env_find_program() does, but asks @is_program whether a path is executable. */
char *env_search_path(const struct strlist *env, const char *dir, const char *name,
                      bool (*is_program)(const void *context, const char *path),
                      const void *context);
