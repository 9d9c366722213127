/* Prints the result of `fpab check`. */
#pragma once

#include "analysis/check/check.h"

/* Text, Markdown and HTML say the same: the verdict, the figures, and then what failed and why.
 * Their size is bounded, and nothing from the code that was checked can become markup or a mention.
 */
void check_text(struct strbuf *out, const struct check *check, size_t width);
void check_markdown(struct strbuf *out, const struct check *check);
void check_html(struct strbuf *out, const struct check *check);
/* docs/pull-requests.md lists the keys. */
void check_json(struct strbuf *out, const struct check *check);
/* One case for each workload, which fails exactly if the workload does. */
void check_junit(struct strbuf *out, const struct check *check);
