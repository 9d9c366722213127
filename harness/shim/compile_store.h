/* The folder of a compiler cache, which holds the results of compiler runs under their keys.
 *
 * A key has a few slots, since one command may meet other headers in another commit. A slot is a
 * compressed record, which is put in place by a rename, and a file for each output. The record has
 * a checksum for each of those. So it needs no lock, and what a crash or a race leaves is a miss.
 */
#pragma once

#include "harness/shim/footprint.h"

enum { COMPILE_STORE_SLOTS = 4 };

struct compile_result {
    struct footprint footprint;
    uint64_t exit_status;
    char *printed, *complained; /* its standard output and standard error */
    struct strlist checksums; /* for each output: 'x' if it is a program or else '-', and a hash */
    bool is_tied;             /* it is known to hold only for the footprint's workspace */
    double cpu_s;
};

/* Returns the path of a slot of @key in the cache's @folder. */
char *compile_store_slot(const char *folder, const char *key, unsigned number);
/* Fills the zeroed @result from the @slot. Returns false if that is empty or damaged. */
bool compile_store_load(struct compile_result *result, const char *slot);
/* Reads the output with that @index into @bytes. Returns false unless it fits its checksum. */
bool compile_store_read_output(const struct compile_result *result, const char *slot, size_t index,
                               struct strbuf *bytes);
/* Stores @result, and the files that its footprint names as outputs, in the least recently used
 * slot of @key. Objects are shared with the build by hard links. A failure is ignored. */
void compile_store_add(struct compile_result *result, const char *folder, const char *key);
/* Replaces the record in @slot with @result, whose outputs must be the same. */
void compile_store_save(const struct compile_result *result, const char *slot);
/* Marks the @slot as used now. */
void compile_store_touch(const char *slot);
/* After a build that began at @began, keeps the slots that were used since, and three times as many
 * of the others, the most recently used first. It removes the rest. */
void compile_store_prune(const char *folder, struct timespec began);
void compile_result_release(struct compile_result *result);
