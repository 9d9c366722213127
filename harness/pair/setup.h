/* The first stage of a trial. It divides the claimed CPUs into lanes, plans the counters, runs the
 * workload's `setup` script on each side, and makes the command that each side will run. */
#pragma once

#include "harness/exec/counters.h"
#include "harness/exec/endpoint.h"
#include "harness/pair/input_marks.h"
#include "harness/pair/trial.h"

/* The CPUs of one lane, as lists such as "2-3". */
struct lane_cpus {
    char *own;
    char *client; /* NULL unless the workload is a server */
};

/* It starts with only its @trial. */
struct setup {
    const struct trial *trial;
    cpu_set_t claimed;
    struct lane_cpus *lane_cpus; /* for as many lanes as the claimed CPUs have room for */
    size_t lane_room;
    struct passes passes;
    struct endpoints endpoints;
    struct launch launches[MAX_SIDES];
    enum compared compares;         /* which products of the runs must agree between the sides */
    struct input_files input_files; /* what the script and the traced runs have read */
    struct timespec start, end;     /* of the scripts, by the clock of files */
};

/* Fails with a note if the script fails, or if a counter that is needed cannot be counted. */
bool setup_prepare(struct setup *setup, const cpu_set_t *claimed, struct error *err);
/* Makes the zeroed @launch run @command as @side does, with server endpoint number @endpoint. */
bool setup_launch(const struct setup *setup, struct launch *launch, size_t side, size_t endpoint,
                  const char *command, struct error *err);
/* Adds what the traced @outcome of @command has read to the input files. The filter for secrets
 * learns any secrets in them. */
void setup_note_input(struct setup *setup, size_t side, const char *command,
                      const struct outcome *outcome);
/* Returns the real paths of fpab's own folders, whose files change as the study goes on. */
struct strlist setup_own_folders(const struct setup *setup);
void setup_release(struct setup *setup);
