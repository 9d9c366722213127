/* The templates for the reason codes that analysis gives. */
#pragma once

#include "analysis/wording/wordings.h"

/* Names the code that holds some CPU time: a file, or one input of that file's link. */
#define HOLDER "[{input} in ]{path}"
#define HOT "under '{side}', {share_pct}% of the time is in " HOLDER
#define IN_LIBRARY "[in the library '{library}', ]"
#define WHEN "[ in round {round}][ in the {stage}]"

extern const struct wording no_figure_wordings[], caveat_wordings[], time_holder_wordings[],
    note_wordings[], apart_wordings[], difference_wordings[], decision_wordings[];
