/* The help, the manual page and the shell completions. All are made from the tables of commands,
 * options, keys and reason codes that the program itself reads. Lists of @commands end in NULL. */
#pragma once

#include "harness/cli/command.h"

/* Each function adds its text to @out. */
void help_overview(struct strbuf *out, const struct subcommand *const *commands);
void help_command(struct strbuf *out, const struct subcommand *command);
/* The text of `fpab help suite`, `policy` or `codes`. Returns false for any other @name. */
bool help_topic(struct strbuf *out, const char *name);
/* The manual page or a completion script. Returns false unless @kind is "man", "bash" or "zsh". */
bool help_manual(struct strbuf *out, const char *kind, const struct subcommand *const *commands);
