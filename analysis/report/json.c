#include "analysis/report/notes.h"
#include "analysis/report/phrases.h"
#include "analysis/report/profiles.h"
#include "analysis/report/report.h"

static json *put_figure(json *object, const struct figure *figure)
{
    json_set(object, "n", json_number((double)figure->pairs));
    phrase_fields(object, figure->interval);
    json_set(object, "verdict", json_string(verdict_names[figure->verdict]));
    json_set(object, "more_pairs", json_number(figure->more_pairs));
    return object;
}

static void put_variants(json *object, const struct plan *plan, size_t side)
{
    json_set(object, "baseline", json_string(plan->variants.items[0]));
    json_set(object, "variant", json_string(plan->variants.items[side]));
}

static json *comparison_json(const struct comparison *comparison, const struct plan *plan)
{
    const struct workload_record *workload = comparison->workload;
    json *object = json_object();
    json_set(object, "target", json_string(comparison->target->name));
    json_set(object, "workload", json_string(workload->name));
    put_variants(object, plan, comparison->side);
    json_set(object, "metric", json_string(comparison->metric));
    json_set(object, "primary", json_bool(comparison->primary));
    put_figure(object, &comparison->figure);
    json_set(object, "reason", json_string(notes_why_no_figure(comparison)));
    json_set(object, "baseline_median", json_number(comparison->baseline_median));
    json_set(object, "variant_median", json_number(comparison->variant_median));
    json_set(object, "proof", json_string(proof_status_names[workload->proof]));
    json_set(object, "schedule", json_string(schedule_names[workload->schedule]));
    json_set(object, "paired", json_bool(!workload->unpaired));
    json_set(object, "single_layout", json_bool(workload->single_layout != NULL));
    json_set(object, "layouts",
             json_number(workload->single_layout ? 1 : (double)comparison->figure.units));
    if (comparison->primary) {
        json_set(object, "default_link", put_figure(json_object(), &comparison->default_link));
        json_set(object, "layout_sd_pct", json_number(100 * comparison->spread.layout_sd));
        json_set(object, "run_sd_pct", json_number(100 * comparison->spread.run_sd));
    }
    return object;
}

static json *mean_json(const struct mean *mean, const struct plan *plan)
{
    json *object = json_object();
    json_set(object, "target", json_string(mean->target ? mean->target->name : NULL));
    put_variants(object, plan, mean->side);
    put_figure(object, &mean->figure);
    json_set(object, "parts", json_number((double)mean->parts));
    json_set(object, "left_out", json_number((double)mean->left_out));
    json_set(object, "proof",
             json_string(proof_status_names[mean->proven ? PROOF_PROVEN : PROOF_UNPROVEN]));
    json_set(object, "single_layout", json_bool(mean->single_layout));
    return object;
}

static json *crossing_json(const struct crossing *crossing)
{
    static const char *const keys[CROSSED_KINDS] = {"cost", "cost_with_addition", "difference",
                                                    "against_baseline"};
    json *object = json_object();
    json_set(object, "target", json_string(crossing->target->name));
    json_set(object, "workload", json_string(crossing->workload ? crossing->workload->name : NULL));
    for (size_t kind = 0; kind < CROSSED_KINDS; kind++)
        json_set(object, keys[kind], put_figure(json_object(), &crossing->figures[kind]));
    return object;
}

void report_json(struct strbuf *out, const struct findings *findings,
                 const struct report_options *options)
{
    (void)options;
    const struct study *study = findings->study;
    AUTO_JSON json *root = record_to_json(&study_type, study);
    json_set(root, "margin_pct", json_number(findings->margin_pct));
    AUTO_FREE char *warning = phrase_warning(study);
    json_set(root, "warning", json_string(warning));
    json *comparisons = json_set(root, "comparisons", json_array());
    for (size_t i = 0; i < findings->comparison_count; i++)
        json_push(comparisons, comparison_json(&findings->comparisons[i], &study->plan));
    json *means = json_set(root, "geometric_means", json_array());
    for (size_t i = 0; i < findings->mean_count; i++)
        json_push(means, mean_json(&findings->means[i], &study->plan));
    json *crossings = json_set(root, "two_by_two", json_array());
    for (size_t i = 0; i < findings->crossing_count; i++)
        json_push(crossings, crossing_json(&findings->crossings[i]));
    json_set(root, "profiles", profiles_json(study));
    json *targets = json_set(root, "targets", json_array());
    for (size_t i = 0; i < study->target_count; i++)
        json_push(targets, record_to_json(&target_record_type, &study->targets[i]));
    json_render(out, root);
}
