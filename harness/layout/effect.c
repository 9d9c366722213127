#include "harness/layout/effect.h"

#include <math.h>
#include <stdlib.h>

#include "harness/inspect/object_code.h"
#include "harness/inspect/symbols.h"
#include "harness/layout/linker.h"

/* A layout must move this share of the functions. Others may share a section, or name one. */
static const double min_share = 0.9;
/* Less will do after ld -r, which joins sections of one name and hides which code is assembly. */
static const double min_joined_share = 0.5;

void addresses_release(struct addresses *addresses)
{
    free(addresses->items);
}

struct addresses addresses_of_functions(const char *path)
{
    struct addresses starts = {0};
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
                *ARRAY_PUSH(starts.items, starts.count) = symbols.items[i].range.start;
    return starts;
}

int64_t effect_shift(const struct effect *effect, size_t index)
{
    return (int64_t)(effect->moved->items[index] - effect->plain->items[index]);
}

enum sign { GAP_FOLLOWS, MOVES_IN_PAGE };

/* Returns the share of the rebuilt functions that show the @sign. */
static double share_with(const struct effect *effect, enum sign sign)
{
    size_t count = effect->plain->count, rebuilt = 0, changed = 0;
    if (!count || effect->moved->count != count)
        return 0;
    for (size_t i = 0; i < count - (sign == GAP_FOLLOWS); i++) {
        const char *input;
        if (provenance_at(&effect->link->pieces, effect->plain->items[i], &input) != MADE_REBUILT)
            continue;
        int64_t shift = effect_shift(effect, i);
        rebuilt++;
        changed += sign == GAP_FOLLOWS ? effect_shift(effect, i + 1) > shift : shift % PAGE != 0;
    }
    return rebuilt ? (double)changed / (double)rebuilt : 1;
}

static void note_joined(void *context, const char *member, const struct image *object)
{
    (void)member;
    *(bool *)context |= compile_facts_of(object).joined;
}

bool effect_check_gaps(const struct effect *effect, struct error *err)
{
    double share = share_with(effect, GAP_FOLLOWS);
    const struct strlist *objects = &effect->link->objects;
    bool joined = false;
    struct error no_object; /* such an input has nothing that was joined */
    for (size_t i = 0; share < min_share && i < objects->count; i++)
        object_code_each(objects->items[i], note_joined, &joined, &no_object);
    return share >= (joined ? min_joined_share : min_share) ||
           error_set(err,
                     "the gaps show after only %.0f%% of its functions in the linked file "
                     "(link with GNU ld)",
                     floor(100 * share));
}

double effect_offset_share(const struct effect *effect)
{
    return share_with(effect, MOVES_IN_PAGE);
}
