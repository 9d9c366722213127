/* Unwinds a sample's copy of the stack by DWARF. The only user of libdwfl. */
#include <elfutils/libdwfl.h>
#include <elfutils/version.h>
#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/profile/unwinder.h"

/* The dynamic loader's entry has no unwind tables, and makes its calls within this many bytes. */
enum { ENTRY_BYTES = 80 };

struct walker {
    Dwfl *dwfl;
    /* During a walk: */
    const struct process *process;
    struct stack_copy copy;
    struct backtrace *trace;
    bool at_fiber_entry; /* its last frame is one that was planted for a fiber to return to */
};

static bool read_memory(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)dwfl;
    return stack_copy_read(&((struct walker *)context)->copy, address, word);
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const struct walker *walker = context;
    const struct arch *arch = walker->copy.arch;
    for (size_t slot = 0; slot < arch->sampled_count; slot++) {
        const uint64_t *value = &walker->copy.sample->registers[slot];
        bool is_pc = arch->sampled_registers[slot] == SAMPLED_PC;
        if (is_pc)
            dwfl_thread_state_register_pc(thread, *value);
        if ((!is_pc || arch->pc_register) &&
            !dwfl_thread_state_registers(
                thread, is_pc ? arch->pc_register : arch->sampled_registers[slot], 1, value))
            return false;
    }
    return true;
}

static pid_t next_thread(Dwfl *dwfl, void *context, void **thread)
{
    (void)dwfl;
    pid_t id = *thread == NULL;
    *thread = context;
    return id;
}

/* The standard callback may ask a debuginfod server. */
static int no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                        const char *file, const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc,
        (void)found;
    return -1;
}

static void *open_process(const struct process *process, const struct sampling *sampling)
{
    static const Dwfl_Callbacks files = {.find_debuginfo = no_debuginfo};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
                                                  .memory_read = read_memory,
                                                  .set_initial_registers = set_registers};
    struct walker *walker = xcalloc(1, sizeof(*walker));
    *walker = (struct walker){.dwfl = dwfl_begin(&files), .copy.arch = sampling->arch};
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

static bool is_entry(const struct site *site)
{
    const struct image *image = &site->object->image;
    return image->elf && image->header.e_entry &&
           site->address - image->header.e_entry < ENTRY_BYTES;
}

static bool has_sampled_register(const struct walker *walker, Dwfl_Frame *frame)
{
#if _ELFUTILS_PREREQ(0, 188)
    int number = walker->copy.arch->frame_register;
    Dwarf_Word own, sampled;
    return dwfl_frame_reg(frame, (unsigned)number, &own) == 0 &&
           stack_copy_register(&walker->copy, number, &sampled) && own == sampled;
#else
    (void)walker, (void)frame;
    return false;
#endif
}

/* Whoever makes a fiber's stack plants a return address, which no call has left there. It is the
 * very start of a function, or lies in one of the functions named here. */
static bool is_planted(const struct walker *walker, const struct site *site, Dwarf_Addr pc)
{
    static const char *const names[] = {"__start_context",     "make_fcontext",
                                        "runtime.goexit",      "runtime.goexit.abi0",
                                        "runtime.mstart.abi0", NULL};
    struct site after = process_locate(walker->process, pc);
    if (!after.object)
        return false;
    return text_index(after.symbol->name, names) >= 0 ||
           (after.address == after.symbol->range.start && has_tables(&after) && !has_tables(site));
}

static int add_frame(Dwfl_Frame *frame, void *context)
{
    struct walker *walker = context;
    struct backtrace *trace = walker->trace;
    Dwarf_Addr pc;
    bool exact;
    if (!dwfl_frame_pc(frame, &pc, &exact))
        return DWARF_CB_ABORT;
    struct site site = process_locate(walker->process, pc - !exact);
    if (!site.object)
        return DWARF_CB_ABORT;
    if (trace->count == 1)
        trace->keeps_register = has_sampled_register(walker, frame);
    walker->at_fiber_entry = !exact && is_planted(walker, &site, pc);
    trace->addresses[trace->count] = pc;
    trace->sites[trace->count++] = site;
    return has_tables(&site) && !walker->at_fiber_entry && trace->count < MAX_FRAMES
               ? DWARF_CB_OK
               : DWARF_CB_ABORT;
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
    *walker = (struct walker){
        walker->dwfl, process, {.arch = sampling->arch, .sample = sample}, .trace = trace};
    bool ended = walker->dwfl && sample->registers &&
                 dwfl_getthread_frames(walker->dwfl, 1, add_frame, walker) == 0;
    /* libdwfl reports success for a stack that was cut off too. */
    const struct site *last = trace->count ? &trace->sites[trace->count - 1] : NULL;
    struct unwind_row row;
    bool known =
        last && has_tables(last) &&
        unwind_row_at(&last->object->unwind, &row, last->address, sampling->arch->frame_register);
    trace->needed_bytes = walker->copy.needed_bytes;
    trace->goal = find_goal(trace, known ? row.outermost : last && is_entry(last));
    /* Other makers of fibers plant a zero. A lone such frame more likely has wrong tables. */
    if (trace->goal == SIZE_MAX && trace->count > 1 && walker->at_fiber_entry)
        trace->goal = trace->count - 2;
    else if (trace->goal == SIZE_MAX && trace->count > 1 && ended && known && !walker->copy.ran_out)
        trace->goal = trace->count - 1;
    if (trace->goal != SIZE_MAX)
        return;
    trace->truncated = known && walker->copy.ran_out && sample->stack_is_full;
    trace->at_gap = known && walker->copy.ran_out && !sample->stack_is_full;
    trace->beyond = trace->truncated ? "[truncated]" : "[unknown]";
}

static void close_process(void *state)
{
    struct walker *walker = state;
    dwfl_end(walker->dwfl);
    free(walker);
}

static uint64_t table_bytes(const struct object *object)
{
    return image_eh_frame_bytes(&object->image);
}

const struct unwinder unwinder_dwarf = {
    .open = open_process, .close = close_process, .walk = walk, .table_bytes = table_bytes};
