/* Sides that are ready commands, and run as they are in the current folder. */
#include "analysis/study/codes.h"
#include "harness/builder/origin.h"

static bool check(struct builder *builder, const struct strlist *labels, struct side_facts *facts,
                  struct error *err)
{
    (void)builder, (void)err;
    for (size_t side = 0; side < labels->count; side++)
        facts[side].origin = ORIGIN_COMMAND;
    return true;
}

static struct note *vary_layout(struct sides *sides, struct workload_record *record,
                                size_t workload)
{
    (void)sides, (void)record, (void)workload;
    return NOTE(CODE_NOTHING_TO_RELINK);
}

const struct origin origin_command = {.check = check, .vary_layout = vary_layout};
