/* Other tools' results as a study. Their samples are unpaired, unproven and on a single layout. */
#pragma once

#include "analysis/study/study.h"

/* With a NULL @second, @first must hold two commands of hyperfine. */
bool import_study(struct study *study, const char *first, const char *second, struct error *err);
