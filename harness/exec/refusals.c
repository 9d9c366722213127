#include "harness/exec/refusals.h"

#include <stdlib.h>

#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/process/process.h"

enum { MAX_REFUSALS = 1000, MAX_WARNINGS = 3 };

struct refusal {
    struct note *note;
    pid_t process;
    bool process_failed;
};

void refusals_add(struct refusals *refusals, pid_t pid, struct note *note)
{
    pid_t process = process_status(pid, "Tgid");
    for (size_t i = 0; i < refusals->count; i++)
        if (refusals->items[i].process == process && note_is(refusals->items[i].note, note->code)) {
            note_replace(&refusals->items[i].note, note);
            return;
        }
    if (refusals->count < MAX_REFUSALS)
        *ARRAY_PUSH(refusals->items, refusals->count) = (struct refusal){note, process, false};
    else
        note_free_at(&note);
}

void refusals_withdraw(struct refusals *refusals, const char *address)
{
    strlist_add(&refusals->own_addresses, address);
    size_t kept = 0;
    for (size_t i = 0; i < refusals->count; i++)
        if (text_equal(note_detail(refusals->items[i].note, "address"), address))
            note_free_at(&refusals->items[i].note);
        else
            refusals->items[kept++] = refusals->items[i];
    refusals->count = kept;
}

void refusals_note_failure(struct refusals *refusals, pid_t pid)
{
    for (size_t i = 0; i < refusals->count; i++)
        refusals->items[i].process_failed |= refusals->items[i].process == pid;
}

static const struct refusal *find_fatal(const struct refusals *refusals)
{
    const struct refusal *found = NULL;
    for (size_t i = 0; i < refusals->count; i++)
        if (refusals->items[i].process_failed &&
            (!found || found->process == refusals->items[i].process))
            found = &refusals->items[i];
    return found;
}

bool refusals_ended_a_process(const struct refusals *refusals)
{
    return find_fatal(refusals) != NULL;
}

const struct note *refusals_cause(const struct refusals *refusals)
{
    const struct refusal *fatal = find_fatal(refusals);
    return fatal ? fatal->note : refusals->count ? refusals->items[refusals->count - 1].note : NULL;
}

void refusals_warn(const struct refusals *refusals, struct notes *warnings)
{
    for (size_t i = 0; i < refusals->count && warnings->count < MAX_WARNINGS; i++)
        notes_add(warnings,
                  note_because(NOTE(CODE_SANDBOX_ENDURED), note_copy(refusals->items[i].note)));
}

void refusals_release(struct refusals *refusals)
{
    for (size_t i = 0; i < refusals->count; i++)
        note_free_at(&refusals->items[i].note);
    free(refusals->items);
    strlist_release(&refusals->own_addresses);
    *refusals = (struct refusals){0};
}
