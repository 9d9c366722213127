/* What a traced run is found to share with a copy of itself. Each case is a real script, in which
 * $SELF runs this program for the calls that a shell cannot make. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/shm.h>
#include <sys/un.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/exec/runner.h"
#include "harness/host/cpus.h"
#include "harness/process/process.h"
#include "tests/unit/support.h"

static struct sockaddr_in loopback(unsigned long port)
{
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
}

/* Returns the socket, and sets the *@port that the kernel chose. */
static int listen_anywhere(unsigned *port)
{
    struct sockaddr_in address = loopback(0);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(fd, (void *)&address, sizeof(address)) != 0 || listen(fd, 8) != 0 ||
        getsockname(fd, (void *)&address, &(socklen_t){sizeof(address)}) != 0)
        abort();
    *port = ntohs(address.sin_port);
    return fd;
}

static bool reach(unsigned long port)
{
    struct sockaddr_in address = loopback(port);
    return connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&address, sizeof(address)) == 0;
}

static bool make_call(const char *call, const char *argument)
{
    unsigned long number = strtoul(argument, NULL, 10);
    unsigned port;
    if (text_equal(call, "connect"))
        return reach(number);
    if (text_equal(call, "connect-own"))
        return listen_anywhere(&port) >= 0 && reach(port);
    if (text_equal(call, "bind")) {
        struct sockaddr_in address = loopback(number);
        return bind(socket(AF_INET, SOCK_DGRAM, 0), (void *)&address, sizeof(address)) == 0;
    }
    if (text_equal(call, "bind-unix")) {
        struct sockaddr_un address = {AF_UNIX, {argument[0]}};
        return bind(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, sizeof(address)) == 0;
    }
    if (text_equal(call, "lock"))
        return flock(open(argument, O_RDONLY), LOCK_EX) == 0;
    if (text_equal(call, "lock-shared"))
        return flock(open(argument, O_RDONLY), LOCK_SH) == 0;
    return shmctl(shmget((key_t)number, 1, IPC_CREAT | 0600), IPC_RMID, NULL) == 0;
}

static const struct example {
    const char *script;
    const char *file;  /* the first that is shared, below the test's folder */
    const char *other; /* the code */
    size_t unique;
    bool changes_files;
} examples[] = {
    {"cat ../old >/dev/null; echo >/dev/stdout; rm -f ../none; mkdir -p ../tmp", .file = NULL},
    {"echo >new; mkdir d; mv new d; ln -s ../old link; rm link", .changes_files = true},
    {"echo >../new", "new", .changes_files = true},
    {"echo >>../old", "old", .changes_files = true},
    {"ln -s ../old link; echo >link", "old", .changes_files = true},
    {"rm ../old", "old", .changes_files = true},
    {"echo >new; mv new ../moved", "moved", .changes_files = true},
    {"mkdir ../busy/; rmdir ../busy", "busy", .changes_files = true},
    {"f=$(mktemp); echo >$f; rm $f", .unique = 1, .changes_files = true},
    {"d=$(mktemp -d); echo >$d/f; rm -r $d", .unique = 1, .changes_files = true},
    {"echo >$TMPDIR/f.$$; rm $TMPDIR/f.$$", .unique = 1, .changes_files = true},
    {"echo >$TMPDIR/fixed; rm $TMPDIR/fixed", "tmp/fixed", .changes_files = true},
    {"mkdir -m 700 $TMPDIR/fixed", "tmp/fixed", .changes_files = true},
    {"$SELF lock ../old", .file = "old"},
    {"$SELF lock-shared ../old; $SELF lock ../side/own", .file = NULL},
    {"$SELF connect $OUTSIDE", .other = CODE_LANES_SHARE_ADDRESS},
    {"$SELF bind $OUTSIDE", .other = CODE_LANES_SHARE_ADDRESS},
    {"$SELF bind 0; $SELF connect-own 0", .file = NULL},
    {"$SELF bind-unix s", .changes_files = true},
    {"cd ..; $SELF bind-unix s", "s", .changes_files = true},
    {"$SELF memory 0", .file = NULL},
    {"$SELF memory $((1718640000 + OUTSIDE))", .other = CODE_LANES_SHARE_OBJECT},
    {"kill -CONT $$", .file = NULL},
    {"echo /proc/*; kill -CONT $$", .other = CODE_LANES_SHARE_PROCESSES},
};

static void check_example(struct runner *runner, const struct example *example, unsigned port)
{
    AUTO(scratch) scratch = scratch_make();
    scratch_write(&scratch, "old", "");
    scratch_write(&scratch, "side/own", "");
    scratch_write(&scratch, "tmp/other", "");
    AUTO_FREE char *top = realpath(scratch.dir, NULL);
    AUTO_FREE char *self = process_own_program();
    AUTO(launch)
    launch = {xstrdup("/bin/sh"), .dir = path_join(top, "side"), .mask = xstrdup("side")};
    STRLIST_ADD(&launch.argv, "sh", "-ec", example->script);
    strlist_add(&launch.env, "PATH=/usr/bin:/bin");
    strlist_take(&launch.env, xasprintf("SELF=%s", self));
    strlist_take(&launch.env, xasprintf("TMPDIR=%s/tmp", top));
    strlist_take(&launch.env, xasprintf("OUTSIDE=%u", port));
    cpu_set_t allowed = cpus_allowed();
    AUTO_FREE char *cpus = cpus_format(&allowed);
    struct job job = {JOB_TRACE, &launch, 1, cpus, .timeout_s = 60};
    AUTO(reply) reply = {0};
    struct error err;
    assert_true(runner_run(runner, &job, NULL, &reply, &err));
    assert_null(reply.outcomes[0].failure);
    assert_false(reply.outcomes[0].ptrace_refused);
    const struct sharing *found = &reply.outcomes[0].sharing;
    const char *file = found->files.count ? found->files.items[0] : NULL;
    AUTO_FREE char *wanted = example->file ? path_join(top, example->file) : NULL;
    if (!text_equal(file ? file : "", wanted ? wanted : "") ||
        (example->other ? !note_is(found->other, example->other) : found->other != NULL) ||
        found->unique.count != example->unique || found->changes_files != example->changes_files)
        fail_msg("%s: %s, %s, %zu, %d", example->script, file ? file : "no file",
                 found->other ? found->other->code : "nothing else", found->unique.count,
                 found->changes_files);
}

TEST(a_trace_tells_what_is_shared_from_what_is_not)
{
    AUTO(runner) runner = {0};
    struct error err;
    assert_true(runner_start(&runner, &err));
    unsigned port;
    AUTO_CLOSE int server = listen_anywhere(&port);
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        check_example(&runner, &examples[i], port);
}

int main(int argc, char **argv)
{
    /* The leak checker cannot run under ptrace. */
    if (argc == 3)
        _exit(!make_call(argv[1], argv[2]));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_tells_what_is_shared_from_what_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
