#include "harness/pair/lanes.h"

#include <stdlib.h>

static const double review_interval_s = 2, retry_after_s = 30;
/* A busy process that shares one lane's CPU delays that lane for half of the time. */
static const double max_contended_share = 0.25;

void lane_use_review(struct lane_use *use, double now_s)
{
    double span_s = now_s - use->since_s;
    if (span_s < review_interval_s)
        return;
    if (use->contended_s > max_contended_share * span_s) {
        use->count -= use->count > 1;
        use->narrowed_s = now_s;
    } else if (use->count < use->most && now_s - use->narrowed_s > retry_after_s) {
        use->count++;
    }
    use->since_s = now_s;
    use->contended_s = 0;
}

bool lanes_open(struct lanes *lanes, size_t count, struct platform *platform, struct sides *sides,
                const cpu_set_t *cpus, struct error *err)
{
    *lanes = (struct lanes){xcalloc(count, sizeof(*lanes->runners)),
                            xcalloc(count, sizeof(*lanes->folders)), count};
    const struct runner *first = &platform->runner;
    bool ok = !sides->origin->files.add_lanes ||
              sides->origin->files.add_lanes(sides, lanes->folders, count, cpus, err);
    for (size_t lane = 1; ok && lane < count; lane++)
        ok = first->ops->add_lane(first, &lanes->runners[lane], &lanes->folders[lane], err);
    if (!ok)
        lanes_release(lanes);
    return ok;
}

const struct strlist *lanes_folders(const struct lanes *lanes, size_t lane)
{
    static const struct strlist none;
    return lane ? &lanes->folders[lane] : &none;
}

void lanes_release(struct lanes *lanes)
{
    for (size_t lane = 1; lane < lanes->count; lane++) {
        runner_release(&lanes->runners[lane]);
        strlist_release(&lanes->folders[lane]);
    }
    free(lanes->runners);
    free(lanes->folders);
    *lanes = (struct lanes){0};
}
