/* SHA-256, as lower-case hexadecimal. The only user of Nettle. */
#pragma once

#include <nettle/sha2.h>

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

struct hash {
    struct sha256_ctx context;
};

void hash_init(struct hash *hash);
void hash_add(struct hash *hash, const void *bytes, size_t length);
/* Adds the terminator too, so that ("ab", "c") differs from ("a", "bc"). NULL counts as "". */
void hash_add_text(struct hash *hash, const char *text);
void hash_add_list(struct hash *hash, const struct strlist *list);
char *hash_finish(struct hash *hash);

char *hash_of_text(const char *text);
bool hash_of_file(const char *path, char **hex, struct error *err);
