/* Puts the result of `fpab check` into sentences, for all its formats. The caller frees each. */
#pragma once

#include "analysis/check/check.h"

/* The verdict on the whole change, in one sentence. */
char *check_verdict(const struct check *check);
/* Which commits were compared, and whatever is unusual about them. */
struct strlist check_commit_sentences(const struct code_change *change);
/* A few words for a table, such as "slower, loses frames". */
char *workload_check_summary(const struct workload_check *own);
/* Why the workload did not simply pass. Only an obstacle's sentence may have further lines, which
 * quote a log. */
struct strlist workload_check_reasons(const struct workload_check *own, const struct check *check);
/* What else a reader should know of the workload's figures. */
struct strlist workload_check_notes(const struct workload_check *own);
