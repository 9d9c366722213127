#include "analysis/wording/finding_wordings.h"

#include "analysis/study/codes.h"

const struct wording no_figure_wordings[] = {
    {CODE_HAS_ZEROS, "[{metric}: ]it was zero in some runs, so it has no ratio"},
    {CODE_NOT_MEASURED, "not measured"},
    {CODE_ONLY_RATE_COUNTS, "it works for a fixed time ({cause}), so only what it reports has a "
                            "verdict, and that must be a rate"},
    {0},
};

const struct wording caveat_wordings[] = {
    {CODE_LITTLE_REBUILT, "only {rebuilt_pct}% of its time is in rebuilt code, which dilutes a "
                          "cost in the package[: {cause}]"},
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
    {CODE_OFTEN_STOPPED,
     "without user namespaces, fpab must stop it about {stops} times a run to guard and "
     "redirect its system calls, and that time can hide a cost: measure where they are allowed, or "
     "give it fewer and larger files"},
    {CODE_CHILDREN_UNCOUNTED, "its children's CPU time may be missed, as both ptrace and "
                              "perf_event_open are refused: allow one of them"},
    {CODE_WAITS_DIFFER,
     "['{longer}' waits longer]['{shorter}' waits less] than the baseline: its wall time changed "
     "by {wall_change_pct}%, and its CPU time by {cpu_change_pct}% (to measure the waiting too, "
     "set 'metric: wall_time', or leave the metric unset and add --schedule sequential)"},
    {CODE_NEVER_IDLE,
     "its server is busy even without a client, and that work counts in its time and can hide a "
     "cost (give it a 'ready' command, turn its background work off, or set 'metric: wall_time')"},
    {CODE_TIME_UNSEEN, "without sampling, fpab could not see whether its time is in rebuilt code "
                       "(set kernel.perf_event_paranoid to 2, or give it more work)"},
    {CODE_GAIN_TOO_LARGE, "'{side}' reads {change_pct}%, but frame pointers cannot make a program "
                          "that much faster. Unless that is the luck of a single layout, see "
                          "whether the side that has them stops early or skips work, and make the "
                          "workload print how much it did"},
    {CODE_COST_UNCHECKED, "'{side}' reads {change_pct}%, which is far more than frame pointers "
                          "cost, and nothing shows that both sides did the same work. Make the "
                          "workload print its result, and leave 'check_output' on"},
    {0},
};

const struct wording time_holder_wordings[] = {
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

const struct wording note_wordings[] = {
    {CODE_UNFINISHED, "unfinished: repeat the command with --resume"},
    {CODE_UNPROVEN, "unproven: {cause}"},
    {CODE_UNPAIRED, "unpaired: the interval takes the runs as independent, and cannot see what "
                    "changed on the machine between the two sets"},
    {CODE_SINGLE_LAYOUT,
     "single layout ({cause}): [the interval includes the luck of the link, which no more pairs "
     "reduce. The figure for these very files is that of the default link{included}][the figure "
     "holds for these very files, and another link of them may give another{apart}]"},
    {CODE_ONE_HOT_LOOP, "{share_pct}% of its time is in a few cache lines of code, and where the "
                        "linker puts such a loop can change its speed by 20%, so that luck is "
                        "large (have fpab build it from source, with a linker other than gold)"},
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
    {CODE_NO_INTERVAL, "it has too few pairs for an interval: measure again without --time-limit, "
                       "--total-time and --pairs, or with higher values"},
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

const struct wording apart_wordings[] = {
    {CODE_OTHER_SIDES, "it has other sides[ ('{side}' against '{baseline}')]"},
    {CODE_OTHER_SOURCE, "its source is {own}, not {usual}"},
    {CODE_OTHER_COMPILER, "its compiler is {own}, not {usual}"},
    {CODE_OTHER_FLAGS, "its flags are '{own}', not '{usual}'"},
    {CODE_OTHER_BUILD, "its build script, or a file or variable of that, is another"},
    {CODE_OTHER_DEFINITION, "its definition (a command, or a file or variable of one) is another"},
    {CODE_OTHER_METRIC, "its metric is {own}, not {usual}"},
    {CODE_OTHER_LAYOUTS, "it ran on {own}, not on {usual}"},
    {CODE_OTHER_SPAN,
     "its server has a long start-up, and it was measured on {own}, not on {usual}"},
    {CODE_BEFORE_CHANGE, "it is from before the change of {since}"},
    {CODE_RECHECK, "it measures a night again, and is no night of its own"},
    {0},
};

const struct wording difference_wordings[] = {
    {CODE_OTHER_PROCESSOR, "the two have no processor in common, so a difference may be the "
                           "processor's (measure both on one)"},
    {CODE_NO_COUNTERPART, "not both have an interval for it, on this architecture"},
    {CODE_COST_IN_DOUBT, "one of the two costs is in doubt, and that study's report says why"},
    {CODE_WITHIN_SITTINGS,
     "two sittings often differ by this much (replicate both to see whether it lasts)"},
    {CODE_LUCK_INCLUDED,
     "the interval includes the luck of a single layout, or of where files lay in memory"},
    {0},
};

const struct wording decision_wordings[] = {
    {CODE_WITHIN_BUDGET, "all its intervals are within budget"},
    {CODE_OVER_BUDGET, "an interval is wholly over its budget"},
    {CODE_NEAR_BUDGET, "an interval holds its budget"},
    {CODE_TOO_FEW_PAIRS, "it has too few pairs for an interval"},
    {0},
};

const struct wording obstacle_wordings[] = {
    {CODE_FAILED, "a build or a workload failed"},
    {CODE_INVALID, "a comparison is invalid"},
    {CODE_UNFINISHED, "the study is unfinished"},
    {CODE_UNPROVEN, "the flag is not proven to have taken effect"},
    {CODE_SINGLE_LAYOUT, "it was measured on a single layout, whose luck can outweigh the flag"},
    {CODE_NOT_MEASURED, "a workload has no figure, or no one study has them all"},
    {CODE_PROCESSOR_MISSING, "a processor of the policy's fleet has not been measured"},
    {CODE_LITTLE_REBUILT, "too little of a workload's time is in rebuilt code for a cost to show "
                          "('fpab report' says what holds it)"},
    {CODE_OVER_BUDGET_SCALED,
     "it is within budget as measured, but would be over if half of the time were in rebuilt code"},
    {CODE_TOTAL_DIFFERS,
     "a workload's total differs from its typical run ('fpab report' gives both)"},
    {CODE_HIDDEN_BY_WAITING, "a workload's waiting can hide a cost"},
    {CODE_MAY_RUN_BY_CLOCK, "a workload may work for a fixed time, in which no cost can show"},
    {CODE_WORK_CHANGED, "a workload did other work in its pairs than in its proof"},
    {CODE_LEFT_BUSY, "a workload left a process at work, which was killed"},
    {CODE_OFTEN_STOPPED, "the time in which fpab guards a workload's system calls can hide a cost"},
    {CODE_CHILDREN_UNCOUNTED, "the time of a workload's child processes may not be counted"},
    {CODE_WAITS_DIFFER,
     "the sides of a workload wait for different times, which CPU time does not show"},
    {CODE_NEVER_IDLE, "a server is busy even without a client, and that work can hide a cost"},
    {CODE_TIME_UNSEEN, "it is not known whether a workload's time is in rebuilt code"},
    {CODE_GAIN_TOO_LARGE,
     "a workload is faster than frame pointers can make it, so it may stop early"},
    {CODE_COST_UNCHECKED, "a workload is far slower than frame pointers make one, and nothing "
                          "shows that both sides did the same work"},
    {CODE_PARTLY_MEASURED,
     "only some of its workloads were measured, and those are not shown to be within budget"},
    {CODE_REPLICATE_FAILED, "it failed or was invalid in another study"},
    {CODE_OVER_BUDGET_APART, "it is over budget in a study that is no replicate of the others"},
    {CODE_NOT_FRAMES_ALONE,
     "the study does not compare 'fp' with a baseline of 'omit' or 'default', all else equal"},
    {CODE_LIBRARIES_INCLUDED,
     "it is over budget with its libraries' cost, which opting out would not save"},
    {0},
};

#define MACHINES "The packages were measured on {machines} machines, each on one. "

const struct wording threat_wordings[] = {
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
