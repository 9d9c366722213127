#include "analysis/study/side.h"

#include <stdlib.h>

#include "analysis/base/hash.h"
#include "analysis/base/text.h"

static const char *const origin_names[] = {"built", "command", "imported", "prebuilt", NULL};
const char *const frames_names[] = {"default", "off", "on", NULL};
const char *const commit_names[] = {"only", "base", "head", NULL};

/* clang-format off */
const struct record_type side_facts_type = RECORD_TYPE(side_facts,
    FIELD_OF(side_facts, origin, ENUM, origin_names),
    FIELD_OF(side_facts, commit, ENUM, commit_names),
    FIELD_OF(side_facts, frames, ENUM, frames_names),
    FIELD_OF(side_facts, leaf_frames, ENUM, frames_names),
    FIELD_OF(side_facts, library_frames, ENUM, frames_names),
    FIELD(side_facts, lto, BOOL),
    FIELD(side_facts, pgo, BOOL),
    FIELD(side_facts, bolt, BOOL),
    FIELD(side_facts, sframe, BOOL),
    FIELD(side_facts, compiler, STRING),
    FIELD(side_facts, cxx, STRING),
    FIELD(side_facts, flags, STRINGS),
    FIELD(side_facts, env, STRINGS));
/* clang-format on */

enum frames side_flag_frames(const char *flag)
{
    if (text_equal(flag, "-fno-omit-frame-pointer") || text_equal(flag, "-mbackchain"))
        return FRAMES_ON;
    if (text_equal(flag, "-fomit-frame-pointer") || text_equal(flag, "-mno-backchain"))
        return FRAMES_OFF;
    return FRAMES_DEFAULT;
}

void side_facts_add_flag(struct side_facts *side, const char *flag)
{
    if (side_flag_frames(flag))
        side->frames = side_flag_frames(flag);
    else if (text_equal(flag, "-mno-omit-leaf-frame-pointer"))
        side->leaf_frames = FRAMES_ON;
    else if (text_equal(flag, "-momit-leaf-frame-pointer"))
        side->leaf_frames = FRAMES_OFF;
    else
        strlist_add(&side->flags, flag);
}

void side_facts_add_variable(struct side_facts *side, const char *assignment)
{
    AUTO_FREE char *hex = hash_of_text(assignment);
    strlist_take(&side->env, xstrndup(hex, 12));
}

/* A word for each thing that @side sets beside frames, such as "pgo" or "-O3". */
static struct strlist side_facts_extras(const struct side_facts *side)
{
    const char *const words[] = {side->lto ? "lto" : NULL,
                                 side->pgo ? "pgo" : NULL,
                                 side->bolt ? "bolt" : NULL,
                                 side->sframe ? "sframe" : NULL,
                                 side->compiler,
                                 side->commit ? commit_names[side->commit] : NULL};
    struct strlist extras = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i])
            strlist_add(&extras, words[i]);
    if (side->cxx)
        strlist_take(&extras, xasprintf("cxx=%s", side->cxx));
    strlist_extend(&extras, &side->flags);
    for (size_t i = 0; i < side->env.count; i++)
        strlist_take(&extras, xasprintf("env:%s", side->env.items[i]));
    return extras;
}

bool side_facts_same_extras(const struct side_facts *a, const struct side_facts *b)
{
    AUTO(strlist) of_a = side_facts_extras(a);
    AUTO(strlist) of_b = side_facts_extras(b);
    return strlist_equal(&of_a, &of_b);
}

static bool side_facts_same_frames(const struct side_facts *a, const struct side_facts *b)
{
    return a->frames == b->frames && a->leaf_frames == b->leaf_frames &&
           a->library_frames == b->library_frames;
}

bool side_facts_equal(const struct side_facts *a, const struct side_facts *b)
{
    return a->origin == b->origin && side_facts_same_frames(a, b) && side_facts_same_extras(a, b);
}

bool side_facts_is_plain(const struct side_facts *side)
{
    return side_facts_same_extras(side, &(struct side_facts){0});
}

static void hash_side(struct hash *hash, const struct side_facts *side)
{
    AUTO(strlist) words = side_facts_extras(side);
    STRLIST_ADD(&words, origin_names[side->origin], frames_names[side->frames],
                frames_names[side->leaf_frames], frames_names[side->library_frames]);
    hash_add_list(hash, &words);
}

char *side_facts_comparison_key(const struct side_facts *baseline, const struct side_facts *side)
{
    struct hash hash;
    hash_init(&hash);
    hash_side(&hash, baseline);
    hash_side(&hash, side);
    AUTO_FREE char *hex = hash_finish(&hash);
    return xstrndup(hex, 12);
}

void side_facts_release(struct side_facts *side)
{
    record_release(&side_facts_type, side);
}

const struct record_type factorial_type =
    RECORD_TYPE(factorial, FIELD(factorial, other, COUNT), FIELD(factorial, baseline_plus, COUNT),
                FIELD(factorial, other_plus, COUNT), FIELD(factorial, addition, NAME));

/* What @larger sets beyond all that @side does, or NULL. */
static char *addition_to(const struct side_facts *side, const struct side_facts *larger)
{
    AUTO(strlist) before = side_facts_extras(side);
    AUTO(strlist) after = side_facts_extras(larger);
    AUTO(strlist) added = {0};
    size_t kept = 0;
    for (size_t i = 0; i < after.count; i++)
        if (kept < before.count && text_equal(after.items[i], before.items[kept]))
            kept++;
        else
            strlist_add(&added, after.items[i]);
    return side_facts_same_frames(side, larger) && kept == before.count && added.count
               ? strlist_join(&added, " ")
               : NULL;
}

/* Describes the addition for a reader, to whom the hash of a variable says nothing. */
static char *describe_addition(struct side_facts side, struct side_facts larger)
{
    bool has_variables = larger.env.count > side.env.count;
    side.env = larger.env = (struct strlist){0};
    AUTO_FREE char *rest = addition_to(&side, &larger);
    if (!has_variables)
        return xstrdup(rest);
    return rest ? xasprintf("%s with its env", rest) : xstrdup("the added env");
}

struct factorial *factorial_find(const struct side_facts *sides, size_t count)
{
    for (size_t plus = 1; plus < count; plus++) {
        AUTO_FREE char *addition = addition_to(&sides[0], &sides[plus]);
        for (size_t other = 1; addition && other < count; other++)
            for (size_t both = 1; both < count; both++) {
                AUTO_FREE char *same = addition_to(&sides[other], &sides[both]);
                if (other == plus || both == plus || !text_equal(same, addition))
                    continue;
                AUTO_FREE char *words = describe_addition(sides[0], sides[plus]);
                return factorial_new(other, plus, both, words);
            }
    }
    return NULL;
}

struct factorial *factorial_new(size_t other, size_t baseline_plus, size_t other_plus,
                                const char *addition)
{
    struct factorial *factorial = xcalloc(1, sizeof(*factorial));
    *factorial = (struct factorial){other, baseline_plus, other_plus, xstrdup(addition)};
    return factorial;
}

void factorial_free(struct factorial *factorial)
{
    if (factorial)
        free(factorial->addition);
    free(factorial);
}
