/* A process under ptrace. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "harness/files/file_states.h"
#include "harness/ptrace/call_filter.h"

enum tracee_stop {
    TRACEE_CALL, /* at the start of one that its filter names */
    TRACEE_RETURN,
    TRACEE_EXEC,
    TRACEE_BIRTH, /* it has made a process or a thread */
    TRACEE_SIGNAL,
    TRACEE_OTHER,
};

struct call {
    enum call_kind kind;
    uint64_t args[6];
    bool has_folder; /* a folder's descriptor comes before each path, as in openat() */
    bool is_32_bit;
};

enum { MAX_CALL_PATHS = 2 };

/* Whether @call opens or executes a file. */
bool call_opens(const struct call *call);
/* Whether @call changes or moves a file by its name, without opening it. */
bool call_changes(const struct call *call);

/* Traces @pid and all that it starts. They are killed when we end. */
bool tracee_seize(pid_t pid);
enum tracee_stop tracee_stop_of(int wait_status);
/* Lets it go on as it would untraced. From a call, it can be made to stop again @at_return. */
void tracee_resume(pid_t pid, int wait_status, bool at_return);

bool tracee_call(pid_t pid, struct call *call);
/* At a return: the result, which is negative for a failure. */
int64_t tracee_result(pid_t pid);
bool tracee_read(pid_t pid, uint64_t address, void *bytes, size_t length);
bool tracee_write(pid_t pid, uint64_t address, const void *bytes, size_t length);
/* The absolute path number @index that @call names, or NULL. A listing names its folder. */
char *tracee_path(pid_t pid, const struct call *call, size_t index);
/* What @call is about to do with a file. Unless nothing, *@path is set to an absolute one. */
enum file_use tracee_file_use(pid_t pid, const struct call *call, char **path);
