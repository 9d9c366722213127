/* Writes a study folder, so that every finished pair survives a crash or a full disk. */
#pragma once

#include "analysis/study/study.h"

struct store {
    char *dir; /* the study's folder; if it is NULL, nothing is written and every call succeeds */
    int lock;
    /* What goes into a target's file: its record, and what the layers above make of it. */
    json *(*target_json)(const struct plan *plan, const struct target_record *target);
};

#define STORE_INIT(target_json_)                                                                   \
    {                                                                                              \
        .lock = -1, .target_json = (target_json_)                                                  \
    }

/* Starts a study in @dir, and stores the plan and every target. The folder must be new or empty, or
 * hold a study that has nothing to lose: one that failed before any workload ran, or one for which
 * store_keep() was never reached. */
bool store_create(struct store *store, const char *dir, const struct study *study,
                  struct error *err);
/* Ends the study's creation. From now on it can be resumed, and no other study takes its place. */
bool store_keep(const struct store *store, struct error *err);
/* Loads the study in @dir into @study, in order to add to it, and repairs what a crash left. Fails
 * if another process is writing the study, if it cannot be loaded, or if store_keep() was never
 * reached. Release @store and @study even after a failure. */
bool store_reopen(struct store *store, struct study *study, const char *dir, struct error *err);
/* Syncs the target's samples to the disk, and then replaces its target.json. */
bool store_target(const struct store *store, const struct plan *plan,
                  const struct target_record *target, struct error *err);
/* Appends @workload's last pair. */
bool store_pair(const struct store *store, const char *target,
                const struct workload_record *workload, struct error *err);
bool store_profile(const struct store *store, const char *target, const char *workload,
                   const json *profile, struct error *err);
/* Replaces the @file of that name in the folder of @target with @text. */
bool store_target_file(const struct store *store, const char *target, const char *file,
                       const char *text, struct error *err);
/* Replaces the samples file of @target with all the pairs that it has in memory. */
bool store_series(const struct store *store, const struct target_record *target, struct error *err);
void store_release(struct store *store);
