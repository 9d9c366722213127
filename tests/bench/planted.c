/* Programs whose time is proportional to a number, so that an effect of known size can be planted.
 *
 *   planted compute STEPS     the work of `fpab calibrate`
 *   planted memory STEPS      a random walk over 8 MiB
 *   planted threads STEPS     that work, split over three threads
 *   planted filter STEPS      that work in pieces, each of which waits for a byte on standard
 *                             input (if there is any) and passes one on */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/exec/spin.h"

enum { THREADS = 3, PIECES = 100, LINES = 8 << 14 };

static void *compute(void *steps)
{
    spin(*(uint64_t *)steps);
    return NULL;
}

static void walk(uint64_t steps)
{
    static volatile struct {
        _Alignas(64) uint32_t next;
    } lines[LINES];
    /* A full-period generator visits every line once, in an order that no prefetcher follows. */
    for (uint32_t i = 0; i < LINES; i++)
        lines[i].next = (i * 1664525U + 1013904223U) % LINES;
    for (uint32_t at = 0; steps; steps--)
        at = lines[at].next;
}

static void threads(uint64_t steps)
{
    pthread_t workers[THREADS];
    steps /= THREADS;
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&workers[i], NULL, compute, &steps) != 0)
            abort();
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
}

static void filter(uint64_t steps)
{
    for (int i = 0; i < PIECES; i++) {
        char byte = '.';
        if (read(0, &byte, 1) < 0)
            abort();
        spin(steps / PIECES);
        if (write(1, &byte, 1) != 1)
            abort();
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    uint64_t steps = strtoull(argv[2], NULL, 10);
    if (strcmp(argv[1], "memory") == 0)
        walk(steps);
    else if (strcmp(argv[1], "threads") == 0)
        threads(steps);
    else if (strcmp(argv[1], "filter") == 0)
        filter(steps);
    else
        spin(steps);
    return 0;
}
