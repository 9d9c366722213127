#include "harness/pair/input_listing.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"
#include "harness/files/file_states.h"
#include "harness/files/redact.h"
#include "harness/files/tree.h"
#include "harness/suite/files.h"
#include "harness/suite/pack.h"
#include "harness/suite/workdir.h"

/* A larger file is searched for secrets only when it is bundled. */
enum { MAX_LISTED = 5000, MAX_SEARCHED_BYTES = 1 << 20 };

struct listing {
    struct input_list *list;
    const struct target *target;
    const struct input_files *read;
    const struct strlist *ignored;
    struct strlist seen;   /* the paths that were dealt with */
    struct strlist linked; /* where the links among them lead, which counts only if it is named */
    off_t room;            /* how many more bytes may be hashed */
    bool in_suite;         /* the paths at hand were named as $SUITE/... */
};

static bool is_suite_file(const struct listing *listing, const char *path)
{
    return (listing->in_suite || !listing->target->workdir) &&
           path_below(path, listing->target->dir);
}

/* The folder from which a path counts as hidden or as leading elsewhere, or NULL. */
static const char *base_of(const struct listing *listing, const char *path)
{
    const char *workdir = listing->target->workdir, *home = getenv("HOME");
    return is_suite_file(listing, path)                           ? listing->target->dir
           : workdir && path_below(path, workdir)                 ? workdir
           : home && home[0] && home[1] && path_below(path, home) ? home
                                                                  : NULL;
}

static enum input_kind judge_path(const struct listing *listing, const char *path, const char *real)
{
    const char *base = base_of(listing, path);
    AUTO_FREE char *real_base = base ? realpath(base, NULL) : NULL;
    const char *real_name = real_base                ? path_below(real, real_base)
                            : text_equal(real, path) ? real
                                                     : NULL;
    if (private_file_is_at(base ? path_below(path, base) : path) ||
        (real_name && private_file_is_at(real_name)))
        return INPUT_PRIVATE;
    return !real_name ? INPUT_LINK : input_path_is_system(real) ? INPUT_SYSTEM : INPUT_FILE;
}

/* A hash would let anyone test a guess at a secret. */
static void hash_content(struct listing *listing, struct input_record *file, const char *path,
                         const struct stat *info)
{
    AUTO(strbuf) content = {0};
    struct error unreadable; /* the file then has no hash, and no bundle takes it */
    if (info->st_size > listing->room)
        file->kind = INPUT_LARGE;
    else if (info->st_size <= MAX_SEARCHED_BYTES && file_read(path, &content, &unreadable) &&
             pack_finds_secret(&content))
        file->kind = INPUT_SECRET;
    else if ((file->kind == INPUT_SYSTEM && !(info->st_mode & S_IROTH)) ||
             !hash_of_file(path, &file->sha256, &unreadable))
        file->kind = INPUT_PRIVATE;
    if (!file->sha256)
        return;
    file->bytes = (uint64_t)info->st_size;
    listing->room -= info->st_size;
}

/* Nothing that is written in a workdir lasts, and a file named as $SUITE/... is part of the
 * workload's definition. So those are input, however new they are. */
static bool is_output(const struct listing *listing, const struct stat *info)
{
    return listing->target->workdir || listing->in_suite
               ? input_is_printed_to(info)
               : input_files_is_output(listing->read, info);
}

static void add_path(struct listing *listing, const char *path, bool named)
{
    struct input_list *list = listing->list;
    AUTO_FREE char *real = realpath(path, NULL);
    struct stat info;
    if (!real || strlist_has(&listing->seen, path) || path_within_any(real, listing->ignored) ||
        (!named && path_within_any(path, &listing->linked)) || stat(real, &info) != 0)
        return;
    strlist_add(&listing->seen, path);
    enum input_kind kind = judge_path(listing, path, real);
    if (kind != INPUT_FILE && !text_equal(real, path))
        strlist_add(&listing->linked, real);
    bool is_folder = S_ISDIR(info.st_mode) && base_of(listing, path);
    if (!is_folder && (!S_ISREG(info.st_mode) || is_output(listing, &info)))
        return;
    list->unnamed += kind == INPUT_PRIVATE && !named && !is_folder;
    list->incomplete |= list->count == MAX_LISTED;
    if ((kind == INPUT_PRIVATE && !named) || list->count == MAX_LISTED ||
        (is_folder && kind != INPUT_FILE && kind != INPUT_LINK))
        return;
    AUTO_FREE char *stored = is_suite_file(listing, path)
                                 ? path_join("$SUITE", path_below(path, listing->target->dir))
                                 : redact_home(path);
    struct input_record *file = ARRAY_PUSH(list->files, list->count);
    file->path = secrets_conceal(stored);
    file->kind = is_folder && kind == INPUT_FILE ? INPUT_FOLDER : kind;
    if (file->kind == INPUT_FILE || file->kind == INPUT_SYSTEM)
        hash_content(listing, file, real, &info);
}

static bool add_entry(void *context, const struct tree_entry *entry, struct error *err)
{
    (void)err;
    struct listing *listing = context;
    add_path(listing, entry->path, false);
    return listing->list->count < MAX_LISTED;
}

/* The home, the suite's whole folder and what lies above them may be anything of the user's. So may
 * the workdir, of which only the files that were read count, unless those were too many to trace.
 */
static void add_folder(struct listing *listing, const char *path)
{
    const char *workdir = listing->target->workdir, *home = getenv("HOME");
    bool too_wide = (home && path_within(home, path)) || text_fits("/?(tmp|var/tmp)", path) ||
                    (workdir ? path_within(workdir, path) &&
                                   !(listing->read->incomplete && text_equal(workdir, path))
                             : path_within(listing->target->dir, path));
    struct error unreadable;
    if (!too_wide && !tree_walk_source(path, add_entry, listing, &unreadable))
        listing->list->incomplete = true;
}

/* Resolves "." and ".." without following links, since the bundle must have the path as named. */
static char *tidy_path(const char *path)
{
    AUTO(strlist) parts = {0};
    strlist_split(&parts, path, "/");
    char *tidy = xstrdup("/");
    for (size_t i = 0; i < parts.count; i++)
        if (!text_equal(parts.items[i], "."))
            string_replace(&tidy, text_equal(parts.items[i], "..")
                                      ? path_dir(tidy)
                                      : xasprintf("%s/%s", tidy[1] ? tidy : "", parts.items[i]));
    return tidy;
}

static void add_suite_files(struct listing *listing, const char *command)
{
    AUTO(strlist) paths = {0};
    suite_files_find(&paths, command, listing->target->dir);
    listing->in_suite = true;
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_FREE char *path = tidy_path(paths.items[i]);
        add_path(listing, path, true);
        if (path_is_dir(path) && path_below(path, listing->target->dir))
            add_folder(listing, path);
    }
    listing->in_suite = false;
}

/* A path that does not exist may be an output, whose folder must exist. */
static void add_named(struct listing *listing, const char *command)
{
    const char *workdir = listing->target->workdir;
    AUTO(strlist) words = workdir_words(command);
    for (size_t i = 0; i < words.count; i++) {
        AUTO_FREE char *word = redact_restore_home(words.items[i]);
        AUTO_FREE char *whole = workdir ? path_join(workdir, word) : xstrdup(word);
        AUTO_FREE char *path = *whole == '/' ? tidy_path(whole) : NULL;
        AUTO_FREE char *real = path ? path_real_place(path) : NULL;
        if (!real || (input_path_is_system(real) && (!workdir || path_within(real, "/usr"))))
            continue;
        if (!path_exists(path))
            string_replace(&path, path_dir(path));
        if (!text_equal(path, workdir))
            add_path(listing, path, true);
    }
}

struct input_list *input_list_take(const struct target *target, const struct workload *workload,
                                   const struct input_files *read, const struct strlist *ignored)
{
    struct listing listing = {xcalloc(1, sizeof(struct input_list)), target, read, ignored,
                              .room = (off_t)MAX_INPUT_MIB << 20};
    listing.list->incomplete = read->incomplete;
    const char *const commands[] = {workload->setup, workload->server, workload->ready,
                                    workload->run, workload->input};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        add_suite_files(&listing, commands[i]);
        add_named(&listing, commands[i]);
    }
    for (size_t i = 0; i < workload->env.count; i++)
        add_suite_files(&listing, workload->env.items[i]);
    for (size_t i = 0; i < read->files.count; i++)
        add_path(&listing, read->files.items[i], false);
    for (size_t i = 0; i < read->programs.count; i++)
        add_path(&listing, read->programs.items[i], false);
    for (size_t i = 0; i < read->folders.count; i++)
        add_folder(&listing, read->folders.items[i]);
    strlist_release(&listing.seen);
    strlist_release(&listing.linked);
    return listing.list;
}
