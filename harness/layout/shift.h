/* Whether a layout took effect, as seen in the linked file. Linkers drop parts of one in silence.
 */
#pragma once

#include "analysis/base/numbers.h"
#include "harness/shim/provenance.h"

/* The addresses of the functions in the linked file at @path, rising. */
struct numbers shift_functions(const char *path);
/* Both give a share of the rebuilt functions, which the @pieces of the @plain link tell from the
 * rest. Those that are further from the next in the @padded link: */
double shift_gap_share(const struct numbers *plain, const struct numbers *padded,
                       const struct pieces *pieces);
/* Those that lie elsewhere in their page in the @led link. */
double shift_moved_share(const struct numbers *plain, const struct numbers *led,
                         const struct pieces *pieces);
/* The @plain addresses, with NaN for each function that is not @gap further from the one before it
 * in the @padded link. */
struct numbers shift_after_gaps(const struct numbers *plain, const struct numbers *padded,
                                double gap);

/* Keeps shift_functions() of @path in the file @list, for another process. */
bool shift_save_functions(const char *path, const char *list, struct error *err);
/* NaN unless the @list has @count. */
double shift_load_function(const char *list, size_t index, size_t count);
