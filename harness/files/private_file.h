/* Files that hold a user's credentials or settings. */
#pragma once

#include <stdbool.h>

/* Whether its @path says that a file is private: it is hidden, or named like a key or a secret. */
bool private_file_is_at(const char *path);
/* Lets the filter learn the secrets in such a file, if it is small. A program that reads the file
 * may print them. */
void private_file_learn(const char *path);
