/* Keeps the user out of what a study stores. */
#pragma once

#include <stdbool.h>

/* @text with "~" for home folders, and "USER" and "HOST" for this user's and this machine's name,
 * and without its secrets. That is for reading, and would break a command. */
char *redact_person(const char *text);
/* The URL @text without the user and the password in it. */
char *redact_login(const char *text);
/* @path with "~" for this user's home, and back again. */
char *redact_home(const char *path);
char *redact_restore_home(const char *path);

/* Whether its @path says that a file is private: it is hidden, or named like a key or a secret. */
bool private_file_is_at(const char *path);
/* Lets the filter learn the secrets in such a file, if it is small. A program that reads the file
 * may print them. */
void private_file_learn(const char *path);
