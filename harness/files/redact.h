/* Keeps the user's identity and credentials out of what a study stores. The redact_ functions
 * return new strings. */
#pragma once

#include <stdbool.h>

/* Hides the secrets in @text, and writes "~" for home folders, "USER" for this user and "HOST" for
 * this machine. The result is for reading: it would not work as a command. */
char *redact_person(const char *text);
/* The URL @text without the user and the password in it. */
char *redact_login(const char *text);
/* The first writes "~" for this user's home at the start of @path, and the second undoes that. */
char *redact_home(const char *path);
char *redact_restore_home(const char *path);

/* Whether its @path says that a file is private: it is hidden, or named like a key or a secret. */
bool private_file_is_at(const char *path);
/* If the file at @path is private and small, teaches its secrets to the filter in secrets.h,
 * because a program that reads the file may print them. */
void private_file_learn(const char *path);
