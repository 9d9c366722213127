#include "harness/pair/lanes.h"

#include <stdlib.h>

#include "harness/sandbox/mounts.h"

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
    struct lane_folders folders = {xcalloc(count, sizeof(*folders.by_lane)), count, false};
    bool ok = !sides->origin->files.add_lanes ||
              sides->origin->files.add_lanes(sides, &folders, cpus, err);
    *lanes = (struct lanes){xcalloc(count, sizeof(*lanes->runners)), folders.by_lane, folders.count,
                            folders.are_unmounted};
    const struct runner *first = &platform->runner;
    for (size_t lane = 1; ok && lane < lanes->count; lane++)
        ok = first->ops->add_lane(first, &lanes->runners[lane],
                                  lanes_folders(lanes, lanes->are_unmounted ? 0 : lane), err);
    if (!ok)
        lanes_release(lanes);
    return ok;
}

const struct strlist *lanes_folders(const struct lanes *lanes, size_t lane)
{
    static const struct strlist none;
    return lane ? &lanes->folders[lane] : &none;
}

static void move_layers(struct launch *launches, size_t count, const struct strlist *folders)
{
    for (size_t i = 0; i < count; i++) {
        struct strlist *layers = &launches[i].view.layers;
        for (size_t j = 0; j < layers->count; j++)
            string_replace(&layers->items[j], mounts_real_path(folders, layers->items[j]));
    }
}

void lanes_adapt_job(const struct lanes *lanes, size_t lane, struct job *job)
{
    if (!lane || !lanes->are_unmounted)
        return;
    move_layers(job->launches, job->count, &lanes->folders[lane]);
    move_layers(job->clients, job->client_count, &lanes->folders[lane]);
    move_layers(job->checks, job->check_count, &lanes->folders[lane]);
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
