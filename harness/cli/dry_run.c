#include "harness/cli/dry_run.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/base/secrets.h"
#include "analysis/render/table.h"
#include "harness/cli/terminal.h"
#include "harness/distro/packaging.h"
#include "harness/sides/forecast.h"

static void add_line(struct strbuf *out, const char *lead, char *owned)
{
    AUTO_FREE char *private = owned;
    AUTO_FREE char *text = secrets_hide(private);
    paragraph_render(out, lead, text, terminal_width());
}

static void render_target(struct strbuf *out, const struct supply *supply, size_t index)
{
    const struct target *target = &supply->suite->targets[index];
    strbuf_putc(out, '\n');
    add_line(out, "", xstrdup(target->name));
    for (size_t i = 0; i < target->source_count; i++)
        add_line(out, i ? "  or        " : "  source    ",
                 xasprintf("%s %s%s", source_kind_names[target->sources[i].kind],
                           target->sources[i].location,
                           target->sources[i].patches ? ", patched" : ""));

    if (target->packaging)
        add_line(out, "  build     ",
                 xasprintf("%s%s", packaging_tool(target),
                           target->installed ? ", shown under /usr" : ""));
    if (target->root)
        add_line(out, "  root      ", xstrdup(target->root));
    if (target->workdir)
        add_line(out, "  workdir   ", xstrdup(target->workdir));
    if (target->uses.count)
        add_line(out, "  uses      ", strlist_join(&target->uses, ", "));
    AUTO(strlist) rows = {0};
    if (supply->origin->supply.outline)
        supply->origin->supply.outline(supply, index, &rows);
    for (size_t i = 0; i < rows.count; i += 2) {
        AUTO_FREE char *lead = xasprintf("  %-10s", rows.items[i]);
        add_line(out, lead, xstrdup(rows.items[i + 1]));
    }
    for (size_t i = 0; i < target->workload_count; i++) {
        const struct workload *workload = &target->workloads[i];
        add_line(out, "  workload  ",
                 workload->server && !workload->about
                     ? xasprintf("%s: %s, with the client %s", workload->name, workload->server,
                                 workload->run)
                     : xasprintf("%s: %s", workload->name,
                                 workload->about ? workload->about : workload->run));
    }
}

static void render_forecast(struct strbuf *out, const struct supply *supply,
                            const struct plan *plan)
{
    AUTO(cache) cache = CACHE_INIT;
    struct error met_again_by_the_run;
    if (!supply->origin->supply.build || !cache_locate(&cache, &met_again_by_the_run))
        return;
    struct forecast forecast = forecast_of_suite(supply, &cache, &plan->variants, false);
    strbuf_putc(out, '\n');
    add_line(out, "",
             forecast.builds
                 ? forecast_describe(&forecast, &cache)
                 : xstrdup("The builds are cached, unless a source or a tool has changed."));
}

void dry_run_render(struct strbuf *out, const struct supply *supply, const struct plan *plan)
{
    size_t workloads = 0;
    for (size_t t = 0; t < supply->suite->count; t++)
        workloads += supply->suite->targets[t].workload_count;
    strbuf_printf(out, "Targets: %zu. Workloads: %zu, each ", supply->suite->count, workloads);
    if (plan->pairs)
        strbuf_printf(out, "for %" PRIu64 " pairs", plan->pairs);
    else if (plan->goal == GOAL_DECISIONS)
        strbuf_puts(out, "until its package is decided");
    else
        strbuf_printf(out, "%s +/-%g points", plan->goal ? "until its package's mean has" : "to",
                      plan->precision_pct);
    if (plan->time_limit_s > 0)
        strbuf_printf(out, " in at most %g s (%.0f min in all)", plan->time_limit_s,
                      ceil(plan->time_limit_s * (double)workloads / 60));
    if (plan->least_units)
        strbuf_printf(out, ", or longer if %" PRIu64 " layouts need that", plan->least_units);
    AUTO_FREE char *lanes =
        plan->auto_lanes ? xstrdup("auto") : xasprintf("%" PRIu64, plan->lanes ? plan->lanes : 1);
    strbuf_printf(
        out, ".\nSchedule: %s. Layouts: %s. Lanes: %s. Nothing was fetched, built or stored.\n",
        schedule_names[plan->schedule], layout_mode_names[plan->layouts], lanes);
    for (size_t t = 0; t < supply->suite->count; t++)
        render_target(out, supply, t);
    render_forecast(out, supply, plan);
}
