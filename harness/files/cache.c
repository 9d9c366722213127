#include "harness/files/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/hash.h"
#include "analysis/base/text.h"
#include "harness/files/redact.h"
#include "harness/files/tree.h"
#include "harness/process/clock.h"
#include "harness/process/interrupt.h"
#include "harness/process/waiting.h"

bool cache_locate(struct cache *cache, struct error *err)
{
    const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    cache->root = xdg && xdg[0] == '/' ? path_join(xdg, "fpab")
                  : home && home[0]    ? path_join(home, ".cache/fpab")
                                       : NULL;
    if (!cache->root)
        return error_set(err, "there is no place for the cache: set HOME or XDG_CACHE_HOME");
    char *real = realpath(cache->root, NULL);
    if (real)
        string_replace(&cache->root, real);
    return true;
}

static bool open_root(struct cache *cache, const char *root, struct error *err)
{
    AUTO_FREE char *tag = path_join(root, CACHE_TAG);
    if (!dir_create(root, err) ||
        (!path_exists(tag) &&
         !file_write(tag, "Signature: 8a477f597d28d172789f06886806bc55\n", err)))
        return false;
    cache->root = realpath(root, NULL);
    cache->lock = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!cache->root || cache->lock < 0)
        return error_errno(err, "cannot open %s", root);
    /* `fpab clean` excludes others only while it renames entries. */
    flock(cache->lock, LOCK_SH);
    notice_post(cache->lock, notice_begin(ACTIVITY_USING_CACHE));
    cache->run = xasprintf("%d %.9f", getpid(), clock_seconds());
    return true;
}

bool cache_open(struct cache *cache, struct error *err)
{
    AUTO(cache) place = CACHE_INIT;
    return cache_locate(&place, err) &&
           (open_root(cache, place.root, err) ||
            error_set(err, "%s (set XDG_CACHE_HOME to a folder that you can write to)", err->text));
}

void cache_note_use(const char *path, const char *name, const struct strlist *needs)
{
    AUTO_FREE char *file = xasprintf("%s" CACHE_USE_SUFFIX, path);
    AUTO_FREE char *line = text_replace(name, "\n", " ");
    AUTO_FREE char *paths = needs ? strlist_join(needs, "\n") : xstrdup("");
    AUTO_FREE char *text = xasprintf("%s\n%s\n", line, paths);
    struct error dispensable; /* the entry then looks older than it is */
    file_write(file, text, &dispensable);
}

char *cache_path(const struct cache *cache, const char *area, const char *key)
{
    AUTO_FREE char *hex = hash_of_text(key);
    return xasprintf("%s/%s/%.16s", cache->root, area, hex);
}

bool cache_is_outside_entries(const struct cache *cache, const char *path)
{
    const char *below = cache->root ? path_below(path, cache->root) : NULL;
    const char *entry = below ? strchr(below, '/') : NULL;
    return below && (!entry || strspn(entry + 1, "0123456789abcdef") != 16);
}

/* Takes the lock if it is free, and opens its file first if *@lock is -1. */
static bool try_lock(const char *path, int *lock, bool *taken, struct error *err)
{
    AUTO_FREE char *area = path_dir(path);
    AUTO_FREE char *name = xasprintf("%s.lock", path);
    if (*lock < 0) {
        if (!dir_create(area, err))
            return false;
        *lock = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (*lock < 0)
            return error_errno(err, "cannot create %s", name);
    }
    *taken = flock(*lock, LOCK_EX | LOCK_NB) == 0;
    if (*taken) {
        notice_post(*lock, notice_begin(ACTIVITY_USING_CACHE));
        futimens(*lock, NULL); /* for `fpab clean`, this is a use */
    }
    return *taken || errno == EWOULDBLOCK || error_errno(err, "cannot lock %s", name);
}

bool cache_lock(const char *path, int *lock, const char *doing, const struct observer *observer,
                struct error *err)
{
    struct waiting waiting = {observer, .told = false};
    *lock = -1;
    for (bool taken = false; try_lock(path, lock, &taken, err);) {
        if (taken)
            return true;
        if (waiting_is_due(&waiting)) {
            AUTO(notices) others = notices_read(*lock);
            waiting_tell(&waiting, doing, &others);
        }
        if (!waiting_nap(&waiting, err))
            break;
    }
    return false;
}

bool cache_try_lock(const char *path, int *lock, struct error *err)
{
    bool taken = false;
    *lock = -1;
    bool ok = try_lock(path, lock, &taken, err);
    if (!taken)
        fd_close_at(lock);
    return ok;
}

/* Puts @with in the place of each entry of @area, and of the text @below that must follow it. The
 * log beside an entry keeps its name. */
static void shorten_entries(char **text, const char *area, const char *below, const char *with)
{
    struct strbuf out = {0};
    const char *done = *text;
    for (const char *at = done; (at = strstr(at, area)); at += strlen(area)) {
        const char *name = at + strlen(area);
        const char *rest = text_after(name + strspn(name, "0123456789abcdef"), below);
        if (!rest || text_starts_with(rest, ".log"))
            continue;
        strbuf_printf(&out, "%.*s%s", (int)(at - done), done, with);
        done = rest;
    }
    strbuf_puts(&out, done);
    string_replace(text, strbuf_take(&out));
}

char *cache_redact(const struct cache *cache, const char *text)
{
    AUTO_FREE char *shorter =
        cache->root ? text_replace(text, cache->root, "$CACHE") : xstrdup(text);
    shorten_entries(&shorter, "$CACHE/roots/", "", "$ROOT");
    shorten_entries(&shorter, "$CACHE/builds/", "/home/", "$HOME/");
    return redact_person(shorter);
}

void cache_release(struct cache *cache)
{
    string_replace(&cache->root, NULL);
    string_replace(&cache->run, NULL);
    fd_close_at(&cache->lock);
}
