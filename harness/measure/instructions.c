#include "harness/measure/instructions.h"

#include "analysis/base/file.h"
#include "analysis/study/codes.h"
#include "harness/profile/callgrind.h"

enum { SLOWDOWN = 200 };

static char *output_folder(const struct trial *trial, size_t side)
{
    return path_join(trial->sides->origin->scratch(trial->sides, side), "fpab-counts");
}

bool instructions_count(struct profile_builder *builder, struct trial *trial, struct error *err)
{
    struct note **uncounted = &builder->profile.uncounted;
    AUTO_FREE char *valgrind = view_find_program(&trial->launches[0].view, NULL, NULL, "valgrind");
    if (!valgrind) {
        *uncounted = NOTE(CODE_VALGRIND_MISSING);
        return true;
    }
    struct launch wrapped[MAX_SIDES] = {0};
    struct pair_spec spec = {.stream = "counts",
                             .launches = wrapped,
                             .timeout_s = trial->workload->timeout_s * SLOWDOWN};
    AUTO(reply) reply = {0};
    uint8_t order[MAX_SIDES];
    bool ok = true;
    for (size_t side = 0; ok && side < trial->side_count; side++) {
        AUTO_FREE char *folder = output_folder(trial, side);
        ok = callgrind_wrap(&wrapped[side], &trial->launches[side], valgrind, folder, err);
    }
    ok = ok && trial_run(trial, &spec, &reply, order, err);
    for (size_t side = 0; ok && side < trial->side_count; side++)
        if (reply.outcomes[side].failure)
            note_replace(uncounted, note_because(NOTE(CODE_VALGRIND_FAILED),
                                                 note_copy(reply.outcomes[side].failure)));
    session_redact_note(trial->session, *uncounted);
    for (size_t side = 0; side < trial->side_count; side++) {
        AUTO_FREE char *folder = output_folder(trial, side);
        ok = ok && (*uncounted ||
                    callgrind_collect(builder, side, &trial->launches[side].view, folder, err));
        launch_release(&wrapped[side]);
    }
    return ok;
}
