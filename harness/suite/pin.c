#include "harness/suite/pin.h"

#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"

static bool is_checkout(const struct target *target, const struct source *source)
{
    AUTO_FREE char *folder = path_join(target->dir, source->location);
    AUTO_FREE char *repository = path_join(folder, ".git");
    return source->kind == SOURCE_PATH && path_exists(repository);
}

const struct source *pin_source_of(const struct target *target)
{
    for (size_t i = 0; i < target->source_count; i++)
        if (target->sources[i].kind == SOURCE_GIT || is_checkout(target, &target->sources[i]))
            return &target->sources[i];
    return NULL;
}

/* NULL if it has none. */
static char *repository_of(const struct target *target)
{
    const struct source *source = pin_source_of(target);
    return !source                         ? NULL
           : strchr(source->location, ':') ? xstrdup(source->location)
                                           : path_join(target->dir, source->location);
}

bool pin_find(const struct target **found, const struct suite *suite, struct error *err)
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
    if (!first)
        error_format(err, "no target has a 'git' source, so there is no commit to measure (write "
                          "'source: {git: URL or folder}')");
    return first != NULL;
}

bool pin_suite(struct suite *suite, const char *ref, struct error *err)
{
    const struct target *first;
    if (!*ref || *ref == '-')
        return error_set(err, "'%s' is no branch, tag or commit", ref);
    if (!pin_find(&first, suite, err))
        return false;
    AUTO_FREE char *repository = repository_of(first);
    for (size_t i = 0; i < suite->count + suite->library_count; i++) {
        struct target *target = &suite->targets[i];
        AUTO_FREE char *own = repository_of(target);
        if (!text_equal(own, repository))
            continue;
        const struct source *source = pin_source_of(target);
        const struct source pinned = {SOURCE_GIT, xstrdup(source->location), .ref = xstrdup(ref),
                                      .line = source->line};
        target_drop_sources(target);
        *ARRAY_PUSH(target->sources, target->source_count) = pinned;
    }
    return true;
}

static void prefer(struct suite *suite, const char *name, const struct source_record *used)
{
    size_t place = suite_find(suite, name);
    for (size_t i = 0; place != NOT_INDEXED && i < suite->targets[place].source_count; i++) {
        struct source *source = &suite->targets[place].sources[i];
        if (!text_equal(source_kind_names[source->kind], used->kind))
            continue;
        if (text_equal(source->location, used->location))
            suite->targets[place].first_source = i;
        /* It comes from a study, and goes into commands and paths. */
        if (used->version && used->version[0] != '-' && !strchr(used->version, '/'))
            string_replace(&source->preferred, xstrdup(used->version));
    }
}

void pin_like(struct suite *suite, const struct target_record *record)
{
    prefer(suite, record->name, &record->source);
    for (size_t i = 0; i < record->use_count; i++)
        prefer(suite, record->uses[i].name, &record->uses[i].source);
}

void pin_measured(struct suite *suite, const struct study *study)
{
    for (size_t t = 0; t < study->target_count; t++)
        if (target_has_samples(&study->targets[t]))
            pin_like(suite, &study->targets[t]);
}
