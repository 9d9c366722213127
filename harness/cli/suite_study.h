/* Makes one study of suites by the options, and prints no result. */
#pragma once

#include "harness/cli/measuring.h"

/* In a study of `fpab measure`. */
/* With --into, *@series holds that folder until the caller closes it. */
bool suite_study_make(struct session *session, const struct measuring *options,
                      const struct strlist *paths, int *series, struct error *err);
/* Without --into, and with its summary and checksums. */
bool suite_study_sealed(struct session *session, const struct measuring *options,
                        const struct strlist *paths, struct error *err);
/* Only checks, and adds the plan to @out. */
bool suite_study_outline(struct strbuf *out, struct session *session,
                         const struct measuring *options, const struct strlist *paths,
                         struct error *err);
