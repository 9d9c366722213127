#include "harness/run/pipeline.h"

#include <stdlib.h>

#include "analysis/base/text.h"
#include "harness/builder/build_queue.h"
#include "harness/builder/packaging.h"

bool pipeline_init(struct pipeline *pipeline, struct session *session, const struct suite *suite,
                   const struct plan *plan, struct error *err)
{
    *pipeline = (struct pipeline){.session = session};
    return stacks_init(&pipeline->stacks, suite, &session->cache, plan, err);
}

void pipeline_release(struct pipeline *pipeline)
{
    stacks_release(&pipeline->stacks);
}

bool pipeline_is_due(const struct pipeline *pipeline, size_t index)
{
    const struct target_record *record = &pipeline->session->study.targets[index];
    return !record->failure && pipeline->errand->is_due(pipeline->errand->context, record);
}

static bool has_samples(const struct target_record *record)
{
    for (size_t i = 0; i < record->workload_count; i++)
        if (record->workloads[i].series.count)
            return true;
    return false;
}

static bool check_same_builds(struct pipeline *pipeline, size_t target, struct error *err)
{
    const struct target_record *record = &pipeline->session->study.targets[target];
    for (size_t i = 0; i < pipeline->stacks.side_count; i++) {
        AUTO(side) side = {0};
        if (!stacks_open_side(&pipeline->stacks, &side, target, i, err))
            return false;
        if (i < record->build_count && text_equal(side.build->record.key, record->builds[i].key))
            continue;
        bool same_source = text_equal(record->source.sha256,
                                      pipeline->stacks.packages[target].source.record.sha256);
        return session_refuse(
            pipeline->session, err,
            "cannot add to the study: the builds of '%s' have changed (its %s); undo that, "
            "or start a new study with another -o",
            record->name, same_source ? "build script, flags, libraries or tools" : "source");
    }
    return true;
}

static bool fetch_package(const struct session *session, struct package *package, struct error *err)
{
    const struct target *target = package->target;
    if (package->failure)
        return error_set(err, "%s", package->failure);
    if (package->source.tree)
        return true;
    observer_status(session->observer, "%s: getting the source", target->name);
    if (source_fetch(&package->source, target, &session->cache, session->observer, err) &&
        (!target->packaging || packaging_check(target, package->source.tree, err)))
        return true;
    package->failure = xstrdup(err->text);
    return false;
}

static bool fetch_lineage(struct pipeline *pipeline, size_t target, struct error *err)
{
    AUTO(lineage) lineage = stacks_lineage(&pipeline->stacks, target);
    for (size_t i = 0; i < lineage.count; i++) {
        struct package *package = &pipeline->stacks.packages[lineage.items[i]];
        if (!fetch_package(pipeline->session, package, err))
            return i && error_context(err, "its library '%s'", package->target->name);
    }
    return true;
}

static bool fetch_all(struct pipeline *pipeline, struct error *err)
{
    struct session *session = pipeline->session;
    for (size_t t = 0; t < session->study.target_count; t++) {
        struct target_record *record = &session->study.targets[t];
        struct error failure;
        if (!pipeline_is_due(pipeline, t))
            continue;
        if (fetch_lineage(pipeline, t, &failure)) {
            if (has_samples(record) && !check_same_builds(pipeline, t, err))
                return false;
        } else if (!interrupt_check(err) ||
                   !session_fail_target(session, record, failure.text, err)) {
            return false;
        }
    }
    return true;
}

static void redact_all(struct strlist *list, const struct session *session)
{
    for (size_t i = 0; i < list->count; i++)
        string_replace(&list->items[i], session_redact(session, list->items[i]));
}

static void record_layer(struct source_record *source, struct build_record **builds, size_t *count,
                         const struct pipeline *pipeline, const struct side *sides, size_t depth)
{
    record_copy(&source_record_type, source, &sides[0].layers[depth]->recipe.source->record);
    for (size_t side = 0; side < pipeline->stacks.side_count; side++) {
        const struct layer *layer = sides[side].layers[depth];
        if (side == *count)
            (void)ARRAY_PUSH(*builds, *count);
        record_copy(&build_record_type, &(*builds)[side], &layer->build.record);
        /* Variants with the same flags share a cached build. */
        string_replace(&(*builds)[side].variant, xstrdup(layer->recipe.variant->name));
        redact_all(&(*builds)[side].base_flags, pipeline->session);
        redact_all(&(*builds)[side].variant_flags, pipeline->session);
    }
}

static void record_builds(const struct pipeline *pipeline, struct target_record *record,
                          const struct side *sides)
{
    record_layer(&record->source, &record->builds, &record->build_count, pipeline, sides, 0);
    for (size_t depth = 1; depth < sides[0].layer_count; depth++) {
        if (depth > record->use_count)
            (void)ARRAY_PUSH(record->uses, record->use_count);
        struct library_record *library = &record->uses[depth - 1];
        string_replace(&library->name, xstrdup(sides[0].layers[depth]->recipe.target->name));
        record_layer(&library->source, &library->builds, &library->build_count, pipeline, sides,
                     depth);
    }
    for (size_t side = 0; side < pipeline->stacks.side_count; side++)
        free(building_keep_log(pipeline->session, &sides[side], side, false));
}

static bool visit_target(struct pipeline *pipeline, size_t target, struct error *err)
{
    struct target_record *record = &pipeline->session->study.targets[target];
    struct side sides[MAX_SIDES] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < pipeline->stacks.side_count; i++)
        ok = building_ensure(pipeline, &sides[i], target, i, 1, err);
    if (ok && sides[0].layers && !has_samples(record))
        record_builds(pipeline, record, sides);
    if (ok)
        ok = pipeline->errand->visit(pipeline->errand->context,
                                     &pipeline->stacks.suite->targets[target], target, sides, err);
    else
        ok = interrupt_check(err) && session_fail_target(pipeline->session, record, err->text, err);
    for (size_t i = 0; i < MAX_SIDES; i++)
        side_release(&sides[i]);
    return ok;
}

bool pipeline_run(struct pipeline *pipeline, const struct errand *errand, struct error *err)
{
    pipeline->errand = errand;
    if (!fetch_all(pipeline, err) || !building_run(pipeline, err))
        return false;
    for (size_t t = 0; t < pipeline->session->study.target_count; t++)
        if (pipeline_is_due(pipeline, t) && !visit_target(pipeline, t, err))
            return false;
    return true;
}
