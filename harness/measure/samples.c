/* The pairs of a trial that count: what varies between them, and how they are stored. */
#include <math.h>

#include "analysis/base/rng.h"
#include "analysis/study/codes.h"
#include "analysis/study/draws.h"
#include "harness/pair/trial.h"
#include "harness/sandbox/pages.h"

struct trial_pair trial_sample(uint64_t turn_us, size_t number)
{
    return (struct trial_pair){.spec = {.mode = turn_us ? JOB_LOCKSTEP : JOB_SEQUENTIAL,
                                        .turn_us = turn_us,
                                        .stream = SAMPLES_STREAM,
                                        .number = number}};
}

static void find_offsets(const struct trial *trial, struct trial_pair *taken)
{
    struct pair *pair = &taken->pair;
    for (size_t side = 0; pair->layout != DEFAULT_LAYOUT && side < trial->side_count; side++) {
        const struct side_record *own = &trial->record->sides[side];
        for (size_t i = 0; i < own->hot_count && i < MAX_HOT_FUNCTIONS; i++) {
            double address =
                trial->sides->origin->locate(trial->sides, side, taken->spec.draw, &own->hot[i]);
            pair->has_offsets = !isnan(address);
            if (!pair->has_offsets)
                return;
            pair->offsets[side] |= (uint32_t)((uint64_t)address / 16 % 4) << 2 * i;
        }
    }
}

/* The files that cannot change sides change their place in memory instead. */
static void move_files(struct trial *trial, size_t lane, uint64_t seed)
{
    AUTO(strlist) paths = inputs_that_stay(&trial->inputs, lanes_folders(trial->lanes, lane));
    if (!lane)
        strlist_extend(&paths, &trial->lone_files);
    const char *fixed = pages_move(&paths, seed);
    if (!fixed || notes_find(&trial->record->warnings, CODE_MEMORY_FIXED))
        return;
    bool own;
    AUTO_FREE char *name = NULL;
    for (size_t side = 0; side < trial->side_count && (!side || !own); side++)
        string_replace(&name, trial_name_file(trial, side, fixed, &own));
    trial_warn(trial, NOTE(CODE_MEMORY_FIXED, "path", name));
}

bool trial_take_samples(struct trial *trial, struct trial_pair *pairs, size_t count,
                        struct error *err)
{
    uint64_t seed = draws_seed(trial->session->study.plan.seed, trial->label, "inputs");
    double start = session_now(trial->session);
    for (size_t lane = 0; lane < count; lane++) {
        if (!trial_enter(trial, (struct seat){lane, pairs[lane].spec.draw}, err))
            return false;
        inputs_compare(&trial->inputs);
        inputs_deal(&trial->inputs, lanes_folders(trial->lanes, lane), seed,
                    pairs[lane].spec.number);
        move_files(trial, lane, rng_derive(seed, "pages", pairs[lane].spec.number));
        find_offsets(trial, &pairs[lane]);
    }
    if (!trial_run_lanes(trial, pairs, count, err))
        return false;
    trial->pair_s = (session_now(trial->session) - start) / (double)count;
    return true;
}

bool trial_keep_sample(struct trial *trial, struct trial_pair *pair, struct error *err)
{
    struct workload_record *record = trial->record;
    size_t number = pair->spec.number;
    AUTO_FREE char *name = xasprintf("%zu", number);
    if (!trial_accept_pair(trial, pair, "round", name))
        return true;
    pair->pair.spent_s = record->series.spent_s;
    for (size_t side = 0; side < pair->reply.count; side++)
        pair->pair.gauge_ns[side] = (uint32_t)fmin(pair->reply.outcomes[side].gauge_ns, 1e9);
    bool was_lost = number < record->series.count;
    if (was_lost)
        record->series.pairs[number] = pair->pair;
    else
        series_add_pair(&record->series, &pair->pair);
    for (size_t side = 0; side < pair->reply.count; side++)
        for (size_t i = 0; i < pair->reply.outcomes[side].reading_count; i++) {
            const struct reading *reading = &pair->reply.outcomes[side].readings[i];
            if (!reading->reason)
                series_set(&record->series, number, reading->metric, side, reading->value);
            else if (trial_is_live(trial))
                trial_note_absence(trial, reading->metric, reading->reason);
        }
    const struct store *store = &trial->session->store;
    return was_lost ? store_series(store, trial->target, err)
                    : store_pair(store, trial->target->name, record, err);
}

void trial_drop_early(struct trial *trial, size_t first)
{
    while (trial->early_count > first)
        reply_release(&trial->early[--trial->early_count].reply);
}
