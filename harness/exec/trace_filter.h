/* The seccomp filter of a traced run. The only user of libseccomp. */
#pragma once

#include <stdbool.h>

/* From now on this process and its descendants stop for their tracer at each call that opens a
 * file, maps code or changes their group. Sets errno on failure. It allocates, so it is not for a
 * run that is timed. */
bool trace_filter_install(void);
