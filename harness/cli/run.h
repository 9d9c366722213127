/* Makes a study of suites. This is `fpab run`, and other commands use parts of it. @suites holds
 * the paths of suite files or folders, or the names of suites that come with fpab. */
#pragma once

#include "harness/cli/study_options.h"

/* Does all that `fpab run` does once @call's platform is open, up to printing the result. */
bool run_suites(struct invocation *call, const struct study_options *options,
                const struct strlist *suites, struct error *err);
/* Makes and seals one study in the new @session, and prints no result. It does not compare the
 * study with the others in the folder of --into. */
bool run_quietly(struct session *session, const struct study_options *options,
                 const struct strlist *suites, struct error *err);
/* Makes every check that comes before a study, and describes its plan in @out. Stores nothing. */
bool run_dry(struct strbuf *out, struct session *session, const struct study_options *options,
             const struct strlist *suites, struct error *err);
/* Ends a command that has measured in @session, and stops the runner. If the session was refused,
 * it only fails. If not, it seals the study. If that works and measuring went @ok, it prints the
 * report. Otherwise it fails and advises --resume. Unless @ok, @err must hold the error already. A
 * failed workload sets the exit status, but does not make this function fail. */
bool run_finish(struct invocation *call, struct session *session, bool ok, struct error *err);
/* Advises --resume for the study in @dir, unless that is NULL. Sets the status, and yields false.
 */
bool run_stopped(struct invocation *call, const char *dir);
