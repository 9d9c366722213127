#include "analysis/audit/stacks.h"

#include <stdlib.h>

const char *const object_kind_names[OBJECT_KINDS] = {
    "file", "jit", "vdso", "deleted", "other-namespace", "unreadable"};

void stack_group_release(struct stack_group *group)
{
    numbers_release(&group->through);
    numbers_release(&group->lacking);
    numbers_release(&group->hiding);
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
