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

static char *describe_source(const struct target_record *target)
{
    return target_describe_sources(&(struct target_record){.source = target->source});
}

static char *describe_libraries(const struct target_record *target)
{
    AUTO_FREE char *own = describe_source(target);
    AUTO_FREE char *all = target_describe_sources(target);
    return target->use_count ? xasprintf("rebuilt with %s", all + strlen(own) + strlen(", "))
                             : xstrdup("rebuilt alone");
}

char *identity_of(enum identity part, const struct workload_findings *workload,
                  const struct side_map *map)
{
    const struct target_record *target = workload->target;
    const struct workload_record *record = workload->record;
    switch (part) {
    case IDENTITY_SOURCE: {
        AUTO_FREE char *source = describe_source(target);
        return xasprintf("%s%s", source, target->source.patched ? ", patched" : "");
    }
    case IDENTITY_LIBRARIES:
        return describe_libraries(target);
    case IDENTITY_COMPILER:
        return compiler_of(workload, map);
    case IDENTITY_FLAGS:
        return target->build_count ? strlist_join(&target->builds[0].base_flags, " ") : xstrdup("");
    case IDENTITY_BUILD:
        return xstrdup(target->build_sha256);
    case IDENTITY_DEFINITION:
        return xstrdup(text_or_unknown(record->definition_sha256));
    case IDENTITY_METRIC:
        return xstrdup(metric_kind(findings_primary(workload, 1)->metric));
    case IDENTITY_LAYOUTS:
        return xstrdup(record->single_layout ? "a single layout" : "drawn layouts");
    case IDENTITY_SPAN:
        if (!record->serving_only)
            return xstrdup("whole runs");
        /* Where start-up is a small share, it makes no difference whether it was measured. */
        return notes_find(&record->warnings, CODE_START_UP_LEFT_OUT) ? xstrdup("serving alone")
                                                                     : NULL;
    case IDENTITIES:
        break;
    }
    return NULL;
}

struct note *identity_difference(enum identity part, const char *own, const char *usual)
{
    static const char *const codes[IDENTITIES] = {
        [IDENTITY_SOURCE] = CODE_OTHER_SOURCE,         [IDENTITY_COMPILER] = CODE_OTHER_COMPILER,
        [IDENTITY_FLAGS] = CODE_OTHER_FLAGS,           [IDENTITY_BUILD] = CODE_OTHER_BUILD,
        [IDENTITY_DEFINITION] = CODE_OTHER_DEFINITION, [IDENTITY_METRIC] = CODE_OTHER_METRIC,
        [IDENTITY_LAYOUTS] = CODE_OTHER_LAYOUTS,       [IDENTITY_SPAN] = CODE_OTHER_SPAN,
        [IDENTITY_LIBRARIES] = CODE_OTHER_SOURCE};
    return own && usual && !text_equal(own, usual) ? NOTE(codes[part], "own", own, "usual", usual)
                                                   : NULL;
}
