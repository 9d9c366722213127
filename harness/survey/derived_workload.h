/* Writes a surveyed command as a workload of a suite. The caller frees the returned strings. */
#pragma once

#include "analysis/base/strbuf.h"
#include "harness/suite/suite.h"
#include "harness/survey/survey.h"

/* Quotes @words as a command for a shell. A single word that is no program is taken as a script.
 * In the words of a client, $PORT and $SOCKET stay variables. */
char *derived_command(const struct strlist *words, bool is_client);
/* Takes @script as a command for a shell, and learns its secrets. NULL stays NULL. */
char *derived_script(const char *script);
/* Writes the `workloads` key of a target. */
void derived_add_workload(struct strbuf *out, const struct survey *survey);
/* Names what the user has now set in @survey and the derived @target does not have, as in "command"
 * or "--name", or returns NULL. Only the command and the server must be repeated. */
const char *derived_difference(const struct target *target, const struct survey *survey);
/* Writes @prefix and @value as a line of YAML. The suite goes with the study, so this conceals
 * secrets and the name of the user's home. */
void derived_write_key(struct strbuf *out, const char *prefix, const char *value);
