/* Collects what a child printed, wrote and read, so that the sides' work can be compared. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "harness/exec/child.h"
#include "harness/process/clock.h"

/* Of a larger file only the size is compared, so that comparing takes little beside a run. */
enum { MAX_DIGESTED_BYTES = 256 << 10, TAIL_BYTES = 256 };

/* How a file that the child may write ended before it ran. */
struct file_end {
    size_t size;
    char tail[TAIL_BYTES];
};

/* What a file in memory holds. */
struct capture {
    char *bytes; /* MAP_FAILED if it cannot be read */
    size_t size;
};

static struct capture capture_of(int fd)
{
    size_t size = fd_size(fd);
    return (struct capture){
        size ? mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0) : "", size};
}

static void capture_release(struct capture *capture)
{
    if (capture->size && capture->bytes != MAP_FAILED)
        munmap(capture->bytes, capture->size);
}

static char *hash_without_mask(const struct capture *capture, const char *mask)
{
    struct hash hash;
    hash_init(&hash);
    for (const char *at = capture->bytes, *end = at + capture->size; at < end;) {
        const char *hit = mask ? memmem(at, (size_t)(end - at), mask, strlen(mask)) : NULL;
        hash_add(&hash, at, (size_t)((hit ? hit : end) - at));
        at = hit ? hit + strlen(mask) : end;
    }
    return hash_finish(&hash);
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
    AUTO_FREE char *name = text_replace(path, mask, MASK_PLACE);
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

static void add_files(struct child *child)
{
    const struct strlist *paths =
        child->job->mode == JOB_TRACE ? &child->outcome->written : &child->launch->written;
    if (child->launch->view.protects)
        ready_view_each_change(&child->view, add_file, child);
    else
        for (size_t i = 0; i < paths->count; i++)
            add_file(child, paths->items[i], paths->items[i]);
}

bool child_collect_products(struct child *child)
{
    struct outcome *outcome = child->outcome;
    const struct launch *launch = child->launch;
    bool is_server = child->job->client_count > 0;
    AUTO(capture) output = capture_of(child->output);
    AUTO(capture) errors = capture_of(child->errors);
    if (output.bytes == MAP_FAILED || errors.bytes == MAP_FAILED)
        return false;
    outcome->output_sha256 = hash_without_mask(&output, launch->mask);
    if (!is_server && child->job->compares >= COMPARE_OUTPUT &&
        !text_equal(outcome->output_sha256, launch->known_output))
        products_add(&outcome->products, PRODUCT_OUTPUT, NULL, output.bytes, output.size,
                     launch->mask);
    if (child->job->compares < COMPARE_ALL)
        return true;
    products_add(&outcome->products, is_server ? PRODUCT_SERVER_LOG : PRODUCT_ERRORS, NULL,
                 errors.bytes, errors.size, launch->mask);
    products_add_size(&outcome->products, PRODUCT_BYTES_WRITTEN, NULL, child->bytes_written);
    products_add_size(&outcome->products, PRODUCT_BYTES_READ, NULL, child->bytes_read);
    if (launch->mask)
        add_files(child);
    return true;
}

void child_note_traffic(struct child *child, pid_t pid)
{
    /* "rchar: N\nwchar: N\n..." */
    char text[128] = "", *rest;
    if (pid != child->pid || pread(child->traffic, text, sizeof(text) - 1, 0) <= 0)
        return;
    child->bytes_read = (double)strtoull(text + strlen("rchar:"), &rest, 10);
    child->bytes_written = (double)strtoull(rest + strlen("\nwchar:"), NULL, 10);
}
