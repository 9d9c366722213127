/* The simple part of shell syntax: words, quotes and variables. */
#pragma once

#include "analysis/base/strlist.h"

/* Splits at white space, honouring quotes and backslashes. False if a quote is left open. */
bool words_split(struct strlist *words, const char *text);
/* Splits @command into @argv, expanding the variables of @env. False if it needs a shell. */
bool words_of_command(struct strlist *argv, const char *command, const struct strlist *env);
/* Copies @args, with each readable @FILE replaced by its words, as compilers and linkers do. */
void words_expand_response_files(struct strlist *out, char *const *args);
