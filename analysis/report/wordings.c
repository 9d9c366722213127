#include "analysis/report/wordings.h"

#include <stddef.h>

#include "analysis/study/codes.h"

#define WHEN "[ in round {round}][ in the {stage}]"
#define IN_LIBRARY "[in the library '{library}', ]"
#define HOLDER "[{input} in ]{path}"
#define HOT "under '{side}', {share_pct}% of the time is in " HOLDER
#define LANES "{lanes} lanes changed its time by {change_pct}% in the pilot"
#define TURNS "turns of {turn_ms} ms changed its CPU time by {change_pct}% in the pilot"

static const struct wording other[] = {
    {CODE_OTHER, "the study does not say why"},
    {0},
};

static const struct wording target_failures[] = {
    {CODE_SOURCE_FAILED, "{message}"},
    {CODE_PACKAGING_UNUSABLE, "{message}"},
    {CODE_ROOT_FAILED, "its clean root could not be made: {message}"},
    {CODE_BUILD_FAILED, "the '{side}' build failed: {message}"},
    {CODE_LIBRARY_FAILED, "its library '{library}': {cause}"},
    {CODE_RELINK_FAILED, "{message}"},
    {CODE_NO_PRIVATE_HOME,
     "its private home could not be made: {message} (set TMPDIR to a folder with room)"},
    {CODE_OUT_OF_TIME,
     "the total time ran out before its turn (raise --total-time, or go on with --resume)"},
    {CODE_SHARD_MISSING, "shard {shard} of {shards} is missing"},
    {CODE_FILE_DAMAGED,
     "its {file} is damaged (restore it from a copy, or repeat the command with --resume)"},
    {0},
};

static const struct wording workload_failures[] = {
    {CODE_SETUP_FAILED, "its setup under '{side}' {cause}"},
    {CODE_RUN_FAILED, "under '{side}'" WHEN ", it {cause}"},
    {CODE_RESULT_UNREADABLE, "under '{side}'" WHEN ", its own result cannot be read: {message}"},
    {CODE_COUNTER_MISSING, "cannot count {metric}: {cause}"},
    {CODE_SAMPLING_FAILED, "{message}"},
    {0},
};

static const struct wording run_failures[] = {
    {CODE_NOT_STARTED, "could not [enter {folder}][read its stdin {stdin}][trace {traced}][run "
                       "{program}]: {message}"},
    {CODE_BAD_EXIT, "{status}[{output}]"},
    {CODE_TIMED_OUT, "timed out after {seconds} s (raise its timeout if it needs longer)"},
    {CODE_TOO_MUCH_OUTPUT,
     "wrote more than {mib} MiB of output (print less, or send it to a file)"},
    {CODE_OUTPUT_UNREADABLE, "ran, but fpab cannot read its output: {message}"},
    {CODE_CLIENT_FAILED, "had a client that {cause}[{output}]"},
    {CODE_SERVER_NOT_READY, "was not ready after {seconds} s (the server must listen on $SOCKET or "
                            "on 127.0.0.1:$PORT, or pass its 'ready' command)[{output}]"},
    {CODE_SERVER_ENDED_EARLY,
     "ended before its client did (the server must stay in the foreground)"},
    {CODE_SERVER_DID_NOT_STOP, "did not stop within {seconds} s of SIGTERM[{output}]"},
    {CODE_SERVER_KILLED,
     "has a server that dies of SIGTERM, and so writes no profile (it must handle the signal, and "
     "be started by a plain command or with exec)[{output}]"},
    {CODE_CRASHED, "had a process of {program} that {status}"},
    {CODE_ENDED_AT_FAULT,
     "had a process of {program} that caught a fault ({status}) and exited with 0 at once"},
    {CODE_PART_FAILED, "had a process of {program} that {status}, which not every side had"},
    {CODE_HOME_NOT_COPIED, "was stopped: {message}"},
    {CODE_SANDBOX_REFUSED, "failed in fpab's sandbox, which {cause}[{output}]"},
    {0},
};

#define OPEN_NETWORK                                                                               \
    "If that may happen for real, hundreds of times, add --network to 'fpab measure', or "         \
    "'network: true' to the suite's target"

static const struct wording sandbox_refusals[] = {
    {CODE_SANDBOX_NETWORK,
     "has no network and no way to running servers, and kept it from {address}. " OPEN_NETWORK},
    {CODE_SANDBOX_PROCESS, "stopped it from signalling or changing a process that it did not "
                           "start[ ({program})]. " OPEN_NETWORK},
    {CODE_SANDBOX_DEVICE, "hides devices, {path} among them. Use a file in its place, or write a "
                          "suite without 'workdir'"},
    {CODE_SANDBOX_DESCRIPTOR, "does not pass on descriptor {number}. Name a file in its place"},
    {CODE_SANDBOX_READ_ONLY,
     "keeps {path} read-only. Name its folder in the command, as in 'env DIR=FOLDER COMMAND'. "
     "If it is named already, its file system or a mount below it allows no overlay, so work on "
     "a copy in /tmp"},
    {CODE_SANDBOX_MOUNTED,
     "cannot remove or replace {path}, because it is a mount there, or lies beside one. Work in a "
     "folder that has no mount below it"},
    {CODE_SANDBOX_OWNER, "cannot change {path}, because that file or a folder above it has another "
                         "owner or group. Work on a copy of your own"},
    {CODE_SANDBOX_RENAME,
     "cannot rename the folder {path}: its overlay renames files, but no folder that was there "
     "before. Use mv, which copies the folder in that case, or write a suite without 'workdir'"},
    {CODE_SANDBOX_MOVE,
     "cannot move or link {path} to {to}, because they lie on two of its overlays. Keep both in "
     "one folder, or use mv, which copies the file in that case"},
    {CODE_SANDBOX_REMOVE,
     "cannot remove or replace the folder {path}: before Linux 6.6, its overlay cannot do that to "
     "a folder that was there before. Remove the folder before you start fpab"},
    {0},
};

static const struct wording invalid[] = {
    {CODE_FLAG_HAD_NO_EFFECT,
     "invalid: " IN_LIBRARY
     "the builds do not differ as the variants say[ in {path}][ in '{side}'] ({cause}): the build "
     "must call the compiler as $CC or by a plain name such as gcc, and must not reuse objects "
     "that came with the source"},
    {CODE_NO_REBUILT_CODE, "invalid: no rebuilt code ran under '{side}': name the program by its "
                           "path in the build, as in ./prog"},
    {CODE_SYSTEM_LIBRARY_LOADED,
     "invalid: '{side}' loaded the system's {path}, not the rebuilt library: set LD_LIBRARY_PATH "
     "in the workload's env to the folder under $BUILD that holds it"},
    {CODE_BUILDS_NOT_REPEATABLE,
     "invalid: " IN_LIBRARY
     "two builds of '{side}' differ in their frames: make the build repeatable"},
    {CODE_TRAINING_MISSED, "invalid: the training of '{side}' ran none of the files that this "
                           "workload runs: add them to 'train'"},
    {CODE_SFRAME_MISSING,
     "invalid: '{side}' has no SFrame in the files that it runs. It must link with GNU ld and keep "
     ".sframe, which ld 2.44 and older drop under --gc-sections (try --root sid)"},
    {CODE_OUTPUTS_DIFFER, "invalid: the outputs of '{baseline}' and '{side}' differ" WHEN
                          "[: if the workload prints times or addresses, set '{key}: false']"},
    {CODE_SIDES_SHARE_FILE, "invalid: '{side}' ran {path}, which is not that side's alone: install "
                            "below $PREFIX or $BUILD, and not to a fixed place"},
    {CODE_HOT_CODE_NOT_REBUILT,
     "invalid: " HOT ", which this build did not compile with its flags: remove old objects first, "
     "as with 'make clean', and call the compiler as $CC or by a plain name"},
    {CODE_HOT_CODE_OVERRULED,
     "invalid: " HOT
     ", where the package's own setting beats fpab's: remove its pragma or -Xclang flag, or in "
     "Rust force-frame-pointers from its rustflags, as RUSTFLAGS: '' in the target's env does"},
    {CODE_HOT_CODE_REUSES_REGISTER,
     "invalid: " HOT ", in functions that reuse the frame-pointer register in spite of the flag: "
     "remove the pragma or attribute that sets their own"},
    {CODE_MAYBE_NOT_REBUILT,
     "invalid: the flags of '{side}' did not reach " HOLDER
     ", and without sampling fpab cannot tell whether that matters: remove old objects first, as "
     "with 'make clean', or set kernel.perf_event_paranoid to 2"},
    {CODE_OUTSIDE_FILE_CHANGED,
     "invalid: it reads {path}, which something else changed between its runs: keep what workloads "
     "write in their own folder, $TMPDIR or $HOME"},
    {CODE_INPUTS_DIFFER,
     "invalid: its setup gave {path} {least} bytes on one side and {most} on another, so their "
     "work differs: make it from the same data, and see that no part of the setup fails unseen"},
    {CODE_RUNS_BY_CLOCK,
     "invalid: it works for a fixed time ({cause}), so its time cannot change: give it a fixed "
     "amount of work, or a 'report' that reads the rate that it prints"},
    {0},
};

static const struct wording clock_signs[] = {
    {CODE_FOLLOWS_WALL_CLOCK, "it did {less_pct}% less when it was paused"},
    {CODE_FOLLOWS_CPU_CLOCK, "it did {less_pct}% less when its CPU clock ran fast"},
    {CODE_ENDS_BY_TIMER, "a timer ends it"},
    {0},
};

static const struct wording flag_signs[] = {
    {CODE_NO_MORE_FRAMES, "{with} functions have a frame in '{kept}', {without} in '{omitted}'"},
    {CODE_REGISTER_STILL_REUSED,
     "many of its functions reuse the register even where it should be kept"},
    {CODE_FRAMES_STILL_THERE, "most of its functions have a frame even where it should be omitted"},
    {0},
};

static const struct wording unproven[] = {
    {CODE_NOT_BUILT, "fpab did not build these commands"},
    {CODE_IMPORTED, "imported from {tool}"},
    {CODE_TRACING_REFUSED, "tracing is not allowed here, and polling saw no rebuilt code"},
    {CODE_FRAMES_UNKNOWN, "cannot tell for {path}: {cause}"},
    {CODE_LINK_UNSEEN, HOT ", whose link fpab did not see: link it through the compiler"},
    {0},
};

static const struct wording unknown_frames[] = {
    {CODE_OTHER_ARCHITECTURE,
     "it is for {arch}, and fpab reads the frames of x86-64 and aarch64 only"},
    {CODE_NOT_LINKED, "it is not linked: inspect the executable or the shared library"},
    {CODE_NO_UNWIND_TABLES,
     "no function has unwind tables: build with -fasynchronous-unwind-tables"},
    {CODE_FILE_UNREADABLE, "{message}"},
    {CODE_TOO_FEW_FUNCTIONS, "it has too few functions that a frame flag would change"},
    {CODE_FEW_UNWIND_TABLES, "too little of its code has unwind tables"},
    {CODE_ASSEMBLY, "it is assembly, which no frame flag governs"},
    {0},
};

static const struct wording sframe_refusals[] = {
    {CODE_SFRAME_VERSION, "its SFrame has version {version}, and fpab reads 1 to 3: use a newer "
                          "fpab, or older binutils"},
    {CODE_SFRAME_DAMAGED,
     "its SFrame is damaged, or its linker did not merge it: link with GNU ld"},
    {0},
};

static const struct wording no_figure[] = {
    {CODE_HAS_ZEROS, "[{metric}: ]it was zero in some runs, so it has no ratio"},
    {CODE_NOT_MEASURED, "not measured"},
    {CODE_ONLY_RATE_COUNTS, "it works for a fixed time ({cause}), so only what it reports has a "
                            "verdict, and that must be a rate"},
    {0},
};

static const struct wording doubts[] = {
    {CODE_LITTLE_REBUILT, "only {rebuilt_pct}% of its time is in rebuilt code, so the result says "
                          "little about the package[: {cause}]"},
    {CODE_TOTAL_DIFFERS,
     "'{side}' takes {total_pct}% in total, and {typical_pct}% in a typical run: a few runs differ "
     "by far more than the rest (make one run long enough to hold such events)"},
    {CODE_HIDDEN_BY_WAITING,
     "it is on the CPU for {busy_pct}% of its time, and waiting can hide a cost: its CPU time "
     "changed by {cpu_change_pct}% (set 'metric: cpu_time')"},
    {CODE_MAY_RUN_BY_CLOCK,
     "it may work for a fixed time, in which no cost can show: give it a fixed amount of work, or "
     "a 'report' that reads the rate that it prints"},
    {CODE_WORK_CHANGED,
     "it took {sampled_ms} ms when it was sampled for the proof, and {timed_ms} ms in the pairs "
     "(make every run do the same work, whatever earlier ones left)"},
    {CODE_LEFT_BUSY, "a process was still at work long after the command had ended, and was "
                     "killed, so its cost cannot show: make the command wait for it"},
    {CODE_CHILDREN_UNCOUNTED, "its children's CPU time may be missed, as both ptrace and "
                              "perf_event_open are refused: allow one of them"},
    {0},
};

static const struct wording time_holders[] = {
    {CODE_TIME_ELSEWHERE,
     "{share_pct}% is in " HOLDER " (to rebuild that too, make it a target that this one 'uses'; "
     "if it only prepares input, move it to 'setup')"},
    {CODE_TIME_IN_KERNEL, "{share_pct}% is in the kernel, which fpab does not rebuild (give the "
                          "package more to do for each start and system call)"},
    {CODE_TIME_IN_GENERATED, "{share_pct}% is in code that it generates, which no flag reaches "
                             "(add work for its interpreter or its runtime)"},
    {CODE_TIME_IN_EXEMPT, "{share_pct}% is in " HOLDER " (name fewer files in 'keep_own_flags')"},
    {0},
};

static const struct wording schedules[] = {
    {CODE_ASKED_FOR, "asked for"},
    {CODE_IS_SERVER, "a server cannot be stopped while its client waits"},
    {CODE_TIMES_ITSELF, "it times itself, and its clock does not stop with it"},
    {CODE_LEAVES_GROUP,
     "some of its processes leave its process group, and could not be stopped with it"},
    {CODE_SEVERAL_CPUS, "it runs on several CPUs"},
    {CODE_METRIC_DISTORTED, "its primary metric is distorted when it is stopped"},
    {CODE_WAITS,
     "it waits for {waiting_pct}% of its time, and stopping a process does not stop its waits"},
    {CODE_TOO_LARGE_TOGETHER, "the sides do not fit in memory together"},
    {CODE_BREAKS_TOGETHER,
     "it fails or prints something else beside a second copy; do they share a file or a port?"},
    {CODE_FAILED_IN_PILOT, "it failed in the pilot"},
    {CODE_TURNS_SOUND, TURNS},
    {CODE_TURNS_PROJECTED, TURNS ", which had no time to try the longer turns that it chose"},
    {CODE_EVICTS_CACHE, TURNS ", as the sides evict each other's cache"},
    {CODE_WORKS_BY_CLOCK, TURNS ", as it works by the clock"},
    {0},
};

static const struct wording lanes[] = {
    {CODE_LANES_SOUND, LANES},
    {CODE_LANES_DISTURB, LANES ", as they disturb each other"},
    {CODE_LANES_CLASH,
     "it fails or prints something else in several; do they share a file or a port?"},
    {CODE_LANES_NO_CORES, "there were too few cores for a second"},
    {CODE_LANES_NO_MEMORY, "the memory is too small for a second"},
    {CODE_LANES_SHARE_FILE, "it changes {path}, which lanes would share"},
    {CODE_LANES_FAILED, "{message}"},
    {0},
};

static const struct wording single_layout[] = {
    {CODE_LAYOUTS_OFF, "--layouts off"},
    {CODE_NOTHING_TO_RELINK, "ready commands cannot be relinked"},
    {CODE_PROGRAMS_UNKNOWN, "it is not known which programs ran"},
    {CODE_LAYOUT_IMPORTED, "imported"},
    {CODE_LAYOUT_PREBUILT, "prebuilt files cannot be relinked; in fpab's published study, layout "
                           "alone moved a figure with a standard deviation of 1.1 points for the "
                           "median workload, and of over 3 for one in ten"},
    {0},
};

static const struct wording absent_counters[] = {
    {CODE_COUNTER_UNSUPPORTED, "this machine has no such hardware counter"},
    {CODE_COUNTER_FORBIDDEN, "perf_event_open is refused: set kernel.perf_event_paranoid to 2, or "
                             "allow it in the container"},
    {CODE_COUNTER_NEVER_SCHEDULED,
     "the kernel never scheduled the counter: stop other users of the PMU"},
    {CODE_COUNTER_SHARED, "the counter was shared during some runs: stop other users of the PMU"},
    {CODE_COUNTER_FAILED, "the counter could not be opened or read"},
    {0},
};

static const struct wording uncounted[] = {
    {CODE_COUNTS_NOT_ASKED_FOR, "--instructions on counts them by function, through Valgrind"},
    {CODE_VALGRIND_MISSING,
     "install valgrind, and profile again; in a root, --instructions on installs it"},
    {CODE_VALGRIND_FAILED, "under Valgrind it {cause}"},
    {CODE_VALGRIND_SILENT, "Valgrind wrote no counts"},
    {0},
};

static const struct wording warnings[] = {
    {CODE_LOCKSTEP_FORCED, "lockstep was asked for, but {cause}"},
    {CODE_OUTPUTS_UNCHECKED, "the outputs differ (--check-output makes that invalid)"},
    {CODE_RESUMED_AFTER_FAILURE, "resumed after a failure: {cause}"},
    {CODE_LIBRARY_NOT_LOADED,
     "it loads no shared library of '{library}', so that part is not proven"},
    {CODE_RUST_LIBRARY_PREBUILT,
     "Rust's standard library is prebuilt, so it is the same in every variant"},
    {CODE_TRAINED_ON_WORKLOAD,
     "it was trained on the very command that is measured, which flatters PGO and BOLT"},
    {CODE_INPUT_STAYS,
     "each side keeps its own {path} ({cause}), so where that lies in memory may bias the result"},
    {CODE_ONLY_IN_ONE_FILE, "left out, as only {file} has them: {names}"},
    {CODE_SAME_NAME, "left out, as nothing but their places in {file} tells them apart: {names}"},
    {CODE_COMMANDS_DIFFER,
     "'{first}' and '{second}' are compared, as each is its file's only command"},
    {CODE_CRASHES_ALIKE, "on every side alike it {cause}"},
    {CODE_CRASHES_UNSEEN, "the proof is weaker: ptrace is refused, so a crash that a pipeline or a "
                          "parent hides is not seen (allow it in the container)"},
    {CODE_FRAMED_ANYWAY,
     "{share_pct}% of its time is in functions that have a frame under '{side}' too (for alloca or "
     "an aligned stack, or by a pragma or attribute), where the flag can cost nothing"},
    {CODE_SANDBOX_ENDURED,
     "it succeeded, but may do other work than outside fpab's sandbox, which {cause}"},
    {CODE_STAGE_FAILED, "it succeeded, but its process of {program} {status}[{output}]"},
    {CODE_LEFT_IDLE, "it left idle processes behind, which were killed"},
    {CODE_UNWAITED_CHILDREN, "it has children that nobody waits for: their CPU time is counted, "
                             "but rusage lacks it, and so do max_rss and context_switches"},
    {CODE_CPU_SHARED, "CPU {cpus} is shared: other processes kept the workload from running, which "
                      "stretches its wall time (stop them, or choose --cpus)"},
    {CODE_SIBLING_THREADS, "its client is on CPU {client_cpu}, a sibling thread of the server's, "
                           "and slows it (give --cpus another core)"},
    {CODE_START_STAYS, "layouts vary the gaps in {path}, but cannot shift most of its code as a "
                       "whole, as when some of it is aligned to a page"},
    {CODE_MEASURED_AGAIN, "pairs that were lost to damage have been measured again"},
    {CODE_PREBUILT, "prebuilt: the files show their frames, but not that nothing else differs"},
    {CODE_VERSIONS_DIFFER, "the sides have different versions ({baseline} and {version}), so the "
                           "change may not be the flag's"},
    {0},
};

static const struct wording fixed_inputs[] = {
    {CODE_COPIES_DIFFER, "the copies differ"},
    {CODE_HARD_LINKED, "it has hard links"},
    {CODE_WRITTEN_TO, "it is written to"},
    {CODE_EXCHANGE_FAILED, "{message}"},
    {0},
};

static const struct wording notes[] = {
    {CODE_UNFINISHED, "unfinished: repeat the command with --resume"},
    {CODE_UNPROVEN, "unproven: {cause}"},
    {CODE_UNPAIRED, "unpaired: the interval takes the runs as independent, and cannot see what "
                    "changed on the machine between the two sets"},
    {CODE_SINGLE_LAYOUT, "single layout ({cause}): the interval leaves out the luck of the link, "
                         "which can outweigh the flag"},
    {CODE_SEQUENTIAL, "sequential pairs: {cause}"},
    {CODE_ONE_LANE, "one lane: {cause}"},
    {CODE_STOPPED_WHEN_DECIDED, "measured only until the package was decided ('fpab decide' has "
                                "the bounds that allow for that)"},
    {CODE_DECISION_NOT_REACHED, "the time limit came before a decision"},
    {CODE_EXTENDED,
     "extended after its result was seen, which only the intervals of 'fpab decide' allow for"},
    {CODE_TOO_FEW_RUNS, "an interval needs at least three runs a side (repetitions, -count, or "
                        "perf stat with --append or --table)"},
    {CODE_ROUNDED, "its values are rounded, which makes most of the interval: more digits would "
                   "narrow it, and more runs would not"},
    {CODE_PAIRS_NOT_REACHED, "the time limit came before the last pair"},
    {CODE_PRECISION_NOT_REACHED,
     "the time limit came before +/-{precision_pct} points was assured"},
    {CODE_MORE_PAIRS, "about this many more [pairs would settle '{side}'][runs a side would settle "
                      "'{unpaired_side}']: {counts}"},
    {CODE_NOT_COUNTED, "not counted: {metrics} ({cause})"},
    {CODE_OWN_FRAME_FLAG,
     "the package passes a frame-pointer flag of its own ([{once} time][{times} times], as in "
     "'{example}'). fpab overrode it; a distribution's default would not take effect there"},
    {CODE_PROFILED_FUNCTIONS, "functions with a profile from training: {counts}"},
    {CODE_INTERVALS_WIDENED,
     "the intervals are widened so that each workload's {comparisons} comparisons hold together"},
    {CODE_COMPILERS_DIFFER, "The difference is not a frame-pointer effect: '{baseline}' was built "
                            "by {baseline_compiler}, and '{side}' by {compiler}."},
    {CODE_PROOF_WEAKER,
     "the proof is weaker: it shows which code was mapped, and not where the time goes ({cause})"},
    {CODE_COLD_CODE_NOT_REBUILT,
     "the flags did not reach {inputs} in {path}, where it spends next to no time"},
    {CODE_EXEMPT_FILES,
     "these files keep the package's own frame-pointer flags on every side: {files}"},
    {CODE_PAIRS_LOST,
     "pairs lost to damage: {pairs} (repeat the command with --resume to measure them again)"},
    {CODE_DEPENDS_ON_HOST,
     "what '{side}' costs depends on the host's state: {quiet_pct}% while it was quiet, and "
     "{busy_pct}% in the {busy_pairs} of {pairs} pairs in which it ran {slowdown_pct}% slower"},
    {CODE_IN_SOME_REPLICATES, "in some replicates, {cause}"},
    {CODE_SEED_SHARED, "{study} has the seed of {other}, and so the same layouts: the two are not "
                       "independent, and their errors do not average out"},
    {0},
};

static const struct wording apart[] = {
    {CODE_OTHER_SIDES, "it has other sides[ ('{side}' against '{baseline}')]"},
    {CODE_OTHER_SOURCE, "its source is {own}, not {usual}"},
    {CODE_OTHER_COMPILER, "its compiler is {own}, not {usual}"},
    {CODE_OTHER_FLAGS, "its flags are '{own}', not '{usual}'"},
    {CODE_OTHER_BUILD, "its build script, or a file or variable of that, is another"},
    {CODE_OTHER_DEFINITION, "its definition (a command, or a file or variable of one) is another"},
    {CODE_OTHER_METRIC, "its metric is {own}, not {usual}"},
    {CODE_OTHER_LAYOUTS, "it ran on {own}, not on {usual}"},
    {CODE_BEFORE_CHANGE, "it is from before the change of {since}"},
    {CODE_RECHECK, "it measures a night again, and is no night of its own"},
    {0},
};

static const struct wording differences[] = {
    {CODE_OTHER_PROCESSOR, "the two have no processor in common, so a difference may be the "
                           "processor's (measure both on one)"},
    {CODE_NO_COUNTERPART, "not both have an interval for it, on this architecture"},
    {0},
};

static const struct wording decisions[] = {
    {CODE_WITHIN_BUDGET, "all its intervals are within budget"},
    {CODE_OVER_BUDGET, "an interval is wholly over its budget"},
    {CODE_NEAR_BUDGET, "an interval holds its budget"},
    {CODE_TOO_FEW_PAIRS, "it has too few pairs for an interval"},
    {0},
};

const struct wording_group sentence_wordings[] = {
    {"Why a target failed", target_failures},
    {"Why a workload failed", workload_failures},
    {"What went wrong in one run", run_failures},
    {"What the sandbox refused", sandbox_refusals},
    {"Why a comparison is invalid", invalid},
    {"How it shows that a workload works by the clock", clock_signs},
    {"How it shows that the flag had no effect", flag_signs},
    {"Why a comparison is unproven", unproven},
    {"Why a file's frames are unknown", unknown_frames},
    {"Why a file's SFrame is not read", sframe_refusals},
    {"Why else a metric has no figure", no_figure},
    {"Why a cost that did not show may still be there", doubts},
    {"What holds the time that is not in rebuilt code", time_holders},
    {"Why a schedule was chosen", schedules},
    {"Why a workload has as many lanes as it has", lanes},
    {"Why there is a single layout", single_layout},
    {"Why a counter is absent", absent_counters},
    {"Why a profile has no instruction counts", uncounted},
    {"Warnings from measuring", warnings},
    {"Why an input cannot change sides", fixed_inputs},
    {"Notes on the findings", notes},
    {"Why a result is no replicate of others", apart},
    {"Why a difference has no verdict, or no figure", differences},
    {"Why a package got its decision", decisions},
    {"Studies of release 0.1.0", other},
    {0},
};
