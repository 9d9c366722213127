#include "harness/distro/systems.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/sandbox/ready_view.h"
#include "harness/suite/workdir.h"

static bool check_views(const struct target *target, struct error *err)
{
    AUTO_FREE char *merged = path_link_target("/bin");
    if (!view_check(err))
        return error_set(err,
                         "'%s' cannot be had: %s. Without them, remove '%s', and the programs run "
                         "from under $PREFIX",
                         target->workdir ? "workdir" : "installed", err->text,
                         target->workdir ? "workdir" : "installed");
    return merged || target->root || !target->installed ||
           error_set(err, "'installed' needs a system whose /bin leads to /usr/bin (add --root)");
}

bool systems_check(const struct suite *suite, struct error *err)
{
    AUTO(strlist) checked = {0};
    for (size_t t = 0; t < suite->count + suite->library_count; t++) {
        const struct target *target = &suite->targets[t];
        const char *need = target->root                           ? target->root
                           : target->installed || target->workdir ? "views"
                                                                  : NULL;
        if (!need || strlist_has(&checked, need))
            continue;
        strlist_add(&checked, need);
        if (!(target->root ? root_check(target->root, err) : check_views(target, err)))
            return false;
    }
    return true;
}

bool systems_open_base(struct systems *systems, const struct target *target,
                       const struct cache *cache, const struct observer *observer,
                       struct error *err)
{
    if (!target->root)
        return true;
    if (!root_open_base(&systems->base, target->root, cache, observer, err))
        return false;
    AUTO_FREE char *list = path_join(systems->base.dir, systems->base.distro->repositories_file);
    systems->repositories = root_is_native(target->root) ? NULL : file_peek(list);
    return true;
}

static void list_installed(struct systems *systems)
{
    const struct strlist *packages = &systems->run.packages;
    for (size_t i = 0; i < packages->count; i++)
        strlist_take(&systems->installed,
                     xstrndup(packages->items[i], strcspn(packages->items[i], "=")));
    for (size_t i = 0; !systems->run.dir && distros[i]; i++)
        if (distros[i]->list_names)
            distros[i]->list_names(&systems->installed);
}

/* A root hides this system's /usr and /var, where the cache or the suite may lie. */
static void share_own_folders(struct view *view, const struct target *target,
                              const struct cache *cache)
{
    const char *const folders[] = {cache->root, target->dir, "/var/tmp"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (view_is_system_path(folders[i]) && path_is_dir(folders[i]))
            strlist_add(&view->shared, folders[i]);
}

/* Packages that only the workloads need stay out of a packaging's build, which they could change.
 */
static bool open_roots(struct systems *systems, const struct target *target, const char *tree,
                       const struct strlist *tools, const struct cache *cache,
                       const struct observer *observer, struct error *err)
{
    const struct distro *distro = systems->base.distro;
    bool declares = target->packaging == distro->packaging;
    AUTO(strlist) to_build = {0};
    AUTO(strlist) to_run = {0};
    if (tools)
        strlist_extend(&to_build, tools);
    strlist_extend(declares && !target->build ? &to_run : &to_build,
                   &target->needs[distro->manager]);
    if (target->tool)
        strlist_add(&to_run, target->tool);
    AUTO_FREE char *file = declares ? path_join(tree, distro->dependencies_file) : NULL;
    AUTO_FREE char *options = declares ? distro->dependency_options(target) : NULL;
    bool runs_here = target->workdir && !systems->repositories;
    return root_open_child(&systems->build, &systems->base,
                           &(struct root_additions){target->name, &to_build, file, options}, cache,
                           observer, err) &&
           (runs_here ||
            root_open_child(&systems->run, &systems->build,
                            &(struct root_additions){target->name, .packages = &to_run}, cache,
                            observer, err));
}

bool systems_complete(struct systems *systems, const struct target *target, const char *tree,
                      const struct strlist *tools, const struct cache *cache,
                      const struct observer *observer, struct error *err)
{
    if (target->root) {
        if (!open_roots(systems, target, tree, tools, cache, observer, err))
            return false;
        systems->building = (struct view){xstrdup(systems->build.dir), .shows_host = true};
        share_own_folders(&systems->building, target, cache);
    }
    if (target->installed || target->uses.count)
        list_installed(systems);
    return true;
}

void systems_view_for_running(struct view *view, const struct systems *systems,
                              const struct target *target, const struct cache *cache)
{
    view->root = xstrdup(systems->run.dir);
    view->protects = target->workdir != NULL;
    if (!view->protects) {
        if (view->root)
            share_own_folders(view, target, cache);
        return;
    }
    view->read_only = xstrdup(cache->root);
    view->network = target->network;
    for (size_t i = 0; i < target->workload_count; i++) {
        workdir_find_places(&view->scratch, target->workdir, target->workloads[i].run);
        workdir_find_places(&view->scratch, target->workdir, target->workloads[i].server);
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

void systems_release(struct systems *systems)
{
    root_release(&systems->base);
    root_release(&systems->build);
    root_release(&systems->run);
    free(systems->repositories);
    view_release(&systems->building);
    strlist_release(&systems->installed);
}
