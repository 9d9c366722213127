/* The values that this process knows to be secrets, and the placeholders, ${NAME?hidden}, that
 * stand for them. The list belongs to the whole process, as the environment does, so that no
 * message can miss it for lack of a pointer. secrets.h is the filter that fills and uses it. */
#pragma once

#include "analysis/base/secret_scan.h"
#include "analysis/base/strbuf.h"
#include "analysis/base/strlist.h"

/* Takes @value as what the placeholder @name stands for. */
void secrets_define(const char *name, const char *value);
char *secrets_placeholder(const char *name);
/* The placeholder that stands for @value, or NULL if that is no known secret. */
char *secrets_placeholder_for(const char *value);
/* @text with each placeholder filled in, from what this process knows or from the variable of that
 * name. One that cannot be filled in stays, and is listed by secrets_missing(). */
char *secrets_restore(const char *text);
/* Adds the names of the placeholders that were met, and that still have no value. */
void secrets_missing(struct strlist *names);

/* The rest is for secrets.c. */

/* Adds @value under a name made from @name, unless it is known or no secret. The other forms in
 * which programs print it are added too: coded for a URL, or a line or a part at a time. */
void secret_values_add(const char *name, const char *value, enum secrecy secrecy);
/* A copy of @text with a placeholder for each known value in it. */
char *secret_values_hide(const char *text);
/* Adds a placeholder that can be restored to just these @length bytes. */
void secret_values_put(struct strbuf *out, const char *name, const char *at, size_t length);
/* Adds a placeholder that can be restored to this @byte, which is not UTF-8. */
void secret_values_put_byte(struct strbuf *out, char byte);
void secret_values_put_placeholder(struct strbuf *out, const char *name);
/* The length of the placeholder at @text, or 0. */
size_t secret_values_placeholder_length(const char *text);
