#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/render/table.h"
#include "analysis/stats/calibration.h"
#include "analysis/stats/sequential.h"
#include "analysis/study/pairing.h"
#include "analysis/wording/sentences.h"
#include "harness/cli/compare.h"
#include "harness/cli/study_options.h"
#include "harness/exec/events.h"
#include "harness/exec/spin.h"
#include "harness/process/process.h"
#include "harness/session/preflight.h"

enum { KNOWN_EFFECTS = 4 };

/* The known effects: how much more work the second command does. The first makes an A/A test. */
static const double effect_pct[KNOWN_EFFECTS] = {0, 0.5, 1, 2};
/* The effects for which the time to resolve them is printed. */
static const double resolved_pct[] = {0.25, 0.5, 1};
static const double wanted_run_s = 0.03, sizing_steps = 3e6;

struct calibrate_settings {
    struct study_options study;
    double seconds;
    uint64_t repeats;
    bool as_json;
};

struct calibrator {
    struct plan plan; /* of the next small study */
    struct platform *platform;
    struct observer observer; /* of the small studies */
    char *program;            /* fpab itself, quoted for sh */
    struct estimate *estimates[KNOWN_EFFECTS];
    size_t count[KNOWN_EFFECTS];
    /* The results: */
    struct calibration effects[KNOWN_EFFECTS];
    double run_s;  /* the CPU time of one run */
    double pair_s; /* the wall time of one pair */
};

static void calibrator_release(struct calibrator *calibrator)
{
    plan_release(&calibrator->plan);
    free(calibrator->program);
    for (size_t i = 0; i < KNOWN_EFFECTS; i++)
        free(calibrator->estimates[i]);
}

/* The result of one small study. */
struct small_study {
    struct estimate estimate;
    double cpu_s[2];
    enum schedule schedule;
};

/* Compares two runs of the built-in workload, of @steps_a and @steps_b steps. */
static bool measure(struct calibrator *calibrator, struct small_study *result, double steps_a,
                    double steps_b, struct error *err)
{
    /* The commands are equally long, so that both get the same stack. */
    AUTO_FREE char *a = xasprintf("%s " SPIN_COMMAND " %012.0f", calibrator->program, steps_a);
    AUTO_FREE char *b = xasprintf("%s " SPIN_COMMAND " %012.0f", calibrator->program, steps_b);
    AUTO(plan) plan = {0};
    record_copy(&plan_type, &plan, &calibrator->plan);
    calibrator->plan.seed++;
    AUTO(session) session = session_for(calibrator->platform, &calibrator->observer);
    if (!compare_commands(&session, (char *[]){a, b}, &plan, &plan, NULL, err))
        return false;
    const struct workload_record *workload = &session.study.targets[0].workloads[0];
    AUTO_FREE char *failure = sentence_of(workload->failure);
    if (failure)
        return error_set(err, "the built-in workload failed: %s", failure);
    AUTO(pairing)
    pairing = pairing_of(workload, workload->primary, (struct quotient){.side = 1}, false);
    result->estimate = estimate_pairs(pairing.pairs, pairing.count);
    estimate_release(&result->estimate);
    for (size_t side = 0; side < 2; side++)
        result->cpu_s[side] =
            pairing_median(&workload->series, METRIC_CPU_TIME, side, false) * 1e-9;
    result->schedule = workload->schedule;
    return true;
}

/* Finds how many steps make a run, and how many steps starting the program is worth: an effect
 * must be a share of the whole run. Then lets the pilot choose the schedule, once. */
static bool size_workload(struct calibrator *calibrator, double *steps, double *startup_steps,
                          struct error *err)
{
    struct small_study sizing, piloted;
    enum schedule asked = calibrator->plan.schedule;
    calibrator->plan.schedule = SCHEDULE_SEQUENTIAL;
    if (!measure(calibrator, &sizing, 0, sizing_steps, err))
        return false;
    double step_s = fmax(sizing.cpu_s[1] - sizing.cpu_s[0], 1e-3) / sizing_steps;
    *steps = wanted_run_s / step_s;
    *startup_steps = sizing.cpu_s[0] / step_s;
    calibrator->plan.schedule = asked;
    if (!measure(calibrator, &piloted, *steps, *steps, err))
        return false;
    calibrator->plan.schedule = piloted.schedule;
    calibrator->run_s = piloted.cpu_s[0];
    return true;
}

/* Of all that the small studies say, only a wait for a CPU is worth passing on. */
static void pass_on_waits(void *context, const char *text)
{
    observer_wait(context, "%s", text);
}

/* Repeats a small study of each effect in turn, @repeats times or (with 0) for about @seconds. */
static bool calibrate(struct calibrator *calibrator, uint64_t repeats, double seconds,
                      const struct observer *observer, struct error *err)
{
    const struct host *host = calibrator->platform->host;
    AUTO_FREE char *self = process_own_program();
    if (!self)
        return error_errno(err, "cannot find fpab's own program");
    calibrator->program = text_shell_word(self);
    calibrator->observer = (struct observer){.wait = pass_on_waits, .context = (void *)observer};
    double begun = host->now_s(), steps, startup_steps;
    if (!size_workload(calibrator, &steps, &startup_steps, err))
        return false;
    double start = host->now_s(), left_s = INFINITY;
    uint64_t done = 0;
    while (repeats ? done < repeats : done < 2 || left_s > 0) {
        for (size_t i = 0; i < KNOWN_EFFECTS; i++) {
            struct small_study result;
            if (!measure(calibrator, &result, steps,
                         steps + effect_pct[i] / 100 * (steps + startup_steps), err))
                return false;
            *ARRAY_PUSH(calibrator->estimates[i], calibrator->count[i]) = result.estimate;
        }
        double now = host->now_s(), each_s = (now - start) / (double)++done;
        left_s = repeats ? each_s * (double)(repeats - done) : seconds - (now - begun) - each_s / 2;
        observer_status(observer, "calibrating: %zu studies; about %.0f s left",
                        calibrator->count[0] * KNOWN_EFFECTS, fmax(left_s, 0));
    }
    calibrator->pair_s =
        (host->now_s() - start) / (double)(done * KNOWN_EFFECTS * calibrator->plan.pairs);
    for (size_t i = 0; i < KNOWN_EFFECTS; i++)
        calibrator->effects[i] =
            calibration_of(calibrator->estimates[i], calibrator->count[i], effect_pct[i]);
    return true;
}

static double seconds_to_resolve(const struct calibrator *result, double size_pct)
{
    double variance = 0;
    for (size_t i = 0; i < KNOWN_EFFECTS; i++)
        variance += pow(result->effects[i].pair_sd_pct, 2) / KNOWN_EFFECTS;
    return calibration_pairs_to_resolve(sqrt(variance), size_pct) * result->pair_s;
}

static void render_json(struct strbuf *out, const struct calibrator *result)
{
    AUTO_JSON json *root = json_object();
    json_set(root, "format", json_number(1));
    json_set(root, "schedule", json_string(schedule_names[result->plan.schedule]));
    json_set(root, "pairs", json_number((double)result->plan.pairs));
    json *effects = json_set(root, "effects", json_array());
    for (const struct calibration *effect = result->effects;
         effect < result->effects + KNOWN_EFFECTS; effect++) {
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
        json_set(object, "seconds", json_number(seconds_to_resolve(result, resolved_pct[i])));
    }
    json_render(out, root);
}

static void add_rate(struct table *table, const struct rate *rate)
{
    table_add(table, "%zu of %zu (%.0f to %.0f%%)", rate->hits, rate->trials, rate->low_pct,
              rate->high_pct);
}

static void render_text(struct strbuf *out, const struct calibrator *result)
{
    strbuf_printf(out,
                  "Studies of %" PRIu64
                  " %s pairs, on a built-in workload of %.0f ms. Ranges are 95%% intervals.\n\n",
                  result->plan.pairs, schedule_names[result->plan.schedule], result->run_s * 1e3);
    AUTO(table) table = {.alignment = "lrrr"};
    STRLIST_ADD(&table.cells, "planted", "coverage", "excluded zero", "bias, points");
    for (const struct calibration *effect = result->effects;
         effect < result->effects + KNOWN_EFFECTS; effect++) {
        table_add(&table, effect->planted_pct > 0 ? "%+.1f%%" : "%.0f (A/A)", effect->planted_pct);
        add_rate(&table, &effect->covered);
        add_rate(&table, &effect->excluded_zero);
        table_add(&table, "%+.2f +/-%.2f", effect->bias_pct, effect->bias_reach_pct);
    }
    table_render(&table, out, terminal_width());
    const struct rate *alarms = &result->effects[0].excluded_zero;
    strbuf_printf(out, "\nFalse-alarm rate: %.0f%%, which %s the promised 5%%.\n",
                  100 * (double)alarms->hits / (double)alarms->trials,
                  alarms->low_pct > 5 ? "is ABOVE" : "is consistent with");
    strbuf_puts(out, "Time to resolve an effect 9 times in 10:");
    for (size_t i = 0; i < COUNT_OF(resolved_pct); i++)
        strbuf_printf(out, " %g%% in %.1f s%s", resolved_pct[i],
                      seconds_to_resolve(result, resolved_pct[i]),
                      i + 1 < COUNT_OF(resolved_pct) ? "," : ".\n");
    strbuf_puts(out, "Real packages take longer, since their layouts add to the noise.\n");
}

static bool run(struct invocation *call, struct error *err)
{
    struct calibrate_settings *settings = call->settings;
    if (!settings->study.pairs)
        settings->study.pairs = MIN_UNITS_TO_STOP;
    if (settings->study.pairs < MIN_UNITS || settings->repeats == 1)
        return error_set(
            err, "--pairs takes at least 3 and --repeats at least 2, or there are no intervals");
    AUTO(calibrator) calibrator = {.platform = &call->platform};
    if (!study_options_plan(&calibrator.plan, &settings->study, err) ||
        !invocation_open_platform(call, err) ||
        !preflight_check(&call->platform, &calibrator.plan, &(struct suite){0}, err))
        return false;
    if (!calibrate(&calibrator, settings->repeats, settings->seconds > 0 ? settings->seconds : 90,
                   &call->progress.observer, err))
        return invocation_fail(call, EXIT_FAILED);
    (settings->as_json ? render_json : render_text)(&call->out, &calibrator);
    return true;
}

#define AT(member) offsetof(struct calibrate_settings, member)

static const struct option options[] = {
    {"time-limit", 0, OPTION_SECONDS, AT(seconds), "SECONDS",
     "for the whole calibration (default 90)"},
    {"repeats", 0, OPTION_COUNT, AT(repeats), "N", "or this many studies of each effect"},
    {"pairs", 0, OPTION_COUNT, AT(study.pairs), "N", "in each study (default 16)"},
    {"schedule", 0, OPTION_TEXT, AT(study.schedule), "MODE",
     "auto (default), lockstep or sequential"},
    {"cpus", 0, OPTION_TEXT, AT(study.cpus), "LIST", "pin to these CPUs"},
    {"seed", 0, OPTION_TEXT, AT(study.seed), "N", "fixes the order of runs"},
    {"json", 0, OPTION_FLAG, AT(as_json), NULL, "print JSON"},
    {0},
};

const struct subcommand calibrate_command = {
    .name = "calibrate",
    .operands = "",
    .summary = "check on this machine that the intervals are honest",
    .description =
        "Runs many small studies in which the truth is known: a program against itself, "
        "and against 0.5%, 1% and 2% more of the same work. Prints the false-alarm rate, "
        "coverage, bias, and the time it takes to resolve a small effect.",
    .example = "fpab calibrate --time-limit 5m",
    .options = {options},
    .settings_size = sizeof(struct calibrate_settings),
    .run = run,
};
