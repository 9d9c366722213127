/* The flame graphs and folded stacks of a study's profiles, as files. */
#pragma once

#include "analysis/study/study.h"

/* Draws them all anew, in the study at @dir. */
bool pictures_write(const struct study *study, const char *dir, struct error *err);
