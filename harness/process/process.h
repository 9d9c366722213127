/* Process trees, through /proc. */
#pragma once

#include <sys/types.h>

#include "analysis/base/strlist.h"

struct pids {
    pid_t *items;
    size_t count;
};

/* A file that a process has mapped as code. */
struct code_map {
    uint64_t start, end, offset, inode;
    char *path;
};

struct code_maps {
    struct code_map *items;
    size_t count;
    bool refused; /* we may not read them */
};

/* Appends the descendants of @root. */
void process_descendants(struct pids *pids, pid_t root);
/* Kills and reaps all our descendants, stopped ones too. Orphans are only found by a caller
 * that has made itself a subreaper. */
void process_kill_descendants(void);
/* The path of fpab's own program, or NULL. */
char *process_own_program(void);
/* The path of the program that @pid runs, or NULL. */
char *process_program(pid_t pid);
/* A number of /proc/PID/status, such as "PPid"; 0 if it is gone. */
pid_t process_status(pid_t pid, const char *key);
/* The process that the descriptor @number of @pid stands for; 0 if it is no pidfd. */
pid_t process_of_descriptor(pid_t pid, int number);
/* These two work on a zombie as well, and give 0 for what is gone. The CPU time of all the threads
 * that the process @pid has had, without its children: */
double process_cpu_seconds(pid_t pid);
/* How long the thread @pid could have run while another had the CPU. */
double process_delay_seconds(pid_t pid);
/* Whether one of its threads is running, could run, or is waiting for a disk or for its tracer. */
bool process_is_busy(pid_t pid);
/* A thread through which /proc shows the files of the process @pid. That is @pid itself, unless its
 * main thread has exited. */
pid_t process_live_thread(pid_t pid);
/* Those of files that are still there. */
struct code_maps process_code_maps(pid_t pid);
/* With deleted files and generated code too, under the kernel's names; one of these may be empty.
 */
struct code_maps process_all_code_maps(pid_t pid);
/* The same from the text of a /proc/PID/maps. */
struct code_maps code_maps_parse(const char *text);
/* Appends the threads of @pid. */
void process_threads(struct pids *pids, pid_t pid);

/* Adds the name of each Unix socket that is bound in the network namespace of @pid: a path as its
 * server gave it, or "@" and an abstract name. */
void sockets_list_unix(struct strlist *names, pid_t pid);
/* Whether a TCP or UDP server in the network namespace of @pid has that @port. */
bool sockets_port_is_served(pid_t pid, unsigned port);
/* The same, but a connection that such a server has accepted is enough. */
bool sockets_port_is_taken(pid_t pid, unsigned port);
/* Whether @path is a socket or a named pipe, through which another process can be reached. */
bool path_is_channel(const char *path);

void code_maps_release(struct code_maps *maps);
void pids_release(struct pids *pids);
