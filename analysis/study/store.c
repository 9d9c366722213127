#include "analysis/study/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/study/load.h"
#include "analysis/study/samples_file.h"
#include "analysis/study/seal.h"

static bool lock(struct store *store, const char *dir, struct error *err)
{
    store->dir = xstrdup(dir);
    store->lock = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->lock < 0)
        return error_errno(err, "cannot open the study %s", dir);
    if (!fd_lock(store->lock))
        return error_set(err, "another fpab is writing %s: wait for it, or choose another -o", dir);
    return true;
}

static bool failed_before_running(const char *dir)
{
    AUTO(study) study = {0};
    struct error unreadable; /* what does not load is never replaced */
    bool failed = false;
    if (!study_load_samples(&study, dir, &unreadable))
        return false;
    for (size_t t = 0; t < study.target_count; t++) {
        const struct target_record *target = &study.targets[t];
        failed |= target->failure != NULL;
        for (size_t w = 0; w < target->workload_count; w++) {
            const struct workload_record *workload = &target->workloads[w];
            if (workload->side_count || workload->series.count || target->damaged_files.count)
                return false;
            failed |= workload->failure != NULL;
        }
    }
    return failed;
}

static bool remove_file(const char *path, struct error *err)
{
    return unlink(path) == 0 || errno == ENOENT || error_errno(err, "cannot remove %s", path);
}

/* Removes what fpab wrote, and leaves whatever else the user has put there. */
static bool clear(const char *dir, struct error *err)
{
    AUTO_FREE char *targets = path_join(dir, "targets");
    AUTO(strlist) folders = {0};
    AUTO(strlist) files = {0};
    dir_find(&files, dir,
             "@(" STUDY_FILE "|" SUMMARY_FILE "|" SEAL_FILE "|" ALTERED_FILE "|" PHASES_FILE
             ")?(.new)");
    dir_find(&folders, targets, "*");
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_FREE char *link = path_link_target(folders.items[i]);
        if (!link)
            dir_find(&files, folders.items[i],
                     "@(" TARGET_FILE "|" RECIPE_FILE "|" SAMPLES_FILE
                     "|build-*.log|profile-*.json)?(.new)");
    }
    for (size_t i = 0; i < files.count; i++)
        if (!remove_file(files.items[i], err))
            return false;
    for (size_t i = 0; i < folders.count; i++)
        rmdir(folders.items[i]);
    return true;
}

static bool make_room(const char *dir, struct error *err)
{
    AUTO(strlist) entries = {0};
    if (!dir_list(dir, &entries, err))
        return false;
    if (entries.count && !strlist_has(&entries, UNFINISHED_FILE) && !failed_before_running(dir))
        return strlist_has(&entries, STUDY_FILE)
                   ? error_set(err,
                               "%s already holds a study, and fpab never overwrites one: "
                               "choose another -o, or add --resume to go on with it",
                               dir)
                   : error_set(err, "%s is not empty: choose a new or empty folder with -o", dir);
    AUTO_FREE char *mark = path_join(dir, UNFINISHED_FILE);
    return file_write(mark, "", err) && (!entries.count || clear(dir, err));
}

static char *print_public(json *object)
{
    secrets_hide_json(object);
    return json_print(object, true);
}

bool store_create(struct store *store, const char *dir, const struct study *study,
                  struct error *err)
{
    if (!dir_create(dir, err) || !lock(store, dir, err) || !make_room(dir, err))
        return false;
    for (size_t i = 0; i < study->target_count; i++) {
        AUTO_FREE char *folder = study_target_path(dir, study->targets[i].name, "");
        if (!dir_create(folder, err) || !store_target(store, &study->plan, &study->targets[i], err))
            return false;
    }
    phases_store(&study->phases, dir);
    /* Last, so that a folder with this file is a whole study. */
    AUTO_FREE char *path = path_join(dir, STUDY_FILE);
    AUTO_JSON json *header = record_to_json(&study_type, study);
    AUTO_FREE char *text = print_public(header);
    return file_commit(path, text, err);
}

bool store_keep(const struct store *store, struct error *err)
{
    AUTO_FREE char *mark = store->dir ? path_join(store->dir, UNFINISHED_FILE) : NULL;
    return !mark || remove_file(mark, err);
}

static bool drop_torn_line(const char *dir, const char *path, struct error *err)
{
    AUTO(strbuf) samples = {0};
    if (!path_exists(path))
        return true;
    if (!file_read(path, &samples, err))
        return false;
    size_t whole = samples.length;
    while (whole && samples.data[whole - 1] != '\n')
        whole--;
    return whole == samples.length ||
           (seal_break(dir, err) &&
            (truncate(path, (off_t)whole) == 0 ||
             error_errno(err, "cannot cut the unfinished line from %s", path)));
}

/* Writes the samples without the damage, and with a line that stands for each lost pair. */
static bool mend(const struct store *store, struct target_record *target, const char *samples,
                 struct error *err)
{
    AUTO_FREE char *aside = xasprintf("%s.old", samples);
    bool has_record = !strlist_has(&target->damaged_files, TARGET_FILE);
    if (!seal_break(store->dir, err) ||
        (!has_record && path_exists(samples) && rename(samples, aside) != 0 &&
         !error_errno(err, "cannot move %s", samples)))
        return false;
    for (size_t i = 0; i < target->workload_count; i++) {
        AUTO_FREE char *file = profile_file(target->workloads[i].name);
        AUTO_FREE char *path = study_target_path(store->dir, target->name, file);
        if (strlist_has(&target->damaged_files, file))
            unlink(path);
    }
    strlist_release(&target->damaged_files);
    return !has_record || store_series(store, target, err);
}

bool store_reopen(struct store *store, struct study *study, const char *dir, struct error *err)
{
    AUTO_FREE char *mark = path_join(dir, UNFINISHED_FILE);
    if (path_exists(mark))
        return error_set(err,
                         "%s was stopped before it had begun: repeat the command that started it, "
                         "without --resume",
                         dir);
    if (!lock(store, dir, err) || !study_load(study, dir, err) ||
        !study_refuse_check(study, dir, err))
        return false;
    for (size_t i = 0; i < study->target_count; i++) {
        AUTO_FREE char *path = study_target_path(dir, study->targets[i].name, SAMPLES_FILE);
        if (!(study->targets[i].damaged_files.count ? mend(store, &study->targets[i], path, err)
                                                    : drop_torn_line(dir, path, err)))
            return false;
    }
    return true;
}

bool store_target_file(const struct store *store, const char *target, const char *file,
                       const char *text, struct error *err)
{
    if (!store->dir)
        return true;
    AUTO_FREE char *path = study_target_path(store->dir, target, file);
    return seal_break(store->dir, err) && file_commit(path, text, err);
}

bool store_target(const struct store *store, const struct plan *plan,
                  const struct target_record *target, struct error *err)
{
    if (!store->dir)
        return true;
    /* The samples reach the disk before a record that may call them complete. */
    AUTO_FREE char *path = study_target_path(store->dir, target->name, SAMPLES_FILE);
    AUTO_CLOSE int samples = open(path, O_RDONLY | O_CLOEXEC);
    if (samples >= 0 && fdatasync(samples) != 0)
        return error_errno(err, "cannot write %s", path);
    AUTO_JSON json *object = store->target_json(plan, target);
    AUTO_FREE char *text = print_public(object);
    return store_target_file(store, target->name, TARGET_FILE, text, err);
}

bool store_profile(const struct store *store, const char *target, const char *workload,
                   const json *profile, struct error *err)
{
    AUTO_FREE char *file = profile_file(workload);
    AUTO_FREE char *text = json_print(profile, false);
    return store_target_file(store, target, file, text, err);
}

bool store_pair(const struct store *store, const char *target,
                const struct workload_record *workload, struct error *err)
{
    if (!store->dir)
        return true;
    AUTO_FREE char *path = study_target_path(store->dir, target, SAMPLES_FILE);
    AUTO_FREE char *line =
        sample_line_print(&workload->series, workload->series.count - 1, workload->name);
    return seal_break(store->dir, err) && file_append(path, line, err);
}

bool store_series(const struct store *store, const struct target_record *target, struct error *err)
{
    AUTO(strbuf) lines = {0};
    for (size_t w = 0; w < target->workload_count; w++)
        for (size_t row = 0; row < target->workloads[w].series.count; row++) {
            AUTO_FREE char *line =
                sample_line_print(&target->workloads[w].series, row, target->workloads[w].name);
            strbuf_puts(&lines, line);
        }
    return store_target_file(store, target->name, SAMPLES_FILE, strbuf_text(&lines), err);
}

void store_release(struct store *store)
{
    string_replace(&store->dir, NULL);
    fd_close_at(&store->lock);
}
