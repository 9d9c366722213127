/* One workload on all its sides, from its set-up to its last pair.
 *
 * These functions fail only when the whole run must end: an interrupt, a dead runner, a study
 * that cannot be written. When the workload itself fails they succeed, and it is no longer live. */
#pragma once

#include <sched.h>

#include "harness/exec/endpoint.h"
#include "harness/exec/passes.h"
#include "harness/pair/lanes.h"
#include "harness/pair/same_work.h"
#include "harness/ptrace/footprint.h"
#include "harness/sandbox/inputs.h"
#include "harness/session/input_marks.h"
#include "harness/session/session.h"

/* What the trace showed, beside what the study stores. */
struct traced {
    bool left_group;
    bool kills;
    bool sampled;        /* so its processes cannot be followed */
    bool ended_by_timer; /* on every side */
    uint64_t clock_reads;
    double cpu_s[MAX_SIDES];
    double rss_kib; /* of all sides */
};

/* The CPUs of a workload in one lane. */
struct lane_cpus {
    char *own;
    char *client; /* for a server */
};

struct trial {
    struct session *session;
    struct target_record *target;
    const struct workload *workload;
    struct workload_record *record;
    struct sides *sides;
    size_t side_count;
    char *label;                 /* "target/workload" */
    const char *cpus;            /* in the first lane */
    struct lane_cpus *lane_cpus; /* for as many lanes as the claim has room for */
    size_t lane_room;
    size_t width;              /* the lanes that it uses */
    const struct lanes *lanes; /* NULL while there is only the first */
    struct launch launches[MAX_SIDES];
    struct endpoints endpoints;
    struct passes passes;
    struct inputs inputs;
    struct strlist lone_files; /* that a ready command maps or reads, and the other does not */
    struct same_work work;
    struct strlist stages; /* for each pair in that: "round" or "stage" and which, or two "" */
    struct input_files input_files;
    struct timespec setup_start, setup_end; /* by the clock of files */
    struct traced traced;
    struct footprint outside; /* what it reads beyond its workspace, as its last run left it */
    char *changed_outside;    /* one of those that a run has changed, or NULL */
    bool forks;               /* so its runs are watched */
    bool has_threads;
    double grace_s, settle_s;   /* as in a job */
    double busy_s, contended_s; /* over its runs so far */
    /* Of any one of those runs: the most CPU time, and the most delay for each second of it. */
    double most_cpu_s[MAX_SIDES], worst_delay;
    double pair_s; /* what one pair takes, shared with those in other lanes */
    /* The pilots' pairs that ran just as samples will, and so can be the next ones. */
    struct trial_pair *early;
    size_t early_count;
};

/* How to run one pair. */
struct pair_spec {
    enum job_mode mode;
    uint64_t turn_us, pause_us;
    const char *stream; /* names the random draws, with @number */
    uint64_t number;
    size_t draw; /* as in a seat */
    /* For a pair that is no sample: */
    const struct job_hooks *hooks;
    const struct launch *launches; /* by side, in place of the trial's */
    double timeout_s;              /* in place of the workload's, unless 0 */
    bool watched;                  /* even if it does not fork */
    bool hurried;
};

/* A pair, and what came of it. */
struct trial_pair {
    struct pair_spec spec;
    struct pair pair;   /* its layout is given, and the rest comes of it */
    struct reply reply; /* by side */
    size_t lane;
};

/* The trial of workload number @workload of @target. */
struct trial trial_for(struct session *session, struct target_record *target, struct sides *sides,
                       size_t workload);

/* Runs the set-up and prepares the commands. */
bool trial_prepare(struct trial *trial, const cpu_set_t *claimed, struct error *err);
/* The name under which a study stores the file that @side has at @path, and whether it is its own.
 */
char *trial_name_file(const struct trial *trial, size_t side, const char *path, bool *own);
static inline const char *trial_side_name(const struct trial *trial, size_t side)
{
    return trial->session->study.plan.variants.items[side];
}
/* Whether it still has pairs to run. */
bool trial_is_live(const struct trial *trial);
/* Stores the warning, which it takes over, and tells the user the first time. */
void trial_warn(struct trial *trial, struct note *warning);
/* Takes @failure over. */
void trial_fail(struct trial *trial, struct note *failure);
/* Ends it if what it has recorded makes the comparison invalid, since no sample could then count.
 */
void trial_end_if_invalid(struct trial *trial);
void trial_release(struct trial *trial);

/* Fills the zeroed @launch of @side, with endpoint number @endpoint in its environment. */
bool trial_launch(struct launch *launch, const struct trial *trial, size_t side, size_t endpoint,
                  const char *command, struct error *err);
/* Adds what the traced @outcome of @command on @side shows to its input files, and lets
 * the filter learn the secrets in those. */
void trial_note_input(struct trial *trial, size_t side, const char *command,
                      const struct outcome *outcome);
/* The real paths of the folders whose files change as the study goes on. */
struct strlist trial_own_folders(const struct trial *trial);
/* Gives it the files of a lane. */
bool trial_enter(const struct trial *trial, struct seat seat, struct error *err);
void trial_note_absence(struct trial *trial, const char *metric, const struct note *reason);

/* Runs every side once. The outcomes come back by side; @order tells how they ran. */
bool trial_run(struct trial *trial, const struct pair_spec *spec, struct reply *reply,
               uint8_t *order, struct error *err);
/* The same for @count pairs at once, each in a lane of its own. */
bool trial_run_lanes(struct trial *trial, struct trial_pair *pairs, size_t count,
                     struct error *err);
/* Ends the trial if a side failed, or if the sides' work differs and must not. Returns whether it
 * is still live, and then @reply holds what the workload reported itself too. Unless NULL, @when
 * names a detail that a failure gets, with its @value. */
bool trial_accept(struct trial *trial, struct reply *reply, const char *when, const char *value);
/* The same for a pair of any lane. */
bool trial_accept_pair(struct trial *trial, struct trial_pair *pair, const char *when,
                       const char *value);
/* Adds to the outcome of @side what the workload reported itself, if it does. */
bool trial_read_report(struct trial *trial, struct trial_pair *pair, size_t side,
                       struct error *err);

/* Pair @number of its samples on the default link, in turns of @turn_us or with 0 sequential. */
struct trial_pair trial_sample(uint64_t turn_us, size_t number);
/* As trial_run_lanes(), with all that varies from sample to sample. */
bool trial_take_samples(struct trial *trial, struct trial_pair *pairs, size_t count,
                        struct error *err);
/* Stores the @pair if it is accepted. It is the next one, or one that was lost. */
bool trial_keep_sample(struct trial *trial, struct trial_pair *pair, struct error *err);
/* Drops its early pairs from number @first on. */
void trial_drop_early(struct trial *trial, size_t first);

/* Runs each side traced, which also warms it up, stores what it mapped, and sets up what varies
 * between pairs: layouts and inputs. */
bool trial_trace(struct trial *trial, struct error *err);
/* Runs the sides sampled, where their origin can tell who made their code. */
bool trial_sample_time(struct trial *trial, struct error *err);
/* What that does where sampling is refused. */
bool trial_sample_roughly(struct trial *trial, struct error *err);
/* Fixes the schedule and the primary metric, before any sample is taken. */
bool trial_choose_schedule(struct trial *trial, struct error *err);

/* The most lanes that it could use, before they are tried. */
size_t trial_plan_lanes(struct trial *trial);
/* Fixes how many of the @lanes it uses. Unless NULL, @failure says why there is only the first. */
bool trial_choose_lanes(struct trial *trial, const struct lanes *lanes, const struct note *failure,
                        struct error *err);

/* Once the schedule is fixed: finds out whether it works by the clock. */
bool trial_check_clock(struct trial *trial, struct error *err);

/* Which products of its runs are compared between the sides. */
enum compared trial_compares(const struct trial *trial);
/* From now on, the files that the @traced runs wrote are among those. */
void trial_watch_written(struct trial *trial, const struct reply *traced);
/* A part of trial_accept(), for a pair in which every side has succeeded. */
void trial_compare_work(struct trial *trial, const struct reply *reply, const char *when,
                        const char *value);
/* Ends it if its pairs so far show that the sides' work differs. With @done, none will follow. */
void trial_judge_work(struct trial *trial, bool done);

/* Parts of trial_run() and trial_accept(). The second returns a crash that not all sides had. */
void trial_note_oddities(struct trial *trial, const struct pair_spec *spec,
                         const struct reply *reply);
const struct note *trial_review_crashes(struct trial *trial, const struct reply *reply,
                                        size_t side);
