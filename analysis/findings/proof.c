#include "analysis/findings/proof.h"

#include <inttypes.h>

#include "analysis/base/text.h"

#define BYPASS_ADVICE                                                                              \
    "the build must call the compiler as $CC or by a plain name such as gcc, and must not reuse "  \
    "objects that came with the source"

static enum proof_status judge_mapped(const struct proof_side *side, char **reason)
{
    const struct side_record *record = side->record;
    const struct object_record *unknown = NULL;
    size_t rebuilt = 0;
    for (size_t i = 0; i < record->object_count; i++) {
        const struct object_record *object = &record->objects[i];
        if (object->shadows_rebuilt) {
            *reason = xasprintf("'%s' loaded the system's %s, not the rebuilt library: set "
                                "LD_LIBRARY_PATH in the workload's env to the folder under $BUILD "
                                "that holds it",
                                side->variant, object->path);
            return PROOF_INVALID;
        }
        rebuilt += object->rebuilt && !object->library;
        if (object->rebuilt && object->census.unknown)
            unknown = object;
    }
    if (!rebuilt && record->sampled) {
        *reason = xstrdup("tracing is not allowed here, and polling saw no rebuilt code");
        return PROOF_UNPROVEN;
    }
    if (!rebuilt) {
        *reason = xasprintf("no rebuilt code ran under '%s': name the program by its path in the "
                            "build, as in ./prog",
                            side->variant);
        return PROOF_INVALID;
    }
    /* A library of data alone has no unwind tables, and hides nothing. */
    struct census total = side_record_total(record, unknown ? unknown->library : NULL);
    if (unknown &&
        (!census_functions(&total) || unknown->census.code_bytes * 10 > total.code_bytes)) {
        *reason = xasprintf("cannot tell for %s: %s", unknown->path, unknown->census.unknown);
        return PROOF_UNPROVEN;
    }
    return PROOF_PROVEN;
}

static const struct census *find_census(const struct side_record *record, const char *path)
{
    for (size_t i = 0; i < record->object_count; i++)
        if (record->objects[i].rebuilt && text_equal(record->objects[i].path, path))
            return &record->objects[i].census;
    return NULL;
}

/* Assembly, start-up code and variable-length arrays defy either flag, so no count is ever
 * zero. A flag missed an object if much of it stayed as the other flag makes it. */
static const char *flag_missed(const struct census *kept, const struct census *omitted)
{
    uint64_t functions = census_functions(kept);
    if (kept->reused >= 3 && kept->reused * 5 > functions && kept->reused * 2 > omitted->reused)
        return "many of its functions reuse the register even where it should be kept";
    if (omitted->framed >= 8 && omitted->framed * 2 > functions &&
        omitted->framed * 2 > kept->framed)
        return "most of its functions have a frame even where it should be omitted";
    return NULL;
}

static char *judge_contrast(const struct proof_side *kept, const struct proof_side *omitted,
                            const char *library)
{
    struct census with = side_record_total(kept->record, library);
    struct census without = side_record_total(omitted->record, library);
    if (with.framed <= without.framed)
        return xasprintf(PROOF_FLAG_MISSED " (%" PRIu64 " functions "
                                           "have a frame in '%s', %" PRIu64
                                           " in '%s'): " BYPASS_ADVICE,
                         with.framed, kept->variant, without.framed, omitted->variant);
    for (size_t i = 0; i < kept->record->object_count; i++) {
        const struct object_record *object = &kept->record->objects[i];
        const struct census *other = find_census(omitted->record, object->path);
        const char *sign = other && !object->prebuilt_code && text_equal(object->library, library)
                               ? flag_missed(&object->census, other)
                               : NULL;
        if (sign)
            return xasprintf(PROOF_FLAG_MISSED " in %s (%s): " BYPASS_ADVICE, object->path, sign);
    }
    return NULL;
}

/* Where no other side tells what it would look like without the flag. */
static char *judge_alone(const struct proof_side *side, enum frame_intent intent,
                         const char *library)
{
    struct census total = side_record_total(side->record, library);
    for (size_t i = 0; i < side->record->object_count; i++)
        if (side->record->objects[i].prebuilt_code &&
            text_equal(side->record->objects[i].library, library))
            return NULL;
    const struct census unknown = {0};
    const char *sign = intent == FRAMES_KEPT ? flag_missed(&total, &unknown) : NULL;
    return sign ? xasprintf(PROOF_FLAG_MISSED " in '%s' (%s): " BYPASS_ADVICE, side->variant, sign)
                : NULL;
}

static char *judge_part(const struct proof_side *baseline, const struct proof_side *other,
                        const char *library)
{
    enum frame_intent intent = library ? other->library_intent : other->intent;
    enum frame_intent first = library ? baseline->library_intent : baseline->intent;
    /* Other flags can change the code in any way, so only two builds of one variant must agree. */
    if (intent == FRAMES_UNSAID || first == FRAMES_UNSAID ||
        (intent == first && !text_equal(baseline->variant, other->variant))) {
        char *reason = judge_alone(other, intent, library);
        return reason ? reason : judge_alone(baseline, first, library);
    }
    if (intent != first)
        return intent == FRAMES_KEPT ? judge_contrast(other, baseline, library)
                                     : judge_contrast(baseline, other, library);
    struct census a = side_record_total(baseline->record, library),
                  b = side_record_total(other->record, library);
    if (a.framed == b.framed && a.reused == b.reused)
        return NULL;
    return xasprintf("two builds of '%s' differ in their frames: make the build repeatable",
                     other->variant);
}

/* The package and each library must bear the flag out for themselves. */
static char *judge_pair(const struct proof_side *baseline, const struct proof_side *other)
{
    char *reason = judge_part(baseline, other, NULL);
    for (size_t i = 0; i < other->record->object_count && !reason; i++) {
        const char *library = other->record->objects[i].library;
        AUTO_FREE char *why = library ? judge_part(baseline, other, library) : NULL;
        reason = why ? xasprintf("in the library '%s', %s", library, why) : NULL;
    }
    return reason;
}

enum proof_status proof_judge(const struct proof_side *sides, size_t count, char **reason)
{
    *reason = NULL;
    enum proof_status worst = PROOF_PROVEN;
    for (size_t i = 0; i < count && worst != PROOF_INVALID; i++) {
        char *why = NULL;
        enum proof_status status = judge_mapped(&sides[i], &why);
        if (status != PROOF_PROVEN) {
            worst = status;
            string_replace(reason, why);
        }
    }
    for (size_t i = 1; i < count && worst == PROOF_PROVEN; i++) {
        *reason = judge_pair(&sides[0], &sides[i]);
        if (*reason)
            worst = PROOF_INVALID;
    }
    return worst;
}
