#include "analysis/study/change.h"

#include "analysis/base/text.h"

const char *const base_choice_names[] = {"named",     "branching",   "ahead",
                                         "unrelated", "history_cut", NULL};
const char *const uncommitted_names[] = {"none", "measured", "left_out", NULL};
static const char *const framing_names[] = {"absent",   "needless", "present",
                                            "untabled", "missing",  NULL};

/* clang-format off */
const struct record_type code_change_type = RECORD_TYPE(code_change,
    FIELD(code_change, base_ref, NAME),
    FIELD(code_change, head_ref, STRING),
    FIELD(code_change, base, NAME),
    FIELD(code_change, head, NAME),
    FIELD_OF(code_change, base_choice, ENUM, base_choice_names),
    FIELD_OF(code_change, uncommitted, ENUM, uncommitted_names),
    FIELD(code_change, max_slowdown_pct, NUMBER),
    FIELD(code_change, time_limit_s, NUMBER),
    FIELD(code_change, workloads, COUNT));

static const struct record_type function_build_type = RECORD_TYPE(function_build,
    FIELD_OF(function_build, framing, ENUM, framing_names),
    FIELD(function_build, assembly, BOOL),
    FIELD(function_build, bytes, COUNT),
    FIELD(function_build, code_sha256, STRING),
    FIELD(function_build, samples, NUMBERS));

static const struct record_type changed_function_type = RECORD_TYPE(changed_function,
    FIELD(changed_function, name, NAME),
    FIELD(changed_function, source, STRING),
    FIELD_LIST(changed_function, sides, side_count, &function_build_type));

const struct record_type changed_functions_type = RECORD_TYPE(changed_functions,
    FIELD_LIST(changed_functions, items, count, &changed_function_type),
    FIELD(changed_functions, unnamed_missing, NUMBERS),
    FIELD(changed_functions, samples, NUMBERS),
    FIELD(changed_functions, sampling_s, NUMBER),
    FIELD_NOTE(changed_functions, unsampled));
/* clang-format on */

struct changed_function *changed_functions_add(struct changed_functions *functions,
                                               const char *name)
{
    struct changed_function *function = ARRAY_PUSH(functions->items, functions->count);
    *function = (struct changed_function){
        xstrdup(name), NULL, xcalloc(CHANGE_SIDES, sizeof(*function->sides)), CHANGE_SIDES};
    return function;
}

void changed_functions_drop_last(struct changed_functions *functions)
{
    record_release(&changed_function_type, &functions->items[--functions->count]);
}

bool changed_function_differs(const struct changed_function *function)
{
    for (size_t side = BASE_OMIT; side <= BASE_FP; side++) {
        const struct function_build *base = &function->sides[side], *head = base + HEAD_OMIT;
        if (base->framing != head->framing || base->bytes != head->bytes ||
            (base->code_sha256 && head->code_sha256 &&
             !text_equal(base->code_sha256, head->code_sha256)))
            return true;
    }
    return false;
}

bool changed_functions_are_whole(const struct changed_functions *functions)
{
    for (size_t i = 0; i < functions->count; i++)
        if (functions->items[i].side_count != CHANGE_SIDES)
            return false;
    return true;
}
