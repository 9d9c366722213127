/* A digest of one thing that a run produced, such as its standard error or a file. Two runs that
 * did the same work have the same digest, even if they printed different times or paths. */
#pragma once

#include "analysis/base/record.h"

enum product_kind {
    PRODUCT_OUTPUT,
    PRODUCT_ERRORS,
    PRODUCT_SERVER_LOG,
    PRODUCT_FILE,
    PRODUCT_BYTES_WRITTEN, /* to any file, pipe or device. It has a size and no content */
    PRODUCT_BYTES_READ,    /* also only a size */
    PRODUCT_KINDS,
};

/* The places in a digest. The first three are amounts, and the rest are hashes. */
enum product_part {
    PART_BYTES,
    PART_FILLED, /* the bytes that are not zero */
    PART_LINES,
    PART_WORDS, /* all words without a digit or a slash */
    /* The other words go to these parts in turn, so a process id spoils only one part. */
    PART_FIRST_NUMBER,
    PRODUCT_PARTS = PART_FIRST_NUMBER + 61,
};

struct product {
    enum product_kind kind;
    char *path;           /* of a file, without the mask; otherwise NULL */
    struct numbers parts; /* a part that is missing is 0 */
};

struct products {
    struct product *items;
    size_t count;
};

extern const struct record_type product_type;

/* Adds the digest of the @size @bytes. Unless NULL, @mask is text that differs between sides by
 * design, and is left out. Of binary data only the amounts count, unless it is standard output. */
void products_add(struct products *products, enum product_kind kind, const char *path,
                  const char *bytes, size_t size, const char *mask);
/* Adds a product of which only the size is known. */
void products_add_size(struct products *products, enum product_kind kind, const char *path,
                       double size);
/* Borrows the product of that @kind and @path, or returns NULL. */
const struct product *products_find(const struct products *products, enum product_kind kind,
                                    const char *path);
