/* Writes a surveyed command as a workload of a suite. The caller frees the returned strings. */
#pragma once

#include "analysis/base/strbuf.h"
#include "harness/survey/survey.h"

/* Quotes @words as a command for a shell. A single word that is no program is taken as a script. */
char *derived_command(const struct strlist *words);
/* Returns the `run:` line that the suite has for @command. */
char *derived_run_line(const char *command);
/* Writes the `workloads` key of a target. */
void derived_add_workload(struct strbuf *out, const struct survey *survey);
/* Writes @prefix and @value as a line of YAML. The suite goes with the study, so this conceals
 * secrets and the name of the user's home. */
void derived_write_key(struct strbuf *out, const char *prefix, const char *value);
