#include "analysis/decide/ticket_context.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "analysis/pooled/replicates.h"
#include "analysis/study/load.h"

/* The oldest study is the original, whose inputs its author has. Of nights, the sources differ, and
 * the newest speaks of the present. */
static const struct replicate *choose_replicate(const struct workload_replicates *all, bool nights)
{
    for (size_t i = 0; !nights && i < all->count; i++) {
        const struct replicate *own = &all->items[i];
        AUTO_FREE char *recipe =
            study_target_path(own->sitting->dir, own->target->record->name, RECIPE_FILE);
        if (path_exists(recipe))
            return own;
    }
    return all->count ? &all->items[all->count - 1] : &all->representative;
}

static const struct source_record *source_of(const struct target_record *target, const char *name)
{
    for (size_t i = 0; i < target->use_count; i++)
        if (text_equal(target->uses[i].name, name))
            return &target->uses[i].source;
    return text_equal(target->name, name) ? &target->source : NULL;
}

/* Of the sources that a recipe offers for a @target, this takes the kind that the study used, or
 * the first if it used none. The recipe has the location as the suite gave it. */
static void add_local_source(struct repeat_study *own, const json *target)
{
    const char *name = json_as_string(json_get(target, "name"));
    const struct source_record *used = name ? source_of(own->target, name) : NULL;
    JSON_EACH (source, name && study_name_is_valid(name) ? json_get(target, "source") : NULL) {
        const json *place = used && used->kind ? json_get(source, used->kind) : json_first(source);
        if (source_is_local(place ? json_key(place) : NULL, json_as_string(place)))
            *ARRAY_PUSH(own->sources, own->source_count) = (struct local_source){
                name, json_key(place), json_as_string(place), used ? used->sha256 : NULL};
        if (place)
            return;
    }
}

static struct repeat_study *find_or_add(struct repeat_studies *studies, struct repeat_study own,
                                        const struct ticket_context *context)
{
    for (size_t i = 0; i < studies->count; i++)
        if (studies->items[i].target == own.target)
            return &studies->items[i];
    struct error damaged; /* the ticket then goes by the commands in the study's records */
    study_load_recipe(&own.recipe, own.dir, own.target->name, &damaged);
    JSON_EACH (target, json_get(own.recipe, "targets"))
        add_local_source(&own, target);
    if (context->find_shipped)
        own.shipped = context->find_shipped(own.study, own.dir, own.target->name);
    struct repeat_study *added = ARRAY_PUSH(studies->items, studies->count);
    *added = own;
    return added;
}

struct repeat_studies repeat_studies_of(const struct decision *decision,
                                        const struct ticket_context *context)
{
    const struct target_findings *target = decision->target;
    size_t side = context->decisions->side;
    struct repeat_studies studies = {0};
    for (size_t w = 0; w < target->workload_count; w++) {
        const struct workload_findings *workload = &target->workloads[w];
        struct repeat_study own = {context->decisions->findings->study, context->study_dir,
                                   target->record, .side = side};
        if (workload->replicates) {
            const struct replicate *chosen =
                choose_replicate(workload->replicates, target->recent_nights != NULL);
            workload = chosen->workload;
            own = (struct repeat_study){&chosen->sitting->study, chosen->sitting->dir,
                                        workload->target, .side = chosen->map.places[side],
                                        .sitting = chosen->sitting};
        }
        if (target_is_stand_in(own.target))
            continue;
        struct repeat_study *study = find_or_add(&studies, own, context);
        *ARRAY_PUSH(study->workloads, study->workload_count) = workload->record;
    }
    return studies;
}

struct distribution ticket_distribution(const struct decision *decision,
                                        const struct ticket_context *context)
{
    const struct target_findings *target = decision->target;
    const struct study *study = context->decisions->findings->study;
    const struct target_record *record = target->record;
    if (target->workload_count && target->workloads->replicates) {
        const struct replicate *chosen =
            choose_replicate(target->workloads->replicates, target->recent_nights != NULL);
        study = &chosen->sitting->study;
        record = chosen->workload->target;
    }
    struct distribution own = distribution_of(study, record);
    return context->distro ? distribution_named(context->distro, &own) : own;
}

const char *stored_workload_name(const struct sitting *sitting, const char *target,
                                 const char *name)
{
    for (size_t i = 0; sitting && i + 2 < sitting->renames.count; i += 3)
        if (text_equal(sitting->renames.items[i], target) &&
            text_equal(sitting->renames.items[i + 2], name))
            return sitting->renames.items[i + 1];
    return name;
}

void repeat_studies_release(struct repeat_studies *studies)
{
    for (size_t i = 0; i < studies->count; i++) {
        free(studies->items[i].workloads);
        free(studies->items[i].shipped);
        free(studies->items[i].sources);
        json_free_at(&studies->items[i].recipe);
    }
    free(studies->items);
}

char *bundle_folder(const struct ticket_context *context)
{
    const struct findings *findings = context->decisions->findings;
    struct hash hash;
    hash_init(&hash);
    study_hash_start(&hash, findings->study);
    AUTO_FREE char *of_one = hash_finish(&hash);
    return xasprintf("fpab-%.6s", findings->replicates ? findings->replicates->digest : of_one);
}

char *bundle_plain_name(const char *name)
{
    char *plain = xstrndup(*name ? name : "_", 100);
    for (char *c = plain; *c; c++)
        if (!strchr(c == plain ? LOWER UPPER DIGITS : LOWER UPPER DIGITS "+-.", *c))
            *c = '_';
    return plain;
}

static char *plain_base(const char *dir)
{
    AUTO_FREE char *real = realpath(dir, NULL);
    return bundle_plain_name(path_base(real ? real : dir));
}

/* Several studies are numbered, since their folders may have one name. */
char *bundle_study_path(const struct ticket_context *context, const char *dir)
{
    const struct replicates *all = context->decisions->findings->replicates;
    AUTO_FREE char *folder = bundle_folder(context);
    AUTO_FREE char *name = plain_base(dir);
    size_t place = all ? index_get(&all->places, dir) : NOT_INDEXED;
    return place == NOT_INDEXED ? path_join(folder, name)
                                : xasprintf("%s/%zu-%s", folder, place + 1, name);
}

bool bundle_has_policy(const struct ticket_context *context)
{
    return context->policy_file && path_is_file(context->policy_file);
}
