#include "harness/cli/dry_run.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/report/table.h"
#include "harness/cli/terminal.h"

static void add_line(struct strbuf *out, const char *lead, char *owned)
{
    AUTO_FREE char *text = owned;
    paragraph_render(out, lead, text, terminal_width());
}

static void render_target(struct strbuf *out, const struct pipeline *pipeline, size_t index,
                          const struct plan *plan)
{
    const struct target *target = &pipeline->stacks.suite->targets[index];
    strbuf_putc(out, '\n');
    add_line(out, "", xstrdup(target->name));
    for (size_t i = 0; i < target->source_count; i++)
        add_line(out, i ? "  or        " : "  source    ",
                 xasprintf("%s %s%s", source_kind_names[target->sources[i].kind],
                           target->sources[i].location,
                           target->sources[i].patches ? ", patched" : ""));
    const struct toolchain *const *toolchains = pipeline->stacks.packages[index].toolchains;
    if (target->packaging)
        add_line(out, "  build     ", xstrdup("dpkg-buildpackage"));
    if (target->uses.count)
        add_line(out, "  uses      ", strlist_join(&target->uses, ", "));
    for (size_t side = 0; side < plan->variants.count; side++) {
        const struct toolchain *toolchain = toolchains[side];
        if (!side || toolchain != toolchains[side - 1])
            add_line(out, "  compiler  ", xstrdup(toolchain->version));
        AUTO(strlist) flags = {0};
        strlist_take(&flags, xasprintf("%s:", pipeline->stacks.variants[side]->name));
        variant_base_flags(&flags, target, toolchain);
        strlist_add(&flags, "...");
        variant_flags(pipeline->stacks.variants[side], &flags, toolchain);
        add_line(out, "  variant   ", strlist_join(&flags, " "));
    }
    for (size_t i = 0; i < target->workload_count; i++) {
        const struct workload *workload = &target->workloads[i];
        add_line(
            out, "  workload  ",
            xasprintf("%s: %s", workload->name, workload->about ? workload->about : workload->run));
    }
}

void dry_run_render(struct strbuf *out, const struct pipeline *pipeline, const struct plan *plan)
{
    size_t workloads = 0;
    for (size_t t = 0; t < pipeline->stacks.suite->count; t++)
        workloads += pipeline->stacks.suite->targets[t].workload_count;
    strbuf_printf(out, "Targets: %zu. Workloads: %zu, each ", pipeline->stacks.suite->count,
                  workloads);
    if (plan->pairs)
        strbuf_printf(out, "for %" PRIu64 " pairs", plan->pairs);
    else
        strbuf_printf(out, "to +/-%g points", plan->precision_pct);
    if (plan->time_limit_s > 0)
        strbuf_printf(out, " in at most %g s (%.0f min in all)", plan->time_limit_s,
                      ceil(plan->time_limit_s * (double)workloads / 60));
    strbuf_printf(out, ".\nSchedule: %s. Layouts: %s. Nothing was fetched, built or stored.\n",
                  schedule_names[plan->schedule], layout_mode_names[plan->layouts]);
    for (size_t t = 0; t < pipeline->stacks.suite->count; t++)
        render_target(out, pipeline, t, plan);
}
