/* The last stage of a trial: stores a pair as a sample. */
#pragma once

#include "harness/pair/run.h"

/* Adds the @run, which judge_pair() has passed, to the workload's series and to the study's files.
 * The run is either the next sample, or replaces a sample that was lost from a damaged file. If a
 * counter that the study needs has no value, the sample is stored and this then fails with a
 * note. */
bool pair_save(const struct trial *trial, struct pair_run *run, struct error *err);
