/* Makes a study's summary. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/study/store.h"
#include "analysis/trend/summary.h"

struct summary summarise(const struct findings *findings);
/* Stores the summary and then the checksums. */
bool summarise_and_seal(const struct store *store, const struct findings *findings,
                        struct error *err);
/* The stored summary of the study in @dir, or else a fresh one. */
bool summarise_folder(struct summary *summary, const char *dir, struct error *err);
