#include "harness/builder/build_trace.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "harness/process/process.h"
#include "harness/ptrace/follow.h"
#include "harness/sandbox/home.h"
#include "harness/shim/compile_watch.h"

enum { DNS_PORT = 53, QUIC_PORT = 443 };

const struct record_type build_trace_type =
    RECORD_TYPE(build_trace, FIELD(build_trace, complete, BOOL),
                FIELD_OF(build_trace, inputs, RECORD, &file_states_type),
                FIELD(build_trace, code_outside, STRINGS));

struct watcher {
    struct build_trace trace;
    struct strlist own;     /* folders and files that are no input */
    struct index seen;      /* each path's uses, as bits */
    struct strlist written; /* the paths outside the build's folders that it wrote */
    struct home home;
    uint64_t home_bytes;
    const char *source; /* the real path of the folder that was copied */
    bool used_network;
    struct compile_watch compiles;
};

static void watcher_release(struct watcher *watcher)
{
    record_release(&build_trace_type, &watcher->trace);
    strlist_release(&watcher->own);
    index_release(&watcher->seen);
    strlist_release(&watcher->written);
    home_release(&watcher->home);
    compile_watch_release(&watcher->compiles);
}

static size_t uses_of(const struct watcher *watcher, const char *path)
{
    size_t uses = index_get(&watcher->seen, path);
    return uses == NOT_INDEXED ? 0 : uses;
}

/* A file counts as it was before the build saw it, so that a change during the build shows. */
static void note_file(void *context, const char *path, enum file_use use)
{
    struct watcher *watcher = context;
    size_t uses = uses_of(watcher, path);
    if (uses >> use & 1)
        return;
    index_set(&watcher->seen, path, uses | 1U << use);
    if (!path_is_outside(path, &watcher->own))
        return;
    if (use >= USE_WRITE)
        strlist_add(&watcher->written, path);
    else
        file_states_add(&watcher->trace.inputs, path, use);
}

static bool is_datagram_socket(pid_t pid, uint64_t fd)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", pid, (int)fd);
    char protocol[16] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
    return text_starts_with(protocol, "UDP");
}

/* Looking up a name is no download. getaddrinfo() also connects a datagram socket to each address
 * that it finds, to rank them, and sends nothing. */
static bool reaches_network(pid_t pid, const struct call *call)
{
    struct sockaddr_in address;
    return call->kind == CALL_CONNECT &&
           (!tracee_read(pid, call->args[1], &address, sizeof(address)) ||
            ((address.sin_family == AF_INET || address.sin_family == AF_INET6) &&
             ntohs(address.sin_port) != DNS_PORT &&
             (ntohs(address.sin_port) == QUIC_PORT || !is_datagram_socket(pid, call->args[0]))));
}

/* A configured source tree holds its own full path, to which its copy would then write. Making a
 * folder that is there changes nothing, and the cache may lie in the source. */
static bool protect_source(const struct watcher *watcher, pid_t pid, const struct call *call,
                           enum file_use use, struct error *err)
{
    bool changes = use >= USE_WRITE || call_changes(call);
    for (size_t i = 0; changes && i < MAX_CALL_PATHS; i++) {
        AUTO_FREE char *path = tracee_path(pid, call, i);
        AUTO_FREE char *folder = path && use < USE_WRITE ? path_dir(path) : xstrdup(path);
        AUTO_FREE char *real = folder ? path_real_place(folder) : NULL;
        if (real && path_within(real, watcher->source) && !path_is_dir(path) &&
            !path_within_any(real, &watcher->own))
            return error_set(err,
                             "the build was stopped before it could change %s, in the original "
                             "source and not in its copy (remove old build folders and what "
                             "configure made, as with 'make distclean')",
                             path);
    }
    return true;
}

/* Most calls search for a library, a header or a locale, and no link leads from there to the
 * private home. */
static bool is_system_file(const struct watcher *watcher, const char *path)
{
    return path && watcher->home.dir && !strstr(path, watcher->home.dir) &&
           (path_below(path, "/usr") || path_below(path, "/lib") || path_below(path, "/etc")) &&
           !path_below(watcher->home.dir, "/usr");
}

static bool note_call(void *context, pid_t pid, const struct call *call, struct error *err)
{
    struct watcher *watcher = context;
    AUTO_FREE char *path = NULL;
    enum file_use use = tracee_file_use(pid, call, &path);
    AUTO_FREE char *original = use && use != USE_WRITE ? home_original(&watcher->home, path) : NULL;
    if (original)
        note_file(watcher, original, use == USE_UPDATE ? USE_READ : use);
    else if (use)
        note_file(watcher, path, use);
    watcher->used_network |= reaches_network(pid, call);
    compile_watch_note_call(&watcher->compiles, pid, call, use, path);
    return protect_source(watcher, pid, call, use, err) &&
           (is_system_file(watcher, path) ||
            home_copy_in_for_call(&watcher->home, pid, call, &watcher->home_bytes, err));
}

static void note_end(void *context, pid_t pid, int wait_status)
{
    compile_watch_note_end(&((struct watcher *)context)->compiles, pid, wait_status);
}

/* A file outside that the build wrote is an input too if it is code, or if the build also read it.
 * It is remembered as the build left it. A file that was both probed and read is remembered by its
 * content alone, so that a new checkout of a suite changes nothing. */
static void note_outputs(struct watcher *watcher)
{
    struct file_states *inputs = &watcher->trace.inputs;
    struct file_states before = *inputs;
    *inputs = (struct file_states){0};
    for (struct file_state *mark = before.marks; mark && mark < before.marks + before.count; mark++)
        if (uses_of(watcher, mark->path) >> USE_WRITE) {
            file_states_add(inputs, mark->path, mark->use);
        } else if (mark->use != USE_PROBE || !(uses_of(watcher, mark->path) >> USE_READ) ||
                   !path_is_file(mark->path)) {
            *ARRAY_PUSH(inputs->marks, inputs->count) = *mark;
            *mark = (struct file_state){0};
        }
    file_states_release(&before);
    for (size_t i = 0; i < watcher->written.count; i++) {
        AUTO_FREE char *path = realpath(watcher->written.items[i], NULL);
        bool is_code = path && path_is_file(path) && file_is_code(path);
        if (is_code)
            strlist_add_unique(&watcher->trace.code_outside, path);
        if (is_code || uses_of(watcher, watcher->written.items[i]) >> USE_UPDATE)
            file_states_add(inputs, watcher->written.items[i], USE_READ);
    }
}

void build_trace_run(char *const *args, struct error *err)
{
    AUTO(watcher) watcher = {0};
    AUTO_FREE char *self = process_own_program();
    /* The loader's index changes with every package, and only says where the libraries lie. */
    STRLIST_ADD(&watcher.own, "/etc/ld.so.cache", "/var/cache/ldconfig", self);
    const char *result = *args, *home = result ? *++args : NULL;
    watcher.source = home ? *++args : NULL;
    while (*args && *++args && !text_equal(*args, "--"))
        strlist_add(&watcher.own, *args);
    if (!*args || !args[1] || !record_parse(&home_type, &watcher.home, home, err)) {
        error_format(err, BUILD_TRACE_COMMAND " is for fpab's own use during a build");
        return;
    }
    int status;
    watcher.compiles = (struct compile_watch){&watcher.home, note_file, .context = &watcher};
    struct follower follower = {note_call, note_end, .context = &watcher};
    if (!follow_command(&follower, args + 1, &status, err))
        return;
    watcher.trace.complete = follower.is_traced && !watcher.used_network;
    note_outputs(&watcher);
    AUTO_FREE char *text = record_print(&build_trace_type, &watcher.trace, false);
    if (file_write(result, text, err))
        _exit(status);
}
