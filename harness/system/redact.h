/* Keeps the user out of what a study stores. */
#pragma once

#include <stdbool.h>

/* @text with "~" for home folders, and "USER" and "HOST" for this user's and this machine's name.
 */
char *redact_person(const char *text);
/* @text without the user and password of the URL in it. */
char *redact_password(const char *text);
/* Whether a variable's @name says that its value is a secret. */
bool redact_is_secret(const char *name);
/* @path with "~" for this user's home, and back again. */
char *redact_home(const char *path);
char *redact_restore_home(const char *path);
