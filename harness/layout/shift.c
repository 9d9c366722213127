#include "harness/layout/shift.h"

#include <math.h>

#include "harness/inspect/symbols.h"

enum { PAGE = 4096 };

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

static double share(const struct numbers *plain, const struct numbers *other,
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
    if (!plain->count || plain->count != other->count)
        return 0;
    return rebuilt > 0 ? changed / rebuilt : 1;
}

double shift_gap_share(const struct numbers *plain, const struct numbers *padded,
                       const struct pieces *pieces)
{
    return share(plain, padded, pieces, true);
}

double shift_moved_share(const struct numbers *plain, const struct numbers *led,
                         const struct pieces *pieces)
{
    return share(plain, led, pieces, false);
}
