#include "harness/exec/hurry.h"

/* The numbers at @address, each of the size that its program uses. */
struct counts {
    pid_t pid;
    uint64_t address;
    bool are_32_bit;
};

static bool read_count(const struct counts *counts, size_t index, int64_t *value)
{
    if (!counts->are_32_bit)
        return tracee_read(counts->pid, counts->address + index * sizeof(*value), value,
                           sizeof(*value));
    int32_t narrow = 0;
    bool ok =
        tracee_read(counts->pid, counts->address + index * sizeof(narrow), &narrow, sizeof(narrow));
    *value = narrow;
    return ok;
}

static void write_count(const struct counts *counts, size_t index, int64_t value)
{
    int32_t narrow = (int32_t)value;
    size_t size = counts->are_32_bit ? sizeof(narrow) : sizeof(value);
    tracee_write(counts->pid, counts->address + index * size,
                 counts->are_32_bit ? (const void *)&narrow : &value, size);
}

/* Multiplies @pairs pairs of numbers. Each pair is seconds and @parts of a second, or with 0 for
 * @parts two separate counts of ticks. */
static void multiply(const struct counts *counts, size_t pairs, int64_t parts)
{
    int64_t whole, fraction;
    for (size_t at = 0;
         at < 2 * pairs && read_count(counts, at, &whole) && read_count(counts, at + 1, &fraction);
         at += 2) {
        fraction *= HURRY_FACTOR;
        write_count(counts, at, whole * HURRY_FACTOR + (parts ? fraction / parts : 0));
        write_count(counts, at + 1, parts ? fraction % parts : fraction);
    }
}

void hurry_call(pid_t pid, const struct call *call)
{
    const struct counts counts = {pid, call->args[call->kind == CALL_TIMES ? 0 : 1],
                                  call->is_32_bit && call->kind != CALL_CPU_CLOCK_64};
    /* A call that failed has written nothing. */
    if (call->kind != CALL_TIMES && tracee_result(pid) != 0)
        return;
    if (call->kind == CALL_TIMES)
        multiply(&counts, 2, 0);
    else if (call->kind == CALL_USAGE)
        multiply(&counts, 2, 1000000);
    else
        multiply(&counts, 1, 1000000000);
}
