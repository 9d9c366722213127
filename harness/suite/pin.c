#include "harness/suite/pin.h"

#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/load.h"
#include "harness/files/redact.h"

static bool is_checkout(const struct target *target, const struct source *source)
{
    AUTO_FREE char *folder = path_join(target->dir, source->location);
    AUTO_FREE char *repository = path_join(folder, ".git");
    return source->kind == SOURCE_PATH && path_exists(repository);
}

const struct source *pin_git_source(const struct target *target)
{
    for (size_t i = 0; i < target->source_count; i++)
        if (target->sources[i].kind == SOURCE_GIT || is_checkout(target, &target->sources[i]))
            return &target->sources[i];
    return NULL;
}

/* Returns the URL or the absolute path of @target's repository, or NULL if it has none. */
static char *repository_of(const struct target *target)
{
    const struct source *source = pin_git_source(target);
    return !source                         ? NULL
           : strchr(source->location, ':') ? xstrdup(source->location)
                                           : path_join(target->dir, source->location);
}

bool pin_find_repository(const struct target **found, const struct suite *suite, struct error *err)
{
    AUTO_FREE char *first = NULL;
    for (size_t i = 0; i < suite->count + suite->library_count && !(first && i == suite->count);
         i++) {
        AUTO_FREE char *own = repository_of(&suite->targets[i]);
        if (own && first && !text_equal(own, first))
            return error_set(err,
                             "'%s' and '%s' come from different repositories, and a commit is of "
                             "one (choose a target with --only)",
                             (*found)->name, suite->targets[i].name);
        if (own && !first) {
            *found = &suite->targets[i];
            first = xstrdup(own);
        }
    }
    return first ||
           error_set(err, "no target has a 'git' source, so there is no commit to measure (write "
                          "'source: {git: URL or folder}')");
}

/* Makes @ref the only source of every target that comes from the repository of
 * pin_find_repository(). */
static bool pin_to_ref(struct suite *suite, const char *ref, struct error *err)
{
    const struct target *first;
    if (!*ref || *ref == '-')
        return error_set(err, "'%s' is no branch, tag or commit", ref);
    if (!pin_find_repository(&first, suite, err))
        return false;
    AUTO_FREE char *repository = repository_of(first);
    for (size_t i = 0; i < suite->count + suite->library_count; i++) {
        struct target *target = &suite->targets[i];
        AUTO_FREE char *own = repository_of(target);
        if (!text_equal(own, repository))
            continue;
        const struct source *source = pin_git_source(target);
        const struct source pinned = {SOURCE_GIT, xstrdup(source->location), .ref = xstrdup(ref),
                                      .line = source->line};
        target_drop_sources(target);
        *ARRAY_PUSH(target->sources, target->source_count) = pinned;
    }
    return true;
}

bool pin_to_plan(struct suite *suite, const struct plan *plan, struct error *err)
{
    if (plan->ref && !pin_to_ref(suite, plan->ref, err))
        return false;
    for (size_t i = 0; i < suite->count + suite->library_count; i++) {
        struct target *target = &suite->targets[i];
        if (plan->flag_set)
            target->flag_set = plan->flag_set;
        if (plan->root)
            target_set_root(target, plan->root);
        if (plan->compiler) {
            string_replace(&target->compiler, redact_restore_home(plan->compiler));
            string_replace(&target->cxx, NULL);
        }
    }
    for (size_t i = 0; plan->shard && plan->shards && i < suite->count; i++)
        if (i % plan->shards + 1 != plan->shard)
            target_drop_workloads(&suite->targets[i]);
    suite_arrange(suite);
    return true;
}

/* Makes the target @name try the source and the version that a study @used before any other. */
static void prefer(struct suite *suite, const char *name, const struct source_record *used)
{
    size_t place = suite_find(suite, name);
    for (size_t i = 0; place != NOT_INDEXED && i < suite->targets[place].source_count; i++) {
        struct source *source = &suite->targets[place].sources[i];
        if (!text_equal(source_kind_names[source->kind], used->kind))
            continue;
        AUTO_FREE char *without_login = redact_login(source->location);
        AUTO_FREE char *public = redact_person(without_login);
        if (text_equal(public, used->location))
            suite->targets[place].first_source = i;
        /* The version is untrusted, since it comes from a study, and goes into commands and paths.
         */
        if (used->version && used->version[0] != '-' && !strchr(used->version, '/'))
            string_replace(&source->preferred, xstrdup(used->version));
    }
}

static void give_root(struct suite *suite, const char *name, const char *root)
{
    size_t place = suite_find(suite, name);
    if (place == NOT_INDEXED || text_equal(suite->targets[place].root, root))
        return;
    target_set_root(&suite->targets[place], root);
    for (size_t i = 0; i < suite->targets[place].uses.count; i++)
        give_root(suite, suite->targets[place].uses.items[i], root);
}

void pin_to_record(struct suite *suite, const struct target_record *record)
{
    prefer(suite, record->name, &record->source);
    for (size_t i = 0; i < record->use_count; i++)
        prefer(suite, record->uses[i].name, &record->uses[i].source);
}

static bool has_ref(const json *target, const char *ref)
{
    JSON_EACH (source, json_get(target, "source"))
        if (json_get(source, source_kind_names[SOURCE_GIT]) &&
            text_equal(json_as_string(json_get(source, "ref")), ref))
            return true;
    return false;
}

/* A branch that has moved on stays at the measured commit, but a ref that was edited means what it
 * says. */
static void follow_edited_refs(struct suite *suite, const char *dir, const char *name)
{
    AUTO_JSON json *recipe = NULL;
    struct error none; /* without a recipe, no edit is known */
    study_load_recipe(&recipe, dir, name, &none);
    JSON_EACH (stored, json_get(recipe, "targets")) {
        size_t place = suite_find(suite, text_or_unknown(json_as_string(json_get(stored, "name"))));
        for (size_t i = 0; place != NOT_INDEXED && i < suite->targets[place].source_count; i++) {
            struct source *source = &suite->targets[place].sources[i];
            if (source->kind == SOURCE_GIT && !has_ref(stored, source->ref))
                string_replace(&source->preferred, NULL);
        }
    }
}

void pin_to_study(struct suite *suite, const struct study *study, const char *dir)
{
    for (size_t t = 0; t < study->target_count; t++) {
        const struct target_record *record = &study->targets[t];
        if (record->later_root)
            give_root(suite, record->name, record->later_root);
        if (!target_has_samples(record))
            continue;
        pin_to_record(suite, record);
        follow_edited_refs(suite, dir, record->name);
    }
}
