#include "harness/suite/workload.h"

#include "analysis/base/quantity.h"
#include "analysis/base/text.h"
#include "analysis/import/extract.h"
#include "analysis/import/readers.h"
#include "harness/suite/suite.h"

enum { MAX_WORKLOADS = 1000 };

static bool read_regex(void *into, const struct value *value, struct error *err)
{
    double unused;
    return value_text(into, value, err) &&
           (extract_by_regex(&unused, *(char **)into, NULL, err) ||
            document_locate(value->document, value->node->line, err));
}

static bool read_format(void *into, const struct value *value, struct error *err)
{
    int index;
    if (!value_choice(&index, workload_format_names, value, err))
        return false;
    *(char **)into = xstrdup(workload_format_names[index]);
    return true;
}

static bool read_better(void *into, const struct value *value, struct error *err)
{
    return value_choice(into, better_names, value, err);
}

const struct key report_keys[] = {
    {"regex", read_regex, offsetof(struct self_report, regex), NULL,
     "an extended regular expression; the number is the first group of its last match"},
    {"json", value_text, offsetof(struct self_report, json), NULL,
     "or a path, such as results.0.rate"},
    {"format", read_format, offsetof(struct self_report, format), NULL,
     "or gbench, pyperf or go. That gives each benchmark's median time as NAME/BENCHMARK, and "
     "their geometric mean as NAME"},
    {"file", value_text, offsetof(struct self_report, file), NULL,
     "read this in place of standard output; it is removed after each run"},
    {"name", value_name, offsetof(struct self_report, name), NULL,
     "the metric's name (default reported)"},
    {"unit", value_text, offsetof(struct self_report, unit), NULL, "required with regex and json"},
    {"better", read_better, offsetof(struct self_report, better), NULL,
     "likewise: lower or higher. A positive change always means worse"},
    {0},
};

static bool read_report(void *into, const struct value *value, struct error *err)
{
    struct self_report *report = into;
    if (!keys_read(report, report_keys, "a report", value, err))
        return false;
    if (!report->regex + !report->json + !report->format != 2)
        return value_error(value, err, "a report needs exactly one of 'regex', 'json' or 'format'");
    /* A guessed direction would turn a loss into a gain. */
    bool has_direction = node_get(value->node, "better") != NULL;
    if (!report->format && !(report->unit && has_direction))
        return value_error(
            value, err,
            "this report needs 'unit' and 'better' (as in 'unit: MB/s', 'better: higher')");
    if (report->format && (report->unit || has_direction))
        return value_error(value, err, "a 'format' gives times (remove 'unit' and 'better')");
    if (!report->name)
        report->name = xstrdup("reported");
    return true;
}

static bool read_schedule(void *into, const struct value *value, struct error *err)
{
    return value_choice(into, schedule_names, value, err);
}

static bool read_status(void *into, const struct value *value, struct error *err)
{
    uint64_t *status = into;
    return (value->node->text && quantity_count(value->node->text, status) && *status < 126) ||
           value_error(value, err, "'status' must be an exit status from 0 to 125");
}

const struct key workload_keys[] = {
    {"name", value_name, offsetof(struct workload, name), "calls", "unique in its target"},
    {"run", value_text, offsetof(struct workload, run), "./prog input", "the command to measure"},
    {"about", value_text, offsetof(struct workload, about), NULL,
     "a line on the real use that it stands for"},
    {"server", value_text, offsetof(struct workload, server), NULL,
     "a server to measure, of which run is the client. It must end within 30 s of SIGTERM and, "
     "unless it is in a workdir, stay in the foreground"},
    {"ready", value_text, offsetof(struct workload, ready), NULL,
     "a command that succeeds once the server is ready (default: a connection to $SOCKET or "
     "127.0.0.1:$PORT; in a workdir, any socket if the server names neither). It has half the "
     "timeout"},
    {"installed_client", value_bool, offsetof(struct workload, installed_client), NULL,
     "true keeps the builds of an installed target from the client, which otherwise sees the "
     "baseline's"},
    {"report", read_report, offsetof(struct workload, report), NULL,
     "where to find the workload's own result"},
    {"setup", value_text, offsetof(struct workload, setup), NULL,
     "a script, run once on each side before measuring, and again on --resume"},
    {"stdin", value_text, offsetof(struct workload, input), NULL,
     "a file for standard input (default: none)"},
    {"env", value_env, offsetof(struct workload, env), NULL,
     "variables added to your own, in which the locale is C.UTF-8 and HOME is the workspace's; "
     "$NAME in a value is replaced"},
    {"timeout", value_seconds, offsetof(struct workload, timeout_s), NULL,
     "for one run (default 300 s); in lockstep only its own turns count"},
    {"status", read_status, offsetof(struct workload, status), NULL,
     "the exit status that a run must have (default 0)"},
    {"check_output", value_bool, offsetof(struct workload, check_output), NULL,
     "false if what the variants print, write or read may differ; times and process ids are "
     "allowed anyway"},
    {"metric", value_text, offsetof(struct workload, metric), NULL,
     "the primary metric (default: its report, or cpu_time in lockstep, or wall_time)"},
    {"schedule", read_schedule, offsetof(struct workload, schedule), NULL,
     "lockstep or sequential, in place of the pilot's choice; --schedule overrides it"},
    {"cpus", value_count, offsetof(struct workload, cpus), NULL,
     "how many CPUs its threads and processes run on (default 1)"},
    {"pairs_per_layout", value_count, offsetof(struct workload, pairs_per_layout), NULL,
     "how many pairs share a layout (default 1, or more where relinking is slow)"},
    {0},
};

static const char *workload_mistake(const struct workload *workload)
{
    if (workload->ready && !workload->server)
        return "'ready' goes only with 'server' (remove it)";
    if (workload->installed_client && !workload->server)
        return "'installed_client' goes only with 'server' (remove it)";
    if (workload->server && workload->report.file)
        return "a server's client must report on standard output (remove 'file')";
    if (workload->report.name && workload->schedule == SCHEDULE_LOCKSTEP)
        return "a workload with 'report' cannot run in lockstep (remove 'schedule')";
    return NULL;
}

bool workload_read(void *into, const struct value *value, struct error *err)
{
    struct target *target = into;
    if (target->workload_count == MAX_WORKLOADS)
        return value_error(value, err, "a target has more than %d workloads (split it)",
                           MAX_WORKLOADS);
    struct workload *workload = ARRAY_PUSH(target->workloads, target->workload_count);
    *workload = (struct workload){
        .timeout_s = DEFAULT_TIMEOUT_S, .check_output = true, .line = value->node->line};
    if (!keys_read(workload, workload_keys, "a workload", value, err))
        return false;
    const char *mistake = workload_mistake(workload);
    if (mistake)
        return value_error(value, err, "%s", mistake);
    /* What a workload reports is different every time. */
    if (workload->report.name && !workload->report.file && !node_get(value->node, "check_output"))
        workload->check_output = false;
    for (const struct workload *other = target->workloads; other < workload; other++)
        if (text_equal(other->name, workload->name))
            return value_error(value, err, "line %zu has a workload '%s' already (rename one)",
                               other->line, workload->name);
    return true;
}
