/* Lets a replicate find the input files of its original. A bundle has them in a folder beside each
 * study, in place of the author's folders, which the reader lacks. */
#pragma once

#include "analysis/base/json.h"
#include "harness/suite/suite.h"

/* Returns the real path of the inputs that came with the study in @dir, or NULL. */
char *bundled_inputs_folder(const char *dir);
/* Returns the stored path of @file with its secrets restored. It is NULL if that is malformed, as
 * it may be in a study of a stranger's. */
char *input_record_path(const struct input_record *file);

/* Changes the @recipe, so that its workdir and the full paths in its commands lead to what the
 * folder @inputs holds for them. Fails if a command cannot name that folder. */
bool bundled_inputs_redirect(json *recipe, const char *inputs, struct error *err);
/* Checks that @target, as loaded from the recipe, has the inputs that the study's @record lists,
 * after copying in those that belong beside its suite. @inputs may be NULL. A workload that has
 * them all is marked as the same as the study's. For each other input, @missed gets a sentence. */
bool bundled_inputs_check(struct target *target, const struct target_record *record,
                          const char *inputs, struct strlist *missed, struct error *err);
