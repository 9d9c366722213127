/* The findings' notes, gathered for a reader. */
#pragma once

#include "analysis/findings/findings.h"

/* A sentence that holds for several workloads is given once. */
struct strlist notes_as_sentences(const struct findings *findings);
struct strlist threats_as_sentences(const struct findings *findings);
/* Each note with its code, its sentence, and the target and workload that it is about. */
json *notes_as_json(const struct findings *findings);
json *threats_as_json(const struct findings *findings);
