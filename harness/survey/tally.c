#include "harness/survey/tally.h"

void tally_add(struct tally *tally, const char *path, double samples)
{
    if (index_get(&tally->places, path) == NOT_INDEXED) {
        index_set(&tally->places, path, tally->paths.count);
        strlist_add(&tally->paths, path);
    }
    *numbers_slot(&tally->samples, index_get(&tally->places, path)) += samples;
}

void tally_release(struct tally *tally)
{
    strlist_release(&tally->paths);
    numbers_release(&tally->samples);
    index_release(&tally->places);
}
