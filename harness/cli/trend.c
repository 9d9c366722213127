#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "analysis/report/history.h"
#include "analysis/study/load.h"
#include "analysis/trend/summarise.h"
#include "harness/cli/command_line.h"
#include "harness/cli/terminal.h"
#include "harness/suite/policy_file.h"

struct settings {
    const char *format;
    const char *policy;
    bool gate;
};

struct nights {
    struct summary *items;
    size_t count;
};

static void nights_release(struct nights *nights)
{
    for (size_t i = 0; i < nights->count; i++)
        summary_release(&nights->items[i]);
    free(nights->items);
}

static int by_time(const void *left, const void *right)
{
    const struct summary *a = *(const struct summary *const *)left,
                         *b = *(const struct summary *const *)right;
    int order = strcmp(a->started, b->started);
    return order ? order : (a > b) - (a < b);
}

static bool is_same_study(const struct summary *a, const struct summary *b)
{
    if (!text_equal(a->started, b->started) || a->seed != b->seed)
        return false;
    AUTO_FREE char *first = record_print(&summary_type, a, false);
    AUTO_FREE char *second = record_print(&summary_type, b, false);
    return text_equal(first, second);
}

/* Borrowed copies in the order of time. A study that is given twice is one night. */
static struct summary *put_in_order(const struct nights *nights, size_t *count)
{
    AUTO_FREE const struct summary **order = xcalloc(nights->count, sizeof(*order));
    struct summary *sorted = xcalloc(nights->count, sizeof(*sorted));
    for (size_t i = 0; i < nights->count; i++)
        order[i] = &nights->items[i];
    qsort(order, nights->count, sizeof(*order), by_time);
    for (size_t i = 0; i < nights->count; i++) {
        bool seen = false;
        for (size_t j = *count; j-- > 0 && text_equal(sorted[j].started, order[i]->started);)
            seen |= is_same_study(&sorted[j], order[i]);
        if (!seen)
            sorted[(*count)++] = *order[i];
    }
    return sorted;
}

static int run(const struct cli_command *command, char **args)
{
    static void (*const renderers[])(struct strbuf *, const struct trend *, size_t) = {
        history_text, history_json, history_markdown, history_html};
    struct settings settings = {.format = "text"};
    AUTO(strlist) dirs = {0};
    int status, format;
    if (!command_line_parse(command, args, &settings, &dirs, &status))
        return status;
    AUTO(policy) policy = POLICY_INIT;
    AUTO(nights) nights = {0};
    struct error err;
    if (!command_line_choose(&format, "--format", settings.format,
                             (const char *const[]){"text", "json", "md", "html", NULL}, &err) ||
        !policy_file_load(&policy, settings.policy, &err))
        return terminal_fail(&err, EXIT_USAGE);
    AUTO(strlist) paths = {0};
    if (!studies_find(&paths, &dirs, &err))
        return terminal_fail(&err, EXIT_USAGE);
    for (size_t i = 0; i < paths.count; i++)
        if (!summarise_folder(ARRAY_PUSH(nights.items, nights.count), paths.items[i], &err))
            return terminal_fail(&err, EXIT_USAGE);
    size_t count = 0;
    AUTO_FREE struct summary *sorted = put_in_order(&nights, &count);
    AUTO(trend) trend = trend_of(sorted, count, &policy);
    AUTO(strbuf) out = {0};
    renderers[format](&out, &trend, terminal_width());
    status = terminal_print(&out);
    return settings.gate && trend.alarms ? EXIT_GATE : status;
}

static const struct option options[] = {
    {"format", 0, OPTION_TEXT, offsetof(struct settings, format), "FORMAT",
     "text (default), json, md or html"},
    {"policy", 0, OPTION_TEXT, offsetof(struct settings, policy), "FILE",
     "budgets, and the changes that are acknowledged"},
    {"gate", 0, OPTION_FLAG, offsetof(struct settings, gate), NULL,
     "exit with 1 on a new regression or a budget newly broken"},
    {0},
};

const struct cli_command trend_command = {
    .name = "trend",
    .operands = "DIR...",
    .summary = "follow the overhead over many studies, and find its changes",
    .description = "Finds the nights on which a workload's overhead changed, and says what else "
                   "changed then. A DIR is a study or a folder of studies.",
    .example = "fpab trend nights --gate --policy policy.yaml",
    .options = options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
