/* Process trees, through /proc. */
#pragma once

#include <sys/types.h>

#include "analysis/base/mem.h"

struct pids {
    pid_t *items;
    size_t count;
};

/* Appends the descendants of @root. */
void process_descendants(struct pids *pids, pid_t root);
/* Kills and reaps all our descendants, stopped ones too. Orphans are only found by a caller
 * that has made itself a subreaper. */
void process_kill_descendants(void);
/* The path of fpab's own program, or NULL. */
char *process_own_program(void);
void pids_release(struct pids *pids);
