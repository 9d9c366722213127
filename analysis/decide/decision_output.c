#include "analysis/decide/decision_output.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/decide/decision_row.h"
#include "analysis/decide/decision_words.h"
#include "analysis/decide/remedies.h"
#include "analysis/decide/tradeoff.h"
#include "analysis/pooled/pooled_output.h"
#include "analysis/wording/figures.h"

/* Up to FEW_PACKAGES, each package gets its sentence. */
enum { BRIEF_PACKAGES = 25, BRIEF_PROCESSORS = 15, FEW_PACKAGES = 3 };

static void add_row(struct table *table, const struct decision *decision,
                    const struct decisions *decisions, const struct strlist *numbered)
{
    struct interval interval = decision_row_figure(decision, decisions->side).interval;
    AUTO_FREE char *reason = decision_row_reason(decision, decisions, numbered);
    TABLE_ADD(table, decision->target->label, decision_names[decision->kind],
              format_change(interval).text, format_range(interval).text);
    bool stands_out = decision->provisional && decisions->provisional < decisions->count;
    table_add(table, "%s%s", reason, stands_out ? "; provisional" : "");
}

/* Returns whether some cell shows a workload's figure, and so has a star. */
static bool add_processor_row(struct processor_table *each, const struct decision *decision,
                              size_t side)
{
    bool any_star = false;
    strlist_add(&each->labels, decision->target->label);
    for (size_t i = 0; i < each->names.count; i++) {
        const struct decision *own = decision_on(decision, each->names.items[i]);
        if (!own) {
            strlist_add(&each->cells, "-");
            continue;
        }
        struct deciding_figure figure = decision_row_figure(own, side);
        bool star = figure.workload && own->target->workload_count > 1;
        any_star |= star;
        AUTO_FREE char *change =
            text_replace(format_change(figure.interval).text, "%", star ? "*" : "%");
        strlist_take(&each->cells, xasprintf("%s %s", decision_names[own->kind], change));
    }
    return any_star;
}

void decisions_show(struct sections *sections, const struct decisions *decisions,
                    const struct decision *ranked, bool brief)
{
    AUTO_FREE char *policy = describe_policy(decisions);
    AUTO_FREE char *rule = describe_processors_rule(decisions);
    sections_say(sections, "%zu keep, %zu opt-out, %zu undecided. %s %s",
                 decisions->tally[DECISION_KEEP], decisions->tally[DECISION_OPT_OUT],
                 decisions->tally[DECISION_UNDECIDED], policy, rule);
    AUTO(processor_table) each = {"package", .names = findings_processors(decisions->findings)};
    struct table *table = sections_table(sections, "llrrl");
    TABLE_ADD(table, "package", "decision", "overhead", "interval", "why");
    table->wraps = true;
    size_t shown = brief ? MIN(decisions->count, BRIEF_PACKAGES) : decisions->count;
    for (size_t i = 0; i < shown; i++)
        add_row(table, &ranked[i], decisions, brief ? NULL : &each.names);
    if (shown < decisions->count)
        sections_say(sections, "The HTML and CSV reports hold the other %zu packages.",
                     decisions->count - shown);
    if (!decisions->several)
        return;
    bool any_star = false;
    for (size_t i = 0; i < shown; i++)
        any_star |= add_processor_row(&each, &ranked[i], decisions->side);
    if (!brief || any_star)
        sections_caption(sections, "Each processor's decision%s:",
                         any_star ? " (a star marks the figure of one workload)" : "");
    processor_table_show(sections, &each, !brief, brief ? BRIEF_PROCESSORS : SIZE_MAX);
}

void advice_show(struct sections *sections, const struct advice *advice, int depth)
{
    if (!advice->words)
        return;
    AUTO(strlist) lines = {0};
    strlist_extend(&lines, &advice->commands);
    if (advice->then)
        strlist_add(&lines, advice->then);
    AUTO_FREE char *code = strlist_join(&lines, "\n");
    sections_say(sections, "%s", advice->words)->depth = depth;
    if (lines.count)
        sections_code(sections, "%s", code)->depth = 2 * depth;
}

static struct advice_list advice_on_call(const struct ticket_context *call, study_locator *locate)
{
    return advice_for(call->decisions, &(struct advice_context){call->dirs, call->study_dir,
                                                                call->policy_file, locate});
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

/* The row of a package that is simply kept says all that there is to say. */
static bool needs_sentence(const struct decision *decision, const struct decisions *decisions)
{
    AUTO(strlist) over = decision_over_budget_on(decision);
    const struct recent_nights *nights = decision->target->recent_nights;
    return decisions->count <= FEW_PACKAGES || decision->kind != DECISION_KEEP || over.count ||
           decision->opted_out || decision->terms.reason || (nights && nights->since);
}

/* What changing the package's build would gain and lose; NULL if that is unknown. With @says_today,
 * it first says how the package is built now. */
static char *describe_choice(const struct decision *decision, const struct ticket_context *call,
                             bool says_today)
{
    /* The decisions are named for a package that has frame pointers. */
    static const char *const meanings[DECISION_KINDS] = {
        [DECISION_KEEP] = "It can afford to turn frame pointers on.",
        [DECISION_OPT_OUT] = "It should leave frame pointers off."};
    struct distribution distribution = ticket_distribution(decision, call);
    enum frames today = distribution_frames_today(&distribution, decision);
    AUTO_FREE char *change =
        tradeoff_describe(decision, call->decisions, today, TRADEOFF_SPEED | TRADEOFF_STACKS);
    AUTO(strlist) sentences = {0};
    if (today && (says_today || today != distribution.frames))
        strlist_take(&sentences, distribution_describe_today(&distribution, decision));
    STRLIST_ADD(&sentences, today == FRAMES_OFF ? meanings[decision->kind] : NULL);
    STRLIST_ADD(&sentences, change);
    return change ? strlist_join(&sentences, " ") : NULL;
}

static void add_reasons(struct sections *sections, const struct decision *decision,
                        const struct ticket_context *call, const struct advice_list *all,
                        const struct saved_audits *audits)
{
    const struct advice *advice = advice_on(all, decision);
    bool is_open = decision->kind == DECISION_UNDECIDED,
         are_few = all->decisions->count <= FEW_PACKAGES;
    AUTO_FREE char *grounds = describe_decision(decision, all->decisions);
    AUTO_FREE char *choice = !is_open || are_few ? describe_choice(decision, call, are_few) : NULL;
    struct saved_harm harm = harm_of(decision, audits);
    AUTO_FREE char *others = describe_harm(&harm);
    bool choice_leads = choice && !is_open;
    sections_item(sections, "%s: %s. %s %s%s", decision->target->label,
                  decision_names[decision->kind], choice_leads ? choice : grounds,
                  choice_leads ? grounds
                  : choice     ? choice
                               : "",
                  others);
    advice_show(sections, advice, 1);
}

static void warn_of_absent(struct sections *sections, const struct decisions *decisions)
{
    const struct findings *findings = decisions->findings;
    const struct policy *policy = decisions->policy;
    AUTO(index) present = {0};
    for (size_t t = 0; t < findings->target_count; t++)
        index_set(&present, findings->targets[t].record->name, t);
    for (size_t i = 0; i < policy->exception_count + policy->opted_out.count; i++) {
        const char *package = i < policy->exception_count
                                  ? policy->exceptions[i].package
                                  : policy->opted_out.items[i - policy->exception_count];
        if (!index_has(&present, package))
            sections_item(sections, "The policy names '%s', which is not in %s.", package,
                          findings->replicates ? "these studies" : "this study");
    }
}

void decision_output_text(struct strbuf *out, const struct ticket_context *call,
                          const struct saved_audits *audits, study_locator *locate, size_t width)
{
    const struct decisions *decisions = call->decisions;
    AUTO(sections) sections = {0};
    AUTO(advice_list) advice = advice_on_call(call, locate);
    AUTO_FREE struct decision *ranked = decisions_ranked(decisions);
    decisions_show(&sections, decisions, ranked, false);
    for (size_t i = 0; i < decisions->count; i++)
        if (needs_sentence(&ranked[i], decisions))
            add_reasons(&sections, &ranked[i], call, &advice, audits);
    warn_of_absent(&sections, decisions);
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

static json *deciding_json(const struct decision *decision, size_t side)
{
    struct deciding_figure figure = decision_row_figure(decision, side);
    json *item = json_object();
    json_set(item, "workload", json_string(figure.workload ? figure.workload->record->name : NULL));
    put_interval(item, &figure.interval, figure.budget_pct);
    json_set(item, "in_zone", json_bool(figure.in_zone && decision->kind != DECISION_UNDECIDED));
    json_set(item, "scale", json_number(figure.scale));
    json_set(item, "scaled_high_pct", json_number(figure.scale > 1 ? figure.scaled_high_pct : NAN));
    return item;
}

static json *processors_json(const struct decision *whole, size_t side)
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
        json_set(item, "deciding", deciding_json(own, side));
    }
    return list;
}

static void put_scope(json *item, const struct decision *decision, size_t side)
{
    static const char *const remedies[] = {
        [REMEDY_PAIRS] = "more-pairs", [REMEDY_MACHINE] = "another-machine"};
    json_set(item, "arch", json_string(decision->target->arch));
    json_set(item, "provisional", json_bool(decision->provisional));
    json_set(item, "replicates", json_number((double)decision->replicates));
    json_set(item, "combine", json_string(combine_names[decision->rule]));
    json_set(item, "processor", json_string(decision->processor));
    json_set(item, "processors", processors_json(decision, side));
    AUTO(strlist) over = decision_over_budget_on(decision);
    json *names = json_set(item, "over_budget_on", json_array());
    for (size_t i = 0; i < over.count; i++)
        json_push(names, json_string(over.items[i]));
    json_set(item, "settled_by", json_string(remedies[decision->remedy]));
    json_set(item, "measure_on", json_string(decision->wanted));
}

static void put_figures(json *item, const struct decision *decision, size_t side)
{
    put_interval(item, &decision->overall, decision->terms.budget_pct);
    json *worst = json_set(item, "worst", json_object());
    json_set(worst, "workload",
             json_string(decision->worst ? decision->worst->record->name : NULL));
    put_interval(worst, &decision->worst_interval, decision->terms.worst_budget_pct);
    json_set(item, "deciding", deciding_json(decision, side));
    json_set(item, "interval_confidence_pct", json_number(decision->confidence_pct));
}

static void put_history(json *item, const struct decision *decision)
{
    const struct recent_nights *nights = decision->target->recent_nights;
    json_set(item, "opted_out", json_bool(decision->opted_out));
    json_set(item, "could_return",
             json_bool(decision->opted_out && decision->kind == DECISION_KEEP));
    json_set(item, "grounds_gone", json_bool(decision->grounds_gone));
    json_set(item, "nights", json_bool(nights != NULL));
    json_set(item, "since", json_string(nights ? nights->since : NULL));
}

static json *frames_json(enum frames frames)
{
    return json_string(frames ? frames_names[frames] : NULL);
}

static void put_choice(json *item, const struct decision *decision,
                       const struct ticket_context *call)
{
    struct distribution distribution = ticket_distribution(decision, call);
    json_set(item, "distro_frames", frames_json(distribution.frames));
    json_set(item, "frames_today", frames_json(distribution_frames_today(&distribution, decision)));
    json_set(item, "opting_out",
             tradeoff_has_speed(decision)
                 ? interval_put(json_object(), tradeoff_opting_out(decision->overall))
                 : json_string(NULL));
    put_text(item, "choice", describe_choice(decision, call, true));
}

static void put_reasons(json *item, const struct decision *decision, const struct advice_list *all)
{
    const struct advice *advice = advice_on(all, decision);
    put_text(item, "reason", describe_decision(decision, all->decisions));
    json_set(item, "reason_code", json_string(remedy_reason_code(decision, all->decisions)));
    put_text(item, "why", decision_row_reason(decision, all->decisions, NULL));
    json_set(item, "more_seconds", json_number(advice->seconds));
    json_set(item, "advice", json_string(advice->words));
    json_set(item, "first", json_string(advice->first));
    put_text(item, "command",
             advice->commands.count ? strlist_join(&advice->commands, "; ") : NULL);
    json_set(item, "then", json_string(advice->then));
}

void decision_output_json(struct strbuf *out, const struct ticket_context *call,
                          const struct saved_audits *audits, study_locator *locate)
{
    const struct decisions *decisions = call->decisions;
    const struct findings *findings = decisions->findings;
    AUTO(advice_list) advice = advice_on_call(call, locate);
    AUTO(advice_list) elsewhere = advice_for_readers(decisions);
    struct json_stream root = {.out = out};
    json_stream_set(&root, "format", json_number(1));
    json_stream_set(&root, "variant", json_string(findings_label(findings, decisions->side)));
    json_stream_set(&root, "confidence_pct", json_number(decisions->policy->confidence_pct));
    json_stream_set(&root, "zone_pct", json_number(decisions->zone_pct));
    json_stream_set(&root, "any_time", json_bool(decisions->any_time));
    json_stream_list(&root, "decisions");
    for (const struct decision *decision = decisions->items;
         decision < decisions->items + decisions->count; decision++) {
        json *item = json_object();
        json_set(item, "target", json_string(decision->target->record->name));
        json_set(item, "decision", json_string(decision_names[decision->kind]));
        put_figures(item, decision, decisions->side);
        put_history(item, decision);
        json_set(item, "within_budget_as",
                 json_string(decision->alternative ? findings_label(findings, decision->alternative)
                                                   : NULL));
        put_reasons(item, decision, &advice);
        put_text(item, "loses", tradeoff_describe_stacks(decision, decisions));
        put_choice(item, decision, call);
        struct saved_harm harm = harm_of(decision, audits);
        json_set(item, "harm", harm_json(&harm));
        put_scope(item, decision, decisions->side);
        put_text(item, "ticket", ticket_text(decision, call, &elsewhere));
        json_stream_push(&root, item);
    }
    studies_put(&root, findings);
    json_stream_end(&root);
}
