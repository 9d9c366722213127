/* Writes the suite that measures a surveyed command. */
#pragma once

#include "harness/survey/choice.h"
#include "harness/survey/derived_workload.h"

/* With @other_release, the suite is for another release than the installed one, and so does not
 * pin the versions of its `package` keys. */
void derived_write(struct strbuf *out, const struct choice *choice, const struct survey *survey,
                   const struct owners *owners, bool other_release);
