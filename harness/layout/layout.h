/* Seeded placements of a build's functions.
 *
 * Every function is compiled into a section of its own. A layout enlarges the size that each
 * section's header states, in private copies of the objects, and runs the build's own link
 * command again. The linker then leaves a gap after each function and keeps their order, and
 * this works inside archives too. The gaps hold whatever follows in the object, and are never
 * executed. GNU ld and lld accept such objects; gold does not. */
#pragma once

#include "analysis/base/numbers.h"
#include "analysis/base/strlist.h"
#include "harness/inspect/object_code.h"
#include "harness/layout/link.h"

struct padded_input {
    char *path; /* below a draw's folder */
    struct object_code code;
};

/* How a relink moves the start of its code. */
enum lead { LEAD_NONE, LEAD_BY_SCRIPT, LEAD_BY_GAP };

struct relink {
    const struct link *link;
    char *folder;        /* holds one for each draw, with its inputs and its output */
    struct strlist argv; /* of the first draw */
    struct padded_input *inputs;
    size_t input_count;
    enum lead lead;
    double led_share;     /* of the functions that it moves */
    char *code_sha256;    /* of the default link */
    struct numbers users; /* 1 for each workload that runs it */
    struct numbers
        starts; /* of the default link's functions; NaN for those that are not scattered */
};

/* Zero-initialised varies nothing. */
struct layouts {
    struct relink *relinks;
    size_t count;
    bool drawn; /* or the default links are due */
};

/* Makes @link, which @workload ran as code with the hash @code_sha256, one of those that a layout
 * varies. Fails with the reason if that is impossible, which includes a plain relink not giving
 * back that very code, and gaps not showing in the linked file. Its files go below @scratch. */
bool layouts_add(struct layouts *layouts, const struct link *link, size_t workload,
                 const char *code_sha256, const char *scratch, struct notes *warnings,
                 struct error *err);
/* Relinks into the place number @draw, whose last layout is gone then. Several processes may do
 * that at once, each for a place of its own. */
bool layouts_draw(const struct layouts *layouts, size_t draw, uint64_t seed, struct error *err);
/* Puts copies of the files that are due for @workload into @tree: the default links, or those of
 * @draw. */
bool layouts_place(const struct layouts *layouts, size_t workload, size_t draw, const char *tree,
                   struct error *err);
/* Stops relinking what only @workload runs. */
void layouts_retire(struct layouts *layouts, size_t workload);
/* Where the function is due that starts at @address in the default link of @path. NaN unless it is
 * scattered: the gap before it is any multiple of 16 bytes in a cache line with equal chance. */
double layouts_locate(const struct layouts *layouts, size_t draw, const char *path,
                      uint64_t address);
void layouts_release(struct layouts *layouts);
