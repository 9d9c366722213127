/* The part of a server's life that is measured: from when it is ready until it has served its
 * client. Its start-up and its shutdown lie outside.
 *
 * The server's driver asks for a mark at either end, and waits. The runner sets the mark once the
 * server is idle, because a server may listen before it has loaded its data, and may still work on
 * requests after its client has gone. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct child;

/* The server's clocks at one moment. */
struct serving_mark {
    double cpu_s;     /* of the processes that are known */
    double counted_s; /* of all of them by the kernel's counter; 0 if that is refused */
    double wall_s;
    double monotonic_s;
};

struct serving {
    int requests; /* a socket from the driver; -1 unless the child is a server */
    const _Atomic pid_t
        *client; /* the client's process group, which is paused with the server; may be NULL */
    bool asked;  /* a request is waiting for the server to be idle, since its wall time was: */
    double asked_s;
    int mark_count;
    struct serving_mark marks[2];
    double client_wall_s; /* which is exact unless the client was stopped between turns */
};

/* In the driver, whose end of the pair of sockets is @socket. Returns once the mark is set. */
void serving_ask(int socket);
/* In the runner, during the turn of the running @server: sets a mark if one is due. */
void serving_review(struct child *server);
/* Once it has ended: the CPU time between its marks. @life_cpu_s is that of its whole life. */
double serving_cpu_s(const struct child *server, double life_cpu_s);
