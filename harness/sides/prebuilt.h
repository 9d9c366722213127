/* The files of one prebuilt side, kept in the cache as a build is. */
#pragma once

#include "harness/builder/build.h"

/* NULL if @target has no side with that @label. */
const struct prebuilt_side *prebuilt_find(const struct target *target, const char *label);
/* Fails unless @side is one folder, or package files that are all there. */
bool prebuilt_check(const struct target *target, const struct prebuilt_side *side,
                    struct error *err);
/* A hash of its content. */
bool prebuilt_key(char **key, const struct target *target, const struct prebuilt_side *side,
                  struct error *err);
/* That of its first package; NULL for a folder. */
char *prebuilt_version(const struct target *target, const struct prebuilt_side *side);
/* Opens a @build that has its key, and puts the files under its prefix unless they are there. */
bool prebuilt_open(struct build *build, const struct recipe *recipe,
                   const struct prebuilt_side *side, const struct cache *cache, struct error *err);
/* Whether it has a shared library of this name. */
bool prebuilt_has_library(const struct build *build, const char *soname);
