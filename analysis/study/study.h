/* A study in memory: the facts that measuring stored, and no conclusions. A study has a plan and
 * targets. A target has a build for each side, and workloads. A workload has a record of each side
 * and a series of pairs. docs/glossary.md defines these words.
 *
 * A member's name is its key in the stored files, so it cannot change. To store a new one, add a
 * row to the struct's table in study.c. It reads as zero, NULL or NaN from older studies. An array
 * by side is in the plan's order, with the baseline first. */
#pragma once

#include "analysis/study/change.h"
#include "analysis/study/input_list.h"
#include "analysis/study/names.h"
#include "analysis/study/phases.h"
#include "analysis/study/policy.h"
#include "analysis/study/profile.h"
#include "analysis/study/series.h"
#include "analysis/study/side.h"

#define FPAB_VERSION "0.2.0"
#define DEFAULT_VARIANTS "omit,fp"
enum { STUDY_FORMAT = 1 };

/* How the sides of a pair share a CPU: in lockstep they take short turns, and in sequence each runs
 * to its end. */
enum schedule { SCHEDULE_AUTO, SCHEDULE_LOCKSTEP, SCHEDULE_SEQUENTIAL };
enum layout_mode { LAYOUTS_AUTO, LAYOUTS_OFF };
/* The distribution whose default compiler flags all sides get. */
enum flag_set { FLAG_SET_NONE, FLAG_SET_FEDORA, FLAG_SET_UBUNTU };
enum proof_status { PROOF_UNPROVEN, PROOF_PROVEN, PROOF_INVALID };
enum workload_state { WORKLOAD_PENDING, WORKLOAD_MEASURING, WORKLOAD_DONE, WORKLOAD_FAILED };
/* Why measuring a workload ended: it had the planned pairs, it or its package's mean was precise
 * enough, its time was up, or its package was decided. Under `fpab check`, it may instead be
 * clearly within the limit or over it, or the check may have failed for another reason. */
enum stop_reason {
    STOP_NONE,
    STOP_PAIRS,
    STOP_PRECISION,
    STOP_TIME,
    STOP_MEAN,
    STOP_DECIDED,
    STOP_WITHIN,
    STOP_OVER,
    STOP_MOOT
};
/* What must be known before measuring ends: each workload's overhead, each package's mean, or each
 * package's decision. */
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
    uint64_t seed;            /* fixes the order of runs and the layouts */
    struct strlist suites;    /* the suites' names or paths, as they were typed */
    struct strlist variants;  /* the sides' labels; the first is the baseline */
    struct side_facts *sides; /* what each side is, in the order of @variants */
    size_t side_count;
    bool sides_derived;          /* release 0.1.0 stored no @sides, so they come from the labels */
    struct factorial *factorial; /* NULL unless four sides cross two differences */
    struct code_change *change;  /* NULL unless `fpab check` made the study */
    struct strlist imports;      /* the names of the files that `fpab import` read */
    struct strlist ignored;      /* the keys that `fpab import --ignore` named */
    struct strlist targets;      /* the names of the targets in this study */
    /* This study is part number @shard, counted from 1, of a run that is split into @shards. Both
     * are 0 if it is not split, and @shard alone is 0 once the parts are merged. */
    uint64_t shard, shards;
    struct strlist all_targets; /* the names of the targets of all shards */
    struct strlist only;        /* the globs that choose workloads; empty for all */
    struct strlist events;      /* the counters that were asked for */
    uint64_t pairs;       /* for each workload; 0 to measure until @precision_pct is reached */
    double precision_pct; /* the half-width that the interval aims at; NaN if @pairs is set */
    double time_limit_s;  /* for each workload; NaN for no limit */
    /* The time limit ends no workload that has fewer units than this. It is 0 if the user gave the
     * limit. A unit is a layout, or a pair where there is only one layout. */
    uint64_t least_units;
    double total_time_s; /* for the whole run; NaN for no limit */
    double margin_pct;   /* a change within this, either way, is negligible */
    enum schedule schedule;
    enum layout_mode layouts;
    enum flag_set flag_set; /* replaces each target's own, unless it is FLAG_SET_NONE */
    char *root;             /* the clean root that replaces each target's own, or NULL */
    char *compiler;         /* the compiler that replaces each target's own, or NULL */
    char *ref;              /* the commit at which to build the suite's one git source, or NULL */
    bool nightly;           /* it was run into a folder that collects a study each night */
    /* A recheck measures again the workloads whose cost looked high in a nightly study. In a
     * recheck, this is the time at which that nightly study started. Otherwise it is NULL. */
    char *rechecks;
    char *cpus;           /* the CPUs on which it may measure, as in "2-5"; NULL if fpab chooses */
    bool strict_counters; /* a counter that cannot be read fails the workload */
    /* Measuring does not stop for precision while the ratio of the sides' total times contradicts
     * the trimmed mean: see stopping_rule_total_differs(). */
    bool minds_totals;
    enum goal goal;
    struct policy *policy; /* the policy by which to decide, or NULL */
    char *policy_file;     /* the path of that policy as it was typed, or NULL */
    uint64_t lanes;        /* how many pairs may run at once, on different cores; 0 counts as 1 */
    bool auto_lanes;       /* use as many lanes as there are free cores for, in place of @lanes */
    bool adjusts;          /* its estimates allow for where hot functions start in a cache line */
    /* `fpab measure` wrote its suite. Its user has only that command's options, and no keys. */
    bool by_measure;
    /* Only for `fpab compare`: */
    char *metric;      /* the primary metric, or NULL for the default */
    bool check_output; /* the commands must print the same */
    double timeout_s;  /* for one run; NaN or 0 for the default */
};

/* The names of conditions are stable. These are the ones that logic reads. */
#define CONDITION_VIRTUAL "virtual machine"
#define CONDITION_PMU "hardware counters"
#define CONDITION_TOOLS "missing tools"
#define CONDITION_NAMESPACES "user namespaces"
#define CONDITION_GOVERNOR "governor"
#define CONDITION_BOOST "boost"

/* One thing about the machine that can hurt a measurement. */
struct condition {
    char *name;
    char *value;
    char *remedy; /* how to improve it; NULL if its value does no harm */
};

struct machine {
    char *id; /* tells machines apart without giving their names away */
    char *arch;
    char *kernel;
    char *os;
    char *cpu_model; /* of the cores that were measured on */
    char *core_kind; /* their kind, as processor.h names it; NULL unless the machine mixes kinds */
    uint64_t cpu_count;
    struct condition *conditions;
    size_t condition_count;
};

/* Where a target's source came from. */
struct source_record {
    char *kind;
    char *location;
    char *version;
    char *sha256;
    bool patched;       /* the suite applied patches to it */
    struct note *stale; /* why a newer version may exist that could not be fetched, or NULL */
};

/* The clean root in which a target was built: a minimal system of some distribution. */
struct root_record {
    char *release;
    struct strlist packages;     /* those installed for the build, each as NAME=VERSION */
    bool runs;                   /* the workloads ran in the root too */
    struct strlist run_packages; /* those installed in addition for the workloads */
};

/* The build of one side of a target. */
struct build_record {
    char *variant;                /* the side's label */
    char *key;                    /* names the build in the cache */
    char *compiler;               /* the compiler's own description of its version */
    struct strlist base_flags;    /* the flags that all sides have */
    struct strlist variant_flags; /* the flags of this side alone */
    uint64_t compilations; /* how many went through the shim, fpab's wrapper of the compiler */
    uint64_t profiled_functions; /* how many functions PGO or BOLT had a profile for */
    struct strlist trained;      /* the built files that ran during the training for PGO or BOLT */
    /* Each frame flag that the package itself passed, as "FLAG FILE". */
    struct strlist own_frame_flags;
    struct strlist exempt_files; /* the source files that the suite lets keep their own flags */
    /* Whether a packaging's build asks for frame pointers without fpab: by the flags that the
     * distribution gives every package, and by those with which this one compiles most of its
     * files. FRAMES_DEFAULT if that is not known. */
    enum frames distro_frames, package_frames;
};

/* Counts an ELF file's functions by what they do with the frame-pointer register. */
struct census {
    char *arch;
    struct note *unknown; /* why the counts could not be taken, or NULL */
    uint64_t framed;      /* they set up a frame */
    uint64_t frameless;   /* they leave the register alone */
    uint64_t reused;      /* they use it for data, which breaks a stack walk */
    uint64_t code_bytes;
    char *code_sha256;
    uint64_t eh_frame_bytes; /* the unwind tables with their index; 0 in a study of release 0.1.0 */
    uint64_t sframe_bytes;   /* the SFrame tables; 0 in a study of release 0.1.0 */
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

/* A piece of code in which a side spent time: a file, or a part of one with its own provenance. */
struct time_holder {
    char *path;
    char *input; /* the input of the link that brought it; NULL for rebuilt code or a whole file */
    enum provenance provenance;
    uint64_t samples;
    uint64_t reusing; /* the samples in functions that use the frame-pointer register for data */
    uint64_t framed;  /* the samples in functions that have a frame */
};

/* Where a side's CPU time goes, from samples of user space in an untimed run. */
struct time_split {
    uint64_t frequency; /* samples a second; 0 if the side was not sampled */
    double cpu_s;       /* the CPU time of the sampled run, the kernel's included */
    uint64_t lost;      /* the samples that the kernel dropped */
    /* The samples in its four hottest cache lines of code; 0 if unknown. */
    uint64_t in_hottest_lines;
    struct time_holder *holders;
    size_t count;
};

/* How the layouts of one file were made. Both ways give the same distribution of layouts. */
struct layout_method {
    bool learned;         /* fpab wrote them itself; otherwise the linker made each */
    struct note *why_not; /* why they were not learned, or NULL */
    /* If learned: the size of a layout, and how long the linker and fpab took to make the same. */
    uint64_t file_bytes;
    double link_s, write_s;
};

/* An ELF file that a workload mapped. */
struct object_record {
    char *path;
    char *library;        /* the used target that built it; NULL if the package or the system did */
    bool rebuilt;         /* this side's build made it */
    bool shadows_rebuilt; /* it is the system's copy of a library that the target built */
    bool prebuilt_code; /* it is rebuilt, but holds the system's static libraries or exempt files */
    bool made_outside;  /* some side's build made it, and it lies outside this side's folders */
    bool of_other_side; /* another side's build made it, and this side's did not */
    struct strlist missed; /* the first few inputs of its link that the flags did not reach */
    struct census census;  /* only if it is rebuilt */
    struct layout_method *layouts; /* NULL unless layouts vary it, and in older studies */
};

/* A function with much of the time. Each pair records where it starts in a cache line. */
struct hot_function {
    char *path;
    char *name;       /* as mangled; may be NULL */
    uint64_t address; /* in the default link */
    uint64_t samples;
};

/* What one side's run of a workload showed. */
struct side_record {
    char *command;
    char *output_sha256; /* of its standard output; NULL until it has run */
    bool sampled;        /* its mappings were polled and not traced, so some files may be missing */
    bool untrained;      /* the training for PGO or BOLT ran none of the files that it maps */
    struct object_record *objects;
    size_t object_count;
    struct time_split time;
    struct hot_function *hot; /* the hottest first */
    size_t hot_count;
};

/* A metric that was asked for and could not be counted. */
struct absence {
    char *metric;
    struct note *reason;
};

/* A metric that the workload prints itself, such as requests a second. */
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

/* Whether a comparison measures what it claims. See analysis/proof/proof.h. */
struct proof {
    enum proof_status status;
    struct note *reason; /* NULL if proven, or not yet judged */
};

/* Hashes of the files that a workload read in its first run, so that --resume notices changes. */
struct input_marks {
    struct strlist marks; /* "NAME:CONTENT", each as the start of its hash */
    double from_s, to_s;  /* when that run began and ended, in seconds since 1970 */
};

struct workload_record {
    char *name;
    char *about;                     /* the suite's description of it, or NULL */
    char *definition_sha256;         /* changes with the workload's definition in the suite */
    struct input_marks *input_marks; /* may be NULL */
    struct input_list *inputs; /* NULL until it has run, and for a recipe that comes with fpab */
    enum workload_state state;
    struct note *failure;   /* why it failed, or NULL */
    struct note *mismatch;  /* how the sides did different work or had different inputs, or NULL */
    struct note *unsampled; /* why the sides' time could not be sampled, or NULL */
    /* If it could not be sampled: how often the baseline was interrupted to see where it ran, and
     * how often that was in a rebuilt file. */
    uint64_t stops, stops_in_rebuilt;
    /* Its runs printed or wrote something, which was compared between the sides. */
    bool results_compared;
    bool serving_only;         /* it is a server, measured without its start-up and shutdown */
    struct note *clock;        /* how it showed that it runs for a fixed time, or NULL */
    struct note *undercounted; /* why some of its work may be missing from its time, or NULL */
    /* The verdict of release 0.1.0, if today's rules lack the data to judge; otherwise NULL. */
    struct proof *stated_proof;
    struct side_record *sides; /* by side; empty until the workload has run */
    size_t side_count;
    enum schedule schedule;
    struct note *schedule_reason; /* why it has that schedule */
    uint64_t turn_us;             /* how long each side runs at a time in lockstep */
    char *primary;                /* the metric on which its verdict and its decision rest */
    char *cpus;                   /* the CPUs of its first lane */
    uint64_t lanes; /* how many pairs ran at once; 0 until tried, or if the plan has one lane */
    struct note *lanes_reason;  /* why it has that many */
    struct note *single_layout; /* why layouts were not varied, or NULL */
    uint64_t pairs_per_layout;
    bool unpaired;              /* it was imported, so a pair only holds each side's nth run */
    struct rounding *roundings; /* only if it was imported */
    size_t rounding_count;
    struct absence *absent;
    size_t absent_count;
    struct reported_metric *reported;
    size_t reported_count;
    struct notes warnings;
    struct changed_functions *functions; /* only under `fpab check`, once it has run; or NULL */
    enum stop_reason stopped_by;
    uint64_t first_pairs; /* how many pairs it had when it first stopped */
    uint64_t doublings;   /* how often --extend has doubled that number since */
    struct series series; /* the pairs, which are stored in samples.jsonl */
    /* Stored in a file of its own; NULL if there is none or it was not read. */
    struct profile *profile;
    bool profiled; /* that file exists; this is not stored */
};

/* A target that another one uses as a library. */
struct library_record {
    char *name;
    struct source_record source;
    struct root_record *root;    /* may be NULL */
    struct build_record *builds; /* for each side */
    size_t build_count;
};

/* One package, with its builds and its workloads. */
struct target_record {
    char *name;
    struct note *failure; /* why the whole target failed, or NULL */
    struct source_record source;
    struct root_record *root; /* NULL if it was built on the host */
    /* It did without namespaces, because the system forbade them or the suite has `emulate`. */
    bool without_namespaces;
    char *later_root; /* the --root with which it was tried again after a failure, or NULL */
    /* A hash of how the suite builds the target, which is the same on any machine; or NULL. */
    char *build_sha256;
    struct build_record *builds; /* by side; empty until it is built */
    size_t build_count;
    /* It was measured in another study, which had the following @machine and @seed. Read both
     * through target_machine() and target_seed(). */
    bool merged;
    struct machine machine;
    uint64_t seed;
    struct library_record *uses; /* the other targets that it uses as libraries */
    size_t use_count;
    struct workload_record *workloads;
    size_t workload_count;
    /* The names of its files that loading found damaged; this is not stored. */
    struct strlist damaged_files;
};

struct study {
    uint64_t format;
    char *fpab_version;
    char *started; /* in UTC, as in "2026-01-31T02:00:00Z" */
    struct plan plan;
    struct machine machine;
    struct phases phases;          /* stored in a file of their own */
    struct target_record *targets; /* each stored in a folder of its own */
    size_t target_count;
};

extern const struct record_type plan_type, machine_type, source_record_type, root_record_type,
    build_record_type, census_type, time_split_type, hot_function_type, side_record_type,
    absence_type, workload_record_type, target_record_type, study_type;

/* The origin of the plan's sides, which all have the same. */
enum origin_kind plan_origin(const struct plan *plan);
/* The plan's compiler if it has a usual name, such as "gcc-14", and so is safe to run from anyone's
 * plan. Otherwise NULL. */
char *plan_usual_compiler(const struct plan *plan);
/* The first side that is built from the same commit as @side. Sides must do the same work as that
 * one, and their frames are proven against it. It is the baseline unless the plan has a change. */
size_t plan_first_of_commit(const struct plan *plan, size_t side);
/* How many comparisons each workload has. They share the 5% chance of error. */
size_t plan_comparisons(const struct plan *plan);

/* A record for a target of which nothing is known but its @failure, which it takes over. */
struct target_record target_stand_in(const char *name, struct note *failure,
                                     const struct plan *plan);
/* A stand-in for number @index of the plan's @all_targets, whose shard is missing. */
struct target_record shards_stand_in(const struct plan *plan, size_t index);
/* Whether @target is such a record, because its shard is missing or its file is damaged. */
bool target_is_stand_in(const struct target_record *target);
/* The workload of @target that has this @name, or NULL. */
const struct workload_record *target_find_workload(const struct target_record *target,
                                                   const char *name);
bool target_has_samples(const struct target_record *target);
const struct machine *target_machine(const struct study *study, const struct target_record *target);
uint64_t target_seed(const struct study *study, const struct target_record *target);
/* The versions of the target's source and its libraries', each with the start of its hash. */
char *target_describe_sources(const struct target_record *target);
/* The target's source if that is a git commit, or else that of its only such library; or NULL. */
const struct source_record *target_commit(const struct target_record *target);
/* Why the target's source, or that of a library, may be out of date; or NULL. */
const struct note *target_stale_source(const struct target_record *target);
/* Returns "time" for a @metric whose name ends in "_time", and otherwise @metric. Studies of one
 * workload may differ in which kind of time is their primary metric. */
const char *metric_kind(const char *metric);
/* Whether the study holds each side's build and traced run, from which a proof follows. */
bool workload_has_traces(const struct workload_record *workload, const struct target_record *target,
                         const struct plan *plan);
/* How many pairs of @workload were lost because its samples file was damaged. */
size_t workload_lost_pairs(const struct workload_record *workload);

/* The share of a side's whole CPU time, the kernel's included, that so many @samples stand for. */
double time_share_pct(const struct time_split *split, uint64_t samples);
uint64_t census_functions(const struct census *census);
/* The sum of the counts of the files that @library built, or the package if that is NULL. The
 * result needs no release. */
struct census side_record_total(const struct side_record *side, const char *library);
/* The description of @metric if the workload reports it itself, or NULL if fpab measures it. */
const struct reported_metric *workload_reported(const struct workload_record *workload,
                                                const char *metric);
/* Records why @metric was not counted, unless it has a reason already. It copies both. */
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
