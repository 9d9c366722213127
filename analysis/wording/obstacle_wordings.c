#include "analysis/wording/wordings.h"

#include "analysis/study/codes.h"

const struct wording obstacle_wordings[] = {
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
    {CODE_WAITS_DIFFER, "the sides of a workload wait for different times, which CPU time does not "
                        "show: set its 'metric' to wall_time"},
    {CODE_NEVER_IDLE, "a server is busy even without a client ('fpab report' says what to do)"},
    {CODE_TIME_UNSEEN, "it is not known whether a workload's time is in rebuilt code: set "
                       "kernel.perf_event_paranoid to 2"},
    {CODE_GAIN_TOO_LARGE, "a workload is faster than frame pointers can make it: see whether it "
                          "stops early, and make it print how much it did"},
    {CODE_COST_UNCHECKED, "a workload is far slower than frame pointers make one, and nothing "
                          "shows that both sides did the same work: make it print its result"},
    {CODE_PARTLY_MEASURED,
     "only some of its workloads were measured, and those are not shown to be within budget"},
    {CODE_REPLICATE_FAILED,
     "it failed or was invalid in another study. Find out why, and repeat that study's command "
     "with --resume, or leave it out if frame pointers were not the cause"},
    {CODE_OVER_BUDGET_APART,
     "it is over budget in a study that is no replicate of the others. Decide that study by "
     "itself, and leave out whichever does not stand for what you ship"},
    {CODE_NOT_FRAMES_ALONE,
     "the study does not compare 'fp' with a baseline of 'omit' or 'default', all else equal"},
    {CODE_LIBRARIES_INCLUDED, "it is over budget with its libraries' cost, which opting out would "
                              "not save: measure --variants omit,fp-package"},
    {0},
};
