#include "analysis/audit/stacks.h"

#include <stdlib.h>
#include <string.h>

const char *const object_kind_names[OBJECT_KINDS] = {
    "file", "jit", "vdso", "deleted", "other-namespace", "unreadable"};

bool id_set_add(struct id_set *set, size_t id)
{
    size_t at = 0;
    while (at < set->count && set->items[at] < id)
        at++;
    if (at < set->count && set->items[at] == id)
        return false;
    (void)ARRAY_PUSH(set->items, set->count);
    memmove(set->items + at + 1, set->items + at, (set->count - 1 - at) * sizeof(id));
    set->items[at] = id;
    return true;
}

void id_set_release(struct id_set *set)
{
    free(set->items);
}

void stack_group_release(struct stack_group *group)
{
    id_set_release(&group->through);
    id_set_release(&group->lacking);
    id_set_release(&group->hiding);
}

void stacks_release(struct stacks *stacks)
{
    for (size_t i = 0; i < stacks->object_count; i++) {
        struct stack_object *object = &stacks->objects[i];
        free(object->path);
        free(object->package);
        free(object->source);
        note_free_at(&object->sframe_refusal);
    }
    for (size_t i = 0; i < stacks->group_count; i++)
        stack_group_release(&stacks->groups[i]);
    for (size_t i = 0; i < UNWINDER_KINDS; i++)
        numbers_release(&stacks->slices[i]);
    free(stacks->objects);
    free(stacks->groups);
    free(stacks->command);
    free(stacks->failure);
    free(stacks->event);
}
