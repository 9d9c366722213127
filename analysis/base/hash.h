/* SHA-256, and a quicker hash, as lower-case hexadecimal. The only user of Nettle's hashes. */
#pragma once

#include <nettle/sha2.h>
#include <nettle/umac.h>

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

/* UMAC with a fixed key, which is many times quicker. It only tells whether bytes that nobody has
 * chosen to collide are the same, and is never stored. */
struct quick_hash {
    struct umac64_ctx context;
};

void quick_hash_init(struct quick_hash *hash);
void quick_hash_add(struct quick_hash *hash, const void *bytes, size_t length);
char *quick_hash_finish(struct quick_hash *hash);
