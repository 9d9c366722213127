#include "harness/layout/shift.h"

#include <math.h>

#include "harness/inspect/symbols.h"

enum { PAGE = 4096 };

/* A few functions share a section, or have one that their source names. */
static const double min_share = 0.9;

struct numbers shift_functions(const char *path)
{
    struct numbers starts = {0};
    AUTO(image) image = IMAGE_INIT;
    struct error unreadable;
    if (!image_open(&image, path, &unreadable))
        return starts;
    AUTO(unwind) unwind = {0};
    AUTO(symbols) symbols = {.debug = IMAGE_INIT};
    unwind_init(&unwind, &image);
    symbols_init(&symbols, &image, &unwind);
    for (struct section s = {0}; image_next_section(&image, &s);)
        for (size_t i = 0, count = section_has_functions(&s) ? symbols.count : 0; i < count; i++)
            if (symbols.items[i].range.start - s.header.sh_addr < s.header.sh_size)
                numbers_add(&starts, (double)symbols.items[i].range.start);
    return starts;
}

static bool mostly(const struct numbers *plain, const struct numbers *other,
                   const struct pieces *pieces, bool gaps)
{
    double rebuilt = 0, changed = 0;
    for (size_t i = 0; plain->count == other->count && i + gaps < plain->count; i++) {
        const char *input;
        if (provenance_at(pieces, (uint64_t)plain->items[i], &input) != MADE_REBUILT)
            continue;
        double moved = other->items[i] - plain->items[i];
        rebuilt++;
        changed +=
            gaps ? other->items[i + 1] - plain->items[i + 1] > moved : fmod(moved, PAGE) != 0;
    }
    return plain->count && plain->count == other->count && changed >= min_share * rebuilt;
}

bool shift_made_gaps(const struct numbers *plain, const struct numbers *padded,
                     const struct pieces *pieces)
{
    return mostly(plain, padded, pieces, true);
}

bool shift_moved_all(const struct numbers *plain, const struct numbers *led,
                     const struct pieces *pieces)
{
    return mostly(plain, led, pieces, false);
}
