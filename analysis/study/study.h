/* A study in memory: the facts that measuring stored. A member's name is its key in the files,
 * which docs/study-format.md describes. */
#pragma once

#include "analysis/base/strlist.h"
#include "analysis/study/factorial.h"
#include "analysis/study/policy.h"
#include "analysis/study/profile.h"
#include "analysis/study/series.h"

#define FPAB_VERSION "0.2.0"
#define DEFAULT_VARIANTS "omit,fp"
enum { STUDY_FORMAT = 1 };

enum schedule { SCHEDULE_AUTO, SCHEDULE_LOCKSTEP, SCHEDULE_SEQUENTIAL };
enum layout_mode { LAYOUTS_AUTO, LAYOUTS_OFF };
enum flag_set { FLAG_SET_NONE, FLAG_SET_FEDORA, FLAG_SET_UBUNTU };
enum proof_status { PROOF_UNPROVEN, PROOF_PROVEN, PROOF_INVALID };
enum workload_state { WORKLOAD_PENDING, WORKLOAD_MEASURING, WORKLOAD_DONE, WORKLOAD_FAILED };
enum stop_reason { STOP_NONE, STOP_PAIRS, STOP_PRECISION, STOP_TIME, STOP_MEAN, STOP_DECIDED };
/* What must be known before measuring ends. */
enum goal { GOAL_WORKLOADS, GOAL_PACKAGES, GOAL_DECISIONS };

extern const char *const schedule_names[];
extern const char *const layout_mode_names[];
extern const char *const flag_set_names[];
extern const char *const proof_status_names[];
extern const char *const workload_state_names[];
extern const char *const stop_reason_names[];
extern const char *const goal_names[];

/* Everything that is decided before the first run. */
struct plan {
    uint64_t seed;
    struct strlist suites;    /* as they were typed */
    struct strlist variants;  /* the sides' labels; the first is the baseline */
    struct side_facts *sides; /* in the same order */
    size_t side_count;
    bool sides_derived;          /* from the labels, since the study's release stored no facts */
    struct factorial *factorial; /* may be NULL */
    struct strlist imports;      /* the files, if it was imported */
    struct strlist ignored;      /* and the keys that told no benchmarks apart */
    struct strlist targets;
    uint64_t shard, shards;     /* from 1; 0 of 0 if it is whole, 0 of N if it was merged */
    struct strlist all_targets; /* of all the shards */
    struct strlist only;
    struct strlist events;
    uint64_t pairs;       /* 0: run to @precision_pct */
    double precision_pct; /* NaN with a fixed count */
    double time_limit_s;  /* NaN: none */
    double total_time_s;  /* for the whole run; NaN: none */
    double margin_pct;
    enum schedule schedule;
    enum layout_mode layouts;
    enum flag_set flag_set; /* unless none, in place of the targets' own */
    char *root;             /* unless NULL, likewise, as is the next */
    char *compiler;
    char *ref;      /* unless NULL, the commit of its one git source */
    bool nightly;   /* it was run into a folder of nights */
    char *rechecks; /* when the night began of which it measures some workloads again; or NULL */
    char *cpus;     /* NULL: fpab chooses */
    bool strict_counters;
    bool minds_totals; /* it does not stop for precision while the totals tell another story */
    enum goal goal;
    struct policy *policy; /* by which it is to be decided, or NULL */
    char *policy_file;     /* as it was typed, or NULL */
    uint64_t lanes;        /* 0 counts as 1 */
    bool auto_lanes;       /* as many as there are free cores for, in place of @lanes */
    bool adjusts;          /* its estimates allow for the offsets of hot functions */
    /* Of `fpab compare`, as its options gave them: */
    char *metric; /* may be NULL */
    bool check_output;
    double timeout_s; /* NaN or 0: the default */
};

/* The names of conditions are stable. These are the ones that logic reads. */
#define CONDITION_VIRTUAL "virtual machine"
#define CONDITION_PMU "hardware counters"
#define CONDITION_TOOLS "missing tools"
#define CONDITION_GOVERNOR "governor"
#define CONDITION_BOOST "boost"

/* One thing about the machine that can hurt a measurement. */
struct condition {
    char *name;
    char *value;
    char *remedy; /* NULL if it does no harm */
};

struct machine {
    char *id;
    char *arch;
    char *kernel;
    char *os;
    char *cpu_model;
    uint64_t cpu_count;
    struct condition *conditions;
    size_t condition_count;
};

struct source_record {
    char *kind;
    char *location;
    char *version;
    char *sha256;
    bool patched;
    struct note *stale; /* why a newer one may exist that could not be fetched, or NULL */
};

/* The clean root in which a target was built. Packages are NAME=VERSION. */
struct root_record {
    char *release;
    struct strlist packages;
    bool runs;                   /* its workloads ran in it too, with */
    struct strlist run_packages; /* these added */
};

struct build_record {
    char *variant;
    char *key;
    char *compiler;
    struct strlist base_flags;
    struct strlist variant_flags;
    uint64_t compilations;
    uint64_t profiled_functions;    /* by PGO or BOLT */
    struct strlist trained;         /* the files in its tree that the training ran */
    struct strlist own_frame_flags; /* "FLAG FILE", as the package passed them */
    struct strlist exempt_files;    /* that the suite lets keep their own flags */
};

/* An ELF file's functions, by what they do with the frame-pointer register. */
struct census {
    char *arch;
    struct note *unknown; /* why the counts could not be taken, or NULL */
    uint64_t framed;
    uint64_t frameless;
    uint64_t reused;
    uint64_t code_bytes;
    char *code_sha256;
    uint64_t eh_frame_bytes; /* with its index; 0 in a study of release 0.1.0, like the next */
    uint64_t sframe_bytes;
};

/* Who made a piece of code. */
enum provenance {
    MADE_ELSEWHERE,   /* the system, or whoever else is outside the build */
    MADE_REBUILT,     /* the compiler, through the shim and with this side's flags */
    MADE_ASSEMBLY,    /* an assembler in this build; no flag governs it */
    MADE_EXEMPT,      /* the compiler, with the package's own flags as the suite allows */
    MADE_MISSED,      /* a compiler without the shim, or before this build */
    MADE_OVERRULED,   /* a compiler whose own settings beat the side's flags */
    MADE_AT_RUN_TIME, /* the program itself */
    MADE_UNKNOWN,     /* the shim compiled for its file, but did not see the link */
};

extern const char *const provenance_names[];

/* Whether the flags should have reached such code, and did not. */
static inline bool provenance_spoils(enum provenance provenance)
{
    return provenance == MADE_MISSED || provenance == MADE_OVERRULED;
}

struct time_holder {
    char *path;
    char *input; /* of its link; NULL for rebuilt code, and for a whole file */
    enum provenance provenance;
    uint64_t samples;
    uint64_t reusing; /* those in functions that reuse the frame-pointer register */
    uint64_t framed;  /* and in those that have a frame */
};

/* Where a side's CPU time goes. */
struct time_split {
    uint64_t frequency; /* of the samples, which are of user space only; 0 if there are none */
    double cpu_s;
    uint64_t lost;
    /* The samples in its four hottest cache lines of code; 0 if unknown. */
    uint64_t in_hottest_lines;
    struct time_holder *holders;
    size_t count;
};

struct object_record {
    char *path;
    char *library; /* the used target that built it; NULL for the package's own and the system's */
    bool rebuilt;
    bool shadows_rebuilt; /* the system's copy of a library that the target built */
    bool prebuilt_code; /* rebuilt, but with the system's static libraries or exempt files in it */
    bool made_outside;  /* some side's build made it, and it lies outside this side's folders */
    bool of_other_side; /* another side's build made it, and this side's did not */
    struct strlist missed; /* the first few inputs of its link that the flags did not reach */
    struct census census;  /* of rebuilt objects only */
};

/* One that has much of the time, and whose offset each pair records. */
struct hot_function {
    char *path;
    char *name;       /* as mangled; may be NULL */
    uint64_t address; /* in the default link */
    uint64_t samples;
};

/* What one side's run of a workload showed. */
struct side_record {
    char *command;
    char *output_sha256;
    bool sampled;   /* its mappings were polled, not traced, so some may be missing */
    bool untrained; /* its training for PGO or BOLT ran none of its files */
    struct object_record *objects;
    size_t object_count;
    struct time_split time;
    struct hot_function *hot; /* the hottest first */
    size_t hot_count;
};

struct absence {
    char *metric;
    struct note *reason;
};

/* A metric that the workload gave itself. */
struct reported_metric {
    char *name;
    char *unit;
    bool higher_is_better;
};

/* How another tool rounded one metric. */
struct rounding {
    char *metric;
    struct numbers steps; /* what the last digit was worth, on each side */
};

struct proof {
    enum proof_status status;
    struct note *reason; /* NULL if proven, or not yet judged */
};

/* What a workload read at its first run, to be compared when the study is resumed. */
struct input_marks {
    struct strlist marks; /* "NAME:CONTENT", each as the start of its hash */
    double from_s, to_s;  /* when that ran, in seconds since 1970 */
};

struct workload_record {
    char *name;
    char *about;
    char *definition_sha256;
    struct input_marks *input_marks; /* may be NULL */
    enum workload_state state;
    struct note *failure;
    struct note *mismatch;  /* the sides did different work, or had different inputs */
    struct note *unsampled; /* why the sides' time could not be sampled, or NULL */
    /* Without samples: how often the baseline was stopped at work, and found in rebuilt files. */
    uint64_t stops, stops_in_rebuilt;
    bool results_compared; /* its runs printed or wrote something, and the sides' was compared */
    bool serving_only;     /* it is a server, measured without its start-up and shutdown */
    struct note *clock;    /* how it showed that it works by the clock, or NULL */
    struct note *undercounted;  /* why some of its work may be missing from its time, or NULL */
    struct proof *stated_proof; /* a release's verdict that the traces cannot give, or NULL */
    struct side_record *sides;
    size_t side_count;
    enum schedule schedule;
    struct note *schedule_reason;
    uint64_t turn_us;
    char *primary;
    char *cpus;     /* of its first lane */
    uint64_t lanes; /* 0 until they have been tried, and in a plan of one lane */
    struct note *lanes_reason;
    struct note *single_layout; /* why layouts were not varied, or NULL */
    uint64_t pairs_per_layout;
    bool unpaired; /* imported: a pair only holds each side's nth run */
    struct rounding *roundings;
    size_t rounding_count;
    struct absence *absent;
    size_t absent_count;
    struct reported_metric *reported;
    size_t reported_count;
    struct notes warnings;
    enum stop_reason stopped_by;
    uint64_t first_pairs;    /* how many it had then */
    uint64_t doublings;      /* of those, asked for later */
    struct series series;    /* stored in samples.jsonl */
    struct profile *profile; /* stored in a file of its own; may be NULL */
    bool profiled;           /* there is such a file, even if it was not read */
};

/* A target that another one uses. */
struct library_record {
    char *name;
    struct source_record source;
    struct root_record *root;    /* may be NULL */
    struct build_record *builds; /* for each side */
    size_t build_count;
};

struct target_record {
    char *name;
    struct note *failure;
    struct source_record source;
    struct root_record *root; /* may be NULL */
    char *later_root;         /* as --root gave it when this target was tried again; or NULL */
    char *build_sha256; /* of its recipe's build, on any machine; NULL if it was not recorded */
    struct build_record *builds;
    size_t build_count;
    bool merged; /* from another study, which had this machine and seed: */
    struct machine machine;
    uint64_t seed;
    struct library_record *uses;
    size_t use_count;
    struct workload_record *workloads;
    size_t workload_count;
    struct strlist damaged_files; /* as found on loading, and not stored */
};

struct study {
    uint64_t format;
    char *fpab_version;
    char *started;
    struct plan plan;
    struct machine machine;
    struct target_record *targets; /* each stored in a folder of its own */
    size_t target_count;
};

extern const struct record_type plan_type, machine_type, source_record_type, root_record_type,
    build_record_type, census_type, time_split_type, hot_function_type, side_record_type,
    absence_type, proof_type, workload_record_type, target_record_type, study_type;

/* Whether @name can be a target's or workload's: it names a folder, and heads a line. */
bool study_name_is_valid(const char *name);
/* Whether @glob matches TARGET, WORKLOAD or TARGET/WORKLOAD. */
bool study_glob_matches(const char *glob, const char *target, const char *workload);
/* The glob for just that @workload of @target, or with NULL for all of them. */
char *study_glob_of(const char *target, const char *workload);
/* Whether one of @globs does, or there is none. */
bool study_selects(const struct strlist *globs, const char *target, const char *workload);

/* The origin of the plan's sides, which all have the same. */
enum origin_kind plan_origin(const struct plan *plan);
/* Its compiler if that is the usual name of one, and so safe to run from anyone's plan; or NULL. */
char *plan_usual_compiler(const struct plan *plan);
/* The comparisons of one workload, which share the 5% chance of error. */
size_t plan_comparisons(const struct plan *plan);

/* For a target of which nothing is known but its @failure, which it takes over. */
struct target_record target_stand_in(const char *name, struct note *failure,
                                     const struct plan *plan);
bool target_is_stand_in(const struct target_record *target);
bool target_has_samples(const struct target_record *target);
const struct machine *target_machine(const struct study *study, const struct target_record *target);
uint64_t target_seed(const struct study *study, const struct target_record *target);
/* The versions of its source and its libraries', each with the start of its hash. */
char *target_describe_sources(const struct target_record *target);
/* Its source if that is a commit, or else that of its only library with one; or NULL. */
const struct source_record *target_commit(const struct target_record *target);
/* Why its source, or that of a library, may be out of date; or NULL. */
const struct note *target_stale_source(const struct target_record *target);
/* "time" for all kinds of time, between which a pilot may choose, and otherwise @metric. */
const char *metric_kind(const char *metric);
/* Whether the study holds each side's build and traced run, from which a proof follows. */
bool workload_has_traces(const struct workload_record *workload, const struct target_record *target,
                         const struct plan *plan);
/* The pairs that it had, and that its samples lack. */
size_t workload_lost_pairs(const struct workload_record *workload);

/* Of the side's whole CPU time, the kernel's included. */
double time_share_pct(const struct time_split *split, uint64_t samples);
uint64_t census_functions(const struct census *census);
/* The sum over the objects that @library built, or with NULL the package. It owns no strings. */
struct census side_record_total(const struct side_record *side, const char *library);
/* NULL if @metric is one of fpab's own. */
const struct reported_metric *workload_reported(const struct workload_record *workload,
                                                const char *metric);
/* Keeps the first reason given for each metric. */
void workload_record_absent(struct workload_record *workload, const char *metric,
                            const struct note *reason);

void proof_release(struct proof *proof);
void plan_release(struct plan *plan);
void machine_release(struct machine *machine);
void census_release(struct census *census);
void source_record_release(struct source_record *source);
void side_record_release(struct side_record *side);
void workload_record_release(struct workload_record *workload);
void study_release(struct study *study);
