/* Programs that do UNITS equal units of work. A build with more units is slower by a known share,
 * because a unit includes all that recurs, such as a server's system calls.
 *
 *   planted compute        arithmetic, loads, stores and branches that cannot be predicted
 *   planted memory         a random walk over 8 MiB
 *   planted threads        the work of `compute`, split over three threads
 *   planted pair           the same over two threads
 *   planted filter         a unit for each byte on standard input (if there is any), and a byte
 *                          on standard output for each unit
 *   planted serve SOCKET   a unit for each request
 *   planted ask SOCKET     a client that sends requests until the server has done its units
 *
 * With `idle` as the second argument, a program does everything but the units. */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#ifndef UNITS
#define UNITS 200
#endif

enum { UNIT_STEPS = 120000, UNIT_HOPS = 8000, MOST_THREADS = 3, WORDS = 2048, LINES = 8 << 14 };

/* It is data, so that all builds have the same code. */
static volatile unsigned units = UNITS;

/* The random numbers go on from call to call. If each unit repeated them, the processor would learn
 * its branches. The alignment keeps layouts from changing the loop's speed. */
__attribute__((aligned(64), noinline)) static void work(unsigned steps)
{
    static _Thread_local volatile uint64_t counts[WORDS], seed = 1;
    uint64_t random = seed;
    while (steps--) {
        random = random * 2862933555777941757U + 3037000493U;
        counts[(random >> 32) % WORDS] += counts[(random >> 44) % WORDS] + 1;
        if (random >> 61 == 0)
            counts[(random >> 20) % WORDS] = random;
    }
    seed = random;
}

static void *compute(void *sharers)
{
    for (unsigned i = 0; i < units; i++)
        work(UNIT_STEPS / *(unsigned *)sharers);
    return NULL;
}

static void walk(void)
{
    static volatile struct {
        _Alignas(64) uint32_t next;
    } lines[LINES];
    /* A full-period generator visits every line once, in an order that no prefetcher follows. */
    for (uint32_t i = 0; i < LINES; i++)
        lines[i].next = (i * 1664525U + 1013904223U) % LINES;
    for (uint32_t at = 0, hops = units * UNIT_HOPS; hops; hops--)
        at = lines[at].next;
}

static void threads(unsigned count)
{
    pthread_t workers[MOST_THREADS];
    for (unsigned i = 0; i < count; i++)
        if (pthread_create(&workers[i], NULL, compute, &count) != 0)
            abort();
    for (unsigned i = 0; i < count; i++)
        pthread_join(workers[i], NULL);
}

static void filter(void)
{
    for (unsigned i = 0; i < units; i++) {
        char byte = '.';
        if (read(0, &byte, 1) < 0)
            abort();
        work(UNIT_STEPS / 3);
        if (write(1, &byte, 1) != 1)
            abort();
    }
}

/* Both sides run the baseline's client, so the server's reply says whether to ask again. */
static int talk(const char *path, bool serves)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, path, sizeof(address.sun_path) - 1);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    bool again = true;
    if (!serves) {
        int failed = connect(fd, (struct sockaddr *)&address, sizeof(address));
        while (again && !failed)
            failed = write(fd, &again, 1) != 1 || read(fd, &again, 1) != 1;
        return failed;
    }
    if (bind(fd, (struct sockaddr *)&address, sizeof(address)) != 0 || listen(fd, 8) != 0)
        return 1;
    for (int peer; (peer = accept(fd, NULL, NULL)) >= 0; close(peer))
        for (unsigned done = 1; read(peer, &again, 1) == 1; done++) {
            work(UNIT_STEPS);
            again = done < units;
            send(peer, &again, 1, MSG_NOSIGNAL);
        }
    return 1;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    if (argc == 3 && strcmp(argv[2], "idle") == 0)
        units = 0;
    else if (argc == 3)
        return talk(argv[2], strcmp(argv[1], "serve") == 0);
    if (strcmp(argv[1], "memory") == 0)
        walk();
    else if (strcmp(argv[1], "threads") == 0)
        threads(MOST_THREADS);
    else if (strcmp(argv[1], "pair") == 0)
        threads(2);
    else if (strcmp(argv[1], "filter") == 0)
        filter();
    else
        compute(&(unsigned){1});
    return 0;
}
