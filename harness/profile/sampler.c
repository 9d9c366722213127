#include "harness/profile/sampler.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/quantity.h"
#include "harness/exec/counters.h"
#include "harness/exec/events.h"
#include "harness/process/clock.h"

enum {
    MIN_SAMPLES = 8,
    WANTED_SAMPLES = 120,
    MAX_RECORD = 65536,
    TRACKING_BYTES = 256 << 10,
    MAX_TICK_NS = 10000000,
    FORMAT_LOST = 1 << 4 /* Linux 6.0 */
};

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* Samples user space, in all threads and descendants. @hybrid_pmu is as in events_attr(). */
static struct perf_event_attr make_attr(const struct sampling *sampling, uint32_t hybrid_pmu)
{
    struct perf_event_attr attr;
    events_attr(&attr, "cycles", hybrid_pmu);
    attr.read_format = 0;
    attr.disabled = attr.enable_on_exec = !sampling->at_once;
    attr.freq = 1;
    attr.sample_freq = sampling->frequency;
    if (!sampling->by_cycles) {
        attr.type = PERF_TYPE_SOFTWARE;
        attr.config = PERF_COUNT_SW_CPU_CLOCK;
    }
    attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
    if (sampling->chain)
        attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (sampling->stack_bytes) {
        attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr.sample_regs_user = sampling->arch->sampled_mask;
        attr.sample_stack_user = sampling->stack_bytes;
    }
    attr.exclude_guest = 0;
    attr.exclude_callchain_kernel = 1;
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = !sampling->tracks_apart;
    attr.sample_id_all = attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    return attr;
}

static int open_event(const struct sampler *sampler, const struct ring *ring, pid_t pid)
{
    struct sampling no_samples = {.at_once = sampler->sampling.at_once, .frequency = 1};
    struct perf_event_attr attr =
        ring->tracks ? make_attr(&no_samples, 0) : make_attr(&sampler->sampling, ring->hybrid_pmu);
    if (ring->tracks)
        attr.config = PERF_COUNT_SW_DUMMY;
    attr.watermark = 1;
    attr.wakeup_watermark = (uint32_t)(ring->bytes / 4);
    attr.read_format = sampler->counts_losses ? FORMAT_LOST : 0;
    return (int)syscall(SYS_perf_event_open, &attr, pid, (int)ring->cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void open_ring(struct sampler *sampler, struct ring *ring, pid_t pid)
{
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(ring->cpu, &own);
    ring->hybrid_pmu = sampler->sampling.by_cycles ? pmu_for(&own, PMU_DIR).hybrid_type : 0;
    ring->fd = open_event(sampler, ring, pid);
    if (ring->fd < 0 && errno == EINVAL) {
        sampler->counts_losses = false;
        ring->fd = open_event(sampler, ring, pid);
    }
    /* Before Linux 6.6, an Arm PMU cannot be named that way, and the CPU alone chooses it. */
    if (ring->fd < 0 && errno == ENOENT && ring->hybrid_pmu) {
        ring->hybrid_pmu = 0;
        ring->fd = open_event(sampler, ring, pid);
    }
}

static bool add_ring(struct sampler *sampler, struct ring wanted, pid_t pid, struct error *err)
{
    struct ring *ring = ARRAY_PUSH(sampler->rings, sampler->count);
    *ring = wanted;
    ring->next = xcalloc(MAX_RECORD, 1);
    open_ring(sampler, ring, pid);
    if (ring->fd < 0)
        return error_errno(err, "cannot sample: perf_event_open");
    void *map =
        mmap(NULL, page_size() + ring->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (map == MAP_FAILED)
        return error_errno(err, "cannot map a sampling ring");
    ring->page = map;
    return true;
}

bool sampler_open(struct sampler *sampler, const struct sampling *sampling, pid_t pid,
                  struct error *err)
{
    *sampler = (struct sampler){.sampling = *sampling, .counts_losses = true};
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        struct ring samples = {.cpu = cpu, .bytes = sampling->ring_bytes},
                    tracking = {
                        .cpu = cpu, .bytes = MIN(samples.bytes, TRACKING_BYTES), .tracks = true};
        if (CPU_ISSET(cpu, &sampling->cpus) &&
            ((sampling->tracks_apart && !add_ring(sampler, tracking, pid, err)) ||
             !add_ring(sampler, samples, pid, err)))
            return false;
    }
    return true;
}

bool sampler_join(struct sampler *sampler, pid_t pid, struct error *err)
{
    for (const struct ring *ring = sampler->rings; ring < sampler->rings + sampler->count; ring++) {
        int fd = open_event(sampler, ring, pid);
        if (fd < 0)
            return error_errno(err, "cannot sample: perf_event_open");
        *ARRAY_PUSH(sampler->joined, sampler->joined_count) = fd;
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
            return error_errno(err, "cannot share a sampling ring");
    }
    return true;
}

void samplers_wait(const struct sampler *samplers, size_t count, int also)
{
    AUTO_FREE struct pollfd *waits = NULL;
    size_t wait_count = 0;
    *ARRAY_PUSH(waits, wait_count) = (struct pollfd){also, POLLIN, 0};
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < samplers[i].count; j++) {
            /* The ring of a run that has ended would wake us without pause. */
            struct pollfd ring = {samplers[i].rings[j].fd, POLLIN, 0};
            if (poll(&ring, 1, 0) > 0 && !(ring.revents & POLLHUP))
                return;
            if (!ring.revents)
                *ARRAY_PUSH(waits, wait_count) = ring;
        }
    poll(waits, wait_count, 20);
}

static void copy_out(void *to, const struct ring *ring, size_t size)
{
    const char *data = (const char *)ring->page + page_size();
    size_t start = ring->page->data_tail % ring->bytes, first = MIN(size, ring->bytes - start);
    memcpy(to, data + start, first);
    memcpy((char *)to + first, data, size - first);
}

static void refill(const struct sampler *sampler, struct ring *ring)
{
    if (ring->record.size ||
        __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE) == ring->page->data_tail)
        return;
    struct perf_event_header header;
    copy_out(&header, ring, sizeof(header));
    copy_out(ring->next, ring, header.size);
    __atomic_store_n(&ring->page->data_tail, ring->page->data_tail + header.size, __ATOMIC_RELEASE);
    ring->record = perf_record_parse(&sampler->sampling, ring->next, header.size);
}

/* A throttled event starts again at the next tick, or if its thread slept, when that runs again. So
 * it has missed one sample at least, and at most those of a tick. */
static void count_losses(struct sampler *sampler, struct ring *ring)
{
    const struct perf_record *record = &ring->record;
    sampler->lost += record->lost;
    if (record->kind == RECORD_THROTTLE) {
        sampler->throttled++;
        ring->throttled_ns = record->time_ns;
    } else if (record->kind == RECORD_UNTHROTTLE && ring->throttled_ns) {
        double seconds = (double)MIN(record->time_ns - ring->throttled_ns, MAX_TICK_NS) * 1e-9;
        sampler->throttled += fmax(seconds * (double)sampler->sampling.frequency - 1, 0);
        ring->throttled_ns = 0;
    }
}

static void deliver(struct sample_sink *sink, const struct perf_record *record)
{
    if (sink->ignored_pid && record->pid == sink->ignored_pid)
        return;
    if (record->kind == RECORD_SAMPLE)
        sink->count(sink->context, spaces_process(&sink->spaces, record->pid), record);
    /* All processes outside our namespace of PIDs have the number 0, so none can be followed. */
    else if (record->pid)
        spaces_follow(&sink->spaces, record);
}

void sampler_drain(struct sampler *sampler, struct sample_sink *sink)
{
    /* A later record could still be overtaken by the mapping that it needs, on another CPU. And
     * the caller must get its turn even if records come faster than it handles them. */
    double now_ns = clock_seconds() * 1e9;
    for (;;) {
        struct ring *oldest = NULL;
        for (struct ring *ring = sampler->rings; ring < sampler->rings + sampler->count; ring++) {
            refill(sampler, ring);
            if (ring->record.size && (!oldest || ring->record.time_ns < oldest->record.time_ns))
                oldest = ring;
        }
        if (!oldest || (double)oldest->record.time_ns > now_ns)
            return;
        count_losses(sampler, oldest);
        deliver(sink, &oldest->record);
        oldest->record.size = 0;
    }
}

static uint64_t read_lost(int fd)
{
    uint64_t values[2];
    return read(fd, values, sizeof(values)) == sizeof(values) ? values[1] : 0;
}

void sampler_finish(struct sampler *sampler, struct sample_sink *sink)
{
    sampler_drain(sampler, sink);
    /* Losses at the very end are never followed by a record that tells of them. */
    uint64_t lost = 0;
    for (size_t i = 0; sampler->counts_losses && i < sampler->count + sampler->joined_count; i++)
        lost += read_lost(i < sampler->count ? sampler->rings[i].fd
                                             : sampler->joined[i - sampler->count]);
    sink->lost += MAX(lost, sampler->lost) + (uint64_t)round(sampler->throttled);
    sampler_release(sampler);
}

void sampler_release(struct sampler *sampler)
{
    for (size_t i = 0; i < sampler->count; i++) {
        if (sampler->rings[i].page)
            munmap(sampler->rings[i].page, page_size() + sampler->rings[i].bytes);
        fd_close_at(&sampler->rings[i].fd);
        free(sampler->rings[i].next);
    }
    for (size_t i = 0; i < sampler->joined_count; i++)
        close(sampler->joined[i]);
    free(sampler->joined);
    free(sampler->rings);
    *sampler = (struct sampler){0};
}

static size_t ring_for(size_t samples, const struct sampling *sampling)
{
    /* Beside its copy of the stack, a sample has the registers and a chain of the usual depth. */
    size_t bytes = page_size(), largest = MIN(sampling->stack_bytes + 1536, MAX_RECORD);
    while (bytes < samples * largest)
        bytes *= 2;
    return bytes;
}

bool sampling_size_ring(struct sampling *sampling, size_t copies,
                        bool (*fits)(const struct sampling *, size_t copies), struct error *err)
{
    size_t least = ring_for(MIN_SAMPLES, sampling),
           rings = copies * (size_t)CPU_COUNT(&sampling->cpus);
    sampling->ring_bytes = ring_for(WANTED_SAMPLES, sampling);
    for (; sampling->ring_bytes >= least; sampling->ring_bytes /= 2)
        if (fits(sampling, copies))
            return true;
    return error_set(err,
                     "rings that hold %d samples need %zu KiB of locked memory, and the limit is "
                     "lower: raise 'ulimit -l' or kernel.perf_event_mlock_kb by that much, or "
                     "choose a smaller --stack-sample-size",
                     MIN_SAMPLES, rings * (least + page_size()) / 1024);
}

static bool all_copies_fit(const struct sampling *sampling, size_t copies)
{
    AUTO(sampler) sampler = {0};
    struct error too_large; /* the caller tries a smaller ring */
    return !copies || (sampler_open(&sampler, sampling, 0, &too_large) &&
                       all_copies_fit(sampling, copies - 1));
}

/* A ring that cannot be mapped is no refusal of the event. */
static bool is_allowed(const struct sampling *sampling, struct error *err)
{
    AUTO(sampler) sampler = {0};
    return sampler_open(&sampler, sampling, 0, err) || sampler.rings[sampler.count - 1].fd >= 0;
}

bool sampling_plan(struct sampling *sampling, size_t copies, struct error *err)
{
    if (sampling->chain && !sampling->arch)
        return error_set(err, "fpab can unwind stacks on x86-64 and aarch64 only");
    AUTO_FREE char *limit = file_peek("/proc/sys/kernel/perf_event_max_sample_rate");
    uint64_t most;
    if (limit && quantity_count(limit, &most))
        sampling->frequency = MIN(sampling->frequency, most);
    sampling->ring_bytes = page_size();
    sampling->by_cycles = sampling->by_cycles && is_allowed(sampling, err);
    if (!is_allowed(sampling, err))
        return error_set(
            err,
            "%s (set kernel.perf_event_paranoid to 2, or allow perf_event_open in the container)",
            err->text);
    return sampling_size_ring(sampling, copies, all_copies_fit, err);
}
