#include "harness/pair/setup.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "analysis/base/secrets.h"
#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/files/redact.h"
#include "harness/host/cpus.h"
#include "harness/process/env.h"
#include "harness/session/preflight.h"
#include "harness/suite/workdir.h"

/* A script may generate large inputs, so a tight limit on the run does not bind it. */
static const double min_setup_timeout_s = 600;

static bool set_surroundings(const struct setup *setup, struct launch *launch, size_t side,
                             size_t endpoint, struct error *err)
{
    const struct trial *trial = setup->trial;
    launch->dir = getcwd(NULL, 0);
    env_inherit(&launch->env);
    endpoints_export(&setup->endpoints, endpoint, &launch->env);
    if (trial->sides->origin->files.set_launch)
        trial->sides->origin->files.set_launch(trial->sides, side, launch);
    if (!launch->dir)
        return error_errno(err, "cannot find the current folder");
    if (trial->workload->server && view_has_own_network(&launch->view))
        workdir_named_sockets(&launch->view.vacated, launch->dir, trial->workload->server);
    env_set(&launch->env, "PWD", launch->dir);
    env_apply(&launch->env, &trial->workload->env);
    return true;
}

bool setup_launch(const struct setup *setup, struct launch *launch, size_t side, size_t endpoint,
                  const char *command, struct error *err)
{
    if (!set_surroundings(setup, launch, side, endpoint, err))
        return false;
    launch_set_command(launch, command);
    return true;
}

struct strlist setup_own_folders(const struct setup *setup)
{
    const struct session *session = setup->trial->session;
    const char *const own[] = {session->cache.root, session->store.dir, setup->endpoints.dir};
    struct strlist folders = {0};
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        char *real = own[i] ? realpath(own[i], NULL) : NULL;
        if (real)
            strlist_take(&folders, real);
    }
    return folders;
}

void setup_note_input(struct setup *setup, size_t side, const char *command,
                      const struct outcome *outcome)
{
    const struct trial *trial = setup->trial;
    AUTO(strlist) own = setup_own_folders(setup);
    secrets_learn_variables(&outcome->secrets);
    size_t known = setup->input_files.files.count;
    input_files_add(&setup->input_files, &setup->launches[side], command, outcome, &own,
                    trial->workload->side_runs.count > 0);
    input_files_add_variables(&setup->input_files, command);
    input_files_add_variables(&setup->input_files, trial->workload->run);
    for (size_t i = 0; i < trial->workload->env.count; i++)
        input_files_add_variables(&setup->input_files, trial->workload->env.items[i]);
    for (size_t i = known; i < setup->input_files.files.count; i++)
        private_file_learn(setup->input_files.files.items[i]);
}

static bool run_script(struct setup *setup, size_t side, struct error *err)
{
    const struct trial *trial = setup->trial;
    struct launch *launch = &setup->launches[side];
    launch_set_command(launch, trial->workload->setup);
    /* Only a traced process gets the user's files in its private home. */
    struct job job = {.mode = JOB_TRACE,
                      .launches = launch,
                      .count = 1,
                      .cpus = setup->lane_cpus[0].own,
                      .timeout_s = fmax(trial->workload->timeout_s, min_setup_timeout_s)};
    AUTO(reply) reply = {0};
    if (!runner_run(&trial->session->platform->runner, &job, NULL, &reply, err))
        return false;
    setup_note_input(setup, side, trial->workload->setup, &reply.outcomes[0]);
    return !reply.outcomes[0].failure ||
           note_fail(err,
                     note_because(NOTE(CODE_SETUP_FAILED, "side", trial_side_name(trial, side)),
                                  note_copy(reply.outcomes[0].failure)));
}

static bool plan_passes(struct setup *setup, const cpu_set_t *cpus, struct error *err)
{
    const struct trial *trial = setup->trial;
    char **primary = &trial->record->primary;
    if (!preflight_primary(primary, trial->workload, err))
        return false;
    const char *always = *primary && events_is_counter(*primary) ? *primary : NULL;
    if (!trial->session->platform->runner.ops->plan_passes(
            &setup->passes, cpus, &trial->session->study.plan.events, always, err))
        return false;
    for (size_t i = 0; i < setup->passes.absent_count; i++)
        if (!trial_lacks_metric(trial, setup->passes.absent[i].metric,
                                setup->passes.absent[i].reason, err))
            return false;
    return true;
}

/* Takes the CPUs of one more lane out of those that are @left, unless they are too few or would
 * share a core with those that are @used. */
static bool add_lane_cpus(struct setup *setup, cpu_set_t *left, cpu_set_t *used)
{
    const struct trial *trial = setup->trial;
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
    struct lane_cpus *lane = ARRAY_PUSH(setup->lane_cpus, setup->lane_room);
    *lane = (struct lane_cpus){cpus_format(&own), CPU_COUNT(&client) ? cpus_format(&client) : NULL};
    if (cores_overlap(core_of, &client, &own))
        trial_warn(trial, NOTE(CODE_SIBLING_THREADS, "client_cpu", lane->client));
    return true;
}

/* Ready commands are two programs, with messages and files of their own. A workload that reports a
 * rate may work for a fixed time, so that the faster side does more. */
static enum compared products_to_compare(const struct workload *workload)
{
    if (!workload->check_output && !workload->note_output)
        return COMPARE_NOTHING;
    return workload->side_runs.count || workload->report.name ? COMPARE_OUTPUT : COMPARE_ALL;
}

bool setup_prepare(struct setup *setup, const cpu_set_t *claimed, struct error *err)
{
    const struct trial *trial = setup->trial;
    const struct workload *workload = trial->workload;
    cpu_set_t left = setup->claimed = *claimed, used = {0}, cpus;
    while (add_lane_cpus(setup, &left, &used))
        continue;
    assert(setup->lane_room);
    setup->compares = products_to_compare(workload);
    cpus_parse(&cpus, setup->lane_cpus[0].own);
    string_replace(&trial->record->cpus, xstrdup(setup->lane_cpus[0].own));
    if (!trial_enter(trial, 0, 0, err) || !plan_passes(setup, &cpus, err) ||
        (workload->server && !endpoints_reserve(&setup->endpoints, 1, err)))
        return false;
    setup->input_files = input_files_start();
    clock_gettime(CLOCK_REALTIME, &setup->start);
    for (size_t side = 0; side < trial->side_count; side++) {
        struct launch *launch = &setup->launches[side];
        if (!set_surroundings(setup, launch, side, 0, err) ||
            (workload->setup && !run_script(setup, side, err)))
            return false;
        launch_set_command(launch, workload_command(workload, side));
        launch->status = workload->server ? 0 : workload->status;
        launch->input = workload->input ? env_expand(&launch->env, workload->input) : NULL;
    }
    clock_gettime(CLOCK_REALTIME, &setup->end);
    return true;
}

void setup_release(struct setup *setup)
{
    for (size_t lane = 0; lane < setup->lane_room; lane++) {
        free(setup->lane_cpus[lane].own);
        free(setup->lane_cpus[lane].client);
    }
    free(setup->lane_cpus);
    for (size_t side = 0; side < MAX_SIDES; side++)
        launch_release(&setup->launches[side]);
    endpoints_release(&setup->endpoints);
    passes_release(&setup->passes);
    input_files_release(&setup->input_files);
}
