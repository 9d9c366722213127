/* Writes the suite that measures a surveyed command. */
#pragma once

#include "harness/survey/choice.h"
#include "harness/survey/derived_workload.h"

/* Writes a target for each package that is rebuilt. All have the same workload, and in each only
 * that package differs between the sides: the others run as they are installed. With
 * @other_release, the suite is for another release than the installed one, and so does not pin the
 * versions of Debian's packages. Fails if it needs the recipe for glibc and cannot read it. */
bool derived_write(struct strbuf *out, const struct choice *choice, const struct survey *survey,
                   const struct owners *owners, bool other_release, struct error *err);
