#include "harness/distro/systems.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/embed.h"
#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/distro/common.h"
#include "harness/distro/root_sharing.h"
#include "harness/files/tree.h"
#include "harness/host/build_share.h"
#include "harness/process/clock.h"
#include "harness/process/env.h"
#include "harness/process/phase_clock.h"
#include "harness/process/workers.h"
#include "harness/ptrace/call_filter.h"
#include "harness/sandbox/mounts.h"
#include "harness/sandbox/ready_view.h"
#include "harness/suite/workdir.h"
#include "harness/tool/command.h"

EMBED(root_functions_script, "harness/distro/root_functions.sh");

#define WITHOUT_A_ROOT                                                                             \
    "--root none builds on this system, with the build dependencies that are installed"

bool root_is_native(const char *name)
{
    AUTO_FREE char *own = release_of_host();
    return text_equal(name, ROOT_NATIVE) || text_equal(release_of_root(name), own);
}

static bool check_tool(const struct distro *distro, struct error *err)
{
    AUTO_FREE char *tool = env_find_program(NULL, NULL, distro->base_root_tool);
    const struct distro *host = distro_of_host();
    const char *package = host ? distro->base_root_package[host->manager] : NULL;
    if (tool)
        return true;
    error_format(err, "that clean root needs %s, which is not installed", distro->base_root_tool);
    if (!package)
        return error_set(err, "%s: install it; or " WITHOUT_A_ROOT, err->text);
    AUTO(strlist) packages = {0};
    strlist_split(&packages, package, " ");
    AUTO_FREE char *line = distro_install_line(host, &packages, false);
    return error_set(err, "%s. To install it:\n    %s\nOr " WITHOUT_A_ROOT, err->text, line);
}

bool root_check(const char *name, struct error *err)
{
    const struct distro *distro = distro_of_root(name);
    AUTO(strlist) mirrors = {0};
    if (!view_check(err))
        return error_set(err, "a clean root cannot be made: %s. Without them, " WITHOUT_A_ROOT,
                         err->text);
    if (!distro)
        return error_set(err, "fpab makes no clean root of this system, which is not like Fedora, "
                              "Debian or Arch. But " WITHOUT_A_ROOT);
    return check_tool(distro, err) &&
           distro->find_mirrors(&mirrors, name, root_is_native(name), err);
}

static bool check_views(const struct target *target, struct error *err)
{
    AUTO_FREE char *merged = path_link_target("/bin");
    if (!view_check_either(target->workdir != NULL, err))
        return error_set(err,
                         "'%s' cannot be had: %s. Or remove '%s', and the programs run "
                         "from under $PREFIX",
                         target->workdir ? "workdir" : "installed", err->text,
                         target->workdir ? "workdir" : "installed");
    return merged || target->root || !target->installed ||
           error_set(err, "a build can be laid over /usr only where /bin leads to /usr/bin%s",
                     target->without_namespaces ? "" : " (add --root native)");
}

bool systems_check(const struct suite *suite, struct error *err)
{
    AUTO(strlist) checked = {0};
    for (size_t t = 0; t < suite->count + suite->library_count; t++) {
        const struct target *target = &suite->targets[t];
        const char *need = target->root        ? target->root
                           : target->workdir   ? "workdir"
                           : target->installed ? "installed"
                                               : NULL;
        if (!need || strlist_has(&checked, need))
            continue;
        strlist_add(&checked, need);
        if (!(target->root ? root_check(target->root, err) : check_views(target, err)))
            return false;
    }
    return true;
}

/* One run of a script that makes a root. */
struct root_job {
    const struct root *root;
    const struct observer *observer;
    const char *parent;  /* the folder of the root that it adds to; NULL for a base root */
    struct strlist args; /* after the first three */
    char *step;          /* what the user is told */
    char *scratch;
    char *log;
    double started_s;
    bool failed;
    struct error failure;
};

static void root_job_release(struct root_job *job)
{
    strlist_release(&job->args);
    free(job->step);
    free(job->scratch);
    free(job->log);
}

static bool run_script(void *context, size_t number, struct error *err)
{
    (void)number;
    const struct root_job *job = context;
    const struct distro *distro = job->root->distro;
    AUTO(strlist) env = {0};
    env_inherit(&env);
    env_use_plain_locale(&env);
    AUTO_FREE char *search = xasprintf("%s:" SYSTEM_PATH, getenv("PATH") ? getenv("PATH") : "/bin");
    env_set(&env, "PATH", search);
    env_set(&env, "TMPDIR", "/tmp");
    AUTO_FREE char *user = xasprintf("%u:%u", geteuid(), getegid());
    AUTO_FREE char *script =
        xasprintf("%s%s", root_functions_script,
                  job->parent ? distro->child_root_script : distro->base_root_script);
    AUTO(strlist) argv = {0};
    /* The program is sh. The first word only names the tool in an error. */
    STRLIST_ADD(&argv, job->parent ? distro->child_root_tool : distro->base_root_tool, "-ec",
                script, "sh", job->scratch, job->root->shared, user);
    strlist_extend(&argv, &job->args);
    umask(022);
    return mounts_unshare_as_root(err) &&
           (call_filter_install(FILTER_FAKE_ROOT) ||
            error_errno(err, "cannot install a seccomp filter")) &&
           command_run(&(struct command){(const char *const *)argv.items, "/bin/sh", "/", &env,
                                         .log = job->log},
                       err) &&
           root_share_files(job->scratch, job->parent, err);
}

static void note_end(void *context, size_t number, const struct error *failure)
{
    (void)number;
    struct root_job *job = context;
    job->failed = failure != NULL;
    if (failure)
        error_format(&job->failure, "%s\n    The whole log is in %s", failure->text, job->log);
}

static void show_progress(void *context)
{
    const struct root_job *job = context;
    AUTO_FREE char *log = file_peek(job->log);
    AUTO(strlist) lines = {0};
    strlist_split(&lines, log ? log : "", "\r\n");
    double elapsed_s = clock_seconds() - job->started_s;
    observer_progress(job->observer, job->step, elapsed_s, elapsed_s,
                      job->root->distro->root_progress(&lines, !job->parent));
}

static bool make_root(struct root_job *job, struct error *err)
{
    const char *dir = job->root->dir;
    AUTO_CLOSE int lock = -1;
    AUTO_FREE char *doing = xasprintf("making a root of %s", job->root->release);
    if (!cache_lock(job->root->shared, &lock, doing, job->observer, err))
        return false;
    if (path_is_dir(dir))
        return true;
    /* Roots hold set-user-ID programs, which would act as this user for any other. */
    AUTO_FREE char *area = path_dir(dir);
    if (chmod(area, S_IRWXU) != 0)
        return error_errno(err, "cannot change the mode of %s", area);
    job->scratch = xasprintf("%s.new", dir);
    job->log = xasprintf("%s.log", dir);
    job->started_s = clock_seconds();
    cpu_set_t cpus = {0};
    struct workers workers = {1, NULL, NULL, run_script, note_end, job, show_progress};
    observer_note(job->observer, "%s", job->step);
    if (!tree_remove(job->scratch, err) || !tree_remove(job->log, err) ||
        !build_share_run(&workers, &cpus, job->observer, err))
        return false;
    if (!job->failed)
        return rename(job->scratch, dir) == 0 || error_errno(err, "cannot move %s", job->scratch);
    /* The next attempt removes what is left if this fails. */
    tree_remove(job->scratch, err);
    return error_set(err, "%s", job->failure.text);
}

static bool open_root(struct root *root, struct root_job *job, struct error *err)
{
    AUTO_FREE char *path = path_join(root->dir, "packages");
    AUTO(strbuf) list = {0};
    if ((!path_is_dir(root->dir) && !make_root(job, err)) || !file_read(path, &list, err))
        return false;
    strlist_split(&root->packages, strbuf_text(&list), "\n");
    return true;
}

/* A base root's path depends on its mirrors, which apt takes long to list. Its name does not. */
bool root_is_cached(const char *name, const struct cache *cache)
{
    AUTO_FREE char *release =
        root_is_native(name) ? release_of_host() : xstrdup(release_of_root(name));
    AUTO_FREE char *area = path_join(cache->root, "roots");
    AUTO(strlist) uses = {0};
    dir_find(&uses, area, "*" CACHE_USE_SUFFIX);
    for (size_t i = 0; release && i < uses.count; i++) {
        AUTO_FREE char *used = file_peek(uses.items[i]);
        if (text_equal(used, release))
            return true;
    }
    return false;
}

bool systems_open_base(struct systems *systems, const struct target *target,
                       const struct cache *cache, const struct observer *observer,
                       struct error *err)
{
    if (!target->root)
        return true;
    PHASE_SCOPE(observer, PHASE_ROOT);
    struct root *root = &systems->base;
    bool is_native = root_is_native(target->root);
    AUTO(root_job) job = {root, observer, .parent = NULL};
    root->distro = distro_of_root(target->root);
    if (!root->distro->find_mirrors(&job.args, target->root, is_native, err))
        return false;
    AUTO_FREE char *args = strlist_join(&job.args, "\n");
    /* Raise the number when the scripts need something of a root that an older one lacks. */
    AUTO_FREE char *key = xasprintf("2\n%s", args);
    root->dir = cache_path(cache, "roots", key);
    root->shared = xasprintf("%s.%s", root->dir, package_manager_names[root->distro->manager]);
    root->release = xstrdup(job.args.items[0]);
    job.step = xasprintf("making a clean root of %s", root->release);
    if (!open_root(root, &job, err))
        return false;
    cache_note_use(root->dir, root->release, NULL);
    AUTO_FREE char *list = path_join(root->dir, root->distro->repositories_file);
    systems->repositories = is_native ? NULL : file_peek(list);
    return true;
}

/* Opens or makes a copy of @parent with more @packages, and with the build dependencies of the
 * source in @tree unless that is NULL. If there is nothing to add, it opens @parent itself. */
static bool open_child(struct root *root, const struct root *parent, const struct target *target,
                       const struct strlist *packages, const char *tree, const struct cache *cache,
                       const struct observer *observer, struct error *err)
{
    root->distro = parent->distro;
    root->release = xstrdup(parent->release);
    root->shared = xstrdup(parent->shared);
    if (!tree && !packages->count) {
        root->dir = xstrdup(parent->dir);
        strlist_extend(&root->packages, &parent->packages);
        return true;
    }
    AUTO(strbuf) key = {0};
    AUTO_FREE char *names = strlist_join(packages, " ");
    AUTO_FREE char *file =
        tree ? source_find_file(tree, root->distro->dependencies_file) : xstrdup("");
    AUTO_FREE char *options = tree && root->distro->dependency_options
                                  ? root->distro->dependency_options(target, tree)
                                  : xstrdup("");
    strbuf_printf(&key, "%s\n%s\n%s\n", parent->dir, names, options);
    if (tree && !file_read(file, &key, err))
        return false;
    root->dir = cache_path(cache, "roots", strbuf_text(&key));
    AUTO(root_job) job = {root, observer, .parent = parent->dir};
    STRLIST_ADD(&job.args, parent->dir, file, options);
    strlist_extend(&job.args, packages);
    job.step = xasprintf("%s: installing %s in its root", target->name,
                         tree ? "its build dependencies" : names);
    if (!open_root(root, &job, err))
        return false;
    AUTO_FREE char *name =
        xasprintf("%s with %s%s", root->release, tree ? "the build dependencies of " : "",
                  tree ? target->name : names);
    cache_note_use(root->dir, name, &(struct strlist){(char *[]){parent->dir, NULL}, 1});
    return true;
}

/* A root hides this system's /usr and /var, where the cache or the suite may lie. Roots share their
 * files, so the view lets nothing change any root by its path in the cache. */
static void show_own_folders(struct view *view, const struct target *target,
                             const struct cache *cache)
{
    view->read_only = path_join(cache->root, "roots");
    const char *const folders[] = {cache->root, target->dir, "/var/tmp"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (view_is_system_path(folders[i]) && path_is_dir(folders[i]))
            strlist_add(&view->shared, folders[i]);
}

bool systems_complete(struct systems *systems, const struct target *target, const char *tree,
                      const struct strlist *tools, const struct cache *cache,
                      const struct observer *observer, struct error *err)
{
    struct root *base = &systems->base, *build = &systems->build, *run = &systems->run;
    if (target->root) {
        PHASE_SCOPE(observer, PHASE_ROOT);
        bool own_packaging = distro_of_packaging(target->packaging) == base->distro;
        bool runs_here = target->workdir && !systems->repositories;
        AUTO(strlist) to_build = {0};
        AUTO(strlist) to_run = {0};
        if (tools)
            strlist_extend(&to_build, tools);
        /* What only the workloads need stays out of a packaging's build, which it could change. */
        strlist_extend(own_packaging && !target->build ? &to_run : &to_build,
                       &target->needs[base->distro->manager]);
        strlist_extend(&to_run, &target->run_needs);
        if (target->tool)
            strlist_add(&to_run, target->tool);
        if (!open_child(build, base, target, &to_build, own_packaging ? tree : NULL, cache,
                        observer, err) ||
            (!runs_here && !open_child(run, build, target, &to_run, NULL, cache, observer, err)))
            return false;
        systems->building = (struct view){xstrdup(build->dir), .shows_host = true};
        show_own_folders(&systems->building, target, cache);
    }
    if (!target->installed && !target->uses.count)
        return true;
    for (size_t i = 0; i < run->packages.count; i++)
        strlist_take(&systems->installed,
                     xstrndup(run->packages.items[i], strcspn(run->packages.items[i], "=")));
    const struct distro *host = run->dir ? NULL : distro_of_host();
    if (host)
        host->list_names(&systems->installed);
    return true;
}

void systems_view_for_running(struct view *view, const struct systems *systems,
                              const struct target *target, const struct cache *cache)
{
    view->root = xstrdup(systems->run.dir);
    view->protects = target->workdir != NULL;
    view->is_emulated = target->without_namespaces;
    if (!view->protects) {
        if (view->root)
            show_own_folders(view, target, cache);
        return;
    }
    view->read_only = xstrdup(cache->root);
    view->network = target->network;
    for (size_t i = 0; i < target->workload_count; i++) {
        workdir_writable_folders(&view->scratch, target->workdir, target->workloads[i].run);
        workdir_writable_folders(&view->scratch, target->workdir, target->workloads[i].server);
    }
}

void systems_record(struct root_record **record, const struct systems *systems)
{
    if (*record)
        record_release(&root_record_type, *record);
    free(*record);
    *record = systems->build.dir ? xcalloc(1, sizeof(**record)) : NULL;
    if (!*record)
        return;
    (*record)->release = xstrdup(systems->build.release);
    (*record)->runs = systems->run.dir != NULL;
    strlist_extend(&(*record)->packages, &systems->build.packages);
    for (size_t i = 0; i < systems->run.packages.count; i++)
        if (!strlist_has(&systems->build.packages, systems->run.packages.items[i]))
            strlist_add(&(*record)->run_packages, systems->run.packages.items[i]);
}

/* Leaves the files to another fpab that is making a root. That one will remove them. */
static void remove_scratch(const struct root *root)
{
    AUTO_FREE char *scratch = root->shared ? path_join(root->shared, "scratch") : NULL;
    AUTO_FREE char *gone = scratch ? xasprintf("%s.old", scratch) : NULL;
    AUTO_CLOSE int lock = -1;
    struct error ignored; /* what stays only takes room */
    if (scratch && path_exists(scratch) && cache_try_lock(root->shared, &lock, &ignored) &&
        lock >= 0 && tree_remove(gone, &ignored) && rename(scratch, gone) == 0)
        tree_remove(gone, &ignored);
}

static void root_release(struct root *root)
{
    free(root->dir);
    free(root->release);
    free(root->shared);
    strlist_release(&root->packages);
}

void systems_release(struct systems *systems)
{
    remove_scratch(&systems->base);
    root_release(&systems->base);
    root_release(&systems->build);
    root_release(&systems->run);
    free(systems->repositories);
    view_release(&systems->building);
    strlist_release(&systems->installed);
}
