#include "harness/run/campaign.h"

#include <stdlib.h>

#include "analysis/base/text.h"
#include "harness/build/packaging.h"
#include "harness/run/building.h"

bool campaign_init(struct campaign *campaign, struct session *session, const struct suite *suite,
                   const struct plan *plan, struct error *err)
{
    *campaign = (struct campaign){.session = session};
    return stacks_init(&campaign->stacks, suite, &session->cache, plan, err);
}

void campaign_release(struct campaign *campaign)
{
    stacks_release(&campaign->stacks);
}

bool campaign_is_due(const struct campaign *campaign, size_t index)
{
    const struct target_record *record = &campaign->session->study.targets[index];
    return !record->failure && campaign->errand->is_due(campaign->errand->context, record);
}

static bool has_samples(const struct target_record *record)
{
    for (size_t i = 0; i < record->workload_count; i++)
        if (record->workloads[i].series.count)
            return true;
    return false;
}

static bool check_same_builds(struct campaign *campaign, size_t target, struct error *err)
{
    const struct target_record *record = &campaign->session->study.targets[target];
    for (size_t i = 0; i < campaign->stacks.side_count; i++) {
        AUTO(side) side = {0};
        if (!stacks_open_side(&campaign->stacks, &side, target, i, err))
            return false;
        if (i < record->build_count && text_equal(side.build->record.key, record->builds[i].key))
            continue;
        bool same_source = text_equal(record->source.sha256,
                                      campaign->stacks.packages[target].source.record.sha256);
        return session_refuse(
            campaign->session, err,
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

static bool fetch_lineage(struct campaign *campaign, size_t target, struct error *err)
{
    AUTO(lineage) lineage = stacks_lineage(&campaign->stacks, target);
    for (size_t i = 0; i < lineage.count; i++) {
        struct package *package = &campaign->stacks.packages[lineage.items[i]];
        if (!fetch_package(campaign->session, package, err))
            return i && error_context(err, "its library '%s'", package->target->name);
    }
    return true;
}

static bool fetch_all(struct campaign *campaign, struct error *err)
{
    struct session *session = campaign->session;
    for (size_t t = 0; t < session->study.target_count; t++) {
        struct target_record *record = &session->study.targets[t];
        struct error failure;
        if (!campaign_is_due(campaign, t))
            continue;
        if (fetch_lineage(campaign, t, &failure)) {
            if (has_samples(record) && !check_same_builds(campaign, t, err))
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
                         const struct campaign *campaign, const struct side *sides, size_t depth)
{
    record_copy(&source_record_type, source, &sides[0].layers[depth]->recipe.source->record);
    for (size_t side = 0; side < campaign->stacks.side_count; side++) {
        const struct layer *layer = sides[side].layers[depth];
        if (side == *count)
            (void)ARRAY_PUSH(*builds, *count);
        record_copy(&build_record_type, &(*builds)[side], &layer->build.record);
        /* Variants with the same flags share a cached build. */
        string_replace(&(*builds)[side].variant, xstrdup(layer->recipe.variant->name));
        redact_all(&(*builds)[side].base_flags, campaign->session);
        redact_all(&(*builds)[side].variant_flags, campaign->session);
    }
}

static void record_builds(const struct campaign *campaign, struct target_record *record,
                          const struct side *sides)
{
    record_layer(&record->source, &record->builds, &record->build_count, campaign, sides, 0);
    for (size_t depth = 1; depth < sides[0].layer_count; depth++) {
        if (depth > record->use_count)
            (void)ARRAY_PUSH(record->uses, record->use_count);
        struct library_record *library = &record->uses[depth - 1];
        string_replace(&library->name, xstrdup(sides[0].layers[depth]->recipe.target->name));
        record_layer(&library->source, &library->builds, &library->build_count, campaign, sides,
                     depth);
    }
    for (size_t side = 0; side < campaign->stacks.side_count; side++)
        free(building_keep_log(campaign->session, &sides[side], side, false));
}

static bool visit_target(struct campaign *campaign, size_t target, struct error *err)
{
    struct target_record *record = &campaign->session->study.targets[target];
    struct side sides[MAX_SIDES] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < campaign->stacks.side_count; i++)
        ok = building_ensure(campaign, &sides[i], target, i, 1, err);
    if (ok && sides[0].layers && !has_samples(record))
        record_builds(campaign, record, sides);
    if (ok)
        ok = campaign->errand->visit(campaign->errand->context,
                                     &campaign->stacks.suite->targets[target], target, sides, err);
    else
        ok = interrupt_check(err) && session_fail_target(campaign->session, record, err->text, err);
    for (size_t i = 0; i < MAX_SIDES; i++)
        side_release(&sides[i]);
    return ok;
}

bool campaign_run(struct campaign *campaign, const struct errand *errand, struct error *err)
{
    campaign->errand = errand;
    if (!fetch_all(campaign, err) || !building_run(campaign, err))
        return false;
    for (size_t t = 0; t < campaign->session->study.target_count; t++)
        if (campaign_is_due(campaign, t) && !visit_target(campaign, t, err))
            return false;
    return true;
}
