/* Whether a layout took effect, as seen in the linked file. Linkers drop parts of one in silence.
 */
#pragma once

#include "analysis/base/numbers.h"
#include "harness/layout/provenance.h"

/* The addresses of the functions in the linked file at @path, rising. */
struct numbers shift_functions(const char *path);
/* Both give a share of the rebuilt functions, which the @pieces of the @plain link tell from the
 * rest. Those that are further from the next in the @padded link: */
double shift_gap_share(const struct numbers *plain, const struct numbers *padded,
                       const struct pieces *pieces);
/* Those that lie elsewhere in their page in the @led link. */
double shift_moved_share(const struct numbers *plain, const struct numbers *led,
                         const struct pieces *pieces);
