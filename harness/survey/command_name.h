/* Names the workload of a surveyed command, where the user has not. */
#pragma once

#include "harness/survey/survey.h"

/* Returns a new name such as "xz-d-3fa29c": the programs and their first options, and then a short
 * hash of the command, its server and its standard input. No argument is readable in it, and the
 * hash covers no known secret and no user's home. */
char *command_name(const struct survey *survey);
