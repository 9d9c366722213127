/* Links one file again, with its functions in other places.
 *
 * Every function is compiled into a section of its own. A layout enlarges the size that each
 * section's header states, in private copies of the objects, and runs the build's own link
 * command again. The linker then leaves a gap after each function and keeps their order, and
 * this works inside archives too. The gaps hold whatever follows in the object, and are never
 * executed. GNU ld and lld accept such objects; gold does not. */
#pragma once

#include "harness/inspect/object_code.h"
#include "harness/sandbox/view.h"
#include "harness/shim/link.h"

struct padded_input {
    char *path; /* below a draw's folder */
    struct object_code code;
};

struct addresses {
    uint64_t *items;
    size_t count;
};

/* How a relink moves the start of the code: by a linker script, or by a gap in the first object. */
enum offset_method { OFFSET_NONE, OFFSET_BY_SCRIPT, OFFSET_BY_GAP };

struct relink {
    const struct link *link;
    const struct view *view; /* in which the linker runs */
    char *folder;            /* holds a folder for each draw, with its inputs and its output */
    struct strlist argv;     /* the linker's command for draw 0 */
    struct padded_input *inputs;
    size_t input_count;
    enum offset_method offset_method;
    double offset_share;        /* of the functions that the offset moves */
    char *code_sha256;          /* of the default link */
    struct addresses functions; /* in the default link */
    bool *follows_gap;          /* for each function: the whole gap before it takes effect */
    size_t *workloads;          /* the numbers of those that run this file */
    size_t workload_count;
};

/* Completes a @relink that has only its link, view and folder. Fails unless a plain relink gives
 * code with the hash @code_sha256, and gaps show in the linked file. */
bool relink_prepare(struct relink *relink, const char *code_sha256, struct error *err);
/* Fails unless a plain relink gave code with the hash @code_sha256. */
bool relink_check_code(const struct relink *relink, const char *code_sha256, struct error *err);
/* Links the layout that @seed chooses into the folder of @draw. */
bool relink_draw(const struct relink *relink, size_t draw, uint64_t seed, struct error *err);
/* Returns false unless the function at *@address in the default link follows a random gap. If
 * @drawn, changes *@address to the function's address in the layout of @draw. */
bool relink_locate(const struct relink *relink, bool drawn, size_t draw, uint64_t *address);
/* Copies the layout of @draw if @drawn, or else the default link, to the link's paths in @tree. A
 * file there that a workload has removed or replaced is left alone. */
bool relink_place(const struct relink *relink, bool drawn, size_t draw, const char *tree,
                  struct error *err);
void relink_release(struct relink *relink);
