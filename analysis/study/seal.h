/* The checksums of a study's files, in the format of sha256sum. They show accidents and careless
 * edits; they are no signature. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

#define SEAL_FILE "SHA256SUMS"
#define ALTERED_FILE "altered.txt"

bool seal_write(const char *dir, struct error *err);
/* Removes the seal before a write. What it showed to be changed stays on record. */
bool seal_break(const char *dir, struct error *err);
/* Puts @problems, if there are any, on that record. */
bool seal_note_altered(const char *dir, const struct strlist *problems, struct error *err);
/* Adds a sentence for each file that is changed, missing or new, and returns how many it read.
 * It opens no path that the seal names. */
size_t seal_check(struct strlist *problems, const char *dir);
/* The same for a study that may have no seal. A file that cannot be read is an error here, since it
 * shows no edit. */
bool seal_find_changes(struct strlist *problems, const char *dir, struct error *err);
