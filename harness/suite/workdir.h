/* The user's files that a command touches, where it runs in a 'workdir' among them. */
#pragma once

#include "analysis/base/hash.h"

/* Returns the words of @command, which may be NULL, and their parts that may be paths. Variables
 * are expanded. The caller releases the list. */
struct strlist workdir_words(const char *command);
/* Returns the real paths that the words of @command may name when it runs in @workdir, except those
 * in /usr. The paths need not exist. The caller releases the list. */
struct strlist workdir_named_paths(const char *workdir, const char *command);
/* Adds to @folders those in which @command may be expected to write, and sorts the list. */
void workdir_writable_folders(struct strlist *folders, const char *workdir, const char *command);
/* Adds the sockets that the command of a @server names. A real server may have bound them, or left
 * them behind. */
void workdir_named_sockets(struct strlist *sockets, const char *workdir, const char *server);
/* Adds the files that @command names to @hash, so that other input makes another workload. A huge
 * or unreadable file counts only by its size. */
bool workdir_hash_inputs(struct hash *hash, const char *workdir, const char *command,
                         struct error *err);
