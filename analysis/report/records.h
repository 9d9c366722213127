/* A study's records as they are stored and shown. Beside the facts stand the proofs and sentences
 * that follow from them today, for people and their scripts; fpab does not read those back. */
#pragma once

#include "analysis/study/study.h"

/* @target belongs to a study with this @plan. */
json *records_target(const struct plan *plan, const struct target_record *target);
json *records_profile(const struct profile *profile);
