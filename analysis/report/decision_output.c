#include "analysis/report/decision_output.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/report/phrases.h"

void decision_output_table(struct table *table, const struct decision *items, size_t count)
{
    table->alignment = "llrrl";
    STRLIST_ADD(&table->cells, "package", "decision", "overhead", "interval", "worst workload");
    for (const struct decision *decision = items; decision < items + count; decision++) {
        table_add(table, "%s", decision->target->record->name);
        table_add(table, "%s", decision_names[decision->kind]);
        strlist_take(&table->cells, phrase_change(&decision->overall));
        strlist_take(&table->cells, phrase_interval(&decision->overall));
        AUTO_FREE char *worst = phrase_interval(&decision->worst_interval);
        if (decision->obstacle)
            table_add(table, "(cannot be judged)");
        else if (decision->worst && decision->mean->parts > 1)
            table_add(table, "%s (%s)", decision->worst->record->name, worst);
        table_end_row(table);
    }
}

static void render_reasons(struct strbuf *out, const struct decision *decision,
                           const struct decisions *decisions, const char *dir, size_t width)
{
    if (decision->kind == DECISION_KEEP && !decision->opted_out && !decision->terms.reason)
        return;
    AUTO_FREE char *grounds = phrase_decision(decision, decisions);
    AUTO_FREE char *loss = phrase_loss(decision, decisions->side);
    AUTO_FREE char *command = phrase_extension(decision, &decisions->findings->study->plan, dir);
    AUTO_FREE char *text =
        xasprintf("%s: %s %s%s%s", decision->target->record->name, grounds, loss ? loss : "",
                  command ? "\n    " : "", command ? command : "");
    paragraph_render(out, "- ", text, width);
}

static void note_stranger(struct strbuf *out, const char *name, const struct plan *plan,
                          size_t width)
{
    AUTO_FREE char *text = xasprintf("The policy names '%s', which is not in this study.", name);
    if (!strlist_has(&plan->targets, name))
        paragraph_render(out, "- ", text, width);
}

void decision_output_text(struct strbuf *out, const struct decisions *decisions, const char *dir,
                          size_t width)
{
    AUTO_FREE struct decision *ranked = decisions_ranked(decisions);
    AUTO_FREE char *policy = phrase_policy(decisions);
    AUTO_FREE char *head =
        xasprintf("%zu keep, %zu opt-out, %zu undecided. %s", decisions->tally[DECISION_KEEP],
                  decisions->tally[DECISION_OPT_OUT], decisions->tally[DECISION_UNDECIDED], policy);
    paragraph_render(out, "", head, width);
    strbuf_putc(out, '\n');
    AUTO(table) table = {0};
    decision_output_table(&table, ranked, decisions->count);
    table_render(&table, out, width);

    AUTO(strbuf) notes = {0};
    const struct plan *plan = &decisions->findings->study->plan;
    for (size_t i = 0; i < decisions->count; i++)
        render_reasons(&notes, &ranked[i], decisions, dir, width);
    for (size_t i = 0; i < decisions->policy->exception_count; i++)
        note_stranger(&notes, decisions->policy->exceptions[i].package, plan, width);
    for (size_t i = 0; i < decisions->policy->opted_out.count; i++)
        note_stranger(&notes, decisions->policy->opted_out.items[i], plan, width);
    if (notes.length)
        strbuf_printf(out, "\n%s", notes.data);
}

static json *put_interval(json *object, const struct interval *interval, double budget_pct)
{
    phrase_fields(object, *interval);
    json_set(object, "budget_pct", json_number(budget_pct));
    return object;
}

static void put_text(json *object, const char *key, char *owned)
{
    json_set(object, key, json_string(owned));
    free(owned);
}

void decision_output_json(struct strbuf *out, const struct decisions *decisions, const char *dir)
{
    const struct plan *plan = &decisions->findings->study->plan;
    AUTO_JSON json *root = json_object();
    json_set(root, "format", json_number(1));
    json_set(root, "variant", json_string(plan->variants.items[decisions->side]));
    json_set(root, "confidence_pct", json_number(decisions->policy->confidence_pct));
    json_set(root, "zone_pct", json_number(decisions->zone_pct));
    json_set(root, "any_time", json_bool(plan->goal == GOAL_DECISIONS));
    json *list = json_set(root, "decisions", json_array());
    for (const struct decision *decision = decisions->items;
         decision < decisions->items + decisions->count; decision++) {
        json *item = json_push(list, json_object());
        json_set(item, "target", json_string(decision->target->record->name));
        json_set(item, "decision", json_string(decision_names[decision->kind]));
        put_interval(item, &decision->overall, decision->terms.budget_pct);
        json *worst = json_set(item, "worst", json_object());
        json_set(worst, "workload",
                 json_string(decision->worst ? decision->worst->record->name : NULL));
        put_interval(worst, &decision->worst_interval, decision->terms.worst_budget_pct);
        json_set(item, "interval_confidence_pct", json_number(decision->confidence_pct));
        json_set(item, "opted_out", json_bool(decision->opted_out));
        json_set(item, "could_return",
                 json_bool(decision->opted_out && decision->kind == DECISION_KEEP));
        json_set(item, "within_budget_as",
                 json_string(decision->way_out ? plan->variants.items[decision->way_out] : NULL));
        put_text(item, "reason", phrase_decision(decision, decisions));
        json_set(item, "reason_code", json_string(decision->reason));
        put_text(item, "loses", phrase_loss(decision, decisions->side));
        json_set(item, "more_seconds", json_number(decision->extend ? decision->extend_s : NAN));
        put_text(item, "command", phrase_extension(decision, plan, dir));
    }
    json_render(out, root);
}
