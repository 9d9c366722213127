/* Makes the list of a workload's input files that a study stores: see analysis/study/input_list.h.
 */
#pragma once

#include "harness/pair/input_marks.h"
#include "harness/suite/suite.h"

/* Returns a new list of the user's files that the commands of @workload name, or that its traced
 * runs have @read. It leaves out what lies in the folders @ignored. */
struct input_list *input_list_take(const struct target *target, const struct workload *workload,
                                   const struct input_files *read, const struct strlist *ignored);
