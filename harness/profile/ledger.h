/* A profile while it is being filled. Its size depends on the code that ran, not on how long. */
#pragma once

#include "analysis/base/numbers.h"
#include "analysis/study/profile.h"
#include "analysis/study/series.h"

/* What makes a call tree searchable. */
struct branches {
    struct numbers first_child;
    struct numbers next_sibling;
};

struct ledger {
    struct profile profile;
    void *index; /* of the functions */
    struct branches branches[MAX_SIDES][2];
};

/* The number of a function, which is added if it is new. */
size_t ledger_function(struct ledger *ledger, const char *object, const char *name, bool rebuilt);
bool ledger_knows(const struct ledger *ledger, const char *object, const char *name);
struct function_side *ledger_entry(struct ledger *ledger, size_t function, size_t side);
/* Adds a stack of @count function numbers, innermost first. Once a tree is full, new stacks are
 * counted at their longest known part. */
void ledger_add_stack(struct ledger *ledger, size_t side, bool by_dwarf, const size_t *functions,
                      size_t count);
/* Drops the counts of functions that no report would show. */
void ledger_prune(struct ledger *ledger);
void ledger_release(struct ledger *ledger);
