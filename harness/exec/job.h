/* What the runner is asked to do, and what it answers. */
#pragma once

#include "analysis/base/record.h"
#include "analysis/study/note.h"
#include "harness/exec/product.h"
#include "harness/sandbox/home.h"
#include "harness/sandbox/view.h"

enum { MANY_READ_FILES = 1000, MANY_WRITTEN_FILES = 64 };

/* Stands for a launch's mask in the path of a product. */
#define MASK_PLACE "\001"

/* Which products of its runs a job asks for. */
enum compared { COMPARE_NOTHING, COMPARE_OUTPUT, COMPARE_ALL };

enum job_mode {
    JOB_SEQUENTIAL,
    JOB_LOCKSTEP,
    JOB_TRACE,  /* one after another, noting what each maps and reads; the times mean nothing */
    JOB_PAUSED, /* one after another, and the first is stopped for @pause_us after each turn */
};

struct launch {
    char *program; /* absolute */
    struct strlist argv;
    char *dir;
    struct strlist env;
    char *input; /* NULL: /dev/null */
    char *mask;  /* text that differs between sides by design, and is left out of its products */
    char *known_output;     /* the hash of a standard output that needs no digest; may be NULL */
    struct strlist written; /* the files under the mask that it may write */
    struct view view;
    struct home home; /* the private one that @env names, if any */
    uint64_t status;  /* with which it must exit */
};

struct job {
    enum job_mode mode;
    struct launch *launches; /* in the order in which they start */
    size_t count;
    char *cpus;
    struct strlist events;
    double timeout_s;
    uint64_t turn_us;
    uint64_t first_turn_us;
    uint64_t pause_us;
    bool watched;   /* all its processes and threads are followed, as a trace's always are */
    bool kills;     /* its processes are known to send each other SIGKILL */
    bool hurried;   /* a trace tells them more CPU time than they have used */
    double grace_s; /* how long processes may idle after the first has ended; 0: they end with it */
    bool keep_output;
    enum compared compares;
    bool announced; /* each launch is announced while it is held, and waits for a byte in answer */
    /* If set, each launch is a server, and has the client and perhaps the readiness check at its
     * own place in these. Their environment holds $SOCKET and $PORT. */
    struct launch *clients;
    size_t client_count;
    struct launch *checks;
    size_t check_count;
    char *client_cpus;
    bool must_exit;  /* a server that just dies of SIGTERM has failed */
    double settle_s; /* how long to wait for a server to be idle, before and after its client */
};

struct reading {
    char *metric;
    double value;        /* NaN if absent */
    struct note *reason; /* why it is absent */
};

struct outcome {
    struct note
        *failure; /* NULL if it exited as it must, or was cut short because another failed */
    uint64_t quiet_status; /* if it failed by its exit status alone, with nothing on stderr */
    char *output;          /* if the job asks for it */
    char *output_sha256;
    struct products products;
    struct reading *readings;
    size_t reading_count;
    /* Of a server, the readings but max_rss and context_switches cover only the time in which it
     * served, which lay between these two on the monotonic clock: */
    double served_from_s, served_to_s;
    bool never_idle;   /* it was still busy when its client was to start, or had ended */
    double life_cpu_s; /* with any start-up and shutdown, like the next */
    double kernel_s;
    double gauge_ns;    /* the mean of the readings around its turns */
    double unwaited_s;  /* the part of its CPU time that rusage lacks */
    double delayed_s;   /* for which it could have run, and did not */
    double contended_s; /* the part of that which other processes took */
    bool counted;       /* the kernel's counter has checked its CPU time */
    bool forked;
    bool left_idle, left_busy; /* processes outlived the first, and were killed */
    /* If it was watched: */
    bool threaded;
    bool ended_by_timer;  /* a process ended right after a timer's signal */
    struct notes crashes; /* that its exit status hides */

    /* From a trace only: */
    struct notes warnings; /* in a sandbox: what that refused, and a stage that failed unseen */
    struct strlist mapped;
    struct strlist mapped_beside; /* those that shared a process with a file under the mask */
    struct strlist read;    /* the first thousand files open for reading, and all large ones */
    struct strlist outside; /* the first files that it looked for beyond the mask and the system */
    struct strlist client_read; /* the same of a server's client */
    struct strlist
        secrets; /* the NAME=VALUE that it gave its programs, where the name is like one */
    struct strlist listed;  /* the first folders that it listed beyond the mask and /usr */
    struct strlist written; /* the first files under the mask that it wrote */
    struct strlist changed; /* the large files that it changed in its view */
    uint64_t clock_reads;   /* of its own CPU time */
    bool kills;             /* a process sent another SIGKILL */
    bool sampled;
    bool left_group; /* some process left the process group, so signals to it would miss that one */
};

struct reply {
    uint64_t held; /* if set, this only announces a process */
    char *error;   /* the runner's own failure */
    struct outcome *outcomes;
    size_t count;
};

extern const struct record_type launch_type, job_type, outcome_type, reply_type;

/* NaN if there is none. */
double outcome_value(const struct outcome *outcome, const char *metric);
/* A plain command is executed directly, and anything else by the shell. @dir, @env, @view
 * and @home are set. */
void launch_set_command(struct launch *launch, const char *command);
/* @to is zeroed. */
void launch_copy(struct launch *to, const struct launch *from);
void launch_release(struct launch *launch);
void job_release(struct job *job);
void outcome_release(struct outcome *outcome);
void reply_release(struct reply *reply);
