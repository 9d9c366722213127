/* Makes a study of suites. This is `fpab run`, and other commands use parts of it. @suites holds
 * the paths of suite files or folders, or the names of suites that come with fpab. */
#pragma once

#include "harness/cli/study_options.h"

/* Does all that `fpab run` does once @call's platform is open, up to printing the result. */
bool run_suites(struct invocation *call, const struct study_options *options,
                const struct strlist *suites, struct error *err);
/* Makes and seals one study in the new @session, and prints no result. It is not for --into. */
bool run_quietly(struct session *session, const struct study_options *options,
                 const struct strlist *suites, struct error *err);
/* Makes every check that comes before a study, and describes its plan in @out. Stores nothing. */
bool run_dry(struct strbuf *out, struct session *session, const struct study_options *options,
             const struct strlist *suites, struct error *err);
/* Ends a command that has measured in @session. Unless the session refused to start, it seals the
 * study. If measuring went @ok, it prints the report. Otherwise it fails with the error that is in
 * @err already, and advises --resume. It sets the exit status, and stops the runner. */
bool run_finish(struct invocation *call, struct session *session, bool ok, struct error *err);
