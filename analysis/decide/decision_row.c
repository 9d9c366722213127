#include "analysis/decide/decision_row.h"

#include "analysis/base/text.h"
#include "analysis/decide/remedies.h"
#include "analysis/study/codes.h"

enum { MAX_WORKLOAD_WIDTH = 24, MAX_NAMED = 4 };

/* The workload with the highest figure on the decision's processor, or on all. */
static void take_most_costly(struct deciding_figure *figure, const struct decision *decision,
                             size_t side)
{
    for (size_t w = 0; w < decision->target->workload_count; w++) {
        const struct comparison *primary = findings_primary(&decision->target->workloads[w], side);
        const struct processor_figure *own =
            decision->processor ? scope_find(&primary->scope, decision->processor) : NULL;
        const struct interval *interval = own ? &own->interval : &primary->figure.interval;
        if ((decision->processor && !own) || isnan(interval->change_pct) ||
            interval->change_pct <= figure->interval.change_pct)
            continue;
        figure->workload = &decision->target->workloads[w];
        figure->interval = *interval;
        figure->budget_pct = decision->terms.worst_budget_pct;
    }
}

struct deciding_figure decision_row_figure(const struct decision *decision, size_t side)
{
    if (!isnan(decision->deciding.interval.change_pct))
        return decision->deciding;
    struct deciding_figure figure = {.interval = decision->overall,
                                     .budget_pct = decision->terms.budget_pct,
                                     .rebuilt_pct = NAN,
                                     .scale = 1,
                                     .scaled_high_pct = NAN};
    if (isnan(figure.interval.change_pct) && decision->mean && !decision->processor)
        figure.interval = decision->mean->figure.interval;
    if (isnan(figure.interval.change_pct))
        take_most_costly(&figure, decision, side);
    return figure;
}

bool decision_row_is_scaled(const struct decision *decision)
{
    const struct deciding_figure *figure = &decision->deciding;
    return decision->kind != DECISION_OPT_OUT && figure->scale > 1 &&
           fabs(figure->scaled_high_pct - figure->interval.high_pct) > 0.005 &&
           (!decision->obstacle || text_equal(decision->obstacle, CODE_OVER_BUDGET_SCALED));
}

static char *processor_label(const char *processor, const struct strlist *numbered)
{
    int place = numbered && numbered->count
                    ? text_index(processor, (const char *const *)numbered->items)
                    : -1;
    return place < 0 ? xstrdup(processor) : xasprintf("P%d", place + 1);
}

static void add_subject(struct strbuf *out, const struct decision *decision,
                        const struct deciding_figure *figure, const struct strlist *numbered)
{
    if (figure->workload && decision->target->workload_count > 1) {
        AUTO_FREE char *name = text_shorten(figure->workload->record->name, MAX_WORKLOAD_WIDTH);
        strbuf_printf(out, "'%s'", name);
    }
    if (decision->processor && decision->processor_count > 1) {
        AUTO_FREE char *label = processor_label(decision->processor, numbered);
        strbuf_printf(out, "%son %s", out->length ? " " : "", label);
    }
    strbuf_puts(out, out->length ? ": " : "");
}

static void add_standing(struct strbuf *out, const struct decision *decision,
                         const struct decisions *decisions, const struct deciding_figure *figure)
{
    bool is_near = text_equal(remedy_reason_code(decision, decisions), CODE_NEAR_BUDGET);
    if (is_near && decision_row_is_scaled(decision))
        strbuf_puts(out, "diluted and uncertain");
    else if (is_near)
        strbuf_printf(out,
                      figure->interval.high_pct - figure->interval.low_pct > figure->budget_pct
                          ? "too uncertain for the %g%% budget"
                          : "too near the %g%% budget to tell",
                      figure->budget_pct);
    else if (decision->kind == DECISION_UNDECIDED)
        strbuf_puts(out, remedy_entry_of(decision, decisions)->brief);
    else
        strbuf_printf(out, "%s the %g%% budget",
                      figure->in_zone                   ? "in the zone of"
                      : decision->kind == DECISION_KEEP ? "within"
                                                        : "over",
                      figure->budget_pct);
    if (decision_row_is_scaled(decision))
        strbuf_printf(out, "; scaled bound %+.2f", figure->scaled_high_pct);
}

static void add_over_budget(struct strbuf *out, const struct decision *decision,
                            const struct strlist *numbered)
{
    AUTO(strlist) over = decision_over_budget_on(decision);
    if (!over.count || decision->processor_count < 2 ||
        (over.count == 1 && text_equal(over.items[0], decision->processor)))
        return;
    if (over.count == decision->processor_count) {
        strbuf_puts(out, "; over on each processor");
        return;
    }
    for (size_t i = 0; i < over.count; i++)
        string_replace(&over.items[i], processor_label(over.items[i], numbered));
    AUTO_FREE char *names = strlist_join_some(&over, MAX_NAMED);
    strbuf_printf(out, "; over on %s", names);
}

char *decision_row_reason(const struct decision *decision, const struct decisions *decisions,
                          const struct strlist *numbered)
{
    struct deciding_figure figure = decision_row_figure(decision, decisions->side);
    struct strbuf out = {0};
    add_subject(&out, decision, &figure, numbered);
    add_standing(&out, decision, decisions, &figure);
    add_over_budget(&out, decision, numbered);
    return strbuf_take(&out);
}

bool decision_row_is_plain(const struct decision *decision, size_t side)
{
    struct deciding_figure figure = decision_row_figure(decision, side);
    AUTO(strlist) over = decision_over_budget_on(decision);
    if (decision->kind == DECISION_UNDECIDED || figure.workload || figure.in_zone ||
        (decision->processor && decision->processor_count > 1))
        return false;
    return decision->kind == DECISION_OPT_OUT || !(decision_row_is_scaled(decision) || over.count);
}
