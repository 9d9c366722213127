#include "harness/audit/scan.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/audit/code_file.h"
#include "harness/audit/worklist.h"
#include "harness/distro/listing.h"
#include "harness/distro/package_file.h"
#include "harness/files/tree.h"
#include "harness/host/cpus.h"
#include "harness/process/command.h"
#include "harness/process/interrupt.h"
#include "harness/process/pool.h"

/* A process reads each batch, so that a file which ends it or fills its memory harms no other. */
enum { BATCH_FILES = 2000, BATCH_BYTES = 64 << 20 };

struct batch {
    size_t first, count; /* in the list */
    int results; /* while it runs: a line for each item that has code, with its package's number */
};

struct scan {
    struct inventory *inventory;
    const struct observer *observer;
    struct worklist list;
    struct batch *batches;
    size_t count;
    size_t pair_start; /* the batches before it have run */
    size_t done;       /* items */
};

static void scan_release(struct scan *scan)
{
    for (size_t i = 0; i < scan->count; i++)
        fd_close_at(&scan->batches[i].results);
    worklist_release(&scan->list);
    free(scan->batches);
}

static void add_batch(struct scan *scan, size_t first, size_t count)
{
    *ARRAY_PUSH(scan->batches, scan->count) = (struct batch){first, count, -1};
}

static void plan_batches(struct scan *scan)
{
    uint64_t bytes = BATCH_BYTES;
    for (size_t i = 0; i < scan->list.count; i++) {
        const struct work_item *item = &scan->list.items[i];
        if (item->is_archive || bytes >= BATCH_BYTES ||
            scan->batches[scan->count - 1].count == BATCH_FILES) {
            add_batch(scan, i, 0);
            bytes = 0;
        }
        scan->batches[scan->count - 1].count++;
        bytes += item->is_archive ? BATCH_BYTES : item->bytes;
    }
}

static bool read_archive(struct audited_package *package, const char *given, struct error *err)
{
    AUTO_FREE char *path = realpath(given, NULL);
    AUTO_FREE char *dir = path_join(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", "fpab-XXXXXX");
    if (!path || access(path, R_OK) != 0)
        return error_errno(err, "cannot read it");
    if (!package_file_is_one(path))
        return error_set(err, "it is no .deb or .rpm, or is damaged (get it again)");
    if (!mkdtemp(dir))
        return error_errno(err, "cannot make %s (set TMPDIR to a folder with room)", dir);
    listing_name_file(package, path);
    /* The package sets the rights of what is in it, and even of its top folder. */
    AUTO_FREE char *top = path_join(dir, "files");
    AUTO(worklist) list = {0};
    bool ok = package_file_unpack(path, top, err) &&
              command_run(&(struct command){.argv = ARGV("chmod", "-R", "u+rX", "--", top)}, err);
    if (ok)
        worklist_add_unpacked(&list, &(struct inventory){package, 1}, top);
    for (size_t i = 0; i < list.count && !interrupt_signal(); i++)
        code_file_add(package, list.items[i].path, list.items[i].path + strlen(top));
    struct error left;
    tree_remove(dir, &left);
    return ok;
}

static bool open_results(void *context, size_t job)
{
    struct scan *scan = context;
    scan->batches[scan->pair_start + job].results = memfd_create("audit", MFD_CLOEXEC);
    return true;
}

static bool read_batch(void *context, size_t job, struct error *err)
{
    const struct scan *scan = context;
    const struct batch *batch = &scan->batches[scan->pair_start + job];
    AUTO(strbuf) lines = {0};
    for (size_t i = batch->first; i < batch->first + batch->count && !interrupt_signal(); i++) {
        const struct work_item *item = &scan->list.items[i];
        AUTO(audited_package) package = {0};
        if (!item->is_archive)
            code_file_add(&package, item->path, item->path);
        else if (!read_archive(&package, item->path, err))
            code_file_add_unreadable(&package, item->path, err->text);
        if (package.file_count) {
            AUTO_FREE char *line = record_print(&audited_package_type, &package, false);
            strbuf_printf(&lines, "%zu %s", item->package, line);
        }
    }
    return interrupt_check(err) && (fd_write_all(batch->results, lines.data, lines.length) ||
                                    error_errno(err, "cannot hand over what was read"));
}

static void merge(struct audited_package *whole, struct audited_package *part)
{
    if (part->name) {
        struct audited_package unnamed = *whole;
        *whole = *part;
        *part = unnamed;
        return;
    }
    for (size_t i = 0; i < part->file_count; i++)
        *ARRAY_PUSH(whole->files, whole->file_count) = part->files[i];
    part->file_count = 0;
}

static bool take_results(struct scan *scan, int results, struct error *err)
{
    AUTO(strbuf) text = {0};
    if (lseek(results, 0, SEEK_SET) != 0 || !fd_read_all(results, &text))
        return error_errno(err, "cannot take over what was read");
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n")) && *line;) {
        size_t number = strtoul(line, &line, 10);
        AUTO(audited_package) part = {0};
        if (!record_parse(&audited_package_type, &part, line, err))
            return false;
        merge(&scan->inventory->packages[number], &part);
    }
    return true;
}

/* A batch that failed runs again, file by file. */
static void finish_batch(void *context, size_t job, const struct error *failure)
{
    struct scan *scan = context;
    struct batch batch = scan->batches[scan->pair_start + job];
    AUTO_CLOSE int results = batch.results;
    scan->batches[scan->pair_start + job].results = -1;
    bool again = failure && batch.count > 1;
    struct error err;
    if (!failure && !take_results(scan, results, &err))
        failure = &err;
    for (size_t i = batch.first; failure && i < batch.first + batch.count; i++)
        if (again)
            add_batch(scan, i, 1);
        else
            code_file_add_unreadable(&scan->inventory->packages[scan->list.items[i].package],
                                     scan->list.items[i].path, failure->text);
    scan->done += again ? 0 : batch.count;
}

static void show_progress(void *context)
{
    const struct scan *scan = context;
    observer_status(scan->observer, "reading files: %zu of %zu", scan->done, scan->list.count);
}

bool scan_files(struct inventory *inventory, const struct strlist *paths,
                const struct observer *observer, struct error *err)
{
    AUTO(scan) scan = {inventory, .observer = observer};
    if (!worklist_make(&scan.list, inventory, paths, err))
        return false;
    interrupt_catch();
    plan_batches(&scan);
    cpu_set_t cpus = cpus_allowed();
    for (size_t end; (end = scan.count) > scan.pair_start; scan.pair_start = end)
        if (!pool_run(&(struct pool){end - scan.pair_start, &cpus, open_results, read_batch,
                                     finish_batch, &scan, show_progress},
                      err))
            return false;
    return true;
}
