/* Turns other tools' results into a study, which is unpaired, unproven and on a single layout. */
#pragma once

#include "analysis/study/study.h"

/* Compares the benchmarks that the files @first and @second have in common, and fails if there are
 * none. With a NULL @second, @first must hold two commands of hyperfine. Benchmarks that differ
 * only in the @ignored keys are the same. Release @study even after a failure. */
bool import_study(struct study *study, const char *first, const char *second,
                  const struct strlist *ignored, struct error *err);
