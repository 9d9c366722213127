#include "harness/session/session.h"

#include <math.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/study/load.h"
#include "analysis/wording/sentences.h"
#include "analysis/wording/worded_json.h"
#include "harness/process/clock.h"
#include "harness/suite/files.h"
#include "harness/suite/pack.h"
#include "harness/suite/shipped.h"
#include "harness/suite/workdir.h"

struct session session_for(struct platform *platform, const struct observer *observer)
{
    return (struct session){.store = STORE_INIT(target_worded_json),
                            .cache = CACHE_INIT,
                            .platform = platform,
                            .observer = observer,
                            .begun_s = platform->host->now_s()};
}

static char *join_without_secrets(const struct strlist *env)
{
    AUTO(strlist) lines = secrets_omit_each(env);
    return strlist_join(&lines, "\n");
}

bool session_hash_definition(char **hex, const struct workload *workload,
                             const struct target *target, struct error *err)
{
    if (workload->same_as) {
        *hex = xstrdup(workload->same_as);
        return true;
    }
    AUTO_FREE char *env = join_without_secrets(&workload->env);
    const struct self_report *report = &workload->report;
    const char *const parts[] = {workload->run, workload->setup,  workload->input, workload->metric,
                                 env,           workload->server, report->name,    report->regex,
                                 report->json,  report->format};
    struct hash hash;
    hash_init(&hash);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        secrets_omit_into(&hash, parts[i]);
        if (target->dir && !suite_files_hash(&hash, parts[i], target->dir, err))
            return false;
    }
    if (target->workdir && !(workdir_hash_inputs(&hash, target->workdir, workload->run, err) &&
                             workdir_hash_inputs(&hash, target->workdir, workload->input, err)))
        return false;
    /* Stored studies of other servers were hashed without the files that the server names. */
    if (target->workdir && workload->installed_client &&
        !workdir_hash_inputs(&hash, target->workdir, workload->server, err))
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
                    const char *dir, const char *derived, struct error *err)
{
    struct study *study = &session->study;
    *study = (struct study){.format = STUDY_FORMAT,
                            .fpab_version = xstrdup(FPAB_VERSION),
                            .plan = *plan,
                            .phases.known = true};
    *plan = (struct plan){0};
    study->started = clock_stamp();
    host_describe(session->platform->host, &study->machine, study->plan.cpus, NULL);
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
    AUTO_FREE char *copy = derived ? path_join(dir, DERIVED_SUITE_FILE) : NULL;
    return !dir ||
           (store_create(&session->store, dir, study, err) &&
            (!derived || file_copy(derived, copy, err)) && store_keep(&session->store, err));
}

static bool hash_build(char **hex, const struct target *target, struct error *err)
{
    AUTO_FREE char *env = join_without_secrets(&target->env);
    struct hash hash;
    hash_init(&hash);
    secrets_omit_into(&hash, target->build);
    secrets_omit_into(&hash, env);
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

/* Whoever shares the study shares these, and should know that. */
static void list_packed_files(const struct session *session, const json *target)
{
    const char *name = json_as_string(json_get(target, "name"));
    const char *left_out = json_as_string(json_get(target, UNPACKED_FILES_KEY));
    AUTO(strlist) paths = {0};
    JSON_EACH (file, json_get(target, PACKED_FILES_KEY))
        strlist_add(&paths, json_as_string(json_get(file, "path")));
    AUTO_FREE char *list = strlist_join(&paths, ", ");
    if (paths.count)
        observer_note(session->observer,
                      "%s: the study holds these files from beside the suite: %s", name, list);
    if (left_out)
        observer_note(
            session->observer,
            "%s: the study leaves out %s, as it does all that is hidden, secret, large or "
            "outside the suite's folder",
            name, left_out);
}

bool session_store_recipe(struct session *session, const struct suite *suite, size_t index,
                          struct error *err)
{
    const struct target *target = &suite->targets[index];
    if (!target->file || !session->store.dir)
        return true;
    AUTO_JSON json *recipe = suite_pack(suite, index, &session->study.plan.variants);
    AUTO_FREE char *text = json_print(recipe, true);
    JSON_EACH (packed, shipped_holds(target->file) ? NULL : json_get(recipe, "targets"))
        list_packed_files(session, packed);
    return hash_build(&session->study.targets[index].build_sha256, target, err) &&
           store_target_file(&session->store, target->name, RECIPE_FILE, text, err);
}

double session_now(const struct session *session)
{
    return session->platform->host->now_s();
}

double session_time_left(const struct session *session)
{
    double total_s = session->study.plan.total_time_s;
    return total_s > 0 && !session->ignores_total_time
               ? session->begun_s + total_s - session_now(session)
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
    AUTO_FREE char *sentence = sentence_for(failure, session->study.plan.by_measure);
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
