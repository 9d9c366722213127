/* Reads a study folder. */
#pragma once

#include "analysis/study/study.h"

#define STUDY_FILE "study.json"
#define TARGET_FILE "target.json"
#define RECIPE_FILE "recipe.json"
#define DERIVED_SUITE_FILE "suite.yaml" /* of `fpab measure` */
#define SAMPLES_FILE "samples.jsonl"
#define SUMMARY_FILE "summary.json"
#define FLAMES_FOLDER "flames"
/* Lies in a study's folder until all that its command writes first is there. */
#define UNFINISHED_FILE ".fpab-unfinished"

/* The path of one of a target's files. */
char *study_target_path(const char *dir, const char *target, const char *file);

/* An unfinished study loads too, and so does one with damage, which its targets then
 * name. @study starts zeroed, and needs study_release() even after a failure. */
bool study_load(struct study *study, const char *dir, struct error *err);
/* The same without the profiles, which take most of the time. */
bool study_load_samples(struct study *study, const char *dir, struct error *err);
/* Adds the studies among @dirs, each of which is a study or a folder of them. */
bool studies_find(struct strlist *paths, const struct strlist *dirs, struct error *err);
