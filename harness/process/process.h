/* What /proc says about processes and their sockets, and what is done to whole trees of processes.
 * A process that is gone gives 0 or NULL. */
#pragma once

#include <sched.h>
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
    bool refused; /* the kernel did not let us read them */
};

/* Appends the descendants of @root. */
void process_descendants(struct pids *pids, pid_t root);
/* Appends the descendants of a @runner to the processes of the run that began with @first, or to
 * those that run @beside it. The latter are what a copy of fpab has started, as a server's client
 * is. Copies of fpab are in neither list, and @first is one until its exec. */
void process_split_run(struct pids *run, struct pids *beside, pid_t runner, pid_t first);
/* Kills and reaps all our descendants, even stopped ones. Only a subreaper finds orphans. */
void process_kill_descendants(void);
/* These three act on the @roots and all their descendants. The first two return false if a process
 * escaped them, as one of another user does. */
bool process_trees_move(const struct pids *roots, const cpu_set_t *cpus);
bool process_trees_pause(const struct pids *roots);
void process_trees_resume(const struct pids *roots);
/* Both return a new string: the path of the program that fpab itself, or @pid, is running. */
char *process_own_program(void);
char *process_program(pid_t pid);
/* Returns the number after @key in /proc/PID/status, such as "PPid". */
pid_t process_status(pid_t pid, const char *key);
/* Returns the process to which the descriptor @number of @pid refers, or 0 if that is no pidfd. */
pid_t process_of_descriptor(pid_t pid, int number);
/* The CPU time of all threads that @pid has had, without its children. It works on a zombie. */
double process_cpu_seconds(pid_t pid);
/* How long the thread @pid has waited for a CPU. It works on a zombie. */
double process_delay_seconds(pid_t pid);
/* Whether a thread of @pid is running, could run, or is waiting for a disk or for its tracer. */
bool process_is_busy(pid_t pid);
/* Whether a signal has stopped @pid, as Ctrl-Z does. */
bool process_is_suspended(pid_t pid);
/* A thread through which /proc shows the files of the process @pid. That is @pid itself, unless its
 * main thread has exited. */
pid_t process_live_thread(pid_t pid);
/* Lists the executable mappings of @pid whose files still exist. */
struct code_maps process_code_maps(pid_t pid);
/* Lists deleted files and generated code too. Their paths are the kernel's names, or empty. */
struct code_maps process_all_code_maps(pid_t pid);
/* Lists all executable mappings in the @text of a /proc/PID/maps. */
struct code_maps code_maps_parse(const char *text);
/* Lists what the descriptors of @pid lead to, as /proc names it. */
struct strlist process_open_files(pid_t pid);
/* Appends the threads of @pid. */
void process_threads(struct pids *pids, pid_t pid);

/* Adds the name of each Unix socket that is bound in the network namespace of @pid: a path as its
 * server gave it, or "@" and an abstract name. */
void sockets_list_unix(struct strlist *names, pid_t pid);
/* Whether a TCP or UDP socket in the network namespace of @pid has the local @port. Unless
 * @listening_only, an accepted connection counts too. Asking connects to nothing. */
bool sockets_have_port(pid_t pid, unsigned port, bool listening_only);
/* Whether @path is a socket or a named pipe, through which another process can be reached. */
bool path_is_channel(const char *path);

void code_maps_release(struct code_maps *maps);
void pids_release(struct pids *pids);
