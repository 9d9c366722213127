/* The fake builder, which knows the real variants and compiles nothing. Its orders:
 *   build_s=X   the time that a target's builds take
 *   relink_s=X  and a layout; without it, layouts need no linker
 *   logs_claim  it logs the CPUs that the study holds whenever it draws layouts
 *   false       the build fails
 *   fetches     it really fetches a source that is not git, as it does one that is
 *   no_effect   the flags do not reach the code
 *   frozen      it cannot be relinked
 *   no_mounts   its lanes cannot get a mount namespace
 *   no_copies   its files cannot be copied for lanes
 *   hot         it has a hot function, whose offset layouts draw
 *   relinks=N   relinking fails from the runner's Nth job on */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/mem.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/builder/variant.h"
#include "harness/host/cpus.h"
#include "harness/process/env.h"
#include "harness/source/source.h"
#include "tests/fake/fake.h"

struct state {
    struct variant *variants[MAX_SIDES];
    /* By target: */
    struct fetched *sources;
    char **orders;
    char **base_orders; /* under `fpab check`; @orders are then the head's */
};

static bool check(struct supply *supply, const struct strlist *labels, struct side_facts *facts,
                  struct error *err)
{
    struct state *state = supply->state = xcalloc(1, sizeof(*state));
    struct variant **variants = state->variants;
    state->sources = xcalloc(supply->suite->count, sizeof(*state->sources));
    state->orders = xcalloc(supply->suite->count, sizeof(*state->orders));
    state->base_orders = xcalloc(supply->suite->count, sizeof(*state->base_orders));
    for (size_t side = 0; side < labels->count; side++) {
        if (!variant_parse(&variants[side], labels->items[side], supply->suite, err))
            return false;
        record_copy(&side_facts_type, &facts[side], &variants[side]->facts);
    }
    return true;
}

static void release(struct supply *supply)
{
    struct state *state = supply->state;
    for (size_t side = 0; side < MAX_SIDES; side++)
        variant_free(state->variants[side]);
    for (size_t t = 0; t < supply->suite->count; t++) {
        fetched_release(&state->sources[t]);
        free(state->orders[t]);
        free(state->base_orders[t]);
    }
    fake_world.source_orders = NULL;
    free(state->sources);
    free(state->orders);
    free(state->base_orders);
    free(state);
}

static bool fetch_orders(char **orders, struct fetched *source, const struct target *target,
                         const struct supply *supply, struct error *err)
{
    if (!source_fetch(source, target, NULL, supply->cache, supply->observer, err))
        return note_fail(err, NOTE(CODE_SOURCE_FAILED, "message", err->text));
    AUTO_FREE char *path = path_join(source->tree, "orders");
    *orders = file_peek(path);
    return true;
}

static bool fetch(struct supply *supply, size_t index, struct error *err)
{
    struct state *state = supply->state;
    const struct target *target = &supply->suite->targets[index];
    if (!target->source_count || (target->sources->kind != SOURCE_GIT && !target->base_source &&
                                  !fake_order(NULL, "fetches", 0)))
        return true;
    AUTO(fetched) base = {0};
    struct target at_base = *target;
    at_base.sources = target->base_source;
    return fetch_orders(&state->orders[index], &state->sources[index], target, supply, err) &&
           (!at_base.sources ||
            fetch_orders(&state->base_orders[index], &base, &at_base, supply, err));
}

static bool open_sides(struct sides *sides, size_t target, struct error *err)
{
    (void)err;
    struct state *state = sides->supply->state;
    fake_world.source_orders = sides->target->base_source ? NULL : state->orders[target];
    sides->state = &state->sources[target];
    return true;
}

static const char *scratch(const struct sides *sides, size_t side)
{
    (void)side;
    return sides->supply->cache->root;
}

static const struct variant *variant_of(const struct supply *supply, size_t side)
{
    return ((const struct state *)supply->state)->variants[side];
}

/* The orders of the commit that @side is built from, or NULL. */
static const char *orders_of(const struct supply *supply, size_t target, size_t side)
{
    const struct state *state = supply->state;
    return (variant_of(supply, side)->facts.commit == COMMIT_BASE ? state->base_orders
                                                                  : state->orders)[target];
}

static bool find_change(struct supply *supply, size_t target, const struct target_record *record,
                        const char **change, struct error *err)
{
    (void)err;
    AUTO_FREE char *key = hash_of_text(text_or_unknown(supply->suite->targets[target].build));
    if (!record->build_count || !text_equal(key, record->builds[0].key))
        *change = "build script";
    const struct state *state = supply->state;
    if (!text_equal(state->sources[target].record.sha256, record->source.sha256))
        *change = "source";
    return true;
}

static bool build(struct supply *supply, struct error *err)
{
    (void)err;
    for (size_t t = 0; t < supply->suite->count; t++) {
        const struct target *target = &supply->suite->targets[t];
        if (!supply->may_start(supply->context, t))
            continue;
        size_t side = 0;
        fake_world.source_orders = orders_of(supply, t, side);
        fake_world.now_s += fake_order(target->build, "build_s", 0);
        if (target->base_source && !(fake_order(target->build, "false", 0) > 0))
            fake_world.source_orders = orders_of(supply, t, side = HEAD_OMIT);
        if (fake_order(target->build, "false", 0) > 0)
            supply->fail(supply->context, t,
                         NOTE(CODE_BUILD_FAILED, "side", variant_of(supply, side)->name, "message",
                              "no luck"));
        else
            observer_note(supply->observer, "%s: built", target->name);
    }
    return true;
}

static void record_builds(const struct sides *sides, struct target_record *record)
{
    const struct fetched *source = sides->state;
    if (source->tree)
        record_copy(&source_record_type, &record->source, &source->record);
    for (size_t side = record->build_count; side < sides->count; side++) {
        const struct variant *variant = variant_of(sides->supply, side);
        struct build_record *made = ARRAY_PUSH(record->builds, record->build_count);
        made->variant = xstrdup(variant->name);
        made->compiler = xstrdup(variant->facts.compiler ? variant->facts.compiler : "cc");
        variant_flags(variant, &made->variant_flags,
                      &(struct toolchain){.triplet = "x86_64", .takes_leaf_flag = true});
    }
    for (size_t side = 0; side < sides->count; side++)
        string_replace(&record->builds[side].key,
                       hash_of_text(text_or_unknown(sides->target->build)));
}

static bool has_frames(const struct sides *sides, size_t side)
{
    return variant_of(sides->supply, side)->facts.frames == FRAMES_ON &&
           !(fake_order(sides->target->build, "no_effect", 0) > 0);
}

static bool enter(struct sides *sides, size_t workload, size_t lane, size_t draw, struct error *err)
{
    (void)sides, (void)workload, (void)lane, (void)err;
    fake_world.entered = fake_world.drawn[draw];
    return true;
}

static bool add_lanes(struct sides *sides, struct lane_folders *folders, const cpu_set_t *cpus,
                      struct error *err)
{
    (void)folders, (void)cpus;
    if (fake_order(sides->target->build, "no_mounts", 0) > 0)
        return note_fail(err, NOTE(CODE_LANES_NO_NAMESPACE));
    return !(fake_order(sides->target->build, "no_copies", 0) > 0) ||
           error_set(err, "the disk is full");
}

static char *folder_of(const struct sides *sides, size_t side)
{
    return xasprintf("/fake/%s/%zu", sides->target->name, side);
}

static void set_launch(const struct sides *sides, size_t side, struct launch *launch)
{
    string_replace(&launch->dir, folder_of(sides, side));
    if (has_frames(sides, side))
        env_set(&launch->env, "FAKE_FRAMES", "1");
    const char *orders =
        orders_of(sides->supply, (size_t)(sides->target - sides->supply->suite->targets), side);
    if (sides->target->base_source && orders)
        env_set(&launch->env, "FAKE_ORDERS", orders);
}

static char *name_file(const struct sides *sides, size_t side, const char *path)
{
    (void)sides, (void)side;
    return path_below(path, "/fake") ? path_join("$BUILD", path_base(path)) : NULL;
}

static void inspect(const struct sides *sides, size_t side, const struct outcome *traced,
                    const char *path, struct object_record *object)
{
    (void)traced, (void)path;
    uint64_t framed = has_frames(sides, side) ? 80 : 0;
    object->rebuilt = true;
    object->census = (struct census){.arch = xstrdup("x86-64"),
                                     .framed = framed,
                                     .frameless = 20,
                                     .reused = 80 - framed,
                                     .code_bytes = 10000};
}

static bool vary_layout(struct sides *sides, const struct layout_request *request,
                        struct error *err)
{
    (void)request;
    return !(fake_order(sides->target->build, "frozen", 0) > 0) ||
           note_fail(err, NOTE(CODE_RELINK_FAILED, "message", "cannot relink prog"));
}

static void review(const struct sides *sides, const struct workload *workload,
                   struct workload_record *record)
{
    (void)workload;
    for (size_t side = 0; side < sides->count && fake_order(sides->target->build, "hot", 0) > 0;
         side++)
        *ARRAY_PUSH(record->sides[side].hot, record->sides[side].hot_count) =
            (struct hot_function){xstrdup("$BUILD/prog"), xstrdup("work"), 4096, 1000};
}

static bool locate(const struct sides *sides, size_t side, size_t draw,
                   const struct hot_function *function, uint64_t *address)
{
    AUTO_FREE char *folder = folder_of(sides, side);
    *address = function->address + 16 * fake_quarter(fake_world.drawn[draw], folder);
    return true;
}

/* Each CPU makes one at a time. */
static bool draw_layouts(struct sides *sides, const uint64_t *seeds, size_t count,
                         const cpu_set_t *own, struct error *err)
{
    memcpy(fake_world.drawn, seeds, count * sizeof(*seeds));
    double seconds =
        fake_order(sides->target->build, "relink_s", 0) * ceil((double)count / CPU_COUNT(own));
    cpu_set_t busy = cpus_take(own, count);
    AUTO_FREE char *cpus = cpus_format(&busy);
    fake_log("link", seconds, cpus);
    AUTO_FREE char *claimed = cpus_format(own);
    if (fake_order(sides->target->build, "logs_claim", 0) > 0)
        fake_log("claim", 0, claimed);
    fake_world.now_s += seconds;
    if ((double)fake_world.jobs >= fake_order(sides->target->build, "relinks", INFINITY))
        return note_fail(err, NOTE(CODE_RELINK_FAILED, "message", "cannot relink prog"));
    return true;
}

static bool restore_layout(struct sides *sides, struct error *err)
{
    (void)sides, (void)err;
    fake_world.drawn[0] = 0;
    return true;
}

static void close_sides(struct sides *sides)
{
    restore_layout(sides, NULL);
}

static bool needs_linker(const struct sides *sides)
{
    return fake_order(sides->target->build, "relink_s", 0) > 0;
}

static const struct layout_ops layouts = {vary_layout, draw_layouts, restore_layout,
                                          NULL,        locate,       needs_linker};

const struct origin fake_builder = {
    .supply = {check, NULL, fetch, find_change, build, open_sides, record_builds, close_sides,
               release},
    .files = {enter, add_lanes, set_launch, scratch, name_file, NULL, inspect, NULL, review, NULL},
    .layouts = &layouts,
};
