/* The machine as the steps of a study see it, so that tests can stand in for it. */
#pragma once

#include "analysis/study/study.h"
#include "harness/host/claim.h"
#include "harness/host/cpus.h"

struct host {
    /* The clock for time limits. It stands still while fpab is suspended. */
    double (*now_s)(void);
    void (*describe)(struct machine *machine);
    double (*available_kib)(void);
    /* These do what cpus_candidates(), cpus_check(), claim_exclusive() and claim_more() do. */
    cpu_set_t (*candidates)(const char *list);
    bool (*check_cpus)(const cpu_set_t *cpus, struct error *err);
    bool (*claim)(struct claim *claim, const cpu_set_t *candidates, size_t count,
                  const struct observer *observer, struct error *err);
    bool (*claim_more)(struct claim *claim, const cpu_set_t *candidates, size_t count, bool wait,
                       const struct observer *observer, struct error *err);
    core_finder *core_of;
};

extern const struct host host_linux;
