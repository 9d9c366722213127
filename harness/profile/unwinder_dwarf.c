/* Unwinds a sample's copy of the stack by DWARF. The only user of libdwfl. */
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/profile/unwinder.h"

enum { POPPED_BYTES = 256 };

struct walker {
    Dwfl *dwfl;
    const struct arch *arch;
    /* During a walk: */
    const struct process *process;
    const struct perf_record *sample;
    struct backtrace *trace;
    bool ran_out;
};

static uint64_t sampled(const struct walker *walker, int dwarf_number)
{
    size_t slot = 0;
    while (walker->arch->sampled_registers[slot] != dwarf_number)
        slot++;
    return walker->sample->registers[slot];
}

static bool read_memory(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)dwfl;
    struct walker *walker = context;
    const struct perf_record *sample = walker->sample;
    uint64_t top = sampled(walker, walker->arch->stack_register), offset = address - top;
    /* In an epilogue the tables still point at slots that have been popped, and so were not
     * copied. Of those registers only the frame pointer is needed to go on. */
    if (top - address - 1 < POPPED_BYTES) {
        *word = sampled(walker, walker->arch->frame_register);
        return true;
    }
    if (offset > sample->stack_size || sample->stack_size - offset < sizeof(*word)) {
        walker->ran_out |= address >= top && sample->stack_is_full;
        return false;
    }
    memcpy(word, sample->stack + offset, sizeof(*word));
    walker->trace->needed_bytes = MAX(walker->trace->needed_bytes, offset + sizeof(*word));
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const struct walker *walker = context;
    const struct arch *arch = walker->arch;
    for (size_t slot = 0; slot < arch->sampled_count; slot++)
        if (arch->sampled_registers[slot] == SAMPLED_PC)
            dwfl_thread_state_register_pc(thread, walker->sample->registers[slot]);
        else if (!dwfl_thread_state_registers(thread, arch->sampled_registers[slot], 1,
                                              &walker->sample->registers[slot]))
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

static void ask(struct sampling *sampling, uint32_t stack_bytes)
{
    sampling->stack_bytes = stack_bytes;
}

static void *open_process(const struct process *process, const struct sampling *sampling)
{
    static const Dwfl_Callbacks files = {.find_debuginfo = no_debuginfo};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
                                                  .memory_read = read_memory,
                                                  .set_initial_registers = set_registers};
    struct walker *walker = xcalloc(1, sizeof(*walker));
    *walker = (struct walker){.dwfl = dwfl_begin(&files), .arch = sampling->arch};
    for (size_t i = process->count; walker->dwfl && i-- > 0;) {
        const struct object *object = process->mappings[i].object;
        AUTO_FREE char *file = xasprintf("/proc/self/fd/%d", object->image.fd);
        if (object->image.elf)
            dwfl_report_elf(walker->dwfl, object->path, file, -1, process->mappings[i].bias, true);
    }
    if (walker->dwfl && (dwfl_report_end(walker->dwfl, NULL, NULL) != 0 ||
                         !dwfl_attach_state(walker->dwfl, NULL, 1, &threads, walker))) {
        dwfl_end(walker->dwfl);
        walker->dwfl = NULL;
    }
    return walker;
}

static bool has_tables(const struct site *site)
{
    return site->object && unwind_covers(&site->object->unwind, site->address);
}

static int add_frame(Dwfl_Frame *frame, void *context)
{
    const struct walker *walker = context;
    struct backtrace *trace = walker->trace;
    Dwarf_Addr pc;
    bool exact;
    if (!dwfl_frame_pc(frame, &pc, &exact))
        return DWARF_CB_ABORT;
    struct site site = process_locate(walker->process, pc - !exact);
    if (!site.object)
        return DWARF_CB_ABORT;
    trace->addresses[trace->count] = pc;
    trace->sites[trace->count++] = site;
    return has_tables(&site) && trace->count < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* A stack is whole at main, or at the function that libc's start-up code or a new thread calls. It
 * is @complete if it ends in a frame that nothing called. */
static size_t find_goal(const struct backtrace *trace, bool complete)
{
    for (size_t i = trace->count; i-- > 0;)
        if (site_is_main(&trace->sites[i]))
            return i;
    if (!complete)
        return SIZE_MAX;
    size_t goal = trace->count - 1;
    for (size_t dropped = 0; goal && dropped < 3; dropped++, goal--) {
        const struct site *site = &trace->sites[goal];
        if (dropped && !text_starts_with(path_base(site->object->path), "libc.so") &&
            !text_equal(site->symbol->name, "start_thread"))
            break;
    }
    return goal;
}

/* Stops at code without unwind tables, where libdwfl would go on by frame pointers. */
static void walk(void *state, struct backtrace *trace, const struct process *process,
                 const struct sampling *sampling, const struct perf_record *sample)
{
    struct walker *walker = state;
    *walker = (struct walker){walker->dwfl, sampling->arch, process, sample, trace, false};

    if (walker->dwfl && sample->registers)
        dwfl_getthread_frames(walker->dwfl, 1, add_frame, walker);
    /* libdwfl reports success for a stack that was cut off too. */
    const struct site *last = trace->count ? &trace->sites[trace->count - 1] : NULL;
    struct unwind_row row;
    bool known =
        last && has_tables(last) &&
        unwind_row_at(&last->object->unwind, &row, last->address, walker->arch->frame_register);
    trace->goal = find_goal(trace, known && row.outermost);
    if (trace->goal != SIZE_MAX)
        return;
    trace->truncated = known && walker->ran_out;
    trace->beyond = trace->truncated ? "[truncated]" : "[unknown]";
}

static void close_process(void *state)
{
    struct walker *walker = state;
    dwfl_end(walker->dwfl);
    free(walker);
}

const struct unwinder unwinder_dwarf = {
    .ask = ask, .open = open_process, .close = close_process, .walk = walk};
