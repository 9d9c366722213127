#include "analysis/report/wordings.h"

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
    {CODE_NOT_FRAMES_ALONE,
     "the study does not compare 'fp' with a baseline of 'omit' or 'default', all else equal"},
    {CODE_LIBRARIES_INCLUDED, "it is over budget with its libraries' cost, which opting out would "
                              "not save: measure --variants omit,fp-package"},
    {0},
};
