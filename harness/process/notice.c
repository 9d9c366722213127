#include "harness/process/notice.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/process/clock.h"

/* An offset holds the time, the process and the activity, from its high bits to its low ones. */
enum { ACTIVITY_BITS = 3, PID_BITS = 22 };
_Static_assert(ACTIVITIES <= 1 << ACTIVITY_BITS, "the activities must fit their bits");
_Static_assert(sizeof(off_t) == 8, "a notice needs a 64-bit offset");

static off_t offset_of(struct notice notice)
{
    return (off_t)((notice.since_cs << PID_BITS | (uint64_t)notice.pid) << ACTIVITY_BITS |
                   notice.activity);
}

static struct notice notice_at(off_t offset)
{
    return (struct notice){(enum activity)(offset % (1 << ACTIVITY_BITS)),
                           (pid_t)((offset >> ACTIVITY_BITS) % (1 << PID_BITS)),
                           (uint64_t)offset >> (ACTIVITY_BITS + PID_BITS)};
}

struct notice notice_begin(enum activity activity)
{
    return (struct notice){activity, getpid(), (uint64_t)(100 * clock_seconds())};
}

double notice_age_seconds(struct notice notice)
{
    double age_s = clock_seconds() - (double)notice.since_cs / 100;
    return age_s > 0 ? age_s : 0;
}

bool notice_is_before(struct notice a, struct notice b)
{
    return offset_of(a) < offset_of(b);
}

static void unlock(int fd, off_t start, off_t length)
{
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_start = start, .l_len = length});
}

/* The new notice goes up first, so that no reader sees a gap. Byte 0 is never unlocked: NFS turns
 * flock() into a lock on all bytes, and one byte is enough to keep that in force. */
void notice_post(int fd, struct notice notice)
{
    off_t at = notice.activity ? offset_of(notice) : 0;
    if (at > 1) {
        fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK, .l_start = at, .l_len = 1});
        unlock(fd, 1, at - 1);
    }
    unlock(fd, at + 1, 0);
}

/* The kernel names any one lock in a range, so the parts on both sides of it are asked again. */
static void read_range(struct notices *notices, int fd, off_t start, off_t end)
{
    struct flock found = {.l_type = F_WRLCK, .l_start = start, .l_len = end - start};
    if (start >= end || fcntl(fd, F_OFD_GETLK, &found) != 0 || found.l_type != F_RDLCK ||
        found.l_len != 1)
        return;
    read_range(notices, fd, start, found.l_start);
    struct notice notice = notice_at(found.l_start);
    if (notice.activity && notice.activity < ACTIVITIES)
        *ARRAY_PUSH(notices->items, notices->count) = notice;
    read_range(notices, fd, found.l_start + 1, end);
}

struct notices notices_read(int fd)
{
    struct notices notices = {0};
    read_range(&notices, fd, 1, INT64_MAX);
    return notices;
}

void notices_release(struct notices *notices)
{
    free(notices->items);
    *notices = (struct notices){0};
}
