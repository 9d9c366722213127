/* Environments as lists of NAME=VALUE. */
#pragma once

#include "analysis/base/strlist.h"

/* Where a system keeps its own programs. */
#define SYSTEM_PATH "/usr/sbin:/usr/bin:/sbin:/bin"

void env_inherit(struct strlist *env);
const char *env_get(const struct strlist *env, const char *name);
void env_set(struct strlist *env, const char *name, const char *value);
/* Replaces the user's locale, which changes what programs do and how they print numbers. */
void env_use_plain_locale(struct strlist *env);
/* Sets each NAME=VALUE of @more in turn, replacing $NAME and ${NAME} in the values. */
void env_apply(struct strlist *env, const struct strlist *more);
char *env_expand(const struct strlist *env, const char *text);
/* If *@cursor is at $NAME or ${NAME}, moves past it and returns the name. Otherwise NULL. */
char *env_scan_reference(const char **cursor);
bool env_name_is_valid(const char *name);
/* The executable that @name means under the PATH of @env (NULL: our own) when run in @dir
 * (NULL: here). NULL if there is none. */
char *env_find_program(const struct strlist *env, const char *dir, const char *name);
/* The same, with another judge of what is executable. */
char *env_search_path(const struct strlist *env, const char *dir, const char *name,
                      bool (*is_program)(const void *context, const char *path),
                      const void *context);
