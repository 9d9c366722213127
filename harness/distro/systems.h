/* The systems on which a target is built and run: clean roots, or this one. */
#pragma once

#include "harness/distro/root.h"
#include "harness/sandbox/view.h"
#include "harness/suite/suite.h"

/* Zero-initialised is this system for both. */
struct systems {
    struct root base, build, run;
    char *repositories;       /* of the base, unless they are this system's */
    struct view building;     /* that of its compilers and linkers */
    struct strlist installed; /* the names of the packages where it runs, if it asked for them */
};

/* Fails, with the remedy, if a target of @suite asks for what this user cannot have here. */
bool systems_check(const struct suite *suite, struct error *err);

/* The steps, in order. The source is fetched after the first. */
bool systems_open_base(struct systems *systems, const struct target *target,
                       const struct cache *cache, const struct observer *observer,
                       struct error *err);
/* The root for building gets the packages @tools, and what the source in @tree needs. A target that
 * is not built has NULL for both. */
bool systems_complete(struct systems *systems, const struct target *target, const char *tree,
                      const struct strlist *tools, const struct cache *cache,
                      const struct observer *observer, struct error *err);

/* Fills the zeroed @view in which @target's commands run, but for its layers. */
void systems_view_for_running(struct view *view, const struct systems *systems,
                              const struct target *target, const struct cache *cache);
/* Replaces *@record; NULL without a root. */
void systems_record(struct root_record **record, const struct systems *systems);
void systems_release(struct systems *systems);
