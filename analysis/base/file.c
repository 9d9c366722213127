#include "analysis/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/text.h"

char *path_join(const char *dir, const char *name)
{
    if (name[0] == '/')
        return xstrdup(name);
    return xasprintf("%s%s%s", dir, text_ends_with(dir, "/") ? "" : "/", name);
}

char *path_dir(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? xstrndup(path, slash == path ? 1 : (size_t)(slash - path)) : xstrdup(".");
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_below(const char *path, const char *dir)
{
    const char *rest = text_after(path, dir);
    return rest && *rest == '/' ? rest + 1 : NULL;
}

bool path_within(const char *path, const char *dir)
{
    return text_equal(path, dir) || path_below(path, dir);
}

bool path_within_any(const char *path, const struct strlist *dirs)
{
    for (size_t i = 0; i < dirs->count; i++)
        if (path_within(path, dirs->items[i]))
            return true;
    return false;
}

bool path_is_program(const char *path)
{
    return path_is_file(path) && access(path, X_OK) == 0;
}

bool path_exists(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0;
}

char *path_link_target(const char *path)
{
    AUTO_FREE char *target = xrealloc(NULL, PATH_MAX, 1);
    ssize_t length = readlink(path, target, PATH_MAX);
    return length < 0 ? NULL : xstrndup(target, (size_t)length);
}

bool path_is_dir(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool path_is_file(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

/* Stops soon after @limit. */
static bool read_up_to(int fd, size_t limit, struct strbuf *content)
{
    char chunk[16384];
    while (content->length <= limit) {
        ssize_t got = read(fd, chunk, sizeof(chunk));
        if (got > 0)
            strbuf_add(content, chunk, (size_t)got);
        else if (got == 0 || errno != EINTR)
            return got == 0;
    }
    return true;
}

size_t fd_size(int fd)
{
    struct stat info;
    return fstat(fd, &info) == 0 ? (size_t)info.st_size : 0;
}

bool fd_read_all(int fd, struct strbuf *content)
{
    return read_up_to(fd, SIZE_MAX, content);
}

bool fd_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t wrote = write(fd, (const char *)bytes + done, length - done);
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

/* The children of a killed process hold its lock until they have ended, so wait a second. */
bool fd_lock(int fd)
{
    for (int tries = 0; tries < 100; tries++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return true;
        usleep(10000);
    }
    return false;
}

bool file_read(const char *path, struct strbuf *content, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return (fd >= 0 && fd_read_all(fd, content)) || error_errno(err, "cannot read %s", path);
}

bool file_read_limited(const char *path, size_t max_mib, struct strbuf *content, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0)
        return error_errno(err, "cannot read %s", path);
    size_t limit = max_mib << 20;
    bool too_large = (uint64_t)info.st_size > limit;
    if (!too_large && !read_up_to(fd, limit, content))
        return error_errno(err, "cannot read %s", path);
    return (!too_large && content->length <= limit) ||
           error_set(err, "%s holds more than %zu MiB (is it the right file? If so, split it)",
                     path, max_mib);
}

char *file_peek(const char *path)
{
    AUTO(strbuf) content = {0};
    struct error ignored; /* NULL tells the caller enough */
    return file_read(path, &content, &ignored) ? text_chomp(strbuf_take(&content)) : NULL;
}

bool file_has_magic(const char *path, const char *magic)
{
    char head[16] = {0};
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd >= 0 && read(fd, head, sizeof(head) - 1) > 0 && text_starts_with(head, magic);
}

bool file_is_code(const char *path)
{
    return file_has_magic(path, "\177ELF") || file_has_magic(path, "!<");
}

static bool put(const char *path, int flags, const char *text, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | flags, 0666);
    if (fd < 0)
        return error_errno(err, "cannot create %s", path);
    bool ok = fd_write_all(fd, text, strlen(text)) || error_errno(err, "cannot write %s", path);
    if (close(fd) != 0 && ok)
        return error_errno(err, "cannot write %s", path);
    return ok;
}

bool file_write(const char *path, const char *text, struct error *err)
{
    return put(path, O_TRUNC, text, err);
}

bool file_write_script(const char *path, const char *text, struct error *err)
{
    return file_write(path, text, err) &&
           (chmod(path, 0755) == 0 || error_errno(err, "cannot make %s executable", path));
}

bool file_commit(const char *path, const char *text, struct error *err)
{
    AUTO_FREE char *draft = xasprintf("%s.new", path);
    /* What lies there could be a link. */
    unlink(draft);
    if (put(draft, O_TRUNC | O_DSYNC, text, err) &&
        (rename(draft, path) == 0 || error_errno(err, "cannot replace %s", path)))
        return true;
    unlink(draft);
    return false;
}

bool file_append(const char *path, const char *text, struct error *err)
{
    return put(path, O_APPEND, text, err);
}

bool files_are_equal(const char *path, const char *other)
{
    enum { CHUNK_BYTES = 1 << 16 };
    AUTO_CLOSE int first = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int second = open(other, O_RDONLY | O_CLOEXEC);
    if (first < 0 || second < 0 || fd_size(first) != fd_size(second))
        return false;
    char ours[CHUNK_BYTES], theirs[CHUNK_BYTES];
    for (ssize_t got; (got = read(first, ours, sizeof(ours))) != 0;)
        if (got < 0 || read(second, theirs, (size_t)got) != got ||
            memcmp(ours, theirs, (size_t)got) != 0)
            return false;
    return true;
}

bool file_copy(const char *from, const char *to, struct error *err)
{
    AUTO_CLOSE int in = open(from, O_RDONLY | O_CLOEXEC);
    struct stat info;
    if (in < 0 || fstat(in, &info) != 0)
        return error_errno(err, "cannot read %s", from);
    unlink(to);
    mode_t mode = (info.st_mode & 0777) | S_IWUSR;
    AUTO_CLOSE int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (out < 0)
        return error_errno(err, "cannot create %s", to);
    for (ssize_t sent; (sent = sendfile(out, in, NULL, 1 << 30)) != 0;)
        if (sent < 0 && errno != EINTR)
            return error_errno(err, "cannot copy %s to %s", from, to);
    const struct timespec times[2] = {info.st_atim, info.st_mtim};
    return futimens(out, times) == 0 || error_errno(err, "cannot set the times of %s", to);
}

bool file_link(const char *from, const char *to, struct error *err)
{
    AUTO_FREE char *draft = xasprintf("%s.new-link", to);
    unlink(draft);
    bool ok = (linkat(AT_FDCWD, from, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) == 0 ||
               file_copy(from, draft, err)) &&
              (rename(draft, to) == 0 || error_errno(err, "cannot replace %s", to));
    /* Renaming does nothing if both are the same file already. */
    unlink(draft);
    return ok;
}

bool dir_create(const char *path, struct error *err)
{
    if (path_is_dir(path))
        return true;
    AUTO_FREE char *parent = path_dir(path);
    if (!text_equal(parent, path) && !path_exists(parent) && !dir_create(parent, err))
        return false;
    return mkdir(path, 0777) == 0 || (errno == EEXIST && path_is_dir(path)) ||
           error_errno(err, "cannot create the folder %s", path);
}

bool dir_list(const char *path, struct strlist *names, struct error *err)
{
    DIR *dir = opendir(path);
    if (!dir)
        return error_errno(err, "cannot list %s", path);
    for (const struct dirent *entry; errno = 0, (entry = readdir(dir));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            strlist_add(names, entry->d_name);
    bool ok = !errno || error_errno(err, "cannot list %s", path);
    closedir(dir);
    strlist_sort(names);
    return ok;
}

char *path_stamp(const char *path)
{
    struct stat info = {0};
    stat(path, &info);
    return xasprintf("%lld %lld.%ld %s", (long long)info.st_size, (long long)info.st_mtim.tv_sec,
                     info.st_mtim.tv_nsec, path);
}

void dir_find(struct strlist *paths, const char *dir, const char *pattern)
{
    AUTO(strlist) names = {0};
    struct error absent; /* a folder that cannot be listed has no entries */
    dir_list(dir, &names, &absent);
    for (size_t i = 0; i < names.count; i++)
        if (text_fits(pattern, names.items[i]))
            strlist_take(paths, path_join(dir, names.items[i]));
}
