#include "analysis/report/details.h"

#include <inttypes.h>

#include "analysis/base/text.h"
#include "analysis/pooled/pooled_output.h"
#include "analysis/report/shared.h"
#include "analysis/wording/figures.h"
#include "analysis/wording/sentences.h"

static void add_machine(struct sections *sections, const struct study *study)
{
    const struct machine *machine = &study->machine;
    AUTO_FREE char *text = describe_machine(machine);
    sections_say(sections, "%s. Seed %" PRIu64 ".", text, study->plan.seed)->label =
        xstrdup("Machine:");
    for (size_t i = 0; i < machine->condition_count; i++) {
        const struct condition *condition = &machine->conditions[i];
        if (condition->remedy)
            sections_item(sections, "%s: %s", condition->name, condition->value)->depth = 1;
    }
}

static void add_source(struct strbuf *out, const struct source_record *source)
{
    strbuf_printf(out, ": %s %s%s%s, sha256 %.16s...", text_or_unknown(source->kind),
                  text_or_unknown(source->location), source->version ? " " : "",
                  source->version ? source->version : "", text_or_unknown(source->sha256));
}

static void add_target(struct sections *sections, const struct target_record *target)
{
    add_source(&sections_say(sections, "%s", target->name)->text, &target->source);
    size_t first_item = sections->count;
    AUTO_FREE char *machine = describe_machine(&target->machine);
    if (target->merged)
        sections_item(sections, "measured on %s", machine);
    AUTO_FREE char *root = target->root ? describe_root(target->root) : NULL;
    if (root)
        sections_item(sections, "%s", root);
    for (size_t i = 0; i < target->use_count; i++)
        add_source(&sections_item(sections, "uses %s", target->uses[i].name)->text,
                   &target->uses[i].source);
    for (size_t i = 0; i < target->build_count; i++) {
        AUTO_FREE char *build = describe_build(&target->builds[i]);
        sections_item(sections, "%s", build);
    }
    for (size_t i = first_item; i < sections->count; i++)
        sections->items[i]->depth = 1;
}

/* Says how a workload of one study was measured, and what its figure allows for. */
static void add_method(struct strbuf *out, const struct workload_findings *workload, size_t side)
{
    const struct workload_record *record = workload->record;
    const struct side_findings *own = &workload->sides[side];
    AUTO_FREE char *reason = sentence_of(record->schedule_reason);
    AUTO_FREE char *lanes = sentence_of(record->lanes_reason);
    if (record->unpaired)
        strbuf_puts(out, "unpaired.");
    else
        strbuf_printf(out, "%s on CPU %s (%s).", schedule_names[record->schedule],
                      text_or_unknown(record->cpus), text_or_unknown(reason));
    if (record->lanes > 1)
        strbuf_printf(out, " In %" PRIu64 " lanes (%s).", record->lanes, text_or_unknown(lanes));
    if (fabs(own->unadjusted.interval.low_pct - own->metrics[0].figure.interval.low_pct) > 0)
        strbuf_printf(out, " Without allowing for where its hot functions fell: %s.",
                      format_interval(own->unadjusted.interval).text);
    if (!isnan(own->spread.layout_sd))
        strbuf_printf(out, " A pair's sd: %.2f points from layouts, %.2f from runs.",
                      100 * own->spread.layout_sd, 100 * own->spread.run_sd);
    if (own->host.varied)
        strbuf_printf(out, " On a quiet host %+.2f%%, and on one %.0f%% slower %+.2f%%.",
                      own->host.quiet.interval.change_pct, own->host.slowdown_pct,
                      own->host.busy.interval.change_pct);
    if (!isnan(workload->rebuilt_pct))
        strbuf_printf(out, " %.0f%% of its CPU time is in rebuilt code.", workload->rebuilt_pct);
}

static void add_workload(struct sections *sections, const struct workload_findings *pooled,
                         size_t side, const struct plan *plan)
{
    const struct workload_findings *workload = replicates_lead(pooled);
    if (findings_primary(workload, side)->figure.pairs) {
        sections_say(sections, "%s%s%s: ", pooled->label, pooled->replicates ? ", in " : "",
                     pooled->replicates ? pooled->replicates->lead.sitting->name : "");
        add_method(&sections_last(sections)->text, workload, side);
        metrics_show(sections, workload, side, plan);
    }
    proof_show(sections, workload->record, plan);
}

void details_show(struct sections *sections, const struct findings *findings)
{
    if (findings->replicates)
        studies_show(sections, findings->replicates);
    else if (findings->study->machine.id)
        add_machine(sections, findings->study);
    for (size_t side = 1; side < findings->side_count; side++)
        for (size_t t = 0; t < findings->target_count; t++) {
            const struct target_findings *target = &findings->targets[t];
            if (target->record->source.kind && (side == 1 || findings->target_count > 1))
                add_target(sections, target->record);
            for (size_t w = 0; w < target->workload_count; w++)
                add_workload(sections, &target->workloads[w], side, &findings->study->plan);
        }
}
