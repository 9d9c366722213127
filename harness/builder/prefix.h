/* Makes what a build installed under its $PREFIX available to other builds and to workloads. */
#pragma once

#include "harness/builder/build.h"

/* Adds the headers and the pkg-config and CMake files in @prefix to the search paths in @env. */
void prefix_export_for_building(struct strlist *env, const char *prefix);
/* Adds the flags that link a program to the libraries in @prefix, and to its loader if any. */
void prefix_link_flags(struct strlist *flags, const char *prefix);
/* Adds the programs and libraries in @prefix to the search paths in @env. */
void prefix_export_for_running(struct strlist *env, const char *prefix);
/* Moves bin, sbin and lib in @prefix below its usr, as on a system with a merged /usr. */
bool prefix_merge_usr(const char *prefix, struct error *err);
/* Calls prefix_merge_usr() on each tree that @build installed. Fails if there is none. */
bool prefix_prepare_layers(const struct build *build, struct error *err);
/* Adds to @layers the trees that the @build of an `installed` target shows over /usr. If the build
 * has a tree for each binary package, it adds those whose packages @systems has installed. If there
 * are none such, it adds all the trees. */
void prefix_add_layers(struct strlist *layers, const struct build *build,
                       const struct systems *systems);
