#include "analysis/decide/ticket.h"

#include <string.h>

#include "analysis/decide/decision_words.h"
#include "analysis/decide/ticket_parts.h"
#include "analysis/decide/tradeoff.h"
#include "analysis/study/processor.h"
#include "analysis/wording/figures.h"

static void add_title(struct strbuf *out, const struct decision *decision, const char *request)
{
    AUTO_FREE char *label = text_printable(decision->target->label);
    strbuf_printf(out, "%s: %s\n", label, request);
    static const char *const conclusions[DECISION_KINDS] = {
        [DECISION_KEEP] = "they cost this package little enough to have them",
        [DECISION_OPT_OUT] = "they cost this package more than the budget allows",
        [DECISION_UNDECIDED] = "the measurements do not show whether they are within the budget"};
    ticket_say(out,
               xasprintf("Frame pointers let profilers and tracers record whole call stacks, "
                         "at a small cost in speed. The benchmarking tool fpab compares builds "
                         "with and without them. Its decision is '%s': %s.",
                         decision_names[decision->kind], conclusions[decision->kind]));
}

static void add_cost(struct strbuf *out, const struct decision *decision,
                     const struct decisions *decisions, enum frames today)
{
    struct strbuf text = {0};
    AUTO_FREE char *speed = tradeoff_describe(decision, decisions, today, TRADEOFF_SPEED);
    AUTO_FREE char *grounds = describe_decision(decision, decisions);
    strbuf_printf(&text, "%s: %s %s", today == FRAMES_ON ? "Gain" : "Cost", speed ? speed : "",
                  grounds);
    const struct mean *mean = decisions_compare_frames(decisions, decision) ? decision->mean : NULL;
    if (mean && decision->obstacle && !isnan(decision->overall.low_pct))
        strbuf_printf(&text, " Its overhead was measured as %s.",
                      format_interval(decision->overall).text);
    if (decision->deciding.in_zone)
        strbuf_printf(&text,
                      " The zone is %g points either side of the budget, and in it either decision "
                      "counts as right.",
                      decisions->zone_pct);
    if (mean && !isnan(decision->overall.low_pct)) {
        AUTO_FREE char *over = xasprintf(", as the geometric mean of %zu workloads", mean->parts);
        strbuf_printf(
            &text,
            " The overhead is how much slower the package is with frame pointers%s. It rests "
            "on %zu pairs of runs, and the ranges are confidence intervals.",
            mean->parts > 1 ? over : "", mean->figure.pairs);
    }
    ticket_say(out, strbuf_take(&text));
}

static void add_advice(struct strbuf *out, const struct decision *decision,
                       const struct advice_list *all)
{
    if (decision->kind != DECISION_UNDECIDED)
        return;
    const struct advice *advice = advice_on(all, decision);
    AUTO_FREE char *commands = strlist_join(&advice->commands, "\n");
    if (advice->words)
        ticket_say(out, xasprintf("What is next%s: %s",
                                  strstr(commands, "STUDY")
                                      ? ", for whoever has the studies in a folder STUDY"
                                      : "",
                                  advice->words));
    if (*commands)
        ticket_quote(out, commands);
}

/* Without a profile, the binaries still tell which functions would break a walk. */
static char *describe_census(const struct repeat_study *own)
{
    const struct workload_record *record = own->workloads[0];
    if (own->side >= record->side_count)
        return NULL;
    struct census without = side_record_total(&record->sides[0], NULL),
                  with = side_record_total(&record->sides[own->side], NULL);
    double all = (double)census_functions(&without), all_with = (double)census_functions(&with);
    if (all == 0 || all_with == 0)
        return NULL;
    return xasprintf(
        "With frame pointers %.0f%% of its functions have a frame, and without them "
        "%.0f%%; %.0f%% then reuse the register, which breaks every stack through them. "
        "No profile was taken; 'fpab profile' counts the whole stacks.",
        100 * (double)with.framed / all_with, 100 * (double)without.framed / all,
        100 * (double)without.reused / all);
}

static void add_benefit(struct strbuf *out, const struct decision *decision,
                        const struct repeat_studies *studies, const struct decisions *decisions,
                        enum frames today)
{
    AUTO_FREE char *benefit = tradeoff_describe(decision, decisions, today, TRADEOFF_STACKS);
    for (size_t i = 0;
         !benefit && decisions_compare_frames(decisions, decision) && i < studies->count; i++)
        benefit = describe_census(&studies->items[i]);
    ticket_say(out, xasprintf("%s: %s", today == FRAMES_ON ? "Loss" : "Benefit",
                              benefit ? benefit : "It was not measured."));
}

/* The lines of "Where it holds". Each has the values of all the package's studies. */
enum { VERSION, LIBRARIES, COMPILER, FLAGS, WITHOUT, WITH, RELEASE, FACTS };

static void add_flags(struct strlist *values, const struct strlist *flags, const char *remark)
{
    AUTO_FREE char *joined = strlist_join(flags, " ");
    AUTO_FREE char *text = xasprintf("%s%s", joined, remark);
    if (flags->count)
        strlist_add_unique(values, text);
}

static void add_version(struct strlist *values, const char *name,
                        const struct source_record *source)
{
    AUTO_FREE char *text =
        source->version  ? xasprintf("%s %s%s", name, source->version,
                                    source->patched ? ", with its distribution's patches" : "")
        : source->sha256 ? xasprintf("%s with the hash %.12s", name, source->sha256)
                         : NULL;
    if (text)
        strlist_add_unique(values, text);
}

static void collect_facts(struct strlist *facts, const struct repeat_study *own)
{
    const struct target_record *target = own->target;
    const char *release =
        target->root ? target->root->release : target_machine(own->study, target)->os;
    add_version(&facts[VERSION], target->name, &target->source);
    for (size_t i = 0; i < target->use_count; i++)
        add_version(&facts[LIBRARIES], target->uses[i].name, &target->uses[i].source);
    if (release)
        strlist_add_unique(&facts[RELEASE], release);
    if (own->side >= target->build_count)
        return;
    strlist_add_unique(&facts[COMPILER], text_or_unknown(target->builds[own->side].compiler));
    add_flags(&facts[FLAGS], &target->builds[own->side].base_flags,
              target->builds[own->side].distro_frames
                  ? ", followed by the distribution's and the package's own"
                  : ", followed by the package's own");
    add_flags(&facts[WITHOUT], &target->builds[0].variant_flags, "");
    add_flags(&facts[WITH], &target->builds[own->side].variant_flags, "");
}

static void add_processors(struct strbuf *lines, const struct decision *decision,
                           const struct repeat_studies *studies)
{
    const struct repeat_study *first = studies->items;
    if (decision->processor_count == 1 && first) {
        const struct machine *machine = target_machine(first->study, first->target);
        AUTO_FREE char *model = processor_describe(machine);
        strbuf_printf(lines, "%-16s%s (%s)\n", "Processor:", text_or_unknown(model),
                      text_or_unknown(machine->arch));
        return;
    }
    for (size_t i = 0; i < decision->processor_count; i++) {
        const struct decision *own = &decision->processors[i];
        strbuf_printf(lines, "%-16s%s: %s%s\n", i ? "" : "Processors:", own->processor,
                      isnan(own->overall.low_pct) ? "no figure"
                                                  : format_interval(own->overall).text,
                      own->kind == DECISION_OPT_OUT ? ", over budget" : "");
    }
}

static void add_scope(struct strbuf *out, const struct decision *decision,
                      const struct repeat_studies *studies)
{
    static const char *const titles[FACTS] = {
        "Version:", "Libraries:", "Compiler:", "Flags:", "Without them:", "With them:", "Release:"};
    struct strlist facts[FACTS] = {0};
    for (size_t i = 0; i < studies->count; i++)
        collect_facts(facts, &studies->items[i]);
    AUTO(strbuf) lines = {0};
    for (size_t fact = 0; fact < FACTS; fact++) {
        for (size_t i = 0; i < facts[fact].count; i++) {
            AUTO_FREE char *public = secrets_conceal(facts[fact].items[i]);
            strbuf_printf(&lines, "%-16s%s\n", i ? "" : titles[fact], public);
        }
        strlist_release(&facts[fact]);
    }
    add_processors(&lines, decision, studies);
    if (!lines.length)
        return;
    ticket_say(out, xasprintf("Where it holds: for these workloads, and for these builds and "
                              "processors.%s",
                              decision->provisional ? " It is provisional, because it rests on one "
                                                      "processor, and others may differ."
                                                    : ""));
    ticket_quote(out, strbuf_text(&lines));
}

/* What the packaging lines alone would get wrong. */
static void add_cautions(struct strbuf *out, const struct decision *decision,
                         const struct decisions *decisions)
{
    const struct target_record *target = decision->target->record;
    AUTO(strlist) cautions = {0};
    if (decisions->findings->overall_count > 1)
        strlist_take(&cautions,
                     xasprintf("This is for %s alone.", text_or_unknown(decision->target->arch)));
    if (text_equal(decision->target->arch, "aarch64"))
        strlist_add(&cautions, "On aarch64, compilers keep most frames by themselves, so only "
                               "-fomit-frame-pointer really removes them.");
    if (decisions->findings->study->plan.sides[decisions->side].leaf_frames == FRAMES_OFF)
        strlist_add(&cautions, "The measured build had no frames in leaf functions, so it takes "
                               "-momit-leaf-frame-pointer to match it.");
    if (target->build_count && target->builds->own_frame_flags.count)
        strlist_add(&cautions, "The package's build also passes a frame-pointer flag of its own, "
                               "which may overrule these lines.");
    if (cautions.count)
        ticket_say(out, strlist_join(&cautions, " "));
}

char *ticket_text(const struct decision *decision, const struct ticket_context *context,
                  const struct advice_list *for_readers)
{
    const struct decisions *decisions = context->decisions;
    AUTO(repeat_studies) studies = repeat_studies_of(decision, context);
    struct distribution distribution = ticket_distribution(decision, context);
    enum frames today = distribution_frames_today(&distribution, decision);
    AUTO(packaging_advice) advice = packaging_advice_for(decision, &distribution);
    struct strbuf out = {0};
    add_title(&out, decision, advice.request);
    add_cost(&out, decision, decisions, today);
    add_advice(&out, decision, for_readers);
    add_benefit(&out, decision, &studies, decisions, today);
    ticket_say(&out, xasprintf("Packaging: %s", advice.text));
    ticket_quote(&out, advice.lines);
    add_cautions(&out, decision, decisions);
    ticket_add_commands(&out, decision, &studies, decisions->findings);
    add_scope(&out, decision, &studies);
    ticket_add_repeat(&out, decision, &studies, context);
    return strbuf_take(&out);
}

char *ticket_command(const struct ticket_context *context)
{
    return ticket_decide_command(context, &(struct strlist){(char *[]){"--ticket", NULL}, 1},
                                 false);
}
