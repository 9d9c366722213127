#include "harness/host/host.h"

#include "harness/host/cpus.h"
#include "harness/host/machine.h"
#include "harness/process/interrupt.h"

const struct host host_linux = {
    .now_s = interrupt_awake_seconds,
    .describe = machine_describe,
    .available_kib = machine_available_kib,
    .candidates = cpus_candidates,
    .check_cpus = cpus_check,
    .claim = claim_exclusive,
    .claim_more = claim_more,
    .core_of = cores_find,
};
