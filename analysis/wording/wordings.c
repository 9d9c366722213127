#include "analysis/wording/wordings.h"

#include <stddef.h>

#include "analysis/study/codes.h"
#include "analysis/wording/finding_wordings.h"

#define IF_HARMLESS "; if copies of it can run at once, --lanes N tries that"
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
    {CODE_CPU_THROTTLED,
     "the cgroup's CPU quota is {quota} where it needs {cpus}, so throttling would distort its "
     "{metric} (raise the quota or use a cpuset in its place, or choose the metric cpu_time)"},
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
    {CODE_CLIENT_FAILED,
     "had a client that {cause}[\nThe server listens on {addresses}.][{output}]"},
    {CODE_SERVER_NOT_READY, "was not ready after {seconds} s (the server must listen on $SOCKET or "
                            "on 127.0.0.1:$PORT, or pass its 'ready' command)[{output}]"},
    {CODE_SERVER_ENDED_EARLY,
     "ended before its client did (the server must stay in the foreground)[{output}]"},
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

#define ALLOW_NAMESPACES "Measure where those are allowed ('fpab doctor' says what forbids them)"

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
     "before. Use mv, which copies the folder in that case, or give a suite's target 'emulate: "
     "true'"},
    {CODE_SANDBOX_MOVE,
     "cannot move or link {path} to {to}, because they lie on two of its overlays. Keep both in "
     "one folder, or use mv, which copies the file in that case"},
    {CODE_SANDBOX_REMOVE,
     "cannot remove or replace the folder {path}: before Linux 6.6, its overlay cannot do that to "
     "a folder that was there before. Remove the folder before you start fpab, or give a suite's "
     "target 'emulate: true'"},
    {CODE_SANDBOX_CALL, "cannot allow {call} without user namespaces. " ALLOW_NAMESPACES},
    {CODE_SANDBOX_COPY, "copies each file before it is changed, and could not: {message}. Work on "
                        "smaller files, or set $TMPDIR to a folder with more room"},
    {CODE_SANDBOX_DATAGRAM, "has no network, and without user namespaces gives no datagram "
                            "sockets, as name servers and UDP need. " OPEN_NETWORK},
    {CODE_SANDBOX_LATE_CHANGE,
     "was not ready for a change[ to {path}], because the first run changed "
     "no file. Make every run do the same work"},
    {CODE_SANDBOX_LISTEN,
     "has no network of its own without user namespaces, and so cannot let it listen on {address}. "
     "Use port 0 or a socket with a short path, or $PORT or $SOCKET for a server that fpab starts"},
    {CODE_SANDBOX_LISTEN_OUTSIDE,
     "cannot keep other machines from {address} here, without user namespaces. Let the server "
     "listen on 127.0.0.1, or add --network"},
    {CODE_SANDBOX_OPEN_FILE, "cannot change {path} through a descriptor that is open only for "
                             "reading, without user namespaces. Let the command work on a copy"},
    {CODE_SANDBOX_LANDLOCK_MOVE, "cannot move or link {path} to {to} without user namespaces. Keep "
                                 "both in one folder, or use mv or cp"},
    {CODE_SANDBOX_SYSTEM_COPY,
     "could not put the rebuilt {path} in place of the system's without user namespaces, so the "
     "wrong code would be measured. " ALLOW_NAMESPACES},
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
     ".sframe, which ld 2.44 and older drop under --gc-sections (try --root with a newer release)"},
    {CODE_OUTPUTS_DIFFER, "invalid: the outputs of '{baseline}' and '{side}' differ" WHEN
                          "[ ({cause})][: see that both do the same work, or if they may differ "
                          "there, set '{key}: false']"},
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
    {CODE_BASELINE_HAS_FRAMES,
     "invalid: " IN_LIBRARY "'{side}' has frames too, so comparing it with '{kept}' cannot show "
     "what they cost. The package, the suite's flags or the compiler keeps "
     "them: remove that setting, or compare with 'omit'"},
    {0},
};

static const struct wording work_signs[] = {
    {CODE_ERRORS_DIFFER, "in standard error"},
    {CODE_SERVER_LOGS_DIFFER, "in the server's standard error"},
    {CODE_FILES_DIFFER, "in the file {path}"},
    {CODE_WRITES_DIFFER, "in how much they write"},
    {CODE_READS_DIFFER, "in how much they read"},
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
    {CODE_FEW_UNWIND_TABLES,
     "too little of its code has unwind tables: build all of it with -fasynchronous-unwind-tables"},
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
    {CODE_TURNS_IN_RESERVE, "the host is quiet, so it starts with whole runs; " TURNS},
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
    {CODE_LANES_NO_QUOTA, "the cgroup's CPU quota is too small for a second"},
    {CODE_LANES_NO_NAMESPACE, "this system forbids the mount namespace that a second needs"},
    {CODE_LANES_SHARE_FILE, "it changes {path}, which lanes would share"},
    {CODE_LANES_SHARE_PATH, "it writes or locks {path}, which lanes would share" IF_HARMLESS},
    {CODE_LANES_SHARE_ADDRESS,
     "it uses the address {address}, which lanes would share" IF_HARMLESS},
    {CODE_LANES_SHARE_OBJECT, "it uses {name}, which lanes would share" IF_HARMLESS},
    {CODE_LANES_SHARE_PROCESSES,
     "it searches for processes and signals them, so it could hit another lane's" IF_HARMLESS},
    {CODE_LANES_UNTRACED,
     "ptrace is refused, so fpab cannot see what lanes would share" IF_HARMLESS},
    {CODE_LANES_FAILED, "{message}"},
    {0},
};

static const struct wording linked_layouts[] = {
    {CODE_ARCH_NOT_LEARNED, "fpab learns only links for x86-64"},
    {CODE_NOT_LEARNED, "its link could not be learned: {message}"},
    {CODE_LEARNED_WRONG, "a learned layout failed its check: {message}"},
    {CODE_OTHER_SIDE_UNLEARNED,
     "its link was not learned on another side, and all sides must get their layouts alike"},
    {0},
};

static const struct wording single_layout[] = {
    {CODE_LAYOUTS_OFF, "--layouts off"},
    {CODE_NOTHING_TO_RELINK, "ready commands cannot be relinked"},
    {CODE_PROGRAMS_UNKNOWN, "it is not known which programs ran"},
    {CODE_LAYOUT_IMPORTED, "imported"},
    {CODE_LAYOUT_PREBUILT, "prebuilt files cannot be relinked"},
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
    {CODE_COUNTS_NOT_ASKED_FOR,
     "'fpab profile --again --instructions on' counts them by function, through Valgrind"},
    {CODE_VALGRIND_MISSING, "install valgrind, and profile again; in a root, 'fpab profile "
                            "--instructions on' installs it"},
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
                           "change may not be the flag's: build both from one version"},
    {CODE_MEMORY_FIXED, "only one side uses {path}, and fpab cannot move it in memory between "
                        "pairs, so the interval includes the luck of where it lies (use a copy on "
                        "a disk, of under 256 MiB, that nothing else is running)"},
    {CODE_START_UP_LEFT_OUT,
     "its server's start-up and shutdown take {share_pct}% of its CPU time, and are left out"},
    {CODE_SOURCE_STALE,
     "its source may be out of date, since {message}. What was measured is what could be had"},
    {CODE_RESULTS_SKIPPED, "left out, as {file} has no time that fpab can use for them: {names}"},
    {0},
};

static const struct wording fixed_inputs[] = {
    {CODE_COPIES_DIFFER, "the copies differ"},
    {CODE_HARD_LINKED, "it has hard links"},
    {CODE_WRITTEN_TO, "it is written to"},
    {CODE_EXCHANGE_FAILED, "{message}"},
    {0},
};

const struct wording_group sentence_wordings[] = {
    {"Why a target failed", target_failures},
    {"Why a workload failed", workload_failures},
    {"What went wrong in one run", run_failures},
    {"What the sandbox refused", sandbox_refusals},
    {"Why a comparison is invalid", invalid},
    {"Where the sides' work differs, if not in standard output", work_signs},
    {"How it shows that a workload works by the clock", clock_signs},
    {"How it shows that the flag had no effect", flag_signs},
    {"Why a comparison is unproven", unproven},
    {"Why a file's frames are unknown", unknown_frames},
    {"Why a file's SFrame is not read", sframe_refusals},
    {"Why else a metric has no figure", no_figure_wordings},
    {"Why a figure is not believed, or a cost that did not show may still be there",
     caveat_wordings},
    {"What holds the time that is not in rebuilt code", time_holder_wordings},
    {"Why a schedule was chosen", schedules},
    {"Why a workload has as many lanes as it has", lanes},
    {"Why the linker makes each layout of a file", linked_layouts},
    {"Why there is a single layout", single_layout},
    {"Why a counter is absent", absent_counters},
    {"Why a profile has no instruction counts", uncounted},
    {"Warnings from measuring", warnings},
    {"Why an input cannot change sides", fixed_inputs},
    {"Notes on the findings", note_wordings},
    {"Why a result is no replicate of others", apart_wordings},
    {"Why a difference has no verdict, or no figure", difference_wordings},
    {"Why a package got its decision", decision_wordings},
    {"Studies of release 0.1.0", other},
    {0},
};
