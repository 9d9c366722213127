#include "analysis/report/details.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/proof/time_proof.h"
#include "analysis/report/studies.h"
#include "analysis/wording/sentences.h"

char *details_machine(const struct machine *machine)
{
    return xasprintf("%s, %" PRIu64 " CPUs, %s, %s, Linux %s (machine %.8s)",
                     text_or_unknown(machine->cpu_model), machine->cpu_count,
                     text_or_unknown(machine->arch), text_or_unknown(machine->os),
                     text_or_unknown(machine->kernel), text_or_unknown(machine->id));
}

static void render_machine(struct strbuf *out, const struct study *study, size_t width)
{
    const struct machine *machine = &study->machine;
    if (!machine->id)
        return;
    AUTO_FREE char *description = details_machine(machine);
    AUTO_FREE char *text = xasprintf("%s. Seed %" PRIu64 ".", description, study->plan.seed);
    strbuf_putc(out, '\n');
    paragraph_render(out, "Machine: ", text, width);
    for (size_t i = 0; i < machine->condition_count; i++) {
        const struct condition *condition = &machine->conditions[i];
        AUTO_FREE char *line = xasprintf("%s: %s", condition->name, condition->value);
        if (condition->remedy)
            paragraph_render(out, "  - ", line, width);
    }
}

static void render_source(struct strbuf *out, const char *lead, const char *name,
                          const struct source_record *source, size_t width)
{
    AUTO_FREE char *origin =
        xasprintf("%s: %s %s%s%s, sha256 %.16s...", name, text_or_unknown(source->kind),
                  text_or_unknown(source->location), source->version ? " " : "",
                  source->version ? source->version : "", text_or_unknown(source->sha256));
    paragraph_render(out, lead, origin, width);
}

static void render_target(struct strbuf *out, const struct target_record *target, size_t width)
{
    if (!target->source.kind)
        return;
    strbuf_putc(out, '\n');
    render_source(out, "", target->name, &target->source, width);
    AUTO_FREE char *where = details_machine(&target->machine);
    if (target->merged)
        paragraph_render(out, "  - measured on ", where, width);
    AUTO_FREE char *root = target->root ? details_root(target->root) : NULL;
    if (root)
        paragraph_render(out, "  - ", root, width);
    for (size_t i = 0; i < target->use_count; i++)
        render_source(out, "  - uses ", target->uses[i].name, &target->uses[i].source, width);
    for (size_t i = 0; i < target->build_count; i++) {
        AUTO_FREE char *line = details_build(&target->builds[i]);
        paragraph_render(out, "  - ", line, width);
    }
}

char *details_root(const struct root_record *root)
{
    return xasprintf(
        "a clean root of %s with %zu packages, which its target.json lists; the workloads ran %s",
        root->release, root->packages.count, root->runs ? "in it" : "outside it");
}

char *details_build(const struct build_record *build)
{
    AUTO_FREE char *base = strlist_join(&build->base_flags, " ");
    AUTO_FREE char *own = strlist_join(&build->variant_flags, " ");
    return xasprintf("%s: %s; %s ... %s", build->variant, build->compiler, base, own);
}

struct table details_census(const struct workload_record *workload, const struct plan *plan)
{
    struct table table = {.alignment = "llrrrr", .indent = 2};
    STRLIST_ADD(&table.cells, "rebuilt object", "variant", "frame", "needs none", "reuses register",
                "code bytes");
    for (size_t side = 0; side < workload->side_count; side++)
        for (size_t i = 0; i < workload->sides[side].object_count; i++) {
            const struct object_record *object = &workload->sides[side].objects[i];
            if (!object->rebuilt || object->census.unknown)
                continue;
            table_add(&table, "%s", object->path);
            table_add(&table, "%s", plan->variants.items[side]);
            table_add(&table, "%" PRIu64, object->census.framed);
            table_add(&table, "%" PRIu64, object->census.frameless);
            table_add(&table, "%" PRIu64, object->census.reused);
            table_add(&table, "%" PRIu64, object->census.code_bytes);
        }
    return table;
}

struct table details_time(const struct workload_record *workload, const struct plan *plan)
{
    struct table table = {.alignment = "lllr", .indent = 2};
    STRLIST_ADD(&table.cells, "CPU time in", "variant", "code", "share");
    for (size_t side = 0; side < workload->side_count; side++) {
        const struct time_split *split = &workload->sides[side].time;
        for (const struct time_holder *holder = split->holders;
             holder && holder < split->holders + split->count; holder++) {
            if (time_share_pct(split, holder->samples) < 1)
                continue;
            table_add(&table, "%s%s%s", holder->path, holder->input ? ", " : "",
                      holder->input ? holder->input : "");
            STRLIST_ADD(&table.cells, plan->variants.items[side],
                        provenance_names[holder->provenance]);
            table_add(&table, "%.0f%%", time_share_pct(split, holder->samples));
        }
    }
    return table;
}

static void add_amount(struct table *table, const struct workload_record *workload,
                       const char *metric, double value)
{
    const struct reported_metric *reported = workload_reported(workload, metric);
    if (isnan(value))
        table_add(table, "-");
    else if (reported)
        table_add(table, "%.*f %s", value < 1000 ? 3 : 0, value, reported->unit);
    else if (text_ends_with(metric, "_time") || text_ends_with(metric, "_clock"))
        table_add(table, "%.2f ms", value / 1e6);
    else
        table_add(table, "%.0f%s", value, text_equal(metric, "max_rss") ? " KiB" : "");
}

static void add_metric(struct table *table, const struct workload_record *workload,
                       const struct comparison *comparison, bool primary)
{
    const struct interval *interval = &comparison->figure.interval;
    table_add(table, "%s%s", comparison->metric, primary ? " (primary)" : "");
    add_amount(table, workload, comparison->metric, comparison->baseline_median);
    add_amount(table, workload, comparison->metric, comparison->variant_median);
    if (!isnan(interval->change_pct))
        table_add(table, "%+.2f%%", interval->change_pct);
    if (!isnan(interval->low_pct))
        table_add(table, "%+.2f to %+.2f", interval->low_pct, interval->high_pct);
    table_end_row(table);
}

struct table details_metrics(const struct workload_findings *workload, size_t side,
                             const struct plan *plan)
{
    struct table table = {.alignment = "lrrrr", .indent = 2};
    STRLIST_ADD(&table.cells, "median of", plan->variants.items[0], plan->variants.items[side],
                "change", "95% interval");
    for (size_t i = 0; i < workload->sides[side].metric_count; i++)
        add_metric(&table, workload->record, &workload->sides[side].metrics[i], i == 0);
    return table;
}

static void render_workload(struct strbuf *out, const struct workload_findings *pooled, size_t side,
                            const struct plan *plan, size_t width)
{
    const struct workload_findings *workload = replicates_lead(pooled);
    const struct workload_record *record = workload->record;
    const struct spread *spread = &workload->sides[side].spread;
    AUTO_FREE char *reason = sentence_of(record->schedule_reason);
    AUTO(strbuf) head = {0};
    strbuf_printf(&head, "%s%s%s: %s", pooled->label, pooled->replicates ? ", in " : "",
                  pooled->replicates ? pooled->replicates->lead.sitting->name : "",
                  record->unpaired ? "unpaired." : schedule_names[record->schedule]);
    if (!record->unpaired)
        strbuf_printf(&head, " on CPU %s (%s).", text_or_unknown(record->cpus),
                      text_or_unknown(reason));
    AUTO_FREE char *lanes = sentence_of(record->lanes_reason);
    if (record->lanes > 1)
        strbuf_printf(&head, " In %" PRIu64 " lanes (%s).", record->lanes, text_or_unknown(lanes));
    const struct interval *plain = &workload->sides[side].unadjusted.interval;
    if (fabs(plain->low_pct - findings_primary(workload, side)->figure.interval.low_pct) > 0)
        strbuf_printf(
            &head, " Without allowing for where its hot functions fell: %+.2f%% (%+.2f to %+.2f).",
            plain->change_pct, plain->low_pct, plain->high_pct);
    if (!isnan(spread->layout_sd))
        strbuf_printf(&head, " A pair's sd: %.2f points from layouts, %.2f from runs.",
                      100 * spread->layout_sd, 100 * spread->run_sd);
    const struct host_state *host = &workload->sides[side].host;
    if (host->varied)
        strbuf_printf(&head, " On a quiet host %+.2f%%, and on one %.0f%% slower %+.2f%%.",
                      host->quiet.interval.change_pct, host->slowdown_pct,
                      host->busy.interval.change_pct);
    if (!isnan(workload->rebuilt_pct))
        strbuf_printf(&head, " %.0f%% of its CPU time is in rebuilt code.", workload->rebuilt_pct);
    AUTO(table) time = details_time(record, plan);
    AUTO(table) metrics = details_metrics(workload, side, plan);
    AUTO(table) census = details_census(record, plan);
    if (findings_primary(workload, side)->figure.pairs) {
        strbuf_putc(out, '\n');
        paragraph_render(out, "", head.data, width);
        table_render(&metrics, out, width);
    }
    if (census.cells.count > strlen(census.alignment))
        table_render(&census, out, width);
    if (time.cells.count > strlen(time.alignment))
        table_render(&time, out, width);
}

void details_render(struct strbuf *out, const struct findings *findings, size_t width)
{
    if (findings->replicates) {
        AUTO(table) studies = studies_table(findings->replicates);
        strbuf_putc(out, '\n');
        table_render(&studies, out, width);
    } else {
        render_machine(out, findings->study, width);
    }
    for (size_t side = 1; side < findings->side_count; side++)
        for (size_t t = 0; t < findings->target_count; t++) {
            const struct target_findings *target = &findings->targets[t];
            if (side == 1 || findings->target_count > 1)
                render_target(out, target->record, width);
            for (size_t w = 0; w < target->workload_count; w++)
                render_workload(out, &target->workloads[w], side, &findings->study->plan, width);
        }
}
