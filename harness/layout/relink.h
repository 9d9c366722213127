/* Links one file again, with its functions in other places.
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
#include "harness/sandbox/view.h"
#include "harness/shim/link.h"

struct padded_input {
    char *path; /* below a draw's folder */
    struct object_code code;
};

/* How a relink moves the start of its code. */
enum lead { LEAD_NONE, LEAD_BY_SCRIPT, LEAD_BY_GAP };

struct relink {
    const struct link *link;
    const struct view *view; /* of its linker */
    char *folder;            /* holds one for each draw, with its inputs and its output */
    struct strlist argv;     /* of the first draw */
    struct padded_input *inputs;
    size_t input_count;
    enum lead lead;
    double led_share;     /* of the functions that it moves */
    char *code_sha256;    /* of the default link */
    struct numbers users; /* 1 for each workload that runs it */
    /* Of the default link's functions; NaN for those that are not scattered. */
    struct numbers starts;
};

/* For a @relink that has only its link, its view and its folder: copies the inputs, and tests that
 * a plain relink gives code with the hash @code_sha256 and that gaps show. */
bool relink_prepare(struct relink *relink, const char *code_sha256, struct error *err);
bool relink_check_code(const struct relink *relink, const char *code_sha256, struct error *err);
bool relink_draw(const struct relink *relink, size_t draw, uint64_t seed, struct error *err);
/* These two go by the layout in @draw if @drawn, and else by the default link. */
double relink_locate(const struct relink *relink, bool drawn, size_t draw, uint64_t address);
bool relink_place(const struct relink *relink, bool drawn, size_t draw, const char *tree,
                  struct error *err);
void relink_release(struct relink *relink);
