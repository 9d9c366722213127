/* Programs whose time is proportional to a number, so that an effect of known size can be planted.
 *
 *   planted compute STEPS     the work of `fpab calibrate`
 *   planted memory STEPS      a random walk over 8 MiB
 *   planted threads STEPS     that work, split over three threads
 *   planted pair STEPS        and over two
 *   planted serve SOCKET      the steps in the file `steps`, split over a client's requests
 *   planted ask SOCKET        that client
 *   planted filter STEPS      that work in pieces, each of which waits for a byte on standard
 *                             input (if there is any) and passes one on */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "harness/exec/spin.h"

enum { THREADS = 3, PIECES = 100, REQUESTS = 200, LINES = 8 << 14 };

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

static void threads(uint64_t steps, unsigned count)
{
    pthread_t workers[THREADS];
    steps /= count;
    for (unsigned i = 0; i < count; i++)
        if (pthread_create(&workers[i], NULL, compute, &steps) != 0)
            abort();
    for (unsigned i = 0; i < count; i++)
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

static int talk(const char *path, int serves)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, path, sizeof(address.sun_path) - 1);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    char text[32] = "";
    if (!serves) {
        int failed = connect(fd, (struct sockaddr *)&address, sizeof(address));
        for (int i = 0; i < REQUESTS && !failed; i++)
            failed = write(fd, text, 1) != 1 || read(fd, text, 1) != 1;
        return failed;
    }
    FILE *file = fopen("steps", "re");
    if (!file || !fgets(text, sizeof(text), file) || fclose(file) != 0 ||
        bind(fd, (struct sockaddr *)&address, sizeof(address)) != 0 || listen(fd, 8) != 0)
        return 1;
    uint64_t steps = strtoull(text, NULL, 10);
    for (int peer; (peer = accept(fd, NULL, NULL)) >= 0; close(peer))
        while (read(peer, text, 1) == 1) {
            spin(steps / REQUESTS);
            send(peer, text, 1, MSG_NOSIGNAL);
        }
    return 1;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    if (strcmp(argv[1], "serve") == 0 || strcmp(argv[1], "ask") == 0)
        return talk(argv[2], argv[1][0] == 's');
    uint64_t steps = strtoull(argv[2], NULL, 10);
    if (strcmp(argv[1], "memory") == 0)
        walk(steps);
    else if (strcmp(argv[1], "threads") == 0)
        threads(steps, THREADS);
    else if (strcmp(argv[1], "pair") == 0)
        threads(steps, 2);
    else if (strcmp(argv[1], "filter") == 0)
        filter(steps);
    else
        spin(steps);
    return 0;
}
