#include "harness/pair/save.h"

#include <math.h>

bool pair_save(const struct trial *trial, struct pair_run *run, struct error *err)
{
    struct series *series = &trial->record->series;
    size_t number = run->spec.number;
    run->pair.spent_s = series->spent_s;
    run->pair.has_own_turn = run->spec.turn_us != trial->record->turn_us;
    run->pair.turn_us = (uint32_t)run->spec.turn_us;
    for (size_t side = 0; side < run->reply.count; side++)
        run->pair.gauge_ns[side] = (uint32_t)fmin(run->reply.outcomes[side].gauge_ns, 1e9);
    bool was_lost = number < series->count, complete = true;
    if (was_lost)
        series->pairs[number] = run->pair;
    else
        series_add_pair(series, &run->pair);
    for (size_t side = 0; side < run->reply.count; side++)
        for (size_t i = 0; i < run->reply.outcomes[side].reading_count; i++) {
            const struct reading *reading = &run->reply.outcomes[side].readings[i];
            if (!reading->reason)
                series_set(series, number, reading->metric, side, reading->value);
            else
                complete =
                    complete && trial_lacks_metric(trial, reading->metric, reading->reason, err);
        }
    const struct store *store = &trial->session->store;
    return (was_lost ? store_series(store, trial->target, err)
                     : store_pair(store, trial->target->name, trial->record, err)) &&
           complete;
}
