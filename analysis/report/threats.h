/* The threats to validity that apply to one study. */
#pragma once

#include "analysis/study/study.h"

void threats_collect(struct strlist *threats, const struct study *study);
