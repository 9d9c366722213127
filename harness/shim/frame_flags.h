/* Files whose own frame-pointer flags matter: those that the suite exempts from ours, and those
 * that ours break. A part of the shim. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

bool frame_flags_is_one(const char *argument);
/* The last of those in @command that is not among the distribution's @given ones, which may be
 * NULL; or "". */
const char *frame_flags_own(const struct strlist *command, const char *given);
/* Whether @argument is one that the distribution's @given flags hold. Those may be NULL. */
bool frame_flags_is_given(const char *argument, const char *given);
bool frame_flags_is_source(const char *argument);
/* Whether one of @globs matches the source @file, by its name or by its path below @tree. */
bool frame_flags_are_kept(const struct strlist *globs, const char *file, const char *tree);
/* A compiler's @command line as it would be for @file alone, without outputs and what it links. */
struct strlist frame_flags_for_one(const struct strlist *command, const char *file);
