/* Reads a study's folder, and names the files in it. docs/study-format.md describes them. */
#pragma once

#include "analysis/study/study.h"

#define STUDY_FILE "study.json"
#define TARGET_FILE "target.json"
#define RECIPE_FILE "recipe.json"
#define DERIVED_SUITE_FILE "suite.yaml" /* of `fpab measure` */
#define SAMPLES_FILE "samples.jsonl"
#define SUMMARY_FILE "summary.json"
#define FLAMES_FOLDER "flames"
/* Marks a study's folder from store_create() until store_keep(). */
#define UNFINISHED_FILE ".fpab-unfinished"

/* The path of one of a target's files. */
char *study_target_path(const char *dir, const char *target, const char *file);

/* Loads the study in @dir. An unfinished study loads too, and so does a damaged one, whose targets
 * then list their damaged files. @study starts zeroed, and needs study_release() even after a
 * failure. */
bool study_load(struct study *study, const char *dir, struct error *err);
/* Like study_load(), but leaves out the profiles, which take most of the time. */
bool study_load_samples(struct study *study, const char *dir, struct error *err);
/* Reads the recipe that the study in @dir holds for @target. *@recipe starts NULL, and stays so if
 * there is none or this fails. */
bool study_load_recipe(json **recipe, const char *dir, const char *target, struct error *err);
/* Adds the paths of the studies in @dirs. Fails unless each is a study or a folder of them. */
bool studies_find(struct strlist *paths, const struct strlist *dirs, struct error *err);
/* Fails, with the remedy, if `fpab check` made the @study in @dir. */
bool study_refuse_check(const struct study *study, const char *dir, struct error *err);
/* Removes from @paths the studies that `fpab check` made, which are no evidence about a package.
 * Fails if no other is left. */
bool studies_drop_checks(struct strlist *paths, struct error *err);

/* Makes the variant @name the baseline, by swapping its place with the first. In memory only: the
 * result does not follow from its seed any more. */
bool baseline_choose(struct study *study, const char *name, struct error *err);
