/* Holds a suite's sources at one version. */
#pragma once

#include "harness/suite/suite.h"

/* A 'git' source, or a 'path' that is a checkout; NULL if @target has neither. */
const struct source *pin_source_of(const struct target *target);
/* The first target with the repository that a commit would be of: the only one among those that are
 * measured, or if they have none, among their libraries. */
bool pin_find(const struct target **found, const struct suite *suite, struct error *err);
/* Leaves all targets with that repository @ref as their only source. */
bool pin_suite(struct suite *suite, const char *ref, struct error *err);
/* Makes its target and its libraries take the sources in @record, where those can be had. */
void pin_like(struct suite *suite, const struct target_record *record);
/* The same for each target of the @study in @dir that has samples, so that more can join them,
 * unless its `ref` has been edited. A target that was given another root later gets that. */
void pin_measured(struct suite *suite, const struct study *study, const char *dir);
