#include "analysis/wording/wordings.h"

#include "analysis/study/codes.h"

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
