#include "harness/profile/unwinder_dwarf.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { POPPED_BYTES = 256 };

struct unwinder {
    Dwfl *dwfl;
    const struct arch *arch;
    /* During a walk: */
    const struct process *process;
    const struct perf_record *sample;
    struct backtrace *trace;
    bool ran_out;
};

static uint64_t sampled(const struct unwinder *unwinder, int dwarf_number)
{
    size_t slot = 0;
    while (unwinder->arch->sampled_registers[slot] != dwarf_number)
        slot++;
    return unwinder->sample->registers[slot];
}

static bool read_memory(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)dwfl;
    struct unwinder *unwinder = context;
    const struct perf_record *sample = unwinder->sample;
    uint64_t top = sampled(unwinder, unwinder->arch->stack_register), offset = address - top;
    /* In an epilogue the tables still point at slots that have been popped, and so were not
     * copied. Of those registers only the frame pointer is needed to go on. */
    if (top - address - 1 < POPPED_BYTES) {
        *word = sampled(unwinder, unwinder->arch->frame_register);
        return true;
    }
    if (offset > sample->stack_size || sample->stack_size - offset < sizeof(*word)) {
        unwinder->ran_out |= address >= top && sample->stack_is_full;
        return false;
    }
    memcpy(word, sample->stack + offset, sizeof(*word));
    unwinder->trace->needed_bytes = MAX(unwinder->trace->needed_bytes, offset + sizeof(*word));
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const struct unwinder *unwinder = context;
    const struct arch *arch = unwinder->arch;
    for (size_t slot = 0; slot < arch->sampled_count; slot++)
        if (arch->sampled_registers[slot] == SAMPLED_PC)
            dwfl_thread_state_register_pc(thread, unwinder->sample->registers[slot]);
        else if (!dwfl_thread_state_registers(thread, arch->sampled_registers[slot], 1,
                                              &unwinder->sample->registers[slot]))
            return false;
    return true;
}

static pid_t next_thread(Dwfl *dwfl, void *context, void **thread)
{
    (void)dwfl;
    pid_t id = *thread == NULL;
    *thread = context;
    return id;
}

/* The standard one may ask a debuginfod server. */
static int no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                        const char *file, const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc,
        (void)found;
    return -1;
}

struct unwinder *unwinder_new(const struct process *process, const struct arch *arch)
{
    static const Dwfl_Callbacks files = {.find_debuginfo = no_debuginfo};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
                                                  .memory_read = read_memory,
                                                  .set_initial_registers = set_registers};
    struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));
    *unwinder = (struct unwinder){.dwfl = dwfl_begin(&files), .arch = arch};
    for (size_t i = process->count; unwinder->dwfl && i-- > 0;) {
        const struct object *object = process->mappings[i].object;
        AUTO_FREE char *file = xasprintf("/proc/self/fd/%d", object->image.fd);
        if (object->image.elf)
            dwfl_report_elf(unwinder->dwfl, object->path, file, -1, process->mappings[i].bias,
                            true);
    }
    if (unwinder->dwfl && (dwfl_report_end(unwinder->dwfl, NULL, NULL) != 0 ||
                           !dwfl_attach_state(unwinder->dwfl, NULL, 1, &threads, unwinder))) {
        dwfl_end(unwinder->dwfl);
        unwinder->dwfl = NULL;
    }
    return unwinder;
}

static bool has_tables(const struct site *site)
{
    return site->object && unwind_covers(&site->object->unwind, site->address);
}

static int add_frame(Dwfl_Frame *frame, void *context)
{
    const struct unwinder *unwinder = context;
    struct backtrace *trace = unwinder->trace;
    Dwarf_Addr pc;
    bool exact;
    if (!dwfl_frame_pc(frame, &pc, &exact))
        return DWARF_CB_ABORT;
    struct site site = process_locate(unwinder->process, pc - !exact);
    if (!site.object)
        return DWARF_CB_ABORT;
    trace->addresses[trace->count] = pc;
    trace->sites[trace->count++] = site;
    return has_tables(&site) && trace->count < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

void unwinder_walk(struct unwinder *unwinder, struct backtrace *trace,
                   const struct process *process, const struct perf_record *sample)
{
    *unwinder = (struct unwinder){unwinder->dwfl, unwinder->arch, process, sample, trace, false};
    trace->count = trace->needed_bytes = 0;
    if (unwinder->dwfl && sample->registers)
        dwfl_getthread_frames(unwinder->dwfl, 1, add_frame, unwinder);
    /* libdwfl reports success for a stack that was cut off too. */
    const struct site *last = trace->count ? &trace->sites[trace->count - 1] : NULL;
    struct unwind_row row;
    bool known =
        last && has_tables(last) &&
        unwind_row_at(&last->object->unwind, &row, last->address, unwinder->arch->frame_register);
    trace->complete = known && row.outermost;
    trace->truncated = known && !row.outermost && unwinder->ran_out;
}

void unwinder_free(struct unwinder *unwinder)
{
    if (unwinder)
        dwfl_end(unwinder->dwfl);
    free(unwinder);
}
