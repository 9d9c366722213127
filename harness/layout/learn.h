/* Learns links, so that their layouts can be written without the linker.
 *
 * Learning takes four real links: one without gaps, which gives the map and the hash of the code,
 * then the base and two probes. The model is kept in the link's folder, which belongs to a build
 * that the caller has locked. A model is never used before it has been checked against one more
 * real link, whether it is new or was kept. */
#pragma once

#include <sched.h>

#include "analysis/study/note.h"
#include "harness/layout/linker.h"
#include "harness/layout/model.h"

/* It starts with only its first three members. */
struct learning {
    const struct link *link;
    const struct view *view; /* in which the build linked */
    char *folder;            /* for files that are needed only meanwhile */
    struct note *why_not;    /* NULL if it was learned and passed the check */
    struct model model;      /* only in that case */
    double link_s, layout_s; /* how long the linker and the model took for the check's layout */
};

/* Learns and checks the @count @links, on our @own CPUs and on any idle ones. @seed chooses the
 * layouts for the check. A link that cannot be learned is no failure. */
bool learn_links(struct learning *const *links, size_t count, uint64_t seed, const cpu_set_t *own,
                 struct error *err);
void learning_release(struct learning *learning);
