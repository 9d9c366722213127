/* What a build installed under its $PREFIX, made visible to others. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

/* Its headers and package descriptions, for a build that uses it. */
void prefix_export_for_building(struct strlist *env, const char *prefix);
/* Ties programs to its libraries, and to its dynamic loader if it is a libc. */
void prefix_link_flags(struct strlist *flags, const char *prefix);
/* Its programs and libraries, for its own workloads. */
void prefix_export_for_running(struct strlist *env, const char *prefix);
/* Moves what it has in bin, sbin and lib below usr, where a system has them. */
bool prefix_merge_usr(const char *prefix, struct error *err);
