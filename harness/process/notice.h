/* Notices, by which an fpab tells the others what it does with a lock, and since when.
 *
 * A notice is a read lock on one byte of the locked file or folder, and the byte's offset is the
 * whole message. So posting needs no right to write, every user can read the notices, and the
 * kernel removes a notice when the last process that shares its descriptor has ended. */
#pragma once

#include <sys/types.h>

#include "analysis/base/mem.h"

enum activity {
    ACTIVITY_NONE,
    ACTIVITY_MEASURING,
    ACTIVITY_BUILDING,
    ACTIVITY_BUILDING_ONLY_HERE, /* this core is the build's last one */
    ACTIVITY_WAITING_TO_MEASURE,
    ACTIVITY_WAITING_TO_BUILD,
    ACTIVITY_USING_CACHE,
    ACTIVITIES
};

/* Zeroed, it is no notice. */
struct notice {
    enum activity activity;
    pid_t pid;
    uint64_t since_cs; /* hundredths of a second on the monotonic clock */
};

struct notices {
    struct notice *items;
    size_t count;
};

/* Returns a notice that this process begins @activity now. */
struct notice notice_begin(enum activity activity);
double notice_age_seconds(struct notice notice);
/* Whether @a comes before @b in a queue. All processes agree on this order. */
bool notice_is_before(struct notice a, struct notice b);
/* Replaces the notice of the descriptor @fd, which must be open for reading. It does nothing on a
 * file system without such locks. */
void notice_post(int fd, struct notice notice);
/* Returns the notices that other descriptors have on the file of @fd, the oldest first. */
struct notices notices_read(int fd);
void notices_release(struct notices *notices);
