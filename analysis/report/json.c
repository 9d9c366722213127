/* Everything, as JSON. docs/study-format.md describes it. */
#include "analysis/report/notes.h"
#include "analysis/report/phrases.h"
#include "analysis/report/processors.h"
#include "analysis/report/profiles.h"
#include "analysis/report/records.h"
#include "analysis/report/report.h"
#include "analysis/report/studies.h"
#include "analysis/wording/sentences.h"

static json *put_figure(json *object, const struct figure *figure)
{
    json_set(object, "n", json_number((double)figure->pairs));
    phrase_fields(object, figure->interval);
    json_set(object, "verdict", json_string(verdict_names[figure->verdict]));
    json_set(object, "more_pairs", json_number(figure->more_pairs));
    return object;
}

static void put_labels(json *object, const struct findings *findings, size_t side)
{
    json_set(object, "baseline", json_string(findings_label(findings, 0)));
    json_set(object, "variant", json_string(findings_label(findings, side)));
}

static json *host_json(const struct host_state *host)
{
    if (!host->varied)
        return json_string(NULL);
    json *object = json_object();
    json_set(object, "depends", json_bool(host->depends));
    json_set(object, "slowdown_pct", json_number(host->slowdown_pct));
    json_set(object, "quiet", put_figure(json_object(), &host->quiet));
    json_set(object, "busy", put_figure(json_object(), &host->busy));
    return object;
}

static json *comparison_json(const struct findings *findings,
                             const struct workload_findings *workload, size_t side, size_t metric)
{
    const struct workload_record *record = workload->record;
    const struct side_findings *own = &workload->sides[side];
    const struct comparison *comparison = &own->metrics[metric];
    json *object = json_object();
    json_set(object, "target", json_string(workload->target->name));
    json_set(object, "workload", json_string(record->name));
    put_labels(object, findings, side);
    json_set(object, "metric", json_string(comparison->metric));
    json_set(object, "primary", json_bool(!metric));
    put_figure(object, &comparison->figure);
    json_set(object, "arch", json_string(workload->arch));
    processors_put(object, &comparison->scope);
    if (workload->replicates)
        json_set(object, "lead", json_string(workload->replicates->lead.sitting->name));
    sentence_put(object, "reason", comparison->reason);
    json_set(object, "baseline_median", json_number(comparison->baseline_median));
    json_set(object, "variant_median", json_number(comparison->variant_median));
    json_set(object, "proof", json_string(proof_status_names[workload->proof.status]));
    json_set(object, "rebuilt_pct", json_number(workload->rebuilt_pct));
    json_set(object, "schedule", json_string(schedule_names[record->schedule]));
    json_set(object, "lanes", json_number(record->lanes ? (double)record->lanes : 1));
    json_set(object, "paired", json_bool(!record->unpaired));
    json_set(object, "single_layout", json_bool(record->single_layout != NULL));
    json_set(object, "luck_sd_pct", json_number(100 * comparison->figure.estimate.luck));
    json_set(object, "layouts",
             json_number(record->single_layout ? 1 : (double)comparison->figure.units));
    if (!metric) {
        json_set(object, "total_pct", json_number(own->total_pct));
        json_set(object, "default_link", put_figure(json_object(), &own->default_link));
        json_set(object, "unadjusted", put_figure(json_object(), &own->unadjusted));
        json_set(object, "host", host_json(&own->host));
        json_set(object, "layout_sd_pct", json_number(100 * own->spread.layout_sd));
        json_set(object, "run_sd_pct", json_number(100 * own->spread.run_sd));
    }
    return object;
}

static json *comparisons_json(const struct findings *findings)
{
    json *list = json_array();
    for (size_t side = 1; side < findings->side_count; side++)
        for (size_t w = 0; w < findings->workload_count; w++)
            for (size_t i = 0; i < findings->workloads[w].sides[side].metric_count; i++)
                json_push(list, comparison_json(findings, &findings->workloads[w], side, i));
    return list;
}

static void push_mean(json *list, const struct mean *mean, const char *target, const char *arch,
                      const struct findings *findings, size_t side)
{
    if (!mean->parts)
        return;
    json *object = json_push(list, json_object());
    json_set(object, "target", json_string(target));
    put_labels(object, findings, side);
    put_figure(object, &mean->figure);
    json_set(object, "arch", json_string(arch));
    processors_put(object, &mean->scope);
    if (!target)
        json_set(object, "as_sample", processors_range(&mean->as_sample));
    json_set(object, "parts", json_number((double)mean->parts));
    json_set(object, "left_out", json_number((double)mean->left_out));
    json_set(object, "proof",
             json_string(proof_status_names[mean->proven ? PROOF_PROVEN : PROOF_UNPROVEN]));
    json_set(object, "single_layout", json_bool(mean->single_layout));
}

static json *means_json(const struct findings *findings)
{
    json *list = json_array();
    for (size_t side = 1; side < findings->side_count; side++) {
        for (size_t t = 0; t < findings->target_count; t++)
            push_mean(list, &findings->targets[t].means[side], findings->targets[t].record->name,
                      findings->targets[t].arch, findings, side);
        for (size_t i = 0; i < findings->overall_count; i++)
            push_mean(list, &findings->overalls[i].means[side], NULL, findings->overalls[i].arch,
                      findings, side);
    }
    return list;
}

static void push_effects(json *list, const struct effects *effects, const char *target,
                         const char *workload)
{
    static const char *const keys[EFFECTS] = {"cost", "cost_with_addition", "difference",
                                              "against_baseline"};
    if (!effects->known)
        return;
    json *object = json_push(list, json_object());
    json_set(object, "target", json_string(target));
    json_set(object, "workload", json_string(workload));
    for (size_t i = 0; i < EFFECTS; i++)
        json_set(object, keys[i], put_figure(json_object(), &effects->figures[i]));
}

static json *factorial_json(const struct findings *findings)
{
    json *list = json_array();
    for (size_t t = 0; t < findings->target_count; t++) {
        const struct target_findings *target = &findings->targets[t];
        for (size_t w = 0; w < target->workload_count; w++)
            push_effects(list, &target->workloads[w].effects, target->record->name,
                         target->workloads[w].record->name);
        push_effects(list, &target->effects, target->record->name, NULL);
    }
    return list;
}

void report_json(struct strbuf *out, const struct findings *findings,
                 const struct report_options *options)
{
    (void)options;
    const struct study *study = findings->study;
    AUTO_JSON json *root = record_to_json(&study_type, study);
    json_set(root, "margin_pct", json_number(findings->margin_pct));
    sentence_put(root, "warning", findings->warning);
    json_set(root, "comparisons", comparisons_json(findings));
    json_set(root, "geometric_means", means_json(findings));
    json_set(root, "two_by_two", factorial_json(findings));
    json_set(root, "notes", notes_as_json(findings));
    json_set(root, "threats", threats_as_json(findings));
    json_set(root, "profiles", profiles_json(findings));
    json *targets = json_set(root, "targets", json_array());
    for (size_t i = 0; i < findings->target_count; i++)
        json_push(targets, records_target(&study->plan, findings->targets[i].record));
    studies_put(root, findings);
    json_render(out, root);
}
