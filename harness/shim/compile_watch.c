#include "harness/shim/compile_watch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/ptrace/follow.h"
#include "harness/tool/command.h"

/* The number of the shim's descriptor follows this path. */
#define REQUEST_PATH "/proc/fpab-request/"

/* The first character of a request, and of its answer. */
enum { CHECK = 'c', RECORD = 'r', FINISH = 'f', GRANTED = '+' };

/* Returns what follows GRANTED, or NULL if the tracer refuses or is not there. */
static char *ask_tracer(char verb, const char *details)
{
    AUTO_CLOSE int fd = memfd_create("request", MFD_CLOEXEC);
    AUTO_FREE char *path = xasprintf(REQUEST_PATH "%d", fd);
    AUTO(strbuf) answer = {0};
    if (fd < 0 || !fd_write_all(fd, &verb, 1) || !fd_write_all(fd, details, strlen(details)) ||
        access(path, F_OK) == 0 || lseek(fd, 0, SEEK_SET) != 0 || !fd_read_all(fd, &answer))
        return NULL;
    return *strbuf_text(&answer) == GRANTED ? xstrdup(answer.data + 1) : NULL;
}

bool compile_watch_check(const struct footprint *footprint, bool is_traced)
{
    AUTO(digests) digests = {0};
    if (!is_traced)
        return footprint_is_current(footprint, &digests);
    AUTO_FREE char *text = record_print(&footprint_type, footprint, false);
    AUTO_FREE char *answer = ask_tracer(CHECK, text);
    return answer != NULL;
}

/* A compiler whose helper was killed, as for lack of memory, fails like any other. */
static void note_fate(struct recording *recording, int wait_status)
{
    recording->is_spoilt |= WIFSIGNALED(wait_status);
}

struct own_watch {
    struct recording recording;
    struct digests digests;
};

static void own_watch_release(struct own_watch *own)
{
    recording_release(&own->recording);
    digests_release(&own->digests);
}

static bool note_own_call(void *context, pid_t pid, const struct call *call, struct error *err)
{
    (void)err;
    struct own_watch *own = context;
    AUTO_FREE char *path = NULL;
    enum file_use use = tracee_file_use(pid, call, &path);
    recording_note_call(&own->recording, &own->digests, pid, call, use, path);
    return true;
}

static void note_own_end(void *context, pid_t pid, int wait_status)
{
    (void)pid;
    note_fate(&((struct own_watch *)context)->recording, wait_status);
}

static bool trace_here(struct footprint *footprint, char *const *argv, int *exit_status,
                       struct error *err)
{
    AUTO(own_watch) own = {.recording.footprint.workspace = xstrdup(footprint->workspace)};
    struct follower follower = {note_own_call, note_own_end, .context = &own};
    if (!follow_command(&follower, argv, exit_status, err))
        return false;
    if (follower.is_traced && recording_finish(&own.recording, &own.digests))
        record_copy(&footprint_type, footprint, &own.recording.footprint);
    return true;
}

bool compile_watch_run(struct footprint *footprint, char *const *argv, bool is_traced,
                       int *exit_status, struct error *err)
{
    if (!is_traced)
        return trace_here(footprint, argv, exit_status, err);
    AUTO_FREE char *begun = ask_tracer(RECORD, footprint->workspace);
    if (!command_pass_through(argv, exit_status, err))
        return false;
    AUTO_FREE char *text = begun ? ask_tracer(FINISH, "") : NULL;
    if (text)
        footprint_release(footprint);
    return !text || record_parse(&footprint_type, footprint, text, err);
}

/* A process that has made a call while some compiler was being recorded. */
struct watched_process {
    pid_t pid;
    struct recording *recording; /* to which its children belong, or NULL */
    bool is_shim;                /* it owns that recording, and is no part of it */
};

static struct watched_process *find_process(const struct compile_watch *watch, pid_t pid)
{
    for (size_t i = 0; i < watch->count; i++)
        if (watch->processes[i].pid == pid)
            return &watch->processes[i];
    return NULL;
}

static pid_t parent_of(pid_t pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/stat", pid);
    AUTO_FREE char *line = file_peek(path);
    const char *rest = line ? strrchr(line, ')') : NULL;
    return rest && strlen(rest) > 4 ? (pid_t)strtol(rest + 4, NULL, 10) : 0;
}

static bool is_recording(const struct compile_watch *watch)
{
    for (size_t i = 0; i < watch->count; i++)
        if (watch->processes[i].is_shim)
            return true;
    return false;
}

/* The kernel may report a child's first call before its birth, so this asks for its parent. The
 * result is valid until the next process is added. */
static struct watched_process *get_process(struct compile_watch *watch, pid_t pid)
{
    struct watched_process *process = find_process(watch, pid);
    if (process)
        return process;
    pid_t parent = is_recording(watch) ? parent_of(pid) : 0;
    struct recording *recording =
        parent > 1 && parent != getpid() ? get_process(watch, parent)->recording : NULL;
    process = ARRAY_PUSH(watch->processes, watch->count);
    *process = (struct watched_process){pid, .recording = recording};
    return process;
}

static void drop_recording(struct compile_watch *watch, struct recording *recording)
{
    for (size_t i = 0; i < watch->count; i++)
        if (watch->processes[i].recording == recording)
            watch->processes[i] = (struct watched_process){.pid = watch->processes[i].pid};
    recording_release(recording);
    free(recording);
}

/* A build may make a root or mounts of its own, in which a path means another file. */
static bool sees_our_files(pid_t pid)
{
    for (const char *const *name = ARGV("ns/mnt", "root"); *name; name++) {
        AUTO_FREE char *own = xasprintf("/proc/self/%s", *name);
        AUTO_FREE char *other = xasprintf("/proc/%d/%s", pid, *name);
        struct stat ours, theirs;
        if (stat(own, &ours) != 0 || stat(other, &theirs) != 0 || ours.st_dev != theirs.st_dev ||
            ours.st_ino != theirs.st_ino)
            return false;
    }
    return true;
}

static char *check(struct compile_watch *watch, const char *text)
{
    AUTO(footprint) footprint = {0};
    struct error damaged;
    if (!record_parse(&footprint_type, &footprint, text, &damaged))
        return NULL;
    /* The build notes each file before it is looked at here, so that a change in between shows. If
     * the footprint is stale, the build has a few inputs too many, which does no harm. */
    for (size_t i = 0; i < footprint.inputs.count; i++) {
        enum file_use use;
        const char *path = footprint_input(&footprint, i, &use);
        watch->note_input(watch->context, path, use);
    }
    return footprint_is_current(&footprint, &watch->digests) ? xstrdup("") : NULL;
}

static char *finish(struct compile_watch *watch, const struct watched_process *shim)
{
    struct recording *recording = shim->recording;
    for (size_t i = 0; i < watch->count; i++)
        recording->is_spoilt |=
            watch->processes[i].recording == recording && &watch->processes[i] != shim;
    char *text = recording_finish(recording, &watch->digests)
                     ? record_print(&footprint_type, &recording->footprint, false)
                     : NULL;
    drop_recording(watch, recording);
    return text;
}

/* Returns the answer to @request, or NULL to refuse it. */
static char *answer_request(struct compile_watch *watch, struct watched_process *shim,
                            const char *request)
{
    if (*request == FINISH && shim->is_shim)
        return finish(watch, shim);
    if (shim->recording || !sees_our_files(shim->pid))
        return NULL;
    if (*request != RECORD)
        return *request == CHECK ? check(watch, request + 1) : NULL;
    shim->is_shim = true;
    shim->recording = xcalloc(1, sizeof(*shim->recording));
    shim->recording->footprint.workspace = xstrdup(request + 1);
    return xstrdup("");
}

static void serve(struct compile_watch *watch, struct watched_process *shim, const char *descriptor)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/fd/%s", shim->pid, descriptor);
    AUTO_FREE char *name = path_link_target(path);
    AUTO_CLOSE int fd =
        name && text_starts_with(name, "/memfd:request") ? open(path, O_RDWR | O_CLOEXEC) : -1;
    AUTO(strbuf) request = {0};
    if (fd < 0 || !fd_read_all(fd, &request))
        return;
    AUTO_FREE char *answer = answer_request(watch, shim, strbuf_text(&request));
    /* The mark comes last, so that an answer which is cut short is a refusal. */
    if (answer && ftruncate(fd, 1) == 0 && lseek(fd, 1, SEEK_SET) == 1 &&
        fd_write_all(fd, answer, strlen(answer)) && lseek(fd, 0, SEEK_SET) == 0)
        fd_write_all(fd, &(char){GRANTED}, 1);
}

void compile_watch_note_call(struct compile_watch *watch, pid_t pid, const struct call *call,
                             enum file_use use, const char *path)
{
    struct watched_process *process = get_process(watch, pid);
    const char *descriptor = path ? text_after(path, REQUEST_PATH) : NULL;
    if (descriptor)
        serve(watch, process, descriptor);
    if (!process->recording || process->is_shim)
        return;
    AUTO_FREE char *private = path ? home_original(watch->home, path) : NULL;
    process->recording->is_spoilt |= private != NULL;
    recording_note_call(process->recording, &watch->digests, pid, call, use, path);
}

void compile_watch_note_end(struct compile_watch *watch, pid_t pid, int wait_status)
{
    struct watched_process *process = find_process(watch, pid);
    if (!process)
        return;
    if (process->is_shim)
        drop_recording(watch, process->recording);
    else if (process->recording)
        note_fate(process->recording, wait_status);
    *process = watch->processes[--watch->count];
}

void compile_watch_release(struct compile_watch *watch)
{
    while (watch->count)
        compile_watch_note_end(watch, watch->processes->pid, 0);
    free(watch->processes);
    digests_release(&watch->digests);
}
