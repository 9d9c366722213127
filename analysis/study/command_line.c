#include "analysis/study/command_line.h"

#include <inttypes.h>

#include "analysis/base/text.h"

static void add_word(struct strbuf *out, const char *option, const char *word)
{
    AUTO_FREE char *quoted = text_shell_word(word);
    strbuf_printf(out, "%s %s", option, quoted);
}

static void add_command(struct strbuf *out, const char *name, const struct strlist *operands)
{
    strbuf_printf(out, "fpab %s", name);
    for (size_t i = 0; i < operands->count; i++) {
        const char *path = operands->items[i];
        AUTO_FREE char *no_option = xasprintf("%s%s", *path == '-' ? "./" : "", path);
        add_word(out, "", no_option);
    }
}

static void add_list(struct strbuf *out, const char *option, const struct strlist *list)
{
    AUTO_FREE char *joined = strlist_join(list, ",");
    if (list->count)
        add_word(out, option, joined);
}

static void add_tools(struct strbuf *out, const struct plan *plan)
{
    if (plan->flag_set)
        add_word(out, " --flag-set", flag_set_names[plan->flag_set]);
    if (plan->root)
        add_word(out, " --root", plan->root);
    if (plan->compiler)
        add_word(out, " --compiler", plan->compiler);
}

static void add_method(struct strbuf *out, const struct plan *plan)
{
    if (plan->schedule != SCHEDULE_AUTO)
        add_word(out, " --schedule", schedule_names[plan->schedule]);
    if (plan->layouts != LAYOUTS_AUTO)
        add_word(out, " --layouts", layout_mode_names[plan->layouts]);
}

static void add_unseeded_options(struct strbuf *out, const struct plan *plan)
{
    if (plan->pairs)
        strbuf_printf(out, " --pairs %" PRIu64, plan->pairs);
    else if (plan->goal != GOAL_DECISIONS)
        strbuf_printf(out, " --precision %g", plan->precision_pct);
    if (plan->goal == GOAL_PACKAGES)
        add_word(out, " --precision-of", goal_names[plan->goal]);
    if (plan->goal == GOAL_DECISIONS)
        strbuf_puts(out, " --until-decided");
    if (plan->policy_file && plan->goal == GOAL_DECISIONS)
        add_word(out, " --policy", plan->policy_file);
    if (plan->auto_lanes && plan->cpus)
        strbuf_puts(out, " --lanes auto");
    else if (plan->lanes && !plan->auto_lanes)
        strbuf_printf(out, " --lanes %" PRIu64, plan->lanes);
    if (plan->time_limit_s > 0 && !plan->least_units)
        strbuf_printf(out, " --time-limit %g", plan->time_limit_s);
    add_tools(out, plan);
    if (plan->ref)
        add_word(out, " --ref", plan->ref);
    if (plan->total_time_s > 0)
        strbuf_printf(out, " --total-time %g", plan->total_time_s);
    if (plan->shard)
        strbuf_printf(out, " --shard %" PRIu64 "/%" PRIu64, plan->shard, plan->shards);
    if (plan->margin_pct != 1)
        strbuf_printf(out, " --margin %g", plan->margin_pct);
    add_method(out, plan);
    if (plan->cpus)
        add_word(out, " --cpus", plan->cpus);
}

static void add_options(struct strbuf *out, const struct plan *plan)
{
    add_unseeded_options(out, plan);
    strbuf_printf(out, " --seed %" PRIu64, plan->seed);
}

char *command_line_to_repeat(const struct study *study)
{
    const struct plan *plan = &study->plan;
    struct strbuf out = {0};
    if (plan_origin(plan) == ORIGIN_IMPORTED) {
        add_command(&out, "import", &plan->imports);
        add_list(&out, " --ignore", &plan->ignored);
        return strbuf_take(&out);
    }
    if (plan_origin(plan) == ORIGIN_COMMAND) {
        const struct target_record *target = study->target_count ? study->targets : NULL;
        strbuf_puts(&out, "fpab compare");
        for (size_t i = 0; target && target->workload_count && i < target->workloads[0].side_count;
             i++)
            add_word(&out, "", target->workloads[0].sides[i].command);
    } else {
        add_command(&out, "run", &plan->suites);
        add_list(&out, " --variants", &plan->variants);
        add_list(&out, " --only", &plan->only);
    }
    add_options(&out, plan);
    return strbuf_take(&out);
}

/* A NULL @workload stands for all. */
static void add_only(struct strbuf *out, const char *target, const char *workload)
{
    AUTO_FREE char *glob = study_glob_of(target, workload);
    add_word(out, " --only", glob);
}

char *command_line_to_go_on(const struct strlist *suites, const char *dir, const char *target,
                            uint64_t factor)
{
    struct strbuf out = {0};
    add_command(&out, "run", suites);
    add_word(&out, " -o", dir);
    if (factor) {
        strbuf_printf(&out, " --extend %" PRIu64, factor);
        add_only(&out, target, NULL);
    } else {
        strbuf_puts(&out, " --resume");
    }
    return strbuf_take(&out);
}

char *command_line_to_replicate(const struct replicate_line *line)
{
    AUTO(strlist) operands = {0};
    strlist_add(&operands, line->dir);
    if (line->suites)
        strlist_extend(&operands, line->suites);
    struct strbuf out = {0};
    add_command(&out, "replicate", &operands);
    if (line->target)
        add_only(&out, line->target, NULL);
    if (line->options && *line->options)
        strbuf_printf(&out, " %s", line->options);
    if (line->policy_file)
        add_word(&out, " --policy", line->policy_file);
    add_word(&out, " -o", line->output);
    return strbuf_take(&out);
}

char *command_line_for_lost(const struct plan *plan, const struct strlist *suites,
                            const char *target, const char *output)
{
    struct plan anywhere = *plan;
    anywhere.shard = 0;
    anywhere.cpus = NULL;
    anywhere.auto_lanes |= plan->lanes > 1;
    anywhere.compiler = plan_usual_compiler(plan);
    struct strbuf out = {0};
    add_command(&out, "run", suites);
    add_list(&out, " --variants", &plan->variants);
    add_only(&out, target, NULL);
    add_unseeded_options(&out, &anywhere);
    add_word(&out, " -o", output);
    return strbuf_take(&out);
}

char *command_line_to_decide(const struct strlist *dirs, const char *policy_file)
{
    struct strbuf out = {0};
    add_command(&out, "decide", dirs);
    if (policy_file)
        add_word(&out, " --policy", policy_file);
    return strbuf_take(&out);
}

char *command_line_for_target(const struct study *study, const struct target_record *target)
{
    const struct source_record *commit = target_commit(target);
    struct plan plan = study->plan;
    plan.seed = target_seed(study, target);
    plan.ref = commit ? commit->version : NULL;
    plan.shard = 0;
    plan.cpus = NULL;
    struct strbuf out = {0};
    add_command(&out, "run", &plan.suites);
    add_list(&out, " --variants", &plan.variants);
    for (size_t w = 0; w < (plan.only.count ? target->workload_count : 1); w++)
        add_only(&out, target->name, plan.only.count ? target->workloads[w].name : NULL);
    add_options(&out, &plan);
    return strbuf_take(&out);
}

char *command_line_to_bisect(const struct plan *plan, size_t side, const char *target,
                             const char *workload, const char *good, const char *bad)
{
    struct strbuf out = {0};
    add_command(&out, "bisect", &plan->suites);
    add_word(&out, " --good", good);
    add_word(&out, " --bad", bad);
    add_only(&out, target, workload);
    AUTO_FREE char *sides = xasprintf("%s,%s", plan->variants.items[0], plan->variants.items[side]);
    if (!text_equal(sides, DEFAULT_VARIANTS))
        add_word(&out, " --variants", sides);
    add_tools(&out, plan);
    add_method(&out, plan);
    return strbuf_take(&out);
}
