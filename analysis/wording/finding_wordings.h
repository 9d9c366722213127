/* The words for the codes that analysis gives. Those that measuring stores are in wordings.c, which
 * lists the tables of both. */
#pragma once

#include "analysis/wording/wordings.h"

#define HOLDER "[{input} in ]{path}"

extern const struct wording no_figure_wordings[], doubt_wordings[], time_holder_wordings[],
    note_wordings[], apart_wordings[], difference_wordings[], decision_wordings[];
