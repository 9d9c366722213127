/* Writes the suite that measures a surveyed command. The caller frees the returned strings. */
#pragma once

#include "harness/survey/choice.h"

/* Quotes @words as a command for a shell. A single word that is no program is taken as a script. */
char *derived_command(const struct strlist *words);
/* Returns the `run:` line that the suite has for @command. */
char *derived_run_line(const char *command);
/* With @other_release, the suite is for another release than the installed one, and so does not
 * pin the versions of its `package` keys. */
void derived_write(struct strbuf *out, const struct choice *choice, const struct survey *survey,
                   const struct owners *owners, bool other_release);
