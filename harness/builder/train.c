#include "harness/builder/train.h"

#include "analysis/base/file.h"
#include "analysis/wording/sentences.h"
#include "harness/builder/prefix.h"
#include "harness/exec/endpoint.h"
#include "harness/exec/runner.h"
#include "harness/host/cpus.h"

enum { TIMEOUT_S = 1800 };

static void add_launch(struct launch **launches, size_t *count, const char *command,
                       const struct build *build, const struct recipe *recipe,
                       const struct strlist *env)
{
    struct launch *launch = ARRAY_PUSH(*launches, *count);
    launch->dir = xstrdup(build->tree);
    launch->mask = xstrdup(path_base(build->dir));
    strlist_extend(&launch->env, env);
    launch->home = recipe_home(recipe, build);
    systems_view_for_running(&launch->view, recipe->systems, recipe->target, build->cache);
    if (recipe->target->installed)
        build_add_layers(&launch->view.layers, build, recipe->systems);
    launch_set_command(launch, command);
}

bool train_run(struct build *build, const struct recipe *recipe, const struct strlist *build_env,
               struct error *err)
{
    const struct training *train = &recipe->target->train;
    AUTO(endpoints) endpoints = {0};
    if (train->server && !endpoints_reserve(&endpoints, 1, err))
        return false;
    AUTO(strlist) env = {0};
    strlist_extend(&env, build_env);
    if (!recipe->target->installed)
        prefix_export_for_running(&env, build->prefix);
    endpoints_export(&endpoints, 0, &env);
    cpu_set_t cpus = cpus_allowed();
    AUTO(job)
    job = {.mode = JOB_TRACE,
           .cpus = cpus_format(&cpus),
           .client_cpus = cpus_format(&cpus),
           .timeout_s = TIMEOUT_S,
           .must_exit = true};
    add_launch(&job.launches, &job.count, train->server ? train->server : train->run, build, recipe,
               &env);
    if (train->server)
        add_launch(&job.clients, &job.client_count, train->run, build, recipe, &env);
    if (train->server && train->ready)
        add_launch(&job.checks, &job.check_count, train->ready, build, recipe, &env);

    AUTO(runner) runner = {0};
    AUTO(reply) reply = {0};
    if (!runner_start(&runner, err) || !runner_run(&runner, &job, NULL, &reply, err))
        return false;
    const struct outcome *outcome = reply.outcomes;
    strlist_release(&build->record.trained);
    for (size_t i = 0; !outcome->sampled && i < outcome->mapped.count; i++)
        if (path_below(outcome->mapped.items[i], build->tree))
            strlist_add(&build->record.trained, path_below(outcome->mapped.items[i], build->tree));
    for (size_t i = 0; i < outcome->outside.count; i++)
        footprint_add(&build->trace.inputs, outcome->outside.items[i], USE_READ);
    AUTO_FREE char *failure = sentence_of(outcome->failure);
    return !failure || error_set(err, "its training %s", failure);
}
