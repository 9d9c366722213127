#include "harness/pair/trial.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "analysis/proof/origin.h"
#include "analysis/study/codes.h"
#include "analysis/wording/sentences.h"
#include "harness/exec/events.h"
#include "harness/files/private_file.h"
#include "harness/host/cpus.h"
#include "harness/process/env.h"
#include "harness/session/preflight.h"

/* Set-up may generate large inputs, so a tight limit on the run does not bind it. */
static const double min_setup_timeout_s = 600;

/* A process that outlives the first may sleep this long before it goes to work. */
static const double first_grace_s = 0.25;
/* A server that listens before it has loaded its data gets this long to become idle. */
static const double first_settle_s = 5;

struct trial trial_for(struct session *session, struct target_record *target, struct sides *sides,
                       size_t workload)
{
    return (struct trial){.session = session,
                          .target = target,
                          .workload = &sides->target->workloads[workload],
                          .record = &target->workloads[workload],
                          .sides = sides,
                          .side_count = sides->count,
                          .width = 1,
                          .grace_s = sides->target->workloads[workload].server ? 0 : first_grace_s,
                          .settle_s = first_settle_s,
                          .label =
                              xasprintf("%s/%s", target->name, target->workloads[workload].name)};
}

char *trial_name_file(const struct trial *trial, size_t side, const char *path, bool *own)
{
    const struct origin *origin = trial->sides->origin;
    char *name = origin->name_file ? origin->name_file(trial->sides, side, path) : NULL;
    *own = name != NULL;
    return name ? name : session_redact(trial->session, path);
}

bool trial_is_live(const struct trial *trial)
{
    return trial->record->state == WORKLOAD_PENDING || trial->record->state == WORKLOAD_MEASURING;
}

static void announce(const struct trial *trial, const struct note *note)
{
    AUTO_FREE char *sentence = sentence_of(note);
    observer_note(trial->session->observer, "%s: %s", trial->label, text_or_unknown(sentence));
}

void trial_warn(struct trial *trial, struct note *warning)
{
    struct notes *warnings = &trial->record->warnings;
    size_t before = warnings->count;
    notes_add(warnings, warning);
    if (warnings->count > before)
        announce(trial, &warnings->items[before]);
}

void trial_fail(struct trial *trial, struct note *failure)
{
    announce(trial, failure);
    trial->record->state = WORKLOAD_FAILED;
    note_replace(&trial->record->failure, session_redact_note(trial->session, failure));
}

void trial_end_if_invalid(struct trial *trial)
{
    AUTO(proof) proof = proof_of(&trial->session->study.plan, trial->target, trial->record);
    if (proof.status != PROOF_INVALID)
        return;
    announce(trial, proof.reason);
    trial->record->state = WORKLOAD_DONE;
}

bool trial_enter(const struct trial *trial, struct seat seat, struct error *err)
{
    struct sides *sides = trial->sides;
    size_t workload = (size_t)(trial->workload - sides->target->workloads);
    return !sides->origin->enter || sides->origin->enter(sides, workload, seat, err);
}

static bool set_surroundings(struct launch *launch, const struct trial *trial, size_t side,
                             size_t endpoint, struct error *err)
{
    launch->dir = getcwd(NULL, 0);
    env_inherit(&launch->env);
    endpoints_export(&trial->endpoints, endpoint, &launch->env);
    if (trial->sides->origin->surround)
        trial->sides->origin->surround(trial->sides, side, launch);
    if (!launch->dir)
        return error_errno(err, "cannot find the current folder");
    env_set(&launch->env, "PWD", launch->dir);
    env_apply(&launch->env, &trial->workload->env);
    return true;
}

bool trial_launch(struct launch *launch, const struct trial *trial, size_t side, size_t endpoint,
                  const char *command, struct error *err)
{
    if (!set_surroundings(launch, trial, side, endpoint, err))
        return false;
    launch_set_command(launch, command);
    return true;
}

struct strlist trial_own_folders(const struct trial *trial)
{
    const char *const own[] = {trial->session->cache.root, trial->session->store.dir,
                               trial->endpoints.dir};
    struct strlist folders = {0};
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        char *real = own[i] ? realpath(own[i], NULL) : NULL;
        if (real)
            strlist_take(&folders, real);
    }
    return folders;
}

void trial_note_input(struct trial *trial, size_t side, const char *command,
                      const struct outcome *outcome)
{
    AUTO(strlist) own = trial_own_folders(trial);
    secrets_learn_variables(&outcome->secrets);
    size_t known = trial->input_files.files.count;
    input_files_add(&trial->input_files, &trial->launches[side], command, outcome, &own,
                    trial->workload->side_runs.count > 0);
    input_files_add_variables(&trial->input_files, command);
    input_files_add_variables(&trial->input_files, trial->workload->run);
    for (size_t i = 0; i < trial->workload->env.count; i++)
        input_files_add_variables(&trial->input_files, trial->workload->env.items[i]);
    for (size_t i = known; i < trial->input_files.files.count; i++)
        private_file_learn(trial->input_files.files.items[i]);
}

static bool run_setup(struct trial *trial, size_t side, struct error *err)
{
    struct launch *launch = &trial->launches[side];
    launch_set_command(launch, trial->workload->setup);
    /* Only a traced process gets the user's files in its private home. */
    struct job job = {.mode = JOB_TRACE,
                      .launches = launch,
                      .count = 1,
                      .cpus = trial->lane_cpus[0].own,
                      .timeout_s = fmax(trial->workload->timeout_s, min_setup_timeout_s)};
    AUTO(reply) reply = {0};
    if (!runner_run(&trial->session->platform->runner, &job, NULL, &reply, err))
        return false;
    trial_note_input(trial, side, trial->workload->setup, &reply.outcomes[0]);
    if (reply.outcomes[0].failure)
        trial_fail(trial,
                   note_because(NOTE(CODE_SETUP_FAILED, "side", trial_side_name(trial, side)),
                                note_copy(reply.outcomes[0].failure)));
    return true;
}

void trial_note_absence(struct trial *trial, const char *metric, const struct note *reason)
{
    workload_record_absent(trial->record, metric, reason);
    if (trial->session->study.plan.strict_counters || text_equal(metric, trial->record->primary))
        trial_fail(trial,
                   note_because(NOTE(CODE_COUNTER_MISSING, "metric", metric), note_copy(reason)));
}

static bool plan_passes(struct trial *trial, const cpu_set_t *cpus, struct error *err)
{
    char **primary = &trial->record->primary;
    if (!preflight_primary(primary, trial->workload, err))
        return false;
    const char *always = *primary && events_is_counter(*primary) ? *primary : NULL;
    if (!trial->session->platform->runner.ops->plan_passes(
            &trial->passes, cpus, &trial->session->study.plan.events, always, err))
        return false;
    for (size_t i = 0; i < trial->passes.absent_count && trial_is_live(trial); i++)
        trial_note_absence(trial, trial->passes.absent[i].metric, trial->passes.absent[i].reason);
    return true;
}

/* Takes the CPUs of one more lane out of those that are @left, unless they are too few or would
 * share a core with those that are @used. */
static bool add_lane_cpus(struct trial *trial, cpu_set_t *left, cpu_set_t *used)
{
    core_finder *core_of = trial->session->platform->host->core_of;
    size_t count = preflight_cpus(&trial->session->study.plan, trial->workload);
    cpu_set_t client = trial->workload->server ? cores_take_apart(core_of, left) : (cpu_set_t){0};
    CPU_XOR(left, left, &client);
    cpu_set_t own = cores_take(core_of, left, count), both;
    CPU_XOR(left, left, &own);
    CPU_OR(&both, &own, &client);
    if ((size_t)CPU_COUNT(&own) < count || cores_overlap(core_of, &both, used))
        return false;
    CPU_OR(used, used, &both);
    struct lane_cpus *lane = ARRAY_PUSH(trial->lane_cpus, trial->lane_room);
    *lane = (struct lane_cpus){cpus_format(&own), CPU_COUNT(&client) ? cpus_format(&client) : NULL};
    if (cores_overlap(core_of, &client, &own))
        trial_warn(trial, NOTE(CODE_SIBLING_THREADS, "client_cpu", lane->client));
    return true;
}

bool trial_prepare(struct trial *trial, const cpu_set_t *claimed, struct error *err)
{
    const struct workload *workload = trial->workload;
    cpu_set_t left = *claimed, used = {0}, cpus;
    while (add_lane_cpus(trial, &left, &used))
        continue;
    assert(trial->lane_room);
    trial->cpus = trial->lane_cpus[0].own;
    cpus_parse(&cpus, trial->cpus);
    string_replace(&trial->record->cpus, xstrdup(trial->cpus));
    if (!trial_enter(trial, (struct seat){0}, err) || !plan_passes(trial, &cpus, err) ||
        (workload->server && !endpoints_reserve(&trial->endpoints, 1, err)))
        return false;
    trial->input_files = input_files_start();
    clock_gettime(CLOCK_REALTIME, &trial->setup_start);
    for (size_t side = 0; side < trial->side_count && trial_is_live(trial); side++) {
        struct launch *launch = &trial->launches[side];
        if (!set_surroundings(launch, trial, side, 0, err) ||
            (workload->setup && !run_setup(trial, side, err)))
            return false;
        launch_set_command(launch, workload_command(workload, side));
        launch->status = workload->server ? 0 : workload->status;
        launch->input = workload->input ? env_expand(&launch->env, workload->input) : NULL;
    }
    clock_gettime(CLOCK_REALTIME, &trial->setup_end);
    return true;
}

void trial_release(struct trial *trial)
{
    free(trial->label);
    for (size_t lane = 0; lane < trial->lane_room; lane++) {
        free(trial->lane_cpus[lane].own);
        free(trial->lane_cpus[lane].client);
    }
    free(trial->lane_cpus);
    for (size_t side = 0; side < trial->side_count; side++)
        launch_release(&trial->launches[side]);
    trial_drop_early(trial, 0);
    free(trial->early);
    free(trial->changed_outside);
    endpoints_release(&trial->endpoints);
    passes_release(&trial->passes);
    inputs_release(&trial->inputs);
    strlist_release(&trial->lone_files);
    same_work_release(&trial->work);
    strlist_release(&trial->stages);
    input_files_release(&trial->input_files);
    footprint_release(&trial->outside);
}
