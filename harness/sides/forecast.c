#include "harness/sides/forecast.h"

#include <math.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/stats/sequential.h"
#include "harness/builder/build_cost.h"
#include "harness/distro/systems.h"
#include "harness/files/disk.h"
#include "harness/files/tree.h"
#include "harness/host/cgroup.h"
#include "harness/host/cpus.h"
#include "harness/shim/shim.h"

#define MB 1e6
#define ROOM_REMEDY                                                                                \
    "'fpab clean --dry-run' shows what can be freed, and XDG_CACHE_HOME moves the cache to "       \
    "another disk"

/* A root of Debian with its downloads, and one package's build dependencies. */
static const struct span root_s = {15, 120}, root_bytes = {600 * MB, 1100 * MB};
static const struct span dependencies_s = {1, 30}, dependencies_bytes = {15 * MB, 600 * MB};
/* A build of which nothing is known. */
static const struct span unknown_s = {5, 600}, unknown_bytes = {0.1 * MB, 1000 * MB};

/* Predicts @scale times the size in MB to the power @power, give or take the factor @spread. */
struct law {
    double scale, power, spread;
};

/* Fitted to ten of Debian's packages, from mawk to glibc. The size is that of the unpacked source,
 * or that of the installed packages that were made from it. */
static const struct law time_by_source = {3.2, 0.91, 3.5}, disk_by_source = {9.2 * MB, 0.87, 3};
static const struct law time_by_installed = {18, 0.67, 4}, disk_by_installed = {48 * MB, 0.67, 3};

static struct span around(double middle, double spread)
{
    return (struct span){middle / spread, middle * spread};
}

static struct span predict(struct law law, double bytes)
{
    return around(law.scale * pow(bytes / MB, law.power), law.spread);
}

static void add_span(struct span *sum, struct span more)
{
    sum->low += more.low;
    sum->high += more.high;
}

struct source_size {
    double bytes;
    bool has_c; /* or C++ */
};

static bool add_file(void *context, const struct tree_entry *entry, struct error *err)
{
    (void)err;
    struct source_size *size = context;
    size->bytes += (double)entry->info.st_size;
    size->has_c = size->has_c || shim_is_source_file(path_base(entry->path));
    return true;
}

static double installed_bytes(const struct target *target)
{
    const struct source *source = &target->sources[0];
    const struct distro *distro = distro_of_source(source->kind);
    if (!distro || distro != distro_of_host())
        return 0;
    AUTO_FREE char *name = xstrndup(source->location, strcspn(source->location, "="));
    return distro->installed_bytes(name);
}

/* Judges a build that this cache has never made. */
static void add_first_build(struct forecast *forecast, const struct target *target,
                            const char *tree)
{
    const struct source *source = &target->sources[0];
    AUTO_FREE char *local =
        source->kind == SOURCE_PATH ? path_join(target->dir, source->location) : NULL;
    struct source_size size = {0};
    struct error partly; /* what has been counted still serves */
    if (tree || local)
        tree_walk_source(tree ? tree : local, add_file, &size, &partly);
    /* Most of a Rust program's code is in its dependencies, so its source says little. */
    double installed = size.has_c ? 0 : installed_bytes(target);
    add_span(&forecast->cpu_s, size.has_c      ? predict(time_by_source, size.bytes)
                               : installed > 0 ? predict(time_by_installed, installed)
                                               : unknown_s);
    add_span(&forecast->bytes, size.has_c      ? predict(disk_by_source, size.bytes)
                               : installed > 0 ? predict(disk_by_installed, installed)
                                               : unknown_bytes);
}

void forecast_add_build(struct forecast *forecast, const struct cache *cache,
                        const struct target *target, const char *variant, const char *tree)
{
    /* Another variant's cost is a better guide than a size. */
    const char *const alike[] = {variant, "omit", "fp"};
    forecast->builds++;
    for (size_t i = 0; i < COUNT_OF(alike); i++) {
        AUTO(build_cost) cost = {0};
        if (build_cost_load(&cost, cache, target, alike[i])) {
            struct span cpu_s = around(cost.cpu_s, 1.5);
            /* It is not known yet how many files have changed. */
            if (cost.compiled && path_is_dir(cost.compiled))
                cpu_s.low /= 10;
            add_span(&forecast->cpu_s, cpu_s);
            add_span(&forecast->bytes, around((double)cost.bytes, 1.2));
            return;
        }
    }
    add_first_build(forecast, target, tree);
}

/* Adds the builds of @target that seem not to be cached, and returns whether its roots seem so. */
static bool add_target(struct forecast *forecast, const struct cache *cache,
                       const struct target *target, const struct strlist *variants)
{
    bool has_roots = !target->root;
    for (size_t side = 0; side < variants->count; side++) {
        AUTO(build_cost) cost = {0};
        bool known = build_cost_load(&cost, cache, target, variants->items[side]);
        bool has_root = known && (!cost.root || path_is_dir(cost.root));
        has_roots |= has_root;
        if (!has_root || !path_is_dir(cost.build))
            forecast_add_build(forecast, cache, target, variants->items[side], NULL);
    }
    return has_roots;
}

/* Adds to @wanted the name of @target, and those of all that it uses. */
static void add_wanted(struct strlist *wanted, const struct suite *suite, size_t target)
{
    const struct target *user = &suite->targets[target];
    if (strlist_has(wanted, user->name))
        return;
    strlist_add(wanted, user->name);
    for (size_t i = 0; i < user->uses.count; i++)
        add_wanted(wanted, suite, suite_find(suite, user->uses.items[i]));
}

struct forecast forecast_of_suite(const struct supply *supply, const struct cache *cache,
                                  const struct strlist *variants, bool due_only)
{
    const struct suite *suite = supply->suite;
    struct forecast forecast = {0};
    AUTO(strlist) wanted = {0};
    AUTO(strlist) releases = {0};
    for (size_t t = 0; supply->origin->supply.build && t < suite->count; t++)
        if (suite->targets[t].source_count && (!due_only || supply->may_start(supply->context, t)))
            add_wanted(&wanted, suite, t);
    for (size_t i = 0; i < wanted.count; i++) {
        const struct target *target = &suite->targets[suite_find(suite, wanted.items[i])];
        if (!target->source_count || add_target(&forecast, cache, target, variants))
            continue;
        forecast.dependencies++;
        add_span(&forecast.wait_s, dependencies_s);
        add_span(&forecast.bytes, dependencies_bytes);
        strlist_add_unique(&releases, target->root);
    }
    for (size_t i = 0; i < releases.count; i++)
        if (!root_is_cached(releases.items[i], cache)) {
            forecast.roots++;
            add_span(&forecast.wait_s, root_s);
            add_span(&forecast.bytes, root_bytes);
        }
    return forecast;
}

static char *describe_time(struct span seconds)
{
    if (seconds.high <= 60)
        return xasprintf("under %s", seconds.high <= 10 ? "10 s" : "a minute");
    bool in_hours = seconds.low >= 3600;
    double unit_s = in_hours ? 3600 : 60;
    double low = floor(seconds.low / unit_s), high = ceil(seconds.high / unit_s);
    double step = high > 100 ? 10 : high > 15 ? 5 : 1;
    AUTO_FREE char *from = low > 0 ? xasprintf("%.0f", low) : xstrdup("up");
    return xasprintf("%s to %.0f %s", from, step * ceil(high / step), in_hours ? "h" : "min");
}

static void add_count(struct strlist *parts, size_t count, const char *before, const char *noun)
{
    if (count)
        strlist_take(parts, xasprintf("%s%zu %s%s", before, count, noun, count > 1 ? "s" : ""));
}

char *forecast_describe(const struct forecast *forecast, const struct cache *cache)
{
    AUTO(strlist) parts = {0};
    add_count(&parts, forecast->roots, "", "clean root");
    add_count(&parts, forecast->dependencies, "the build dependencies of ", "package");
    add_count(&parts, forecast->builds, "", "build");
    AUTO_FREE char *missing = strlist_join(&parts, ", ");
    /* At worst a build uses one CPU. Few keep more than eight busy from start to end. */
    cpu_set_t allowed = cpus_allowed();
    double cpus =
        fmin((double)cgroup_build_jobs("", (size_t)CPU_COUNT(&allowed)), cgroup_cpu_quota(""));
    double builds = fmax(1, (double)forecast->builds);
    AUTO_FREE char *time = describe_time(
        (struct span){forecast->wait_s.low + forecast->cpu_s.low / fmin(cpus, 8 * builds),
                      forecast->wait_s.high + forecast->cpu_s.high / fmin(cpus, builds)});
    AUTO_FREE char *least = disk_format(fmax(forecast->bytes.low, MB));
    AUTO_FREE char *most = disk_format(fmax(forecast->bytes.high, MB));
    AUTO_FREE char *disk =
        forecast->bytes.low < MB ? xasprintf("up to %s", most) : xasprintf("%s to %s", least, most);
    struct strbuf text = {0};
    strbuf_printf(&text, "Not cached: %s. Expect %s on %.4g idle CPU%s, and %s of disk.", missing,
                  time, cpus, cpus == 1 ? "" : "s", disk);
    double room = disk_room(cache->root);
    if (room < forecast->bytes.high) {
        AUTO_FREE char *left = disk_format(room);
        strbuf_printf(&text, " Only %s is free for %s: " ROOM_REMEDY ".", left, cache->root);
    }
    return strbuf_take(&text);
}

bool forecast_announce(const struct forecast *forecast, const struct cache *cache,
                       const struct observer *observer, struct error *err)
{
    if (!forecast->builds)
        return true;
    AUTO_FREE char *text = forecast_describe(forecast, cache);
    if (disk_room(cache->root) < forecast->bytes.low / 2)
        return error_set(err, "the cache's disk lacks the room to build. %s", text);
    observer_note(observer, "%s", text);
    return true;
}

/* The seconds for that many @pairs. */
static double time_for(const struct plan *plan, double pairs, double run_s, size_t lanes)
{
    return ceil(pairs / (double)lanes) * run_s * (double)plan->variants.count;
}

bool forecast_overruns(const struct plan *plan, double run_s, size_t lanes)
{
    return time_for(plan, (double)plan->least_units, run_s, lanes) > plan->time_limit_s;
}

char *forecast_measuring(const struct plan *plan, double run_s, size_t lanes, size_t workloads)
{
    enum { PAIRS_FOR_AN_INTERVAL = 3, PILOT_PAIRS = 2 };
    double limit_s = plan->time_limit_s, others = (double)(workloads - 1);
    double soonest_s =
        time_for(plan, plan->pairs ? (double)plan->pairs : MIN_UNITS_TO_STOP, run_s, lanes);
    struct span seconds = {fmin(soonest_s, limit_s),
                           plan->pairs ? fmin(soonest_s, limit_s) : limit_s};
    seconds.high *= 1 + others;
    if (forecast_overruns(plan, run_s, lanes))
        seconds =
            (struct span){soonest_s, time_for(plan, (double)plan->least_units, run_s, lanes) +
                                         time_for(plan, PILOT_PAIRS, run_s, 1) + others * limit_s};
    AUTO_FREE char *time = describe_time(seconds);
    bool is_too_short =
        !plan->least_units && time_for(plan, PAIRS_FOR_AN_INTERVAL, run_s, lanes) > limit_s;
    return xasprintf("One run takes about %.*f s. Expect %s of measuring%s.%s",
                     (int)fmin(3, fmax(0, 1 - floor(log10(run_s)))), run_s, time,
                     others > 0 ? " in all" : "",
                     is_too_short ? " That is too little for an interval: raise the time limit, or "
                                    "leave it out."
                                  : "");
}
