/* What a side is. Logic reads these facts; a side's label is only ever printed. */
#pragma once

#include "analysis/base/record.h"
#include "analysis/base/strlist.h"

enum origin_kind { ORIGIN_BUILT, ORIGIN_COMMAND, ORIGIN_IMPORTED, ORIGIN_PREBUILT, ORIGIN_KINDS };
enum frames { FRAMES_DEFAULT, FRAMES_OFF, FRAMES_ON };

/* What holds for every target. Each target records the source and the compiler that it got. */
struct side_facts {
    enum origin_kind origin;
    enum frames frames;
    enum frames leaf_frames;
    enum frames library_frames; /* of the targets that a package uses */
    bool lto, pgo, bolt, sframe;
    char *compiler; /* NULL: the target's, like the next */
    char *cxx;
    struct strlist flags; /* its own, but for those that set frames */
    struct strlist env;   /* a hash of each variable that it sets, since values may be private */
};

extern const char *const frames_names[];
extern const struct record_type side_facts_type;

/* What @flag does to frames, if anything. */
enum frames side_flag_frames(const char *flag);
/* Takes account of one more compiler flag, or one more NAME=VALUE. */
void side_facts_add_flag(struct side_facts *side, const char *flag);
void side_facts_add_variable(struct side_facts *side, const char *assignment);

/* A word for each thing that it sets beside frames: "pgo", "-O3". */
struct strlist side_facts_extras(const struct side_facts *side);
bool side_facts_same_extras(const struct side_facts *a, const struct side_facts *b);
bool side_facts_same_frames(const struct side_facts *a, const struct side_facts *b);
bool side_facts_equal(const struct side_facts *a, const struct side_facts *b);
bool side_facts_is_plain(const struct side_facts *side);
/* Short, and the same in any study that compares two such sides. Stored, so it must not change. */
char *side_facts_comparison_key(const struct side_facts *baseline, const struct side_facts *side);
void side_facts_release(struct side_facts *side);
