/* The compiler's flags for debug information. That information changes no code, and takes about a
 * sixth of the time to compile and most of the room of an object. fpab reads only .debug_frame, and
 * only for code that has no other unwind tables. */
#pragma once

#include "analysis/base/strlist.h"

/* Whether a compiler with these @args writes any debug information. */
bool debug_flags_ask_for_any(const struct strlist *args);
/* Whether @args ask for debug information that "-g0" can take back without harm. They must ask in
 * the plain way, as with -g or -ggdb3, because whoever names a format has a tool that reads it.
 * They must also leave the unwind tables on. */
bool debug_flags_are_needless(const struct strlist *args);
/* Whether a @line that a failed build printed may say that it misses debug information. */
bool debug_flags_are_missed(const char *line);
