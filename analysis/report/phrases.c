#include "analysis/report/phrases.h"

#include <math.h>
#include <sys/param.h>

#include "analysis/base/text.h"
#include "analysis/pooled/replicates.h"
#include "analysis/proof/repeat.h"
#include "analysis/study/codes.h"
#include "analysis/wording/sentences.h"

char *phrase_change(const struct interval *interval)
{
    return isnan(interval->change_pct) ? xstrdup("-") : xasprintf("%+.2f%%", interval->change_pct);
}

char *phrase_interval(const struct interval *interval)
{
    if (interval->high_pct > 1e4)
        return xasprintf("%+.2f to over +10000", interval->low_pct);
    return isnan(interval->low_pct)
               ? xstrdup("-")
               : xasprintf("%+.2f to %+.2f", interval->low_pct, interval->high_pct);
}

char *phrase_reach(const struct interval *interval)
{
    if (!isnan(interval->low_pct))
        return xasprintf("%+.2f +/-%.2f", interval->change_pct,
                         (interval->high_pct - interval->low_pct) / 2);
    return isfinite(interval->change_pct) ? xasprintf("%+.2f", interval->change_pct) : xstrdup("-");
}

char *phrase_share(const struct interval *share)
{
    return isnan(share->change_pct) ? xstrdup("-")
                                    : xasprintf("%.1f (%.0f-%.0f)", share->change_pct,
                                                floor(share->low_pct), ceil(share->high_pct));
}

json *phrase_fields(json *object, struct interval interval)
{
    json_set(object, "change_pct", json_number(interval.change_pct));
    json_set(object, "low_pct", json_number(interval.low_pct));
    json_set(object, "high_pct", json_number(interval.high_pct));
    return object;
}

char *phrase_policy(const struct decisions *decisions)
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

/* The start of a sentence, up to "its". */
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
    AUTO_FREE char *overall = phrase_interval(&decision->overall);
    AUTO_FREE char *worst = phrase_interval(&decision->worst_interval);
    bool against = decision->overall_kind == DECISION_KEEP && decision->worst_kind != DECISION_KEEP;
    add_whose(out, decision);
    if (isnan(decision->overall.change_pct)) {
        strbuf_printf(out, " workload '%s' (%s) is over the %g%% for a workload.",
                      decision->worst->record->name, worst, decision->terms.worst_budget_pct);
        return;
    }
    strbuf_printf(out, " overhead (%s) %s the %g%% budget", overall,
                  relation(overall_words, decision->overall_kind, &decision->overall,
                           decision->terms.budget_pct),
                  decision->terms.budget_pct);
    if (worst_matters(decision))
        strbuf_printf(out, ", %s '%s' (%s) %s the %g%% for a workload", against ? "but" : "and",
                      decision->worst->record->name, worst,
                      relation(worst_words, decision->worst_kind, &decision->worst_interval,
                               decision->terms.worst_budget_pct),
                      decision->terms.worst_budget_pct);
    strbuf_putc(out, '.');
}

static void add_remedy(struct strbuf *out, const struct decision *decision)
{
    if (decision->remedy == REMEDY_PAIRS && !decision->target->era) {
        strbuf_puts(out, " About ");
        add_duration(out, decision->extend_s);
        strbuf_printf(out, " more of measuring%s would settle it, if the estimate holds.",
                      decision->processor_count < 2 ? ""
                      : decision->wanted            ? " on that processor"
                                                    : ", over these processors,");
    } else if (decision->obstacle) {
        strbuf_printf(out, " It takes a machine with %s.", decision->wanted);
    } else if (decision->target->era) {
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
    const struct era *era = decision->target->era;
    if (era && era->since)
        strbuf_printf(out, " Its cost changed on %.10s, so this rests on the %zu night%s since.",
                      era->since, decision->replicates, decision->replicates == 1 ? "" : "s");
    if (decision->grounds_gone && era && !isnan(era->over_pct))
        strbuf_printf(
            out,
            " Before that it was over budget, at %+.2f%%: the grounds for an opt-out have gone.",
            era->over_pct);
    if (decision->opted_out)
        strbuf_puts(out, decision->grounds_gone ? " It has opted out, and could come back."
                                                : " It has opted out already.");
}

char *phrase_decision(const struct decision *decision, const struct decisions *decisions)
{
    struct strbuf out = {0};
    AUTO_FREE char *obstacle = decision->obstacle ? sentence_of_obstacle(decision->obstacle) : NULL;
    bool says_where = decision->processor && decision->processor_count > 1 && !decision->dissenter;
    if (obstacle)
        strbuf_printf(&out, "No decision is possible%s%s, because %s.", says_where ? " on " : "",
                      says_where ? decision->processor : "", obstacle);
    else
        add_grounds(&out, decision);
    if (decision->dissenter)
        strbuf_printf(&out, " That study is %s.", decision->dissenter);
    if (decision->remedy)
        add_remedy(&out, decision);
    if (decision->way_out)
        strbuf_printf(&out,
                      " Built as '%s' it keeps frame pointers within budget (%+.2f to %+.2f).",
                      findings_label(decisions->findings, decision->way_out),
                      decision->way_out_interval.low_pct, decision->way_out_interval.high_pct);
    add_history(&out, decision);
    if (decision->terms.reason)
        strbuf_printf(&out, " Its budget is an exception (%s).", decision->terms.reason);
    return strbuf_take(&out);
}

char *phrase_loss(const struct decision *decision, size_t side)
{
    double whole[2] = {0}, profiles = 0;
    for (size_t i = 0; i < decision->target->workload_count; i++) {
        const struct profile_findings *profile = decision->target->workloads[i].profile;
        if (profile && profile->benefits[0].stacks > 0 && profile->benefits[side].stacks > 0) {
            whole[0] += profile->benefits[0].whole.change_pct;
            whole[1] += profile->benefits[side].whole.change_pct;
            profiles++;
        }
    }
    return profiles > 0 ? xasprintf("With frame pointers a profiler gets %.0f%% of its stacks "
                                    "whole; opting out leaves %.0f%%.",
                                    whole[1] / profiles, whole[0] / profiles)
                        : NULL;
}

char *phrase_extension(const struct decision *decision, const struct findings *findings,
                       const char *dir)
{
    const char *name = decision->target->record->name;
    if (!findings->replicates)
        return decision->extend
                   ? repeat_extension(&findings->study->plan, dir, name, decision->extend)
                   : NULL;
    return decision->remedy && !decision->target->era
               ? repeat_replicate(dir ? dir : decision->worst->replicates->lead.sitting->dir, name)
               : NULL;
}

char *phrase_setting(const struct findings *findings)
{
    const struct study *study = findings->study;
    AUTO(strlist) parts = {0};
    AUTO(strlist) processors = findings_processors(findings);
    if (findings->replicates)
        strlist_take(&parts, xasprintf("%zu processor%s in %zu studies", processors.count,
                                       processors.count == 1 ? "" : "s",
                                       findings->replicates->sitting_count));
    for (size_t t = 0; !findings->replicates && t < study->target_count; t++) {
        const struct machine *machine = target_machine(study, &study->targets[t]);
        const char *const facts[] = {machine->cpu_model ? machine->cpu_model
                                                        : "an unknown processor",
                                     machine->arch, machine->os};
        for (size_t i = 0; i < COUNT_OF(facts); i++)
            if (facts[i])
                strlist_add_unique(&parts, facts[i]);
    }
    for (size_t t = 0; t < findings->target_count; t++)
        for (size_t i = 0; i < findings->targets[t].record->build_count; i++)
            strlist_add_unique(&parts, findings->targets[t].record->builds[i].compiler);
    return strlist_join(&parts, ", ");
}
