/* Sides that another tool ran. Only their samples exist, which analysis/import reads. */
#include "harness/sides/origin.h"

static bool check(struct supply *supply, const struct strlist *labels, struct side_facts *facts,
                  struct error *err)
{
    (void)labels, (void)facts;
    return error_set(err,
                     "cannot add to %s, whose samples were imported: take more with the tool that "
                     "made them, and import again",
                     supply->store->dir);
}

const struct origin origin_imported = {.supply.check = check};
