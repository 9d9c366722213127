#include "analysis/report/sentences.h"

#include <string.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"

/* In a text, {NAME} is that detail and {cause} is the cause's sentence. What stands in [brackets]
 * is left out unless the note has the detail in it. */
struct wording {
    const char *code;
    const char *text;
};

#define WHEN "[ in round {round}][ in the {stage}]"
#define IN_LIBRARY "[in the library '{library}', ]"
#define HOLDER "[{input} in ]{path}"
#define HOT "under '{side}', {share_pct}% of the time is in " HOLDER
#define LANES "{lanes} lanes changed its time by {change_pct}% in the pilot"
#define TURNS "turns of {turn_ms} ms changed its CPU time by {change_pct}% in the pilot"

static const struct wording sentences[] = {
    {CODE_OTHER, "the study does not say why"},

    {CODE_SOURCE_FAILED, "{message}"},
    {CODE_PACKAGING_UNUSABLE, "{message}"},
    {CODE_ROOT_FAILED, "its clean root could not be made: {message}"},
    {CODE_BUILD_FAILED, "the '{side}' build failed: {message}"},
    {CODE_LIBRARY_FAILED, "its library '{library}': {cause}"},
    {CODE_RELINK_FAILED, "{message}"},
    {CODE_OUT_OF_TIME,
     "the total time ran out before its turn (raise --total-time, or go on with --resume)"},
    {CODE_SHARD_MISSING, "shard {shard} of {shards} is missing"},

    {CODE_FILE_DAMAGED,
     "its {file} is damaged (restore it from a copy, or repeat the command with --resume)"},

    {CODE_SETUP_FAILED, "its setup under '{side}' {cause}"},
    {CODE_RUN_FAILED, "under '{side}'" WHEN ", it {cause}"},
    {CODE_RESULT_UNREADABLE, "under '{side}'" WHEN ", its own result cannot be read: {message}"},
    {CODE_COUNTER_MISSING, "cannot count {metric}: {cause}"},
    {CODE_SAMPLING_FAILED, "{message}"},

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
    {CODE_FOLLOWS_WALL_CLOCK, "it did {less_pct}% less when it was paused"},
    {CODE_FOLLOWS_CPU_CLOCK, "it did {less_pct}% less when its CPU clock ran fast"},
    {CODE_ENDS_BY_TIMER, "a timer ends it"},

    {CODE_NO_MORE_FRAMES, "{with} functions have a frame in '{kept}', {without} in '{omitted}'"},
    {CODE_REGISTER_STILL_REUSED,
     "many of its functions reuse the register even where it should be kept"},
    {CODE_FRAMES_STILL_THERE, "most of its functions have a frame even where it should be omitted"},

    {CODE_NOT_BUILT, "fpab did not build these commands"},
    {CODE_IMPORTED, "imported from {tool}"},
    {CODE_TRACING_REFUSED, "tracing is not allowed here, and polling saw no rebuilt code"},
    {CODE_FRAMES_UNKNOWN, "cannot tell for {path}: {cause}"},

    {CODE_LINK_UNSEEN, HOT ", whose link fpab did not see: link it through the compiler"},

    {CODE_OTHER_ARCHITECTURE,
     "it is for {arch}, and fpab reads the frames of x86-64 and aarch64 only"},
    {CODE_NOT_LINKED, "it is not linked: inspect the executable or the shared library"},
    {CODE_NO_UNWIND_TABLES,
     "no function has unwind tables: build with -fasynchronous-unwind-tables"},
    {CODE_FILE_UNREADABLE, "{message}"},
    {CODE_TOO_FEW_FUNCTIONS, "it has too few functions that a frame flag would change"},
    {CODE_FEW_UNWIND_TABLES, "too little of its code has unwind tables"},
    {CODE_ASSEMBLY, "it is assembly, which no frame flag governs"},
    {CODE_SFRAME_VERSION, "its SFrame has version {version}, and fpab reads 1 to 3: use a newer "
                          "fpab, or older binutils"},
    {CODE_SFRAME_DAMAGED,
     "its SFrame is damaged, or its linker did not merge it: link with GNU ld"},

    {CODE_HAS_ZEROS, "[{metric}: ]it was zero in some runs, so it has no ratio"},
    {CODE_NOT_MEASURED, "not measured"},

    {CODE_ONLY_RATE_COUNTS, "it works for a fixed time ({cause}), so only what it reports has a "
                            "verdict, and that must be a rate"},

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
    {CODE_TIME_ELSEWHERE,
     "{share_pct}% is in " HOLDER " (to rebuild that too, make it a target that this one 'uses'; "
     "if it only prepares input, move it to 'setup')"},
    {CODE_TIME_IN_KERNEL, "{share_pct}% is in the kernel, which fpab does not rebuild (give the "
                          "package more to do for each start and system call)"},
    {CODE_TIME_IN_GENERATED, "{share_pct}% is in code that it generates, which no flag reaches "
                             "(add work for its interpreter or its runtime)"},
    {CODE_TIME_IN_EXEMPT, "{share_pct}% is in " HOLDER " (name fewer files in 'keep_own_flags')"},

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

    {CODE_LANES_SOUND, LANES},
    {CODE_LANES_DISTURB, LANES ", as they disturb each other"},
    {CODE_LANES_CLASH,
     "it fails or prints something else in several; do they share a file or a port?"},
    {CODE_LANES_NO_CORES, "there were too few cores for a second"},
    {CODE_LANES_NO_MEMORY, "the memory is too small for a second"},
    {CODE_LANES_SHARE_FILE, "it changes {path}, which lanes would share"},
    {CODE_LANES_FAILED, "{message}"},

    {CODE_LAYOUTS_OFF, "--layouts off"},
    {CODE_NOTHING_TO_RELINK, "ready commands cannot be relinked"},
    {CODE_PROGRAMS_UNKNOWN, "it is not known which programs ran"},
    {CODE_LAYOUT_IMPORTED, "imported"},
    {CODE_LAYOUT_PREBUILT, "prebuilt files cannot be relinked; in fpab's published study, layout "
                           "alone moved a figure with a standard deviation of 1.1 points for the "
                           "median workload, and of over 3 for one in ten"},

    {CODE_COUNTER_UNSUPPORTED, "this machine has no such hardware counter"},
    {CODE_COUNTER_FORBIDDEN, "perf_event_open is refused: set kernel.perf_event_paranoid to 2, or "
                             "allow it in the container"},
    {CODE_COUNTER_NEVER_SCHEDULED,
     "the kernel never scheduled the counter: stop other users of the PMU"},
    {CODE_COUNTER_SHARED, "the counter was shared during some runs: stop other users of the PMU"},
    {CODE_COUNTER_FAILED, "the counter could not be opened or read"},

    {CODE_COUNTS_NOT_ASKED_FOR, "--instructions on counts them by function, through Valgrind"},
    {CODE_VALGRIND_MISSING, "install valgrind, and profile again; in a root, --instructions on installs it"},
    {CODE_VALGRIND_FAILED, "under Valgrind it {cause}"},
    {CODE_VALGRIND_SILENT, "Valgrind wrote no counts"},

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

    {CODE_COPIES_DIFFER, "the copies differ"},
    {CODE_HARD_LINKED, "it has hard links"},
    {CODE_WRITTEN_TO, "it is written to"},
    {CODE_EXCHANGE_FAILED, "{message}"},

    {CODE_UNFINISHED, "unfinished: repeat the command with --resume"},
    {CODE_UNPROVEN, "unproven: {cause}"},
    {CODE_UNPAIRED, "unpaired: the interval takes the runs as independent, and cannot see what "
                    "changed on the machine between the two sets"},
    {CODE_SINGLE_LAYOUT, "single layout ({cause}): the interval leaves out the luck of the link, "
                         "which can outweigh the flag"},
    {CODE_SEQUENTIAL, "sequential pairs: {cause}"},
    {CODE_EXTENDED,
     "extended after its result was seen, which only the intervals of 'fpab decide' allow for"},
    {CODE_PROOF_WEAKER,
     "the proof is weaker: it shows which code was mapped, and not where the time goes ({cause})"},
    {CODE_COLD_CODE_NOT_REBUILT,
     "the flags did not reach {inputs} in {path}, where it spends next to no time"},
    {CODE_EXEMPT_FILES,
     "these files keep the package's own frame-pointer flags on every side: {files}"},
    {CODE_PAIRS_LOST,
     "pairs lost to damage: {pairs} (repeat the command with --resume to measure them again)"},
    {CODE_TOO_FEW_RUNS, "an interval needs at least three runs a side (repetitions, -count, or "
                        "perf stat with --append or --table)"},
    {CODE_ROUNDED, "its values are rounded, which makes most of the interval: more digits would "
                   "narrow it, and more runs would not"},
    {CODE_ONE_LANE, "one lane: {cause}"},
    {CODE_STOPPED_WHEN_DECIDED, "measured only until the package was decided ('fpab decide' has "
                                "the bounds that allow for that)"},
    {CODE_DECISION_NOT_REACHED, "the time limit came before a decision"},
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
    {CODE_DEPENDS_ON_HOST,
     "what '{side}' costs depends on the host's state: {quiet_pct}% while it was quiet, and "
     "{busy_pct}% in the {busy_pairs} of {pairs} pairs in which it ran {slowdown_pct}% slower"},
    {CODE_IN_SOME_REPLICATES, "in some replicates, {cause}"},
    {CODE_SEED_SHARED, "{study} has the seed of {other}, and so the same layouts: the two are not "
                       "independent, and their errors do not average out"},

    {CODE_OTHER_SIDES, "it has other sides[ ('{side}' against '{baseline}')]"},
    {CODE_OTHER_SOURCE, "its source is {own}, not {usual}"},
    {CODE_BEFORE_CHANGE, "it is from before the change of {since}"},
    {CODE_RECHECK, "it measures a night again, and is no night of its own"},
    {CODE_OTHER_COMPILER, "its compiler is {own}, not {usual}"},
    {CODE_OTHER_FLAGS, "its flags are '{own}', not '{usual}'"},
    {CODE_OTHER_BUILD, "its build script, or a file or variable of that, is another"},
    {CODE_OTHER_DEFINITION, "its definition (a command, or a file or variable of one) is another"},
    {CODE_OTHER_METRIC, "its metric is {own}, not {usual}"},
    {CODE_OTHER_LAYOUTS, "it ran on {own}, not on {usual}"},
    {CODE_TOO_FEW_PAIRS, "it has too few pairs for an interval"},
    {CODE_OTHER_PROCESSOR, "the two have no processor in common, so a difference may be the "
                           "processor's (measure both on one)"},
    {CODE_NO_COUNTERPART, "not both have an interval for it, on this architecture"},
    {0},
};

#define MACHINES "The packages were measured on {machines} machines, each on one. "

static const struct wording threats[] = {
    {CODE_ONE_SETTING, "The figures hold for this processor, this compiler and these workloads. "
                       "The packages are no random sample of a distribution."},
    {CODE_PROCESSORS_NO_SAMPLE,
     "The {processors} processors are those that were at hand. The range for another holds only "
     "for one that is no less like them than they are like each other, and for this compiler and "
     "these workloads."},
    {CODE_MODEL_UNKNOWN, "Studies that do not name their processor's family and model count as "
                         "one processor, which may be several, or one of the others."},
    {CODE_DEPENDS_ON_HOST, "The cost depends on how busy the host is, so another sitting may find "
                           "another ({workloads})."},
    {CODE_VIRTUAL_MACHINE, "The machine is virtual. What its neighbours do can change the cost "
                           "itself, which no interval covers."},
    {CODE_NO_PMU, "There was no PMU, so times are not backed by counts of cycles or cache misses."},
    {CODE_MACHINE_NOT_IDEAL, "The machine was not ideal when the study began ({conditions})."},
    {CODE_SEVERAL_MACHINES, MACHINES "They have the same processor."},
    {CODE_SEVERAL_PROCESSORS, MACHINES "Their processors differ, and the overall mean mixes them."},
    {CODE_LEFT_OUT, "Failed or invalid workloads are left out of every mean, and may differ from "
                    "the rest ({workloads})."},
    {CODE_UNFINISHED, "The study is unfinished ({workloads})."},
    {CODE_UNPROVEN,
     "It is not proven that the variants differ in their frame pointers ({workloads})."},
    {CODE_PROOF_WEAKER, "The proof is weaker without samples: it does not show who made the code "
                        "that holds the time ({workloads})."},
    {CODE_SINGLE_LAYOUT,
     "On a single layout, the luck of the link can outweigh the flag ({workloads})."},
    {CODE_SYSTEM_LIBC,
     "The system's own libc was used, so the cost of rebuilding it is not included ({workloads})."},
    {CODE_UNPAIRED, "Imported samples are unpaired: whatever changed on the machine between the "
                    "two sets looks like an effect ({workloads})."},
    {CODE_SEQUENTIAL, "Sequential pairs are exposed to the machine's noise, and have wider "
                      "intervals ({workloads})."},
    {CODE_EXTENDED, "Pairs were added after the result had been seen, which only the decisions' "
                    "intervals allow for ({workloads})."},
    {CODE_LITTLE_REBUILT,
     "Under half of the time is spent in rebuilt code, which dilutes the overhead ({workloads})."},
    {CODE_UNPROFILED, "Without a profile, the benefit is unknown ({workloads})."},
    {0},
};

static const struct wording obstacles[] = {
    {CODE_FAILED, "a build or a workload failed"},
    {CODE_INVALID, "a comparison is invalid"},
    {CODE_UNFINISHED, "it is unfinished: repeat the run with --resume"},
    {CODE_UNPROVEN, "the flag is not proven to have taken effect"},
    {CODE_SINGLE_LAYOUT, "it was measured on a single layout, whose luck can outweigh the flag"},
    {CODE_NOT_MEASURED, "a workload has no figure, or no one study has them all"},
    {CODE_PROCESSOR_MISSING, "a processor of the policy's fleet has not been measured"},
    {CODE_LITTLE_REBUILT, "too little of a workload's time is in rebuilt code for a cost to show "
                          "('fpab report' says what holds it)"},
    {CODE_TOTAL_DIFFERS,
     "a workload's total differs from its typical run ('fpab report' gives both)"},
    {CODE_HIDDEN_BY_WAITING, "a workload's waiting can hide a cost: set its 'metric' to cpu_time"},
    {CODE_MAY_RUN_BY_CLOCK, "a workload may work for a fixed time: give it a 'report'"},
    {CODE_WORK_CHANGED, "a workload did other work in its pairs than in its proof"},
    {CODE_LEFT_BUSY, "a workload's process was killed at work: make the command wait for it"},
    {CODE_CHILDREN_UNCOUNTED, "a workload's children may not be counted: allow ptrace"},
    {CODE_NOT_FRAMES_ALONE,
     "the study does not compare 'fp' with a baseline of 'omit' or 'default', all else equal"},

    {CODE_LIBRARIES_INCLUDED, "it is over budget with its libraries' cost, which opting out would "
                              "not save: measure --variants omit,fp-package"},
    {0},
};

/* Adds @text up to @end with @note's details in it, and returns whether it had them all. */
static bool expand(struct strbuf *out, const char *text, const char *end, const struct note *note)
{
    bool complete = true;
    for (; text < end; text++) {
        if (*text == '[') {
            AUTO(strbuf) optional = {0};
            const char *close = strchr(text, ']');
            if (expand(&optional, text + 1, close, note))
                strbuf_puts(out, strbuf_text(&optional));
            text = close;
        } else if (*text == '{') {
            AUTO_FREE char *name = xstrndup(text + 1, strcspn(text + 1, "}"));
            AUTO_FREE char *value = text_equal(name, "cause") ? sentence_of(note->cause)
                                                              : xstrdup(note_detail(note, name));
            strbuf_puts(out, text_or_unknown(value));
            complete &= value != NULL;
            text += strlen(name) + 1;
        } else {
            strbuf_putc(out, *text);
        }
    }
    return complete;
}

/* A code of a later version stands for itself. */
static char *word(const struct wording *wording, const struct note *note)
{
    while (wording->code && !note_is(note, wording->code))
        wording++;
    if (note->wording || !wording->code)
        return xstrdup(note->wording ? note->wording : note->code);
    struct strbuf out = {0};
    expand(&out, wording->text, wording->text + strlen(wording->text), note);
    return strbuf_take(&out);
}

char *sentence_of(const struct note *note)
{
    return note ? word(sentences, note) : NULL;
}

char *sentence_of_threat(const struct note *note)
{
    return word(threats, note);
}

char *sentence_of_obstacle(const char *code)
{
    AUTO_NOTE struct note *note = NOTE(code);
    return word(obstacles, note);
}

void sentence_put(json *object, const char *key, const struct note *note)
{
    AUTO_FREE char *sentence = sentence_of(note);
    AUTO_FREE char *code_key = xasprintf("%s_code", key);
    json_set(object, key, json_string(sentence));
    json_set(object, code_key, json_string(note_code(note)));
}
