#include "analysis/decide/decision_output.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/decide/decision_words.h"
#include "analysis/pooled/pooled_output.h"
#include "analysis/wording/figures.h"

enum { BRIEF_PACKAGES = 25, BRIEF_PROCESSORS = 15 };

static void add_row(struct table *table, const struct decision *decision, bool pooled)
{
    TABLE_ADD(table, decision->target->label, decision_names[decision->kind],
              format_change(decision->overall).text, format_range(decision->overall).text);
    if (pooled && (decision->provisional || decision->rule == COMBINE_WEIGHTS))
        TABLE_ADD(table, decision->provisional ? "provisional" : "the fleet");
    else if (pooled)
        table_add(table, "%s of %zu", combine_names[decision->rule], decision->processor_count);
    if (pooled)
        table_add(table, "%zu", decision->replicates);
    if (decision->obstacle)
        table_add(table, "(cannot be judged)");
    else if (decision->worst && decision->mean->parts > 1)
        table_add(table, "%s (%s)", decision->worst->record->name,
                  format_range(decision->worst_interval).text);
    table_end_row(table);
}

static void add_processor_row(struct processor_table *each, const struct decision *decision)
{
    strlist_add(&each->labels, decision->target->label);
    for (size_t i = 0; i < each->names.count; i++) {
        const struct decision *own = decision_on(decision, each->names.items[i]);
        strlist_take(&each->cells, own ? xasprintf("%s %s", decision_names[own->kind],
                                                   format_change(own->overall).text)
                                       : xstrdup("-"));
    }
}

void decisions_show(struct sections *sections, const struct decisions *decisions,
                    const struct decision *ranked, bool brief)
{
    AUTO_FREE char *policy = describe_policy(decisions);
    AUTO_FREE char *rule = describe_processors_rule(decisions);
    sections_say(sections, "%zu keep, %zu opt-out, %zu undecided. %s %s",
                 decisions->tally[DECISION_KEEP], decisions->tally[DECISION_OPT_OUT],
                 decisions->tally[DECISION_UNDECIDED], policy, rule);
    bool pooled = decisions->findings->replicates;
    struct table *table = sections_table(sections, pooled ? "llrrlrl" : "llrrl");
    TABLE_ADD(table, "package", "decision", "overhead", "interval");
    if (pooled)
        TABLE_ADD(table, "processors", "studies");
    TABLE_ADD(table, "worst workload");
    size_t shown = brief ? MIN(decisions->count, BRIEF_PACKAGES) : decisions->count;
    for (size_t i = 0; i < shown; i++)
        add_row(table, &ranked[i], pooled);
    if (shown < decisions->count)
        sections_say(sections, "The HTML and CSV reports hold the other %zu packages.",
                     decisions->count - shown);
    if (!decisions->several)
        return;
    AUTO(processor_table) each = {"package", .names = findings_processors(decisions->findings)};
    for (size_t i = 0; i < shown; i++)
        add_processor_row(&each, &ranked[i]);
    if (!brief)
        sections_caption(sections, "Each processor's decision:");
    processor_table_show(sections, &each, !brief, brief ? BRIEF_PROCESSORS : SIZE_MAX);
}

/* A recipe's name may differ from that of the package whose source it builds. */
static struct saved_harm harm_of(const struct decision *decision, const struct saved_audits *audits)
{
    const struct target_record *target = decision->target->record;
    struct saved_harm harm = saved_audits_harm(audits, target->name);
    const char *location = target->source.location;
    AUTO_FREE char *source = location ? xstrndup(location, strcspn(location, "=")) : NULL;
    return harm.named || !source ? harm : saved_audits_harm(audits, source);
}

static char *describe_harm(const struct saved_harm *harm)
{
    struct strbuf text = {0};
    if (harm->audited && !harm->named)
        strbuf_puts(&text, " The audit has no package of this name.");
    if (!isnan(harm->through_pct))
        strbuf_printf(&text,
                      " In the audit, %.0f%% of all stacks pass through it and depend on its "
                      "frame pointers; it breaks %.0f%% now.",
                      harm->through_pct, harm->broken_pct);
    if (!isnan(harm->loaded_by))
        strbuf_printf(&text,
                      " Its libraries are loaded by %.0f of the audited files, and by %.0f of the "
                      "other packages.",
                      harm->loaded_by, harm->loaded_by_packages);
    return strbuf_take(&text);
}

static json *harm_json(const struct saved_harm *harm)
{
    if (!harm->named)
        return json_string(NULL);
    json *item = json_object();
    json_set(item, "through_pct", json_number(harm->through_pct));
    json_set(item, "broken_pct", json_number(harm->broken_pct));
    json_set(item, "blocked_pct", json_number(harm->blocked_pct));
    json_set(item, "loaded_by", json_number(harm->loaded_by));
    json_set(item, "loaded_by_packages", json_number(harm->loaded_by_packages));
    return item;
}

static void add_reasons(struct sections *sections, const struct decision *decision,
                        const struct decisions *decisions, const struct saved_audits *audits,
                        const char *dir)
{
    if (decision->kind == DECISION_KEEP && !decision->opted_out && !decision->terms.reason &&
        !(decision->target->recent_nights && decision->target->recent_nights->since))
        return;
    AUTO_FREE char *grounds = describe_decision(decision, decisions);
    AUTO_FREE char *loss = describe_profile_loss(decision, decisions->side);
    AUTO_FREE char *command = decision_command(decision, decisions->findings, dir);
    struct saved_harm harm = harm_of(decision, audits);
    AUTO_FREE char *others = describe_harm(&harm);
    sections_item(sections, "%s: %s %s%s", decision->target->label, grounds, loss ? loss : "",
                  others);
    if (command)
        sections_code(sections, "%s", command)->depth = 2;
}

static void warn_if_absent(struct sections *sections, const char *package,
                           const struct findings *findings)
{
    for (size_t t = 0; t < findings->target_count; t++)
        if (text_equal(findings->targets[t].record->name, package))
            return;
    sections_item(sections, "The policy names '%s', which is not in %s.", package,
                  findings->replicates ? "these studies" : "this study");
}

void decision_output_text(struct strbuf *out, const struct decisions *decisions,
                          const struct saved_audits *audits, const char *dir, size_t width)
{
    AUTO(sections) sections = {0};
    AUTO_FREE struct decision *ranked = decisions_ranked(decisions);
    decisions_show(&sections, decisions, ranked, false);
    for (size_t i = 0; i < decisions->count; i++)
        add_reasons(&sections, &ranked[i], decisions, audits, dir);
    for (size_t i = 0; i < decisions->policy->exception_count; i++)
        warn_if_absent(&sections, decisions->policy->exceptions[i].package, decisions->findings);
    for (size_t i = 0; i < decisions->policy->opted_out.count; i++)
        warn_if_absent(&sections, decisions->policy->opted_out.items[i], decisions->findings);
    studies_show_apart(&sections, decisions->findings, APART_SCREENFUL);
    sections_text(out, &sections, width);
}

static void put_interval(json *object, const struct interval *interval, double budget_pct)
{
    interval_put(object, *interval);
    json_set(object, "budget_pct", json_number(budget_pct));
}

static void put_text(json *object, const char *key, char *owned)
{
    json_set(object, key, json_string(owned));
    free(owned);
}

static json *processors_json(const struct decision *whole)
{
    json *list = json_array();
    for (size_t i = 0; i < whole->processor_count; i++) {
        const struct decision *own = &whole->processors[i];
        json *item = json_push(list, json_object());
        json_set(item, "processor", json_string(own->processor));
        json_set(item, "decision", json_string(decision_names[own->kind]));
        json_set(item, "reason_code", json_string(own->reason));
        json_set(item, "replicates", json_number((double)own->replicates));
        interval_put(item, own->overall);
    }
    return list;
}

static void put_scope(json *item, const struct decision *decision)
{
    static const char *const remedies[] = {
        [REMEDY_PAIRS] = "more-pairs", [REMEDY_MACHINE] = "another-machine"};
    json_set(item, "arch", json_string(decision->target->arch));
    json_set(item, "provisional", json_bool(decision->provisional));
    json_set(item, "replicates", json_number((double)decision->replicates));
    json_set(item, "combine", json_string(combine_names[decision->rule]));
    json_set(item, "processor", json_string(decision->processor));
    json_set(item, "processors", processors_json(decision));
    json_set(item, "settled_by", json_string(remedies[decision->remedy]));
    json_set(item, "measure_on", json_string(decision->wanted));
}

void decision_output_json(struct strbuf *out, const struct decisions *decisions,
                          const struct saved_audits *audits, const char *dir)
{
    const struct plan *plan = &decisions->findings->study->plan;
    AUTO_JSON json *root = json_object();
    json_set(root, "format", json_number(1));
    json_set(root, "variant", json_string(plan->variants.items[decisions->side]));
    json_set(root, "confidence_pct", json_number(decisions->policy->confidence_pct));
    json_set(root, "zone_pct", json_number(decisions->zone_pct));
    json_set(root, "any_time", json_bool(decisions->any_time));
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
        json_set(item, "grounds_gone", json_bool(decision->grounds_gone));
        json_set(item, "nights", json_bool(decision->target->recent_nights != NULL));
        json_set(item, "since",
                 json_string(decision->target->recent_nights
                                 ? decision->target->recent_nights->since
                                 : NULL));
        json_set(item, "within_budget_as",
                 json_string(decision->alternative ? plan->variants.items[decision->alternative]
                                                   : NULL));
        put_text(item, "reason", describe_decision(decision, decisions));
        json_set(item, "reason_code", json_string(decision->reason));
        put_text(item, "loses", describe_profile_loss(decision, decisions->side));
        struct saved_harm harm = harm_of(decision, audits);
        json_set(item, "harm", harm_json(&harm));
        json_set(item, "more_seconds", json_number(decision->extend ? decision->extend_s : NAN));
        put_text(item, "command", decision_command(decision, decisions->findings, dir));
        put_scope(item, decision);
    }
    studies_put(root, decisions->findings);
    json_render(out, root);
}
