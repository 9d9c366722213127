/* The manual page and the shell completions, made from the tables that make the help. */
#pragma once

#include "analysis/base/strbuf.h"
#include "harness/cli/command_line.h"

#define MANUAL_COMMAND "__manual"

/* @kind is "man", "bash" or "zsh"; false for any other. @commands ends in NULL. */
bool manual_render(struct strbuf *out, const char *kind, const struct cli_command *const *commands);
