#include "harness/distro/root_script.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/files/tree.h"
#include "harness/host/claim.h"
#include "harness/process/clock.h"
#include "harness/process/command.h"
#include "harness/process/env.h"
#include "harness/process/pool.h"
#include "harness/ptrace/call_filter.h"

/* apt tells of each package as it fetches, unpacks and sets it up. */
enum { LINES_EACH = 3, USUAL_BASE_PACKAGES = 200 };

struct making {
    const struct root_script *script;
    const char *apt;
    const struct observer *observer;
    char *scratch;
    char *log;
    double started_s;
    bool failed;
    struct error failure;
};

static void making_release(struct making *making)
{
    free(making->scratch);
    free(making->log);
}

static bool work(void *context, size_t job, struct error *err)
{
    (void)job;
    const struct making *making = context;
    AUTO(strlist) env = {0};
    env_inherit(&env);
    env_use_plain_locale(&env);
    AUTO_FREE char *search = xasprintf("%s:" SYSTEM_PATH, getenv("PATH") ? getenv("PATH") : "/bin");
    env_set(&env, "PATH", search);
    env_set(&env, "TMPDIR", "/tmp");
    env_set(&env, "DEBIAN_FRONTEND", "noninteractive");
    AUTO_FREE char *user = xasprintf("%u:%u", geteuid(), getegid());
    AUTO(strlist) argv = {0};
    STRLIST_ADD(&argv, making->script->is_base ? "mmdebstrap" : "apt", "--map-root-user", "--mount",
                "sh", "-ec", making->script->text, "sh", making->scratch, making->apt, user);
    strlist_extend(&argv, making->script->args);
    umask(022);
    return (call_filter_install(FILTER_PRETEND) ||
            error_errno(err, "cannot install a seccomp filter")) &&
           command_run(&(struct command){(const char *const *)argv.items, "unshare", "/", &env,
                                         making->log, .package = "util-linux"},
                       err);
}

static void note_end(void *context, size_t job, const struct error *failure)
{
    (void)job;
    struct making *making = context;
    making->failed = failure != NULL;
    if (failure)
        error_format(&making->failure, "%s\n    The whole log is in %s", failure->text,
                     making->log);
}

static void show_progress(void *context)
{
    const struct making *making = context;
    AUTO_FREE char *log = file_peek(making->log);
    AUTO(strlist) lines = {0};
    strlist_split(&lines, log ? log : "", "\r\n");
    double done = 0, packages = making->script->is_base ? USUAL_BASE_PACKAGES : 0;
    for (size_t i = 0; i < lines.count; i++) {
        const char *count = strstr(lines.items[i], " upgraded, ");
        done += text_fits("@(Get:|Unpacking |Setting up )*", lines.items[i]);
        if (count && !making->script->is_base)
            packages += strtod(count + strlen(" upgraded, "), NULL);
    }
    double elapsed_s = clock_seconds() - making->started_s;
    observer_progress(making->observer, making->script->step, elapsed_s, elapsed_s,
                      packages > 0 ? done / (LINES_EACH * packages) : 0);
}

bool root_script_run(const struct root_script *script, const char *dir, const char *apt,
                     const struct observer *observer, struct error *err)
{
    if (path_is_dir(dir))
        return true;
    AUTO_CLOSE int lock = -1;
    if (!cache_lock(apt, &lock, true, err))
        return false;
    if (path_is_dir(dir))
        return true;
    /* Roots hold set-user-ID programs, which would act as this user for any other. */
    AUTO_FREE char *area = path_dir(dir);
    if (chmod(area, S_IRWXU) != 0)
        return error_errno(err, "cannot change the mode of %s", area);
    AUTO(making)
    making = {script,
              apt,
              observer,
              xasprintf("%s.new", dir),
              xasprintf("%s.log", dir),
              .started_s = clock_seconds()};
    AUTO(claim) claim = {0};
    observer_note(observer, "%s", script->step);
    if (!tree_remove(making.scratch, err) || !tree_remove(making.log, err) ||
        !claim_for_building(&claim, observer, err) ||
        !pool_run(&(struct pool){1, &claim.cpus, NULL, work, note_end, &making, show_progress},
                  err))
        return false;
    if (!making.failed)
        return rename(making.scratch, dir) == 0 ||
               error_errno(err, "cannot move %s", making.scratch);
    tree_remove(making.scratch, err);
    return error_set(err, "%s", making.failure.text);
}
