/* The one filter for all that may leave the machine: studies, logs, messages, reports and audits.
 *
 * It replaces each secret by a placeholder, ${NAME?hidden}. A secret is what secret_scan.h finds in
 * the text itself, and any value that this process knows to be one, wherever that turns up. It
 * knows those of its own environment, and those that it has been shown with secrets_learn(). */
#pragma once

#include "analysis/base/hash.h"
#include "analysis/base/json.h"
#include "analysis/base/secret_scan.h"

/* Takes note of the secrets in @text, which is the user's: a command, or a value in a suite. */
void secrets_learn(const char *text);
/* Takes note of the whole @value, if the variable @name looks like a secret. */
void secrets_learn_variable(const char *name, const char *value);
/* Calls secrets_learn_variable() for each NAME=VALUE. */
void secrets_learn_variables(const struct strlist *variables);

/* A copy of @text with placeholders for its secrets. NULL stays NULL. */
char *secrets_hide(const char *text);
/* Hides the secrets in the strings of a study's JSON, in place. Names, codes and hashes stay. */
void secrets_hide_json(json *tree);
/* Whether @text holds a value that this process knows. */
bool secrets_has_known(const char *text);
/* A copy of @text with $NAME in place of each certain secret. The result depends on the text alone,
 * and not on the values that this process knows. A study's hashes cover this form, so that nobody
 * can test a guess at a password against them. */
char *secrets_omit(const char *text);
/* Adds the result of secrets_omit() to @hash, as hash_add_text() would. */
void secrets_omit_into(struct hash *hash, const char *text);
/* As secrets_omit() for each of a list of flags, or of NAME=VALUE. */
struct strlist secrets_omit_each(const struct strlist *list);

/* For text that will be executed. It gets placeholders for secrets, for the user's home folder and
 * for bytes that are not UTF-8, and nothing else changes. secrets_restore() gives it back. */
char *secrets_conceal(const char *text);

/* Takes @value as what the placeholder @name stands for. */
void secrets_define(const char *name, const char *value);
char *secrets_placeholder(const char *name);
/* The placeholder that stands for @value, or NULL if that is no known secret. */
char *secrets_placeholder_for(const char *value);
/* @text with each placeholder filled in, from what this process knows or from the variable of that
 * name. One that cannot be filled in stays, and is listed by secrets_missing(). */
char *secrets_restore(const char *text);
/* Adds the names of the placeholders that secrets_restore() could not fill in. */
void secrets_missing(struct strlist *names);
