/* The suite that measures a surveyed command. */
#pragma once

#include "harness/survey/choice.h"

/* The command line for a shell that runs @words. A single one that is no program is a script. */
char *derived_command(const struct strlist *words);
/* The line by which such a suite holds @command. */
char *derived_run_line(const char *command);
/* With @other_release, it names no versions, since that has its own. */
void derived_write(struct strbuf *out, const struct choice *choice, const struct survey *survey,
                   const struct owners *owners, bool other_release);
