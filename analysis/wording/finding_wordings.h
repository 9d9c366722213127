/* The templates for the reason codes that analysis gives. */
#pragma once

#include "analysis/wording/wordings.h"

/* Names the code that holds some CPU time: a file, or one input of that file's link. */
#define HOLDER "[{input} in ]{path}"

extern const struct wording no_figure_wordings[], caveat_wordings[], time_holder_wordings[],
    note_wordings[], apart_wordings[], difference_wordings[], decision_wordings[];
