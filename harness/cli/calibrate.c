#include <inttypes.h>
#include <math.h>

#include "analysis/render/table.h"
#include "analysis/stats/stopping.h"
#include "harness/cli/measuring.h"
#include "harness/cli/planted.h"
#include "harness/cli/platform.h"
#include "harness/session/preflight.h"

struct settings {
    struct measuring measuring;
    double seconds;
    uint64_t repeats;
    bool as_json;
};

static const double resolved_pct[] = {0.25, 0.5, 1};

static double seconds_to_resolve(const struct calibration_run *run, double effect_pct)
{
    double variance = 0;
    for (size_t i = 0; i < PLANTED_EFFECTS; i++)
        variance += pow(run->effects[i].pair_sd_pct, 2) / PLANTED_EFFECTS;
    return calibration_pairs_to_resolve(sqrt(variance), effect_pct) * run->pair_s;
}

static void render_json(struct strbuf *out, const struct calibration_run *run)
{
    AUTO_JSON json *root = json_object();
    json_set(root, "format", json_number(1));
    json_set(root, "schedule", json_string(schedule_names[run->schedule]));
    json_set(root, "pairs", json_number((double)run->pairs));
    json *effects = json_set(root, "effects", json_array());
    for (const struct calibration *effect = run->effects; effect < run->effects + PLANTED_EFFECTS;
         effect++) {
        json *object = json_push(effects, json_object());
        json_set(object, "planted_pct", json_number(effect->planted_pct));
        json_set(object, "studies", json_number((double)effect->covered.trials));
        json_set(object, "covered", json_number((double)effect->covered.hits));
        json_set(object, "excluded_zero", json_number((double)effect->excluded_zero.hits));
        json_set(object, "bias_pct", json_number(effect->bias_pct));
        json_set(object, "bias_half_width_pct", json_number(effect->bias_reach_pct));
    }
    json *times = json_set(root, "time_to_resolve", json_array());
    for (size_t i = 0; i < COUNT_OF(resolved_pct); i++) {
        json *object = json_push(times, json_object());
        json_set(object, "effect_pct", json_number(resolved_pct[i]));
        json_set(object, "seconds", json_number(seconds_to_resolve(run, resolved_pct[i])));
    }
    json_render(out, root);
}

static void add_rate(struct table *table, const struct rate *rate)
{
    table_add(table, "%zu of %zu (%.0f to %.0f%%)", rate->hits, rate->trials, rate->low_pct,
              rate->high_pct);
}

static void render_text(struct strbuf *out, const struct calibration_run *run)
{
    strbuf_printf(out,
                  "Studies of %" PRIu64
                  " %s pairs, on a built-in workload of %.0f ms. Ranges are 95%% intervals.\n\n",
                  run->pairs, schedule_names[run->schedule], run->run_s * 1e3);
    AUTO(table) table = {.alignment = "lrrr"};
    STRLIST_ADD(&table.cells, "planted", "coverage", "excluded zero", "bias, points");
    for (const struct calibration *effect = run->effects; effect < run->effects + PLANTED_EFFECTS;
         effect++) {
        table_add(&table, effect->planted_pct > 0 ? "%+.1f%%" : "%.0f (A/A)", effect->planted_pct);
        add_rate(&table, &effect->covered);
        add_rate(&table, &effect->excluded_zero);
        table_add(&table, "%+.2f +/-%.2f", effect->bias_pct, effect->bias_reach_pct);
    }
    table_render(&table, out, terminal_width());
    const struct rate *alarms = &run->effects[0].excluded_zero;
    strbuf_printf(out, "\nFalse-alarm rate: %.0f%%, which %s the promised 5%%.\n",
                  100 * (double)alarms->hits / (double)alarms->trials,
                  alarms->low_pct > 5 ? "is ABOVE" : "is consistent with");
    strbuf_puts(out, "Time to resolve an effect 9 times in 10:");
    for (size_t i = 0; i < COUNT_OF(resolved_pct); i++)
        strbuf_printf(out, " %g%% in %.1f s%s", resolved_pct[i],
                      seconds_to_resolve(run, resolved_pct[i]),
                      i + 1 < COUNT_OF(resolved_pct) ? "," : ".\n");
    strbuf_puts(out, "Real packages take longer, since their layouts add to the noise.\n");
}

static int run(const struct cli_command *command, char **args)
{
    struct settings settings = {.measuring.pairs = MIN_UNITS_TO_STOP, .seconds = 90};
    AUTO(strlist) none = {0};
    int status;
    if (!command_line_parse(command, args, &settings, &none, &status))
        return status;
    AUTO(plan) plan = {0};
    struct error err = {
        .text = "--pairs takes at least 3 and --repeats at least 2, or there are no intervals"};
    if (settings.measuring.pairs < MIN_UNITS || settings.repeats == 1 ||
        !measuring_plan(&plan, &settings.measuring, &err))
        return terminal_fail(&err, EXIT_USAGE);
    AUTO(platform) platform = {0};
    if (!platform_open(&platform, &err))
        return terminal_fail(&err, EXIT_FAILED);
    if (!preflight_check(&platform, &plan, &(struct suite){0}, &err))
        return terminal_fail(&err, EXIT_USAGE);
    struct progress progress;
    progress_init(&progress);
    struct calibration_run result;
    bool ok = calibrate(&result, &plan, settings.repeats, settings.seconds, &platform,
                        &progress.observer, &err);
    progress_release(&progress);
    if (!ok)
        return terminal_fail(&err, EXIT_FAILED);
    AUTO(strbuf) out = {0};
    (settings.as_json ? render_json : render_text)(&out, &result);
    return terminal_print(&out);
}

#define AT(member) offsetof(struct settings, member)

static const struct option options[] = {
    {"time-limit", 0, OPTION_SECONDS, AT(seconds), "SECONDS",
     "for the whole calibration (default 90)"},
    {"repeats", 0, OPTION_COUNT, AT(repeats), "N", "or this many studies of each effect"},
    {"pairs", 0, OPTION_COUNT, AT(measuring.pairs), "N", "in each study (default 16)"},
    {"schedule", 0, OPTION_TEXT, AT(measuring.schedule), "MODE",
     "auto (default), lockstep or sequential"},
    {"cpus", 0, OPTION_TEXT, AT(measuring.cpus), "LIST", "pin to these CPUs"},
    {"seed", 0, OPTION_TEXT, AT(measuring.seed), "N", "fixes the order of runs"},
    {"json", 0, OPTION_FLAG, AT(as_json), NULL, "print JSON"},
    {0},
};

const struct cli_command calibrate_command = {
    .name = "calibrate",
    .operands = "",
    .summary = "check on this machine that the intervals are honest",
    .description =
        "Runs many small studies in which the truth is known: a program against itself, "
        "and against 0.5%, 1% and 2% more of the same work. Prints the false-alarm rate, "
        "coverage, bias, and the time it takes to resolve a small effect.",
    .example = "fpab calibrate --time-limit 5m",
    .options = options,
    .run = run,
};
