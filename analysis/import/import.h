/* Other tools' results as a study. Their samples are unpaired, unproven and on a single layout. */
#pragma once

#include "analysis/study/study.h"

/* With a NULL @second, @first must hold two commands of hyperfine. Benchmarks that differ only in
 * the @ignored keys are the same. */
bool import_study(struct study *study, const char *first, const char *second,
                  const struct strlist *ignored, struct error *err);
