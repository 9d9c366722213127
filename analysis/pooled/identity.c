#include "analysis/pooled/identity.h"

#include <string.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"

struct side_map side_map_of(const struct plan *from, const struct plan *to)
{
    struct side_map map = {0};
    bool taken[MAX_SIDES] = {0};
    if (!side_facts_equal(&from->sides[0], &to->sides[0]))
        return map;
    map.exact = from->side_count == to->side_count;
    for (size_t side = 1; side < from->side_count; side++) {
        for (size_t place = 1; place < to->side_count && !map.places[side]; place++)
            if (!taken[place] && side_facts_equal(&from->sides[side], &to->sides[place])) {
                map.places[side] = place;
                map.any = taken[place] = true;
            }
        map.exact &= map.places[side] == side;
    }
    return map;
}

static char *source_of(const struct workload_findings *workload, const struct side_map *map)
{
    (void)map;
    AUTO_FREE char *sources = target_describe_sources(workload->target);
    return xasprintf("%s%s", sources, workload->target->source.patched ? ", patched" : "");
}

/* GCC begins its version with the name that it was called by, as in "cc (Debian 12.2.0-14)". */
static char *compiler_of(const struct workload_findings *workload, const struct side_map *map)
{
    AUTO(strlist) compilers = {0};
    for (size_t side = 0; side < MAX_SIDES; side++) {
        if (map->places[side] >= workload->target->build_count)
            continue;
        const char *version = workload->target->builds[map->places[side]].compiler;
        AUTO_FREE char *plain = text_fits("?(*-)@(cc|gcc)?(-+([0-9.])) (*", version)
                                    ? xasprintf("gcc%s", strstr(version, " ("))
                                    : xstrdup(version);
        strlist_add_unique(&compilers, plain);
    }
    return strlist_join(&compilers, " and ");
}

static char *flags_of(const struct workload_findings *workload, const struct side_map *map)
{
    (void)map;
    const struct target_record *target = workload->target;
    return target->build_count ? strlist_join(&target->builds[0].base_flags, " ") : xstrdup("");
}

static char *build_of(const struct workload_findings *workload, const struct side_map *map)
{
    (void)map;
    return xstrdup(workload->target->build_sha256);
}

static char *definition_of(const struct workload_findings *workload, const struct side_map *map)
{
    (void)map;
    return xstrdup(text_or_unknown(workload->record->definition_sha256));
}

static char *metric_of(const struct workload_findings *workload, const struct side_map *map)
{
    (void)map;
    return xstrdup(metric_kind(findings_primary(workload, 1)->metric));
}

static char *layouts_of(const struct workload_findings *workload, const struct side_map *map)
{
    (void)map;
    return xstrdup(workload->record->single_layout ? "a single layout" : "drawn layouts");
}

/* Where start-up is a small share, it makes no difference whether it was measured. */
static char *span_of(const struct workload_findings *workload, const struct side_map *map)
{
    (void)map;
    const struct workload_record *record = workload->record;
    if (!record->serving_only)
        return xstrdup("whole runs");
    return notes_find(&record->warnings, CODE_START_UP_LEFT_OUT) ? xstrdup("serving alone") : NULL;
}

static const struct {
    char *(*read)(const struct workload_findings *workload, const struct side_map *map);
    const char *code;
} parts[IDENTITIES] = {
    [IDENTITY_SOURCE] = {source_of, CODE_OTHER_SOURCE},
    [IDENTITY_COMPILER] = {compiler_of, CODE_OTHER_COMPILER},
    [IDENTITY_FLAGS] = {flags_of, CODE_OTHER_FLAGS},
    [IDENTITY_BUILD] = {build_of, CODE_OTHER_BUILD},
    [IDENTITY_DEFINITION] = {definition_of, CODE_OTHER_DEFINITION},
    [IDENTITY_METRIC] = {metric_of, CODE_OTHER_METRIC},
    [IDENTITY_LAYOUTS] = {layouts_of, CODE_OTHER_LAYOUTS},
    [IDENTITY_SPAN] = {span_of, CODE_OTHER_SPAN},
};

char *identity_of(enum identity part, const struct workload_findings *workload,
                  const struct side_map *map)
{
    return parts[part].read(workload, map);
}

struct note *identity_difference(enum identity part, const char *own, const char *usual)
{
    return own && usual && !text_equal(own, usual)
               ? NOTE(parts[part].code, "own", own, "usual", usual)
               : NULL;
}
