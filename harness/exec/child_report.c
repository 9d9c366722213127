#include "harness/exec/child_report.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"
#include "harness/exec/events.h"
#include "harness/host/cpus.h"
#include "harness/process/clock.h"

/* Of a larger file only the size is compared, so that comparing takes little beside a run. */
enum { MAX_DIGESTED_BYTES = 256 << 10, TAIL_BYTES = 256 };

/* How a file that the child may write ended before it ran. */
struct file_end {
    size_t size;
    char tail[TAIL_BYTES];
};

/* What a file in memory holds. */
struct mapped_output {
    char *bytes; /* MAP_FAILED if it cannot be read */
    size_t size;
};

static struct mapped_output map_output(int fd)
{
    size_t size = fd_size(fd);
    return (struct mapped_output){
        size ? mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0) : "", size};
}

static void mapped_output_release(struct mapped_output *output)
{
    if (output->size && output->bytes != MAP_FAILED)
        munmap(output->bytes, output->size);
}

/* Only a study's record of the traced run needs the slow hash. */
static void hash_output(const struct child *child, const struct mapped_output *output)
{
    const char *mask = child->launch->mask;
    bool is_traced = child->job->mode == JOB_TRACE;
    struct hash stored;
    struct quick_hash quick;
    hash_init(&stored);
    quick_hash_init(&quick);
    for (const char *at = output->bytes, *end = at + output->size; at < end;) {
        const char *hit = mask ? memmem(at, (size_t)(end - at), mask, strlen(mask)) : NULL;
        size_t length = (size_t)((hit ? hit : end) - at);
        quick_hash_add(&quick, at, length);
        if (is_traced)
            hash_add(&stored, at, length);
        at = hit ? hit + strlen(mask) : end;
    }
    child->outcome->output_hash = quick_hash_finish(&quick);
    child->outcome->output_sha256 = is_traced ? hash_finish(&stored) : NULL;
}

static int open_written(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
}

static struct file_end file_end_at(int fd, size_t size)
{
    struct file_end end = {.size = size};
    size_t length = MIN(size, TAIL_BYTES);
    if (pread(fd, end.tail, length, (off_t)(size - length)) != (ssize_t)length)
        end.size = 0;
    return end;
}

void child_note_file_ends(struct child *child)
{
    const struct strlist *paths = &child->launch->written;
    if (child->launch->view.protects || child->job->compares < COMPARE_ALL)
        return;
    child->file_ends = xcalloc(paths->count, sizeof(*child->file_ends));
    for (size_t i = 0; i < paths->count; i++) {
        AUTO_CLOSE int fd = path_is_file(paths->items[i]) ? open_written(paths->items[i]) : -1;
        child->file_ends[i] = file_end_at(fd, fd < 0 ? 0 : fd_size(fd));
    }
}

/* Where this run's part of a file begins: at 0, unless it has only appended, as to a log. */
static size_t own_start(const struct child *child, const char *path, int fd, size_t size)
{
    const struct strlist *paths = &child->launch->written;
    for (size_t i = 0; child->file_ends && i < paths->count; i++) {
        const struct file_end *before = &child->file_ends[i];
        if (before->size < size && text_equal(paths->items[i], path))
            return memcmp(file_end_at(fd, before->size).tail, before->tail, TAIL_BYTES)
                       ? 0
                       : before->size;
    }
    return 0;
}

/* A file that is left from an earlier run is not this one's work. */
static void add_file(void *context, const char *path, const char *content_path)
{
    struct child *child = context;
    struct products *products = &child->outcome->products;
    const char *mask = child->launch->mask;
    struct stat info;
    if (products->count >= MANY_WRITTEN_FILES || lstat(content_path, &info) != 0 ||
        !S_ISREG(info.st_mode) || clock_is_later(child->held_at, info.st_ctim))
        return;
    AUTO_FREE char *name = text_replace(path, mask, MASK_PLACEHOLDER);
    AUTO_CLOSE int fd = open_written(content_path);
    size_t start = own_start(child, path, fd, (size_t)info.st_size),
           size = (size_t)info.st_size - start;
    AUTO(strbuf) content = {0};
    if (size <= MAX_DIGESTED_BYTES && lseek(fd, (off_t)start, SEEK_SET) >= 0 &&
        fd_read_all(fd, &content))
        products_add(products, PRODUCT_FILE, name, strbuf_text(&content), content.length, mask);
    else
        products_add_size(products, PRODUCT_FILE, name, (double)size);
}

/* On failure errno tells why. */
static bool collect_products(struct child *child)
{
    struct outcome *outcome = child->outcome;
    const struct launch *launch = child->launch;
    bool is_server = child->job->client_count > 0;
    AUTO(mapped_output) output = map_output(child->fds.output);
    AUTO(mapped_output) errors = map_output(child->fds.errors);
    if (output.bytes == MAP_FAILED || errors.bytes == MAP_FAILED)
        return false;
    hash_output(child, &output);
    if (!is_server && child->job->compares >= COMPARE_OUTPUT &&
        !text_equal(outcome->output_hash, launch->known_output))
        products_add(&outcome->products, PRODUCT_OUTPUT, NULL, output.bytes, output.size,
                     launch->mask);
    if (child->job->compares < COMPARE_ALL)
        return true;
    products_add(&outcome->products, is_server ? PRODUCT_SERVER_LOG : PRODUCT_ERRORS, NULL,
                 errors.bytes, errors.size, launch->mask);
    products_add_size(&outcome->products, PRODUCT_BYTES_WRITTEN, NULL,
                      (double)child->usage.bytes_written);
    products_add_size(&outcome->products, PRODUCT_BYTES_READ, NULL,
                      (double)child->usage.bytes_read);
    const struct strlist *paths =
        child->job->mode == JOB_TRACE ? &outcome->written : &launch->written;
    if (launch->mask && launch->view.protects)
        ready_view_each_change(&child->view, add_file, child);
    else
        for (size_t i = 0; launch->mask && i < paths->count; i++)
            add_file(child, paths->items[i], paths->items[i]);
    return true;
}

static void add_reading(struct outcome *outcome, const char *metric, double value,
                        struct note *reason)
{
    *ARRAY_PUSH(outcome->readings, outcome->reading_count) =
        (struct reading){xstrdup(metric), reason ? NAN : round(value), reason};
}

/* Returns the CPU time of the whole run, and notes how long it was delayed. A watch has seen every
 * process. Without one, the tree clock tells whether the run forked, and if so it also has the time
 * that rusage lacks. */
static double account_for_time(const struct child *child, struct outcome *outcome)
{
    bool has_forked;
    double counted_s = tree_clock_read(&child->clock, &has_forked);
    double cpu_s = child->watch ? child->usage.watched_cpu_s
                                : fmax(child->usage.waited_cpu_s, has_forked ? counted_s : 0);
    outcome->cpu_time_checked = counted_s > 0;
    outcome->forked |= has_forked && !child->watch;
    outcome->unwaited_s = child->watch || cpu_s > 1.05 * child->usage.waited_cpu_s
                              ? cpu_s - child->usage.waited_cpu_s
                              : 0;
    cpu_set_t cpus = cpus_allowed();
    double lost_s = child_usage_delay(&child->usage, CPU_COUNT(&cpus) * child->wall_s - cpu_s);
    outcome->contended_s = fmax(0, fmin(lost_s, child->usage.delay_s) - child->usage.runner_cpu_s);
    outcome->delayed_s = lost_s + fmax(0, counted_s - cpu_s);
    return cpu_s;
}

/* The CPU time between the marks of a @server that has used @life_cpu_s in all. */
static double serving_cpu_s(const struct child *server, double life_cpu_s)
{
    const struct serving_mark *start = &server->serving.marks[0], *end = start + 1;
    /* It has ended by itself once it was done. */
    if (server->serving.mark_count < 2)
        return life_cpu_s - start->cpu_s;
    /* Only the counter has the processes that came and went unseen. */
    return !server->watch && server->job->watched && end->counted_s > 0
               ? end->counted_s - start->counted_s
               : end->cpu_s - start->cpu_s;
}

static void add_times(const struct child *child, struct outcome *outcome)
{
    const struct serving *serving = &child->serving;
    double cpu_s = outcome->life_cpu_s = account_for_time(child, outcome), wall_s = child->wall_s;
    if (serving->mark_count) {
        bool has_end = serving->mark_count > 1;
        cpu_s = serving_cpu_s(child, cpu_s);
        wall_s = child->job->mode != JOB_LOCKSTEP
                     ? serving->client_wall_s
                     : (has_end ? serving->marks[1].wall_s : wall_s) - serving->marks[0].wall_s;
        outcome->served_from_s = serving->marks[0].monotonic_s;
        outcome->served_to_s = has_end ? serving->marks[1].monotonic_s : clock_seconds();
    }
    add_reading(outcome, METRIC_CPU_TIME, cpu_s * 1e9, NULL);
    add_reading(outcome, METRIC_WALL_TIME, wall_s * 1e9, NULL);
}

void child_report(struct child *child)
{
    struct outcome *outcome = child->outcome;
    if (child_failed(child))
        outcome->failure = child_failure(child);
    if (note_is(outcome->failure, CODE_BAD_EXIT) && WIFEXITED(child->status) &&
        !fd_size(child->fds.errors))
        outcome->quiet_status = (uint64_t)WEXITSTATUS(child->status);
    if (outcome->failure || child->state != CHILD_EXITED)
        return;
    AUTO(strbuf) output = {0};
    if (!collect_products(child) ||
        (child->job->keep_output && (lseek(child->fds.output, 0, SEEK_SET) != 0 ||
                                     !fd_read_all(child->fds.output, &output)))) {
        outcome->failure = NOTE(CODE_OUTPUT_UNREADABLE, "message", strerror(errno));
        return;
    }
    outcome->output = xstrdup(output.data);
    if (child->job->mode == JOB_TRACE)
        ready_view_find_changed(&child->view, &outcome->changed);
    if (child->view.emulation) {
        outcome->can_be_direct = !shadow_was_needed(&child->view.emulation->shadow);
        outcome->emulation_stops = child->view.emulation->stops;
    }
    refusals_warn(&child->trace.refusals, &outcome->warnings);
    if (child->trace.failed_stage)
        notes_add(&outcome->warnings, note_copy(child->trace.failed_stage));
    outcome->kernel_s = child->usage.kernel_s;
    outcome->gauge_ns =
        child->gauge_count ? round(child->gauge_sum_ns / (double)child->gauge_count) : 0;
    add_times(child, outcome);
    add_reading(outcome, METRIC_MAX_RSS, (double)child->usage.max_rss_kib, NULL);
    add_reading(outcome, METRIC_SWITCHES, (double)child->usage.switches, NULL);
    if (child->serving.mark_count < 2)
        counters_read(&child->counters);
    for (size_t i = 0; i < child->counters.count; i++) {
        const struct counter *counter = &child->counters.items[i];
        add_reading(outcome, counter->metric, (double)counter->value,
                    reading_explain(counter->state));
    }
}
