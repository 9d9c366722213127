#include "analysis/audit/frames.h"

#include <sys/param.h>

#include "analysis/study/codes.h"

const char *const answer_names[] = {"unknown", "yes", "no", "mixed", NULL};

/* Start-up code and the compiler's own library put one or two frameless functions into any file. */
enum { MIN_ACCUSING = 3 };
/* A library of data alone has no more code than this, and needs no tables. */
enum { START_UP_BYTES = 400 };
/* These allow for assembly that is not recognised, and for forced frames that are not. */
static const double max_lacking_share = 0.1, max_forced_share = 0.25;
/* Tables that cover less than the first share belong to some library that was linked in. A "yes"
 * needs the second share, which is low because assembly without tables can fill much of a file. */
static const double min_covered_share = 0.2, min_covered_for_yes = 0.5;
/* Start-up code makes a few calls, and a compiled function about this many. */
enum { START_UP_CALLS = 8, CALLS_PER_FUNCTION = 2 };

enum answer answer_join(enum answer a, enum answer b)
{
    return !a || a == b ? b : !b ? a : ANSWER_MIXED;
}

static enum answer unknown(struct note **why, struct note *reason)
{
    *why = reason;
    return ANSWER_UNKNOWN;
}

static uint64_t count_kept(const struct census *census, const struct census_signs *signs)
{
    return census->framed - MIN(signs->forced, census->framed);
}

static uint64_t count_lacking(const struct census *census, const struct census_signs *signs)
{
    return census->reused - MIN(signs->handwritten, census->reused) + signs->bare;
}

/* Some hand-written functions look compiled. Those are excused if far more plainly are not. */
static bool is_assembly(const struct census *census, const struct census_signs *signs)
{
    return signs->only_assembly ||
           (!count_kept(census, signs) && signs->handwritten > 2 * count_lacking(census, signs));
}

static bool lacks_few(uint64_t framed, uint64_t lacking)
{
    return (double)lacking <= max_lacking_share * (double)(framed + lacking);
}

bool frames_flag_changes(const struct census *census, const struct census_signs *signs)
{
    return !is_assembly(census, signs) &&
           !lacks_few(count_kept(census, signs), count_lacking(census, signs));
}

static bool is_covered(const struct census *census, const struct census_signs *signs, double share)
{
    return (double)(signs->covered_bytes + signs->go_bytes) >= share * (double)census->code_bytes;
}

bool frames_has_unseen_functions(const struct census *census, const struct census_signs *signs)
{
    uint64_t calls = signs->uncovered_calls - MIN(signs->uncovered_calls, START_UP_CALLS);
    return !signs->only_assembly &&
           !lacks_few(census_functions(census), calls / CALLS_PER_FUNCTION);
}

bool frames_lack_tables(const struct census *census, const struct census_signs *signs)
{
    return frames_has_unseen_functions(census, signs) ||
           (!is_covered(census, signs, min_covered_for_yes) &&
            census->code_bytes - signs->covered_bytes > 2 * START_UP_BYTES);
}

enum answer frames_judge(const struct census *census, const struct census_signs *signs,
                         struct note **why)
{
    *why = NULL;
    if (signs->tables_damaged)
        return unknown(why, NOTE(CODE_FILE_UNREADABLE, "message", "its unwind tables are damaged"));
    if (note_is(census->unknown, CODE_NO_UNWIND_TABLES) && census->code_bytes &&
        census->code_bytes < START_UP_BYTES)
        return unknown(why, NOTE(CODE_TOO_FEW_FUNCTIONS));
    if (census->unknown)
        return unknown(why, note_copy(census->unknown));
    uint64_t framed = count_kept(census, signs), lacking = count_lacking(census, signs);
    if (is_assembly(census, signs))
        return unknown(why, NOTE(CODE_ASSEMBLY));
    bool accused = lacking >= MIN_ACCUSING && !lacks_few(framed, lacking);
    if (frames_lack_tables(census, signs) &&
        (!accused || !is_covered(census, signs, min_covered_share)))
        return unknown(why, NOTE(CODE_FEW_UNWIND_TABLES));
    if (lacking < MIN_ACCUSING && framed <= MIN_ACCUSING * lacking)
        return unknown(why, NOTE(CODE_TOO_FEW_FUNCTIONS));
    if (!accused)
        return ANSWER_YES;
    return (double)framed <= max_forced_share * (double)(framed + lacking) ? ANSWER_NO
                                                                           : ANSWER_MIXED;
}
