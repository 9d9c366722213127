/* Sentences about decisions and the study, which all formats share. Each is the caller's. */
#pragma once

#include "analysis/decide/decisions.h"

/* "+1.23%" and "+0.50 to +1.90", or a dash. */
char *phrase_change(const struct interval *interval);
char *phrase_interval(const struct interval *interval);
/* "+1.23 +/-0.70". */
char *phrase_reach(const struct interval *interval);
/* "41.2 (38-45)", or a dash. */
char *phrase_share(const struct interval *share);
/* Sets the three keys of an interval in @object, and returns it. */
json *phrase_fields(json *object, struct interval interval);
/* The budgets, and what the confidence covers. */
char *phrase_policy(const struct decisions *decisions);
/* Why a package got its decision, and what follows from it. */
char *phrase_decision(const struct decision *decision, const struct decisions *decisions);
/* What its profiles say that opting out loses, or NULL. */
char *phrase_loss(const struct decision *decision, size_t side);
/* The command that measures what would settle it, or NULL. @dir is the study, or a folder of
 * several; without it, each study's own folder is named. */
char *phrase_extension(const struct decision *decision, const struct findings *findings,
                       const char *dir);

/* The CPU, the system and the compilers; of several studies, their number and the compilers. */
char *phrase_setting(const struct findings *findings);
