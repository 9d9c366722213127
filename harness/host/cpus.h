/* Sets of CPUs. */
#pragma once

#include <sched.h>

#include "analysis/base/error.h"

#define CPU_DIR "/sys/devices/system/cpu"

/* As in "0,2-3". */
bool cpus_parse(cpu_set_t *set, const char *list);
/* The list in a file of /sys; empty if there is none. */
cpu_set_t cpus_read(const char *path);
char *cpus_format(const cpu_set_t *set);
/* The highest @count of @set. */
cpu_set_t cpus_take(const cpu_set_t *set, size_t count);
/* How long the CPUs of @set have been idle in all, in steps of 10 ms. */
double cpus_idle_seconds(const cpu_set_t *set);

cpu_set_t cpus_allowed(void);
/* Pins this process, and reads the mask back: the kernel silently drops what a cpuset forbids. */
bool cpus_pin(const cpu_set_t *set, struct error *err);
/* Whether this process could be pinned to all of @set. */
bool cpus_check(const cpu_set_t *set, struct error *err);
/* Where fpab may measure: the user's @list, or with NULL the isolated and the allowed CPUs. */
cpu_set_t cpus_candidates(const char *list);
