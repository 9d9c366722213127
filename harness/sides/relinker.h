/* Layouts and workspaces for all the builds under a target's sides, whose state is their stacks.
 * origin.h has the contracts. */
#pragma once

#include "harness/sides/origin.h"

bool relinker_enter(struct sides *sides, size_t workload, struct seat seat, struct error *err);
bool relinker_add_lanes(struct sides *sides, struct strlist *folders, size_t count,
                        const cpu_set_t *cpus, struct error *err);
struct note *relinker_vary(struct sides *sides, struct workload_record *record, size_t workload);
void relinker_retire(struct sides *sides, size_t workload);
bool relinker_draw(struct sides *sides, const uint64_t *seeds, size_t count, const cpu_set_t *own,
                   struct note **failure, struct error *err);
bool relinker_restore(struct sides *sides, struct error *err);
double relinker_locate(const struct sides *sides, size_t side, size_t draw,
                       const struct hot_function *function);
