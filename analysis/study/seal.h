/* The seal: the checksums of a study's files, in the format of sha256sum. They show accidents and
 * careless edits; they are no signature. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

#define SEAL_FILE "SHA256SUMS"
#define ALTERED_FILE "altered.txt"

/* Adds the relative names of the files that make up the study in @dir, the seal included. */
bool seal_list_files(struct strlist *names, const char *dir, struct error *err);
bool seal_write(const char *dir, struct error *err);
/* Removes the seal before a write, and adds the files that differ from it to ALTERED_FILE. */
bool seal_break(const char *dir, struct error *err);
/* Appends the @problems, if there are any, to ALTERED_FILE. */
bool seal_note_altered(const char *dir, const struct strlist *problems, struct error *err);
/* Adds a sentence for each file that is changed, missing or new, and for a missing seal. Returns
 * how many files it read. It opens no path that the seal names. */
size_t seal_check(struct strlist *problems, const char *dir);
/* Like seal_check(), but a study without a seal has no problem. Fails if a file cannot be read,
 * since that shows no edit. */
bool seal_find_changes(struct strlist *problems, const char *dir, struct error *err);
