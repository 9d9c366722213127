/* Whether a layout took effect, as seen in the linked file. Linkers drop parts of one in silence.
 */
#pragma once

#include "analysis/base/numbers.h"
#include "harness/layout/provenance.h"

/* The addresses of the functions in the linked file at @path, rising. */
struct numbers shift_functions(const char *path);
/* Both look at the rebuilt functions, which the @pieces of the @plain link tell from the rest. */
/* Whether the distance from each to the next is larger in the @padded link. */
bool shift_made_gaps(const struct numbers *plain, const struct numbers *padded,
                     const struct pieces *pieces);
/* Whether each lies elsewhere in its page in the @led link. */
bool shift_moved_all(const struct numbers *plain, const struct numbers *led,
                     const struct pieces *pieces);
