/* A job is what the runner (see runner.h) is asked to do, and a reply is what it answers. Both
 * cross a socket as records, so a new member must also be listed in its struct's table in job.c. A
 * new member of a launch must be added to launch_copy() too. */
#pragma once

#include "analysis/base/record.h"
#include "analysis/study/note.h"
#include "harness/exec/product.h"
#include "harness/sandbox/home.h"
#include "harness/sandbox/view.h"

/* The most files that are listed as read by a run, and that are compared as written by it. */
enum { MANY_READ_FILES = 1000, MANY_WRITTEN_FILES = 64 };

/* Stands for a launch's mask in the path of a product. */
#define MASK_PLACEHOLDER "\001"

/* Which products (see product.h) a job asks for: none, standard output, or all. */
enum compared { COMPARE_NOTHING, COMPARE_OUTPUT, COMPARE_ALL };

enum job_mode {
    JOB_SEQUENTIAL, /* the launches run one after another */
    JOB_LOCKSTEP, /* they take turns of @turn_us, so that all meet the same state of the machine */
    JOB_TRACE,    /* sequential, noting what each maps and reads; the times mean nothing */
    JOB_PAUSED,   /* sequential, and the first is stopped for @pause_us after each turn */
};

/* How to start one run of one side. It owns all its members. */
struct launch {
    char *program; /* absolute */
    struct strlist argv;
    char *dir;
    struct strlist env;
    char *input; /* the path of standard input; NULL: /dev/null */
    /* The name of this side's build folder, or NULL. A path that holds it is one of the side's own
     * files. It differs between the sides, so it is left out when their products are compared. */
    char *mask;
    char *known_output;     /* the output_hash of an output that needs no digest; may be NULL */
    struct strlist written; /* the side's own files that it may write */
    struct view view;
    struct home home; /* the private one that @env names, if any */
    uint64_t status;  /* with which it must exit */
};

/* The runs that the runner makes in one go, usually one pair. */
struct job {
    enum job_mode mode;
    struct launch *launches; /* in the order in which they start */
    size_t count;
    char *cpus; /* a list, such as "0,2-3" */
    struct strlist events;
    double timeout_s; /* for each launch, counting only its own turns */
    uint64_t turn_us, first_turn_us, pause_us;
    bool watched; /* ptrace follows all processes and threads, as it always does in a trace */
    bool kills;   /* the processes are known to send each other SIGKILL, so that is no crash */
    bool fast_cpu_clock; /* under JOB_TRACE, processes read four times their real CPU time */
    double grace_s; /* how long processes may idle after the first has ended; 0: they end with it */
    bool keep_output;
    bool first_only; /* only the first launch runs, and the others' outcomes stay empty */
    enum compared compares;
    /* runner_run() sets this if there are hooks. The runner then reports each launch's pid before
     * it lets the launch start. */
    bool announced;
    /* If there are clients, each launch is a server. Its client, and its readiness check if there
     * are checks, have the same index. Their environment holds $SOCKET and $PORT. */
    struct launch *clients, *checks;
    size_t client_count, check_count;
    char *client_cpus;
    /* The servers choose their own address. In a network of its own, such a one is ready as soon as
     * it listens anywhere. */
    bool own_address;
    bool must_exit;  /* a server that just dies of SIGTERM has failed */
    double settle_s; /* how long to wait for a server to be idle, before and after its client */
};

struct reading {
    char *metric;
    double value;        /* NaN if absent */
    struct note *reason; /* why it is absent */
};

/* What a traced run may share with a copy of itself: see sharing.h. */
struct sharing {
    struct strlist files;  /* that it changed or locked, except its own and the @unique ones */
    struct strlist unique; /* temporary files and System V keys that seem to be new in each run */
    struct note *other;    /* the first thing that is shared for certain, or NULL */
    bool changes_files;    /* any at all that outlast the run */
};

/* What one launch did. */
struct outcome {
    struct note *failure; /* NULL if it succeeded, or was cut short because another failed */
    /* A wrong exit status, if the run printed nothing to standard error; otherwise 0. */
    uint64_t quiet_status;
    char *output;        /* only with the job's keep_output */
    char *output_hash;   /* a quick one, without the launch's mask */
    char *output_sha256; /* of the same bytes; only under JOB_TRACE */
    struct products products;
    struct reading *readings;
    size_t reading_count;
    /* A server's readings, except max_rss and context_switches, cover only the time in which it
     * served. That time lay between these two moments of the monotonic clock. */
    double served_from_s, served_to_s;
    bool never_idle; /* the server was still busy when its client was to start, or had ended */
    double life_cpu_s, kernel_s; /* all CPU time and the kernel's, with start-up and shutdown */
    double gauge_ns;    /* the mean time of a fixed piece of work around its turns: see turns.c */
    double unwaited_s;  /* the part of its CPU time that rusage lacks */
    double delayed_s;   /* the time for which it could have run, and did not */
    double contended_s; /* the part of that delay that other processes caused */
    uint64_t emulation_stops; /* how often its processes stopped for an emulated view */
    bool cpu_time_checked;    /* a perf counter has checked its CPU time */
    bool forked;
    bool left_idle, left_busy; /* idle or busy processes outlived the first, and were killed */
    /* ptrace was refused, so /proc was polled. The members below are then incomplete. */
    bool ptrace_refused;

    /* These are set only for a watched or traced job. */
    bool threaded;
    bool ended_by_timer;  /* a process ended right after a timer's signal */
    struct notes crashes; /* of its processes, where the exit status does not show them */

    /* These are set only by JOB_TRACE. A side's own files are those whose path holds its mask. Some
     * lists have a limit, and keep the entries that came first. */
    struct notes warnings;        /* what the sandbox refused, and a stage that failed unseen */
    struct strlist mapped;        /* the files that were mapped as code */
    struct strlist mapped_beside; /* those that shared a process with a file of the side's own */
    struct strlist read;        /* the first MANY_READ_FILES open for reading, and all large ones */
    struct strlist client_read; /* what a server's client has read */
    struct strlist client_mapped; /* and has mapped as code */
    struct strlist outside;       /* files that it looked for, except its own and the system's */
    struct strlist secrets; /* its processes' variables with names of secrets, as NAME=VALUE */
    struct strlist listed;  /* the folders that it listed, except its own and /usr */
    struct strlist written; /* those of its own files that it wrote */
    struct strlist changed; /* the large files that it changed in its view */
    struct sharing sharing; /* with a copy of itself in another lane */
    bool can_be_direct;     /* its emulated view had nothing to redirect but code */
    uint64_t trace_stops;   /* how often its processes stopped for the trace */
    double before_exec_s;   /* the CPU time that it took to set the trace up */
    uint64_t clock_reads;   /* how often it read its own CPU time */
    bool kills;             /* a process sent another SIGKILL */
    bool left_group; /* a process left the process group, so a signal to the group misses it */
};

struct reply {
    uint64_t held;            /* unless 0, this message only announces the pid of a held launch */
    char *error;              /* the runner's own failure */
    struct outcome *outcomes; /* one for each launch, in the job's order */
    size_t count;
};

extern const struct record_type launch_type, job_type, outcome_type, reply_type;

/* Returns the reading of @metric, or NaN if there is none. */
double outcome_value(const struct outcome *outcome, const char *metric);
/* Sets @program and @argv to run @command: directly if it is plain, and otherwise through the
 * shell. The @dir, @env, @view and @home of @launch must be set already. */
void launch_set_command(struct launch *launch, const char *command);
/* Overwrites the empty @to with a deep copy of @from. */
void launch_copy(struct launch *to, const struct launch *from);
void launch_release(struct launch *launch);
void job_release(struct job *job);
void outcome_release(struct outcome *outcome);
void reply_release(struct reply *reply);
