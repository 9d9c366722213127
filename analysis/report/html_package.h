/* One package's part of the HTML report. */
#pragma once

#include "analysis/decide/advice.h"
#include "analysis/render/sections.h"

/* Appends a part that can be folded, whose id is "pN" for target number N. @processors are those of
 * all the findings. With @compact it starts folded, plots fewer pairs and has no flame graphs. */
void html_package(struct sections *sections, const struct advice_list *all_advice,
                  const struct decision *decision, const struct strlist *processors, bool compact);
