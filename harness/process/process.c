#include "harness/process/process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/quantity.h"
#include "analysis/base/text.h"

/* The text of the file @name in /proc/PID, or NULL. */
static char *proc_text(pid_t pid, const char *name)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/%s", pid, name);
    return file_peek(path);
}

/* Both members are 0 for a thread that is gone. */
struct thread_stat {
    char state;
    pid_t parent;
};

static struct thread_stat read_thread_stat(pid_t thread)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/task/%d/stat", thread, thread);
    AUTO_FREE char *stat = file_peek(path);
    /* "PID (NAME) S PARENT ...", where the name may hold anything. */
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    if (!name_end || strlen(name_end) <= 4)
        return (struct thread_stat){0};
    return (struct thread_stat){name_end[2], (pid_t)strtol(name_end + 4, NULL, 10)};
}

/* A folder that cannot be listed belongs to a process that is gone, and adds nothing. */
static void add_numbered_entries(struct pids *pids, const char *dir)
{
    AUTO(strlist) names = {0};
    struct error gone;
    dir_list(dir, &names, &gone);
    uint64_t pid;
    for (size_t i = 0; i < names.count; i++)
        if (quantity_count(names.items[i], &pid))
            *ARRAY_PUSH(pids->items, pids->count) = (pid_t)pid;
}

void process_threads(struct pids *pids, pid_t pid)
{
    AUTO_FREE char *dir = xasprintf("/proc/%d/task", pid);
    add_numbered_entries(pids, dir);
}

/* The first thread of @pid that is in one of the @states, or 0. */
static pid_t find_thread(pid_t pid, const char *states)
{
    AUTO(pids) threads = {0};
    process_threads(&threads, pid);
    for (size_t i = 0; i < threads.count; i++) {
        char state = read_thread_stat(threads.items[i]).state;
        if (state && strchr(states, state))
            return threads.items[i];
    }
    return 0;
}

bool process_is_busy(pid_t pid)
{
    return find_thread(pid, "RDt") != 0;
}

bool process_is_suspended(pid_t pid)
{
    return read_thread_stat(pid).state == 'T';
}

pid_t process_live_thread(pid_t pid)
{
    pid_t other = read_thread_stat(pid).state == 'Z' ? find_thread(pid, "RSDTt") : 0;
    return other ? other : pid;
}

static void add_descendants(struct pids *pids)
{
    AUTO(pids) all = {0};
    if (pids->count)
        add_numbered_entries(&all, "/proc");
    AUTO_FREE pid_t *parents = xcalloc(all.count, sizeof(*parents));
    for (size_t i = 0; i < all.count; i++)
        parents[i] = read_thread_stat(all.items[i]).parent;
    for (size_t next = 0; next < pids->count; next++)
        for (size_t i = 0; i < all.count; i++)
            if (parents[i] == pids->items[next]) {
                *ARRAY_PUSH(pids->items, pids->count) = all.items[i];
                parents[i] = -1;
            }
}

static struct pids list_trees(const struct pids *roots)
{
    struct pids members = {0};
    for (size_t i = 0; i < roots->count; i++)
        *ARRAY_PUSH(members.items, members.count) = roots->items[i];
    add_descendants(&members);
    return members;
}

void process_descendants(struct pids *pids, pid_t root)
{
    AUTO(pids) tree = list_trees(&(struct pids){&root, 1});
    for (size_t i = 1; i < tree.count; i++)
        *ARRAY_PUSH(pids->items, pids->count) = tree.items[i];
}

/* Applies @settle to each process of the trees, until it has found nothing to do twice in a row. A
 * process that is being forked has its parent's old settings, and is not yet listed. */
static bool settle_trees(const struct pids *roots, bool (*settle)(pid_t pid, const void *goal),
                         const void *goal)
{
    enum { MOST_PASSES = 12 };
    int quiet = roots->count ? 0 : 2;
    for (int pass = 0; pass < MOST_PASSES && quiet < 2; pass++) {
        usleep(pass ? 2000 : 0);
        AUTO(pids) members = list_trees(roots);
        bool settled = true;
        for (size_t i = 0; i < members.count; i++)
            settled &= settle(members.items[i], goal);
        quiet = settled ? quiet + 1 : 0;
    }
    return quiet == 2;
}

/* Returns whether all threads of @pid were within the CPUs @goal already. */
static bool move_threads(pid_t pid, const void *goal)
{
    const cpu_set_t *cpus = goal;
    AUTO(pids) threads = {0};
    process_threads(&threads, pid);
    bool within = true;
    for (size_t i = 0; i < threads.count; i++) {
        cpu_set_t had;
        if (sched_getaffinity(threads.items[i], sizeof(had), &had) != 0 || CPU_EQUAL(&had, cpus))
            continue;
        CPU_OR(&had, &had, cpus);
        within &= CPU_EQUAL(&had, cpus);
        sched_setaffinity(threads.items[i], sizeof(*cpus), cpus);
    }
    return within;
}

bool process_trees_move(const struct pids *roots, const cpu_set_t *cpus)
{
    return settle_trees(roots, move_threads, cpus);
}

/* Returns whether @pid has stopped. One that waits for a disk or a vfork() stops when that ends. */
static bool stop_process(pid_t pid, const void *goal)
{
    (void)goal;
    return (kill(pid, SIGSTOP) == 0 || errno == ESRCH) && !find_thread(pid, "R");
}

bool process_trees_pause(const struct pids *roots)
{
    return settle_trees(roots, stop_process, NULL);
}

void process_trees_resume(const struct pids *roots)
{
    AUTO(pids) members = list_trees(roots);
    for (size_t i = members.count; i-- > 0;)
        kill(members.items[i], SIGCONT);
}

void process_kill_descendants(void)
{
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
        if (reaped)
            continue;
        AUTO(pids) alive = {0};
        process_descendants(&alive, getpid());
        size_t killed = 0;
        for (size_t i = 0; i < alive.count; i++)
            killed += kill(alive.items[i], SIGKILL) == 0;
        /* What runs as another user is beyond our reach. */
        if (!killed)
            return;
        usleep(1000);
    }
}

char *process_own_program(void)
{
    return realpath("/proc/self/exe", NULL);
}

char *process_program(pid_t pid)
{
    AUTO_FREE char *link = xasprintf("/proc/%d/exe", process_live_thread(pid));
    return path_link_target(link);
}

void process_split_run(struct pids *run, struct pids *beside, pid_t runner, pid_t first)
{
    AUTO(pids) tree = {0};
    AUTO(pids) apart = {0};
    process_descendants(&tree, runner);
    AUTO_FREE char *self = process_own_program();
    /* A parent comes before its children. */
    for (size_t i = 0; i < tree.count; i++) {
        pid_t pid = tree.items[i], parent = read_thread_stat(pid).parent;
        AUTO_FREE char *program = process_program(pid);
        bool is_copy = text_equal(program, self), is_apart = is_copy && pid != first;
        for (size_t j = 0; j < apart.count; j++)
            is_apart |= apart.items[j] == parent;
        if (is_apart)
            *ARRAY_PUSH(apart.items, apart.count) = pid;
        struct pids *list = is_apart ? beside : run;
        if (program && !is_copy)
            *ARRAY_PUSH(list->items, list->count) = pid;
    }
}

struct strlist process_open_files(pid_t pid)
{
    AUTO_FREE char *dir = xasprintf("/proc/%d/fd", process_live_thread(pid));
    AUTO(strlist) links = {0};
    struct strlist targets = {0};
    dir_find(&links, dir, "*");
    for (size_t i = 0; i < links.count; i++) {
        char *target = path_link_target(links.items[i]);
        if (target)
            strlist_take(&targets, target);
    }
    return targets;
}

/* From a file of lines that read "KEY: NUMBER". */
static pid_t read_pid(pid_t pid, const char *file, const char *key)
{
    AUTO_FREE char *status = proc_text(pid, file);
    AUTO_FREE char *head = xasprintf("\n%s:", key);
    const char *line = status ? strstr(status, head) : NULL;
    return line ? (pid_t)strtol(line + strlen(head), NULL, 10) : 0;
}

pid_t process_status(pid_t pid, const char *key)
{
    return read_pid(pid, "status", key);
}

pid_t process_of_descriptor(pid_t pid, int number)
{
    AUTO_FREE char *file = xasprintf("fdinfo/%d", number);
    pid_t found = read_pid(pid, file, "Pid");
    return found > 0 ? found : 0;
}

double process_cpu_seconds(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return 0;
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

double process_delay_seconds(pid_t pid)
{
    /* "RUNNING RUNNABLE SLICES", in nanoseconds. */
    AUTO_FREE char *numbers = proc_text(pid, "schedstat");
    const char *second = numbers ? strchr(numbers, ' ') : NULL;
    return second ? (double)strtoull(second, NULL, 10) * 1e-9 : 0;
}

struct code_maps code_maps_parse(const char *text)
{
    struct code_maps maps = {0};
    AUTO(strlist) lines = {0};
    strlist_split(&lines, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        /* "START-END r-xp OFFSET DEVICE INODE PATH" */
        char *at;
        struct code_map map = {.start = strtoull(lines.items[i], &at, 16)};
        map.end = strtoull(at + (*at == '-'), &at, 16);
        if (!text_fits(" ??x? * *", at))
            continue;
        map.offset = strtoull(at + strlen(" r-xp"), &at, 16);
        map.inode = strtoull(strchrnul(at + (*at == ' '), ' '), &at, 10);
        map.path = xstrdup(at + strspn(at, " "));
        *ARRAY_PUSH(maps.items, maps.count) = map;
    }
    return maps;
}

struct code_maps process_all_code_maps(pid_t pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/maps", process_live_thread(pid));
    errno = 0;
    AUTO_FREE char *text = file_peek(path);
    return text ? code_maps_parse(text)
                : (struct code_maps){.refused = errno == EACCES || errno == EPERM};
}

struct code_maps process_code_maps(pid_t pid)
{
    struct code_maps maps = process_all_code_maps(pid);
    size_t kept = 0;
    for (size_t i = 0; i < maps.count; i++)
        if (maps.items[i].path[0] == '/' && !text_ends_with(maps.items[i].path, " (deleted)"))
            maps.items[kept++] = maps.items[i];
        else
            free(maps.items[i].path);
    maps.count = kept;
    return maps;
}

void code_maps_release(struct code_maps *maps)
{
    for (size_t i = 0; i < maps->count; i++)
        free(maps->items[i].path);
    free(maps->items);
}

void pids_release(struct pids *pids)
{
    free(pids->items);
    *pids = (struct pids){0};
}

static struct strlist read_lines(pid_t pid, const char *name)
{
    AUTO_FREE char *text = proc_text(pid, name);
    struct strlist lines = {0};
    strlist_split(&lines, text ? text : "", "\n");
    return lines;
}

/* The name follows seven columns, and may hold spaces. */
void sockets_list_unix(struct strlist *names, pid_t pid)
{
    AUTO(strlist) lines = read_lines(pid, "net/unix");
    for (size_t i = 1; i < lines.count; i++) {
        int start = 0;
        sscanf(lines.items[i], "%*s %*s %*s %*s %*s %*s %*s %n", &start);
        if (start && lines.items[i][start])
            strlist_add_unique(names, lines.items[i] + start);
    }
}

/* A line starts "NUMBER: ADDRESS:PORT PEER:PORT". The peer of a listening socket is all zeros. */
bool sockets_have_port(pid_t pid, unsigned port, bool listening_only)
{
    static const char *const tables[] = {"net/tcp", "net/tcp6", "net/udp", "net/udp6"};
    AUTO_FREE char *pattern =
        xasprintf("*([ 0-9]): +([0-9A-F]):%04X %s *", port, listening_only ? "+(0):0000" : "*");
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        AUTO(strlist) lines = read_lines(pid, tables[i]);
        for (size_t line = 1; line < lines.count; line++)
            if (text_fits(pattern, lines.items[line]))
                return true;
    }
    return false;
}

bool path_is_channel(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && (S_ISSOCK(info.st_mode) || S_ISFIFO(info.st_mode));
}
