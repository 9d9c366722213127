#include "harness/pair/lanes.h"

#include <stdlib.h>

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
