#include "analysis/decide/decision_words.h"

#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/pooled/replicates.h"
#include "analysis/study/codes.h"
#include "analysis/study/command_line.h"
#include "analysis/wording/figures.h"
#include "analysis/wording/sentences.h"

enum { MAX_NAMED = 12 };

char *describe_policy(const struct decisions *decisions)
{
    struct exception terms = policy_for(decisions->policy, NULL);
    AUTO_FREE char *zone = xasprintf(
        " Within %g points of a budget, either decision counts as right.", decisions->zone_pct);
    return xasprintf("The budget is %g%% for a package's geometric mean and %g%% for its worst "
                     "workload. The intervals of decisions are widened so that, with %g%% "
                     "confidence, not one decision is wrong.%s",
                     terms.budget_pct, terms.worst_budget_pct, decisions->policy->confidence_pct,
                     decisions->zone_pct > 0 ? zone : "");
}

static void add_rule(struct strbuf *out, const struct decisions *decisions)
{
    const struct policy *policy = decisions->policy;
    AUTO(strlist) fleet = {0};
    for (size_t i = 0; i < policy->weight_count; i++)
        strlist_take(&fleet,
                     xasprintf("%s: %g", policy->weights[i].processor, policy->weights[i].weight));
    AUTO_FREE char *weights = strlist_join(&fleet, "; ");
    bool without = false;
    for (size_t i = 0; i < decisions->count; i++)
        without |= decisions->items[i].rule != policy->combine;
    if (policy->combine == COMBINE_WEIGHTS)
        strbuf_printf(out, "Processors are combined by the weights of a fleet (%s)%s. ", weights,
                      without ? ", and by the worst on an architecture that it lacks" : "");
    else if (decisions->several)
        strbuf_puts(out,
                    policy->combine == COMBINE_MEAN
                        ? "Processors are combined by their mean, allowing for how they differ. "
                        : "The worst processor decides: a package keeps frame pointers only if "
                          "it does on each. ");
    if (decisions->findings->overall_count > 1)
        strbuf_puts(out, "Each architecture is decided by itself. ");
}

char *describe_processors_rule(const struct decisions *decisions)
{
    struct strbuf out = {0};
    add_rule(&out, decisions);
    AUTO(strlist) names = findings_processors(decisions->findings);
    if (names.count == 1)
        strbuf_printf(&out, "Every decision is provisional: it rests on one processor (%s).",
                      names.items[0]);
    else if (decisions->provisional)
        strbuf_puts(&out, decisions->provisional == decisions->count
                              ? "Every decision is provisional: it rests on one processor."
                              : "A provisional decision rests on one processor.");
    return text_chomp(strbuf_take(&out));
}

static void add_duration(struct strbuf *out, double seconds)
{
    if (seconds < 100)
        strbuf_printf(out, "%.0f s", ceil(seconds));
    else
        strbuf_printf(out, seconds < 6000 ? "%.0f min" : "%.1f h",
                      seconds < 6000 ? seconds / 60 : seconds / 3600);
}

/* A package's only workload is named only where it says something that the mean does not. */
static bool worst_matters(const struct decision *decision)
{
    bool several = decision->mean->parts > 1;
    if (decision->worst_kind == DECISION_KEEP)
        return several && decision->overall_kind == DECISION_KEEP;
    return decision->overall_kind != DECISION_OPT_OUT ||
           (several && decision->worst_kind == DECISION_OPT_OUT);
}

/* A zone lets an interval decide although it holds the budget. */
static const char *relation(const char *const *words, enum decision_kind kind,
                            const struct interval *interval, double budget_pct)
{
    if (kind == budget_decide(*interval, budget_pct, 0))
        return words[kind];
    return kind == DECISION_KEEP ? "is within, or in the zone of," : "is over, or in the zone of,";
}

/* Starts a sentence by saying on which processors it holds, and ends in "its". */
static void add_whose(struct strbuf *out, const struct decision *decision)
{
    if (decision->processor && decision->processor_count > 1)
        strbuf_printf(out, "On %s, the worst of %zu processors in %zu studies, its",
                      decision->processor, decision->processor_count,
                      MAX(decision->replicates, decision->processor_count));
    else if (decision->processor)
        strbuf_puts(out, "Its");
    else if (decision->rule == COMBINE_MEAN)
        strbuf_printf(out, "In the mean over %zu processors, its",
                      decision->mean->scope.processor_count);
    else
        strbuf_puts(out, "Over the fleet, its");
}

static void add_grounds(struct strbuf *out, const struct decision *decision)
{
    static const char *const overall_words[] = {[DECISION_OPT_OUT] = "is over",
                                                [DECISION_UNDECIDED] = "may lie on either side of",
                                                [DECISION_KEEP] = "is within"};
    static const char *const worst_words[] = {[DECISION_OPT_OUT] = "is over",
                                              [DECISION_UNDECIDED] = "may exceed",
                                              [DECISION_KEEP] = "is within"};
    if (text_equal(decision->reason, CODE_TOO_FEW_PAIRS)) {
        strbuf_puts(out, "It has too few pairs for an interval.");
        return;
    }
    bool against = decision->overall_kind == DECISION_KEEP && decision->worst_kind != DECISION_KEEP;
    add_whose(out, decision);
    if (isnan(decision->overall.change_pct)) {
        strbuf_printf(out, " workload '%s' (%s) is over the %g%% for a workload.",
                      decision->worst->record->name, format_range(decision->worst_interval).text,
                      decision->terms.worst_budget_pct);
        return;
    }
    strbuf_printf(out, " overhead (%s) %s the %g%% budget", format_range(decision->overall).text,
                  relation(overall_words, decision->overall_kind, &decision->overall,
                           decision->terms.budget_pct),
                  decision->terms.budget_pct);
    if (worst_matters(decision))
        strbuf_printf(out, ", %s '%s' (%s) %s the %g%% for a workload", against ? "but" : "and",
                      decision->worst->record->name, format_range(decision->worst_interval).text,
                      relation(worst_words, decision->worst_kind, &decision->worst_interval,
                               decision->terms.worst_budget_pct),
                      decision->terms.worst_budget_pct);
    strbuf_putc(out, '.');
}

static void add_remedy(struct strbuf *out, const struct decision *decision)
{
    if (decision->remedy == REMEDY_PAIRS && !decision->target->recent_nights) {
        strbuf_puts(out, " About ");
        add_duration(out, decision->extend_s);
        strbuf_printf(out, " more of measuring%s would settle it, if the estimate holds.",
                      decision->processor_count < 2 ? ""
                      : decision->wanted            ? " on that processor"
                                                    : ", over these processors,");
    } else if (decision->obstacle) {
        strbuf_printf(out, " It takes a machine with %s.", decision->wanted);
    } else if (decision->target->recent_nights) {
        strbuf_puts(out, " More nights may settle it.");
    } else if (decision->wanted) {
        strbuf_puts(out, " Sittings differ, so more pairs would not settle it; another "
                         "sitting, on any machine with that processor, may.");
    } else if (decision->processor_count > 1 && !decision->processor) {
        strbuf_puts(out, " More pairs would not settle it, since its processors or sittings differ "
                         "or are few; another machine may.");
    } else {
        strbuf_printf(out,
                      " It is too close to the budget for %d times the pairs to settle; another "
                      "machine may, if it costs clearly more there.",
                      1 << MAX_DOUBLINGS);
    }
}

static void add_history(struct strbuf *out, const struct decision *decision)
{
    const struct recent_nights *recent_nights = decision->target->recent_nights;
    if (recent_nights && recent_nights->since)
        strbuf_printf(out, " Its cost changed on %.10s, so this rests on the %zu night%s since.",
                      recent_nights->since, decision->replicates,
                      decision->replicates == 1 ? "" : "s");
    if (decision->grounds_gone && recent_nights && !isnan(recent_nights->over_pct))
        strbuf_printf(
            out,
            " Before that it was over budget, at %+.2f%%: the grounds for an opt-out have gone.",
            recent_nights->over_pct);
    if (decision->opted_out)
        strbuf_puts(out, decision->grounds_gone ? " It has opted out, and could come back."
                                                : " It has opted out already.");
}

char *describe_decision(const struct decision *decision, const struct decisions *decisions)
{
    struct strbuf out = {0};
    AUTO_FREE char *obstacle = decision->obstacle ? sentence_of_obstacle(decision->obstacle) : NULL;
    bool says_where =
        decision->processor && decision->processor_count > 1 && !decision->objecting_study;
    if (obstacle)
        strbuf_printf(&out, "No decision is possible%s%s, because %s.", says_where ? " on " : "",
                      says_where ? decision->processor : "", obstacle);
    else
        add_grounds(&out, decision);
    if (decision->objecting_study)
        strbuf_printf(&out, " That study is %s.", decision->objecting_study);
    if (decision->remedy)
        add_remedy(&out, decision);
    if (decision->alternative)
        strbuf_printf(
            &out, " Built as '%s' it keeps frame pointers within budget (%+.2f to %+.2f).",
            findings_label(decisions->findings, decision->alternative),
            decision->alternative_interval.low_pct, decision->alternative_interval.high_pct);
    add_history(&out, decision);
    if (decision->terms.reason)
        strbuf_printf(&out, " Its budget is an exception (%s).", decision->terms.reason);
    return strbuf_take(&out);
}

char *describe_decision_processors(const struct decision *decision)
{
    AUTO(strlist) each = {0};
    for (size_t i = 0; i < decision->processor_count; i++)
        strlist_take(&each, xasprintf("%s on %s", decision_names[decision->processors[i].kind],
                                      decision->processors[i].processor));
    AUTO_FREE char *list = strlist_join_some(&each, MAX_NAMED);
    if (!decision->mean)
        return xstrdup("This is provisional.");
    if (decision->processor_count == 1)
        return xasprintf("This is provisional: it rests on one processor (%s).",
                         decision->processors->processor);
    return xasprintf(
        "%sBy processor: %s.",
        decision->provisional ? "This is provisional: it rests on one processor. " : "", list);
}

char *describe_profile_loss(const struct decision *decision, size_t side)
{
    double without = 0, with = 0, profiles = 0;
    for (size_t i = 0; i < decision->target->workload_count; i++) {
        const struct profile_findings *profile = decision->target->workloads[i].profile;
        if (profile && profile->benefits[0].stacks > 0 && profile->benefits[side].stacks > 0) {
            without += profile->benefits[0].whole.change_pct;
            with += profile->benefits[side].whole.change_pct;
            profiles++;
        }
    }
    return profiles > 0 ? xasprintf("With frame pointers a profiler gets %.0f%% of its stacks "
                                    "whole; opting out leaves %.0f%%.",
                                    with / profiles, without / profiles)
                        : NULL;
}

char *decision_command(const struct decision *decision, const struct findings *findings,
                       const char *dir)
{
    const char *name = decision->target->record->name;
    if (!findings->replicates)
        return decision->extend
                   ? command_line_to_extend(&findings->study->plan, dir, name, decision->extend)
                   : NULL;
    return decision->remedy && !decision->target->recent_nights
               ? command_line_to_replicate(
                     dir ? dir : decision->worst->replicates->representative.sitting->dir, name)
               : NULL;
}
