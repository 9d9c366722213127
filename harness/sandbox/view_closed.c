/* A read-only mount lets a process connect to a socket and write to a pipe. An overlay does not,
 * since it shows each of them as a file of its own, behind which there is nobody. */
#include "harness/sandbox/view_closed.h"

#include <dirent.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/sockets.h"

#define DEAD_SOCKET VIEW_WORK "/socket"
#define EMPTY_FOLDER VIEW_WORK "/empty"

/* Each run pays for each overlay. In a larger folder, only the sockets that /proc lists close. */
enum { MAX_COVERED_ENTRIES = 256 };

static bool add_devices(struct error *err)
{
    static const char *const harmless[] = {"/dev/null",   "/dev/zero",    "/dev/full",
                                           "/dev/random", "/dev/urandom", "/dev/tty"};
    static const char *const links[][2] = {{"/proc/self/fd", "/dev/fd"},
                                           {"/proc/self/fd/0", "/dev/stdin"},
                                           {"/proc/self/fd/1", "/dev/stdout"},
                                           {"/proc/self/fd/2", "/dev/stderr"},
                                           {"pts/ptmx", "/dev/ptmx"}};
    if (!dir_create("/dev/pts", err) || !view_mirror("", "/dev/shm", true, err))
        return false;
    /* Read-only, so that root cannot change their modes. They still take what is written. */
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (!view_mirror("", harmless[i], false, err) ||
            (path_exists(harmless[i]) && !view_forbid_changes(harmless[i], err)))
            return false;
    for (size_t i = 0; i < COUNT_OF(links); i++)
        if (symlink(links[i][0], links[i][1]) != 0)
            return error_errno(err, "cannot create the link %s", links[i][1]);
    return mount("devpts", "/dev/pts", "devpts", 0, "newinstance,ptmxmode=666") == 0 ||
           error_errno(err, "cannot mount /dev/pts");
}

/* Root may write to the kernel's settings without any capability. */
static bool add_proc(struct error *err)
{
    AUTO(strlist) names = {0};
    if (!view_mirror("", "/proc", false, err) ||
        (geteuid() == 0 && !dir_list("/proc", &names, err)))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join("/proc", names.items[i]);
        struct stat info;
        if (!text_fits("+([0-9])", names.items[i]) && lstat(path, &info) == 0 &&
            (S_ISDIR(info.st_mode) || (S_ISREG(info.st_mode) && (info.st_mode & S_IWUSR))) &&
            !view_bind("", path, true, err))
            return false;
    }
    return true;
}

bool view_closed_add_kernel_folders(struct error *err)
{
    return ((mknod(DEAD_SOCKET, S_IFSOCK | DEFFILEMODE, 0) == 0 &&
             mkdir(EMPTY_FOLDER, 0755) == 0) ||
            error_errno(err, "cannot prepare a sandbox")) &&
           add_devices(err) && add_proc(err);
}

static bool close_channel(const char *path, struct error *err)
{
    return mount(DEAD_SOCKET, path, NULL, MS_BIND, NULL) == 0 ||
           error_errno(err, "cannot close the socket %s", path);
}

/* Samplers name a file wrongly on some kernels if it lies in an overlay, so the system's programs
 * stay without one. Looking at a remote file system could hang. */
static bool needs_cover(const struct assembly *assembly, const char *path)
{
    const struct view *view = assembly->view;
    return !view->network && !view_shares(view, path) &&
           !text_fits("/@(usr|etc|bin|sbin|lib|lib32|lib64|libx32|boot|snap|sys)", path) &&
           !text_fits("@(squashfs|erofs|iso9660|vfat|exfat|autofs|nsfs|nfs*|cifs|smb3|9p|ceph|"
                      "lustre|fuse*)",
                      assembly_mount_type(assembly, path));
}

void view_closed_cover(struct assembly *assembly, const char *path)
{
    struct stat info;
    struct error stays_read_only;
    if (!needs_cover(assembly, path) || lstat(path, &info) != 0 || S_ISLNK(info.st_mode))
        return;
    if (path_is_channel(path))
        close_channel(path, &stays_read_only);
    if (!S_ISDIR(info.st_mode) || access(path, X_OK) != 0)
        return;
    AUTO(strlist) names = {0};
    if (!assembly_holds_mounts(assembly, path)) {
        /* An overlay that takes no changes must have two layers. */
        assembly_add_lower(assembly, &names, "", path);
        strlist_add(&names, EMPTY_FOLDER);
        view_overlay(path, &names, "", &stays_read_only);
        return;
    }
    dir_list(path, &names, &stays_read_only);
    for (size_t i = 0; names.count <= MAX_COVERED_ENTRIES && i < names.count; i++) {
        AUTO_FREE char *entry = path_join(path, names.items[i]);
        if (!strlist_has(&assembly->scratch, entry))
            view_closed_cover(assembly, entry);
    }
}

/* An overlay gives a socket another device number. */
static bool can_be_reached(const char *path)
{
    AUTO_FREE char *source = view_host_path(path);
    struct stat theirs, ours;
    return stat(source, &theirs) == 0 && stat(path, &ours) == 0 && theirs.st_dev == ours.st_dev &&
           theirs.st_ino == ours.st_ino;
}

/* /proc lists a socket by the name that it was bound to, which may be relative or gone. */
static void find_channels(struct strlist *paths, const char *dir)
{
    AUTO_FREE char *source = view_host_path(dir);
    DIR *folder = opendir(source);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_type == DT_SOCK || entry->d_type == DT_FIFO)
            strlist_take(paths, path_join(dir, entry->d_name));
    if (folder)
        closedir(folder);
}

static void open_channel(const char *path)
{
    AUTO_FREE char *source = view_host_path(path);
    AUTO_FREE char *parent = path_dir(path);
    struct error stays_closed;
    if (path_is_channel(source) && !can_be_reached(path) &&
        (path_exists(path) ||
         (dir_create(parent, &stays_closed) && file_write(path, "", &stays_closed))) &&
        !view_bind("", path, true, &stays_closed))
        umount2(path, MNT_DETACH);
}

bool view_closed_settle_sockets(const struct assembly *assembly, struct error *err)
{
    const struct view *view = assembly->view;
    AUTO(strlist) paths = {0};
    strlist_extend(&paths, &assembly->sockets);
    for (size_t i = 0; view->network && i < view->scratch.count; i++)
        find_channels(&paths, view->scratch.items[i]);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (view->network)
            open_channel(path);
        else if (!path_within_any(path, &view->shared) && path_is_channel(path) &&
                 can_be_reached(path) && !close_channel(path, err))
            return false;
    }
    return true;
}
