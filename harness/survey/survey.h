/* Runs a user's command as it is installed, to learn where its time goes and how it behaves. It
 * changes none of their files. */
#pragma once

#include "harness/exec/runner.h"
#include "harness/process/observer.h"
#include "harness/profile/file_samples.h"

struct survey {
    /* Set by the caller, and owned here: */
    char *name;    /* of the workload */
    char *command; /* for a shell, as are the next two */
    char *server;  /* if set, this is what is sampled, and @command is its client */
    char *ready;   /* succeeds once the server is ready; may be NULL */
    char *metric;  /* the primary one that the user asked for, or NULL */
    char *workdir;
    char *input; /* the file for standard input, or NULL */
    double timeout_s;
    bool network;
    bool ignores_output; /* the user says that the sides' output may differ */
    /* Set by survey_take(): */
    struct file_samples files;
    struct strlist client_files; /* those that a server's client has mapped as code */
    bool emulates; /* the sandbox's overlay could not serve the command, so it is emulated */
    size_t runs;
    double cpu_s;       /* of one run; of a server, only while it serves */
    double wall_s;      /* of the latest run */
    uint64_t status;    /* the exit status that means success: 0, or 1 as for grep */
    bool output_varies; /* it is usually the same, and now and then different */
};

/* Samples runs of the command for about a second. The first is traced too, and is the only one if
 * it takes that long and its samples can stand for a plain run's. Fails if any run does, or
 * if the first shows that it will never end. A server's start-up and shutdown are left out, unless
 * the kernel refuses to sample. */
bool survey_take(struct survey *survey, struct runner *runner, const struct observer *observer,
                 struct error *err);
/* What messages call the thing that is sampled: "command" or "server". */
const char *survey_subject(const struct survey *survey);
void survey_release(struct survey *survey);
