/* Unwinds a sample's copy of the stack by SFrame alone: it stops where a function has none. */
#include "harness/profile/unwinder.h"

/* aarch64 keeps a return address's signature above these. */
enum { ADDRESS_BITS = 48 };

/* SFrame restores these registers alone, so the others are known only in the sampled frame. */
struct frame {
    uint64_t pc, stack, frame, cfa;
    bool sampled;
};

static bool follow(const struct unwind_rule *rule, const struct frame *frame,
                   struct stack_copy *copy, uint64_t *value)
{
    if (rule->base == BASE_CFA)
        *value = frame->cfa;
    else if (rule->base == copy->arch->stack_register)
        *value = frame->stack;
    else if (rule->base == copy->arch->frame_register)
        *value = frame->frame;
    else if (rule->base < 0 || !frame->sampled || !stack_copy_register(copy, rule->base, value))
        return false;
    *value += (uint64_t)rule->offset;
    return !rule->loads || stack_copy_read(copy, *value, value);
}

static bool step(struct frame *frame, struct unwind_row row, struct stack_copy *copy)
{
    if (row.return_address.base == BASE_SAME)
        row.return_address.base = copy->arch->link_register;
    if (row.frame.base == BASE_SAME)
        row.frame.base = copy->arch->frame_register;
    struct frame caller = {0};
    if (row.outermost || !follow(&row.cfa, frame, copy, &frame->cfa) ||
        !follow(&row.return_address, frame, copy, &caller.pc))
        return false;
    /* As GCC leaves a realigned frame, the rule is stale, and the register is restored already. */
    if (!follow(&row.frame, frame, copy, &caller.frame))
        caller.frame = frame->frame;
    if (row.signed_return)
        caller.pc &= ((uint64_t)1 << ADDRESS_BITS) - 1;
    caller.stack = frame->cfa;
    *frame = caller;
    return true;
}

static void walk(void *state, struct backtrace *trace, const struct process *process,
                 const struct sampling *sampling, const struct perf_record *sample)
{
    (void)state;
    struct stack_copy copy = {.arch = sampling->arch, .sample = sample};
    struct frame frame = {.sampled = true};
    bool going = sample->registers && stack_copy_register(&copy, SAMPLED_PC, &frame.pc) &&
                 stack_copy_register(&copy, copy.arch->stack_register, &frame.stack) &&
                 stack_copy_register(&copy, copy.arch->frame_register, &frame.frame);
    /* A return address may lie just past the end of the function that made the call. */
    for (bool exact = true; going && trace->count < MAX_FRAMES;) {
        struct site site = process_locate(process, frame.pc - !exact);
        if (!site.object)
            break;
        if (site_is_main(&site))
            trace->goal = trace->count;
        trace->addresses[trace->count] = frame.pc;
        trace->sites[trace->count++] = site;
        struct unwind_row row;
        going = sframe_row_at(&site.object->sframe, &row, site.address) && step(&frame, row, &copy);
        exact = going && row.signal;
    }
    trace->needed_bytes = copy.needed_bytes;
    trace->truncated = copy.ran_out && sample->stack_is_full && trace->goal == SIZE_MAX;
    trace->beyond = trace->truncated ? "[truncated]" : trace->count ? NULL : "[unknown]";
}

static uint64_t table_bytes(const struct object *object)
{
    return object->sframe.bytes;
}

const struct unwinder unwinder_sframe = {.walk = walk, .table_bytes = table_bytes};
