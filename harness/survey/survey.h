/* Runs a user's command as it is installed, to learn where its time goes and how it behaves. It
 * changes none of their files. */
#pragma once

#include "harness/exec/runner.h"
#include "harness/process/observer.h"
#include "harness/profile/file_samples.h"

struct survey {
    /* What is asked: */
    char *command; /* for a shell */
    char *workdir;
    char *input; /* may be NULL */
    double timeout_s;
    bool network;
    /* What is found: */
    union {
        struct file_samples files, tally;
    };
    size_t runs;
    double cpu_s;    /* of one run */
    uint64_t status; /* with which it ends when all is well */
    bool output_varies;
};

/* Fails if the command does. */
bool survey_take(struct survey *survey, struct runner *runner, const struct observer *observer,
                 struct error *err);
void survey_release(struct survey *survey);
