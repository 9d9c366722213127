/* The machine as the steps of a study see it, so that tests can stand in for it. */
#pragma once

#include "analysis/study/study.h"
#include "harness/host/claim.h"
#include "harness/host/core_kinds.h"
#include "harness/host/cpus.h"

struct host {
    /* The clock for time limits. It stands still while fpab is suspended. */
    double (*now_s)(void);
    void (*describe)(struct machine *machine);
    double (*available_kib)(void);
    /* These do what cpus_candidates(), cpus_check() and the functions of claim.h do. */
    cpu_set_t (*candidates)(const char *list);
    bool (*check_cpus)(const cpu_set_t *cpus, struct error *err);
    bool (*claim)(struct claim *claim, const cpu_set_t *candidates, size_t count,
                  const struct observer *observer, struct error *err);
    bool (*claim_more)(struct claim *claim, const cpu_set_t *candidates, size_t count, bool wait,
                       const struct observer *observer, struct error *err);
    bool (*claim_is_wanted)(const struct claim *claim);
    core_finder *core_of;
    struct core_kinds (*kinds)(void);
    double (*cpu_quota)(void); /* as cgroup_cpu_quota() */
};

extern const struct host host_linux;

/* A study keeps to one kind of core among the candidates for the user's @list, which may be NULL.
 * That is the kind of the @study's machine, or for a new study, with NULL, the fastest. */

/* Fills the zeroed @machine. If the @study's kind is not at hand, it describes the fastest. */
void host_describe(const struct host *host, struct machine *machine, const char *list,
                   const struct machine *study);
/* Sets @cpus to the candidates of that kind. Fails if there are none, or if @list mixes kinds. */
bool host_choose_cpus(const struct host *host, cpu_set_t *cpus, const char *list,
                      const struct machine *study, struct error *err);
/* Adds to @err, which says that CPUs are lacking, which other kinds there are. Returns false. */
bool host_point_to_kinds(const struct host *host, struct error *err);
