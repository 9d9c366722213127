/* HTML and SVG in which no name from a study can become markup. */
#pragma once

#include "analysis/base/strbuf.h"

/* Like strbuf_printf(), but every %s is escaped. It knows %s, %d, %zu, %f, %g and %%. */
void markup(struct strbuf *out, const char *format, ...) PRINTF_LIKE(2, 3);
