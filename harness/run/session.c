#include "harness/run/session.h"

#include <math.h>

#include "analysis/report/records.h"
#include "analysis/report/sentences.h"
#include "analysis/study/load.h"
#include "harness/suite/files.h"
#include "harness/suite/pack.h"
#include "harness/suite/workdir.h"
#include "harness/system/clock.h"

struct session session_for(struct platform *platform, const struct observer *observer)
{
    return (struct session){.store = STORE_INIT(records_target),
                            .cache = CACHE_INIT,
                            .platform = platform,
                            .observer = observer,
                            .begun_s = platform->host->now_s()};
}

bool session_hash_definition(char **hex, const struct workload *workload,
                             const struct target *target, struct error *err)
{
    AUTO_FREE char *env = strlist_join(&workload->env, "\n");
    const struct self_report *report = &workload->report;
    const char *const parts[] = {workload->run, workload->setup,  workload->input, workload->metric,
                                 env,           workload->server, report->name,    report->regex,
                                 report->json,  report->format};
    struct hash hash;
    hash_init(&hash);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        hash_add_text(&hash, parts[i]);
        if (target->dir && !suite_files_hash(&hash, parts[i], target->dir, err))
            return false;
    }
    if (target->workdir && !(workdir_hash_inputs(&hash, target->workdir, workload->run, err) &&
                             workdir_hash_inputs(&hash, target->workdir, workload->input, err)))
        return false;
    hash_add(&hash, &workload->cpus, sizeof(workload->cpus));
    hash_add(&hash, &report->better, sizeof(report->better));
    *hex = hash_finish(&hash);
    return true;
}

bool session_describe_workload(struct workload_record *record, const struct workload *workload,
                               const struct target *target, size_t sides, struct error *err)
{
    record->name = xstrdup(workload->name);
    record->about = xstrdup(workload->about);
    record->series.sides = sides;
    return session_hash_definition(&record->definition_sha256, workload, target, err);
}

bool session_create(struct session *session, struct plan *plan, const struct suite *suite,
                    const char *dir, struct error *err)
{
    struct study *study = &session->study;
    *study = (struct study){
        .format = STUDY_FORMAT, .fpab_version = xstrdup(FPAB_VERSION), .plan = *plan};
    *plan = (struct plan){0};
    study->started = clock_stamp();
    session->platform->host->describe(&study->machine);
    for (size_t t = 0; t < suite->count; t++) {
        const struct target *target = &suite->targets[t];
        struct target_record *record = ARRAY_PUSH(study->targets, study->target_count);
        record->name = xstrdup(target->name);
        strlist_add(&study->plan.targets, target->name);
        for (size_t w = 0; w < target->workload_count; w++)
            if (!session_describe_workload(ARRAY_PUSH(record->workloads, record->workload_count),
                                           &target->workloads[w], target,
                                           study->plan.variants.count, err))
                return false;
    }
    return !dir || store_create(&session->store, dir, study, err);
}

static bool hash_build(char **hex, const struct target *target, struct error *err)
{
    AUTO_FREE char *env = strlist_join(&target->env, "\n");
    struct hash hash;
    hash_init(&hash);
    hash_add_text(&hash, target->build);
    hash_add_text(&hash, env);
    hash_add_text(&hash, packaging_names[target->packaging]);
    hash_add_list(&hash, &target->keep_own_flags);
    if (target->installed)
        hash_add_text(&hash, "installed");
    if (!suite_files_hash(&hash, target->build, target->dir, err) ||
        !suite_files_hash(&hash, env, target->dir, err))
        return false;
    string_replace(hex, hash_finish(&hash));
    return true;
}

bool session_store_recipe(struct session *session, const struct suite *suite, size_t index,
                          struct error *err)
{
    const struct target *target = &suite->targets[index];
    if (!target->file || !session->store.dir)
        return true;
    AUTO_JSON json *recipe = suite_pack(suite, index, &session->study.plan.variants);
    AUTO_FREE char *text = json_print(recipe, true);
    return hash_build(&session->study.targets[index].build_sha256, target, err) &&
           store_log(&session->store, target->name, RECIPE_FILE, text, err);
}

double session_now(const struct session *session)
{
    return session->platform->host->now_s();
}

double session_time_left(const struct session *session)
{
    double total_s = session->study.plan.total_time_s;
    return total_s > 0 && !session->unhurried ? session->begun_s + total_s - session_now(session)
                                              : INFINITY;
}

struct plan session_plan(const struct session *session)
{
    struct plan plan = session->study.plan;
    if (isfinite(session_time_left(session)))
        plan.time_limit_s = fmin(plan.time_limit_s, session->share_s);
    return plan;
}

bool session_store_target(const struct session *session, const struct target_record *target,
                          struct error *err)
{
    return store_target(&session->store, &session->study.plan, target, err);
}

bool session_fail_target(struct session *session, struct target_record *target,
                         struct note *failure, struct error *err)
{
    AUTO_FREE char *sentence = sentence_of(failure);
    observer_note(session->observer, "%s: %s", target->name, sentence);
    note_replace(&target->failure, session_redact_note(session, failure));
    return session_store_target(session, target, err);
}

char *session_redact(const struct session *session, const char *text)
{
    return cache_redact(&session->cache, text);
}

struct note *session_redact_note(const struct session *session, struct note *note)
{
    for (struct note *at = note; at; at = at->cause)
        for (size_t i = 1; i < at->details.count; i += 2)
            string_replace(&at->details.items[i], session_redact(session, at->details.items[i]));
    return note;
}

void session_release(struct session *session)
{
    study_release(&session->study);
    store_release(&session->store);
    cache_release(&session->cache);
}
