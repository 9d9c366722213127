#include "harness/builder/build_cost.h"

#include <math.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "harness/builder/compile_cache_setup.h"
#include "harness/files/disk.h"
#include "harness/process/clock.h"
#include "harness/shim/shim.h"

static const struct record_type cost_type =
    RECORD_TYPE(build_cost, FIELD(build_cost, cpu_s, NUMBER), FIELD(build_cost, bytes, COUNT),
                FIELD(build_cost, build, NAME), FIELD(build_cost, root, STRING),
                FIELD(build_cost, compiled, STRING));

static char *cost_path(const struct cache *cache, const struct target *target, const char *variant)
{
    const struct source *source = &target->sources[0];
    AUTO_FREE char *recipe =
        xasprintf("%d %s\n%s\n%d %s\n%s\n%s", source->kind, source->location,
                  distro_of_source(source->kind) ? "" : target->dir, target->packaging,
                  target->root ? target->root : "", variant, target->build ? target->build : "");
    AUTO_FREE char *key = secrets_omit(recipe);
    return cache_path(cache, CACHE_COSTS, key);
}

void build_cost_store(const struct build *build, const struct build_spec *spec, double started_s)
{
    AUTO(disk_count) counted = {0};
    AUTO(build_cost) cost = {.cpu_s = clock_cpu_seconds() - started_s};
    cost.cpu_s += shim_saved_seconds(build->kept);
    cost.bytes = disk_count_add(&counted, build->dir);
    cost.bytes += disk_count_add(&counted, build->kept);
    cost.build = xstrdup(build->kept);
    cost.root = xstrdup(spec->systems->build.dir);
    cost.compiled = compile_cache_folder(build, spec);
    AUTO_FREE char *path = cost_path(build->cache, spec->target, spec->variant->name);
    AUTO_FREE char *area = path_dir(path);
    AUTO_FREE char *text = record_print(&cost_type, &cost, false);
    struct error dispensable; /* the next forecast is then rougher */
    if (dir_create(area, &dispensable))
        file_write(path, text, &dispensable);
}

bool build_cost_load(struct build_cost *cost, const struct cache *cache,
                     const struct target *target, const char *variant)
{
    AUTO_FREE char *path = cost_path(cache, target, variant);
    struct error none;
    return record_load(&cost_type, cost, path, &none) && isfinite(cost->cpu_s) && cost->build;
}

void build_cost_release(struct build_cost *cost)
{
    record_release(&cost_type, cost);
}
