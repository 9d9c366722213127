/* A trial is one workload of one target, on all its sides, while it is being measured or profiled.
 * Its pairs flow one way through five stages, each with a header of its own:
 *
 *   pair/setup.h    prepares the CPUs, the counters and each side's command
 *   probe/probe.h   learns from a few first pairs how the rest must be run
 *   pair/run.h      runs a pair
 *   pair/judge.h    decides whether the pair can be trusted
 *   pair/save.h     stores it as a sample
 *
 * This file is what all stages share. Any stage may fail with a note in its error. That ends the
 * workload but not the study, and whoever drives the stages passes it to trial_catch(). */
#pragma once

#include "harness/session/session.h"

struct trial {
    struct session *session;
    struct target_record *target;
    struct sides *sides;
    size_t side_count;
    size_t number;                   /* of the workload in its target */
    const struct workload *workload; /* as the suite defines it */
    struct workload_record *record;  /* as the study stores it */
    char *label;                     /* "TARGET/WORKLOAD" */
};

static inline const char *trial_side_name(const struct trial *trial, size_t side)
{
    return trial->session->study.plan.variants.items[side];
}

/* Returns the name under which a study stores the file that @side has at @path. Sets *@own to
 * whether it is one of the side's own files, and not the system's or the user's. */
char *trial_name_file(const struct trial *trial, size_t side, const char *path, bool *own);
/* Puts the sides' files in place in @lane, with layout number @draw of the current batch. */
bool trial_enter(const struct trial *trial, size_t lane, size_t draw, struct error *err);
/* Records the @warning, which it takes over, and tells the user the first time. */
void trial_warn(const struct trial *trial, struct note *warning);
/* Records that @metric has no value. Fails with a note if the study cannot do without it. */
bool trial_lacks_metric(const struct trial *trial, const char *metric, const struct note *reason,
                        struct error *err);
/* Fails with a note if what is recorded so far makes the comparison invalid. */
bool trial_check_proof(const struct trial *trial, struct error *err);
/* Handles a stage's failure. If @err carries a note, this ends the workload for that reason,
 * frees the note, and returns true. Otherwise the whole study must end, and it returns false. */
bool trial_catch(const struct trial *trial, struct error *err);
