#include "analysis/study/load.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "analysis/study/sample_line.h"
#include "analysis/study/seal.h"
#include "analysis/trend/summary.h"

enum { MAX_LINE_MIB = 4 };

char *study_target_path(const char *dir, const char *target, const char *file)
{
    return xasprintf("%s/targets/%s/%s", dir, target, file);
}

/* A study is only data. A link in it could show any file of the reader's, and a pipe would hang. */
static bool check_plain(const char *path, struct error *err)
{
    struct stat info;
    return lstat(path, &info) != 0 || S_ISREG(info.st_mode) || S_ISDIR(info.st_mode) ||
           error_set(err, "%s is a link or a special file (replace it with a copy)", path);
}

static bool check_folder(const char *dir, const char *name, struct error *err)
{
    AUTO_FREE char *folder = path_join(dir, name);
    AUTO(strlist) names = {0};
    if (!check_plain(folder, err) || (path_is_dir(folder) && !dir_list(folder, &names, err)))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!check_folder(folder, names.items[i], err))
            return false;
    return true;
}

static bool add_sample(struct target_record *target, const char *text, struct error *err)
{
    for (size_t i = 0; i < target->workload_count; i++)
        if (sample_line_add_usual(&target->workloads[i].series, target->workloads[i].name, text))
            return true;
    AUTO_JSON json *line = NULL;
    if (!json_parse(text, &line, err))
        return false;
    const char *name = json_as_string(json_get(line, "workload"));
    for (size_t i = 0; i < target->workload_count; i++)
        if (text_equal(target->workloads[i].name, name))
            return sample_line_add_json(&target->workloads[i].series, line, err);
    return error_set(err, "a sample of a workload that " TARGET_FILE " does not list");
}

static bool load_samples(struct target_record *target, const char *path, struct error *err)
{
    if (!path_exists(path))
        return true;
    FILE *file = fopen(path, "re");
    if (!file)
        return error_errno(err, "cannot read %s", path);
    AUTO_FREE char *line = xrealloc(NULL, MAX_LINE_MIB << 20, 1);
    bool ok = true;
    for (size_t number = 1; ok && fgets(line, MAX_LINE_MIB << 20, file); number++) {
        if (strchr(line, '\n'))
            ok = add_sample(target, line, err);
        else if (!feof(file) && !ferror(file))
            ok = error_set(err, "the line holds a NUL, or more than %d MiB", MAX_LINE_MIB);
        if (!ok)
            error_format_context(err, "%s:%zu", path, number);
    }
    if (ok && ferror(file))
        ok = error_errno(err, "cannot read %s", path);
    fclose(file);
    return ok;
}

static bool load_profile(struct workload_record *workload, const char *dir, const char *target,
                         struct error *err)
{
    AUTO_FREE char *file = profile_file(workload->name);
    AUTO_FREE char *path = study_target_path(dir, target, file);
    if (!path_exists(path))
        return true;
    workload->profile = xcalloc(1, sizeof(*workload->profile));
    return record_load(&profile_type, workload->profile, path, err) &&
           (profile_check(workload->profile, workload->series.sides, err) ||
            error_context(err, "%s", path));
}

static bool load_target(struct target_record *target, const char *dir, const char *name,
                        size_t sides, struct error *err)
{
    if (!study_name_is_valid(name))
        return error_set(err, "%s/" STUDY_FILE ": '%s' is not a target's name", dir, name);
    AUTO_FREE char *path = study_target_path(dir, name, TARGET_FILE);
    if (!record_load(&target_record_type, target, path, err))
        return false;
    if (!text_equal(target->name, name))
        return error_set(err, "%s describes '%s', not '%s'", path, target->name, name);
    for (size_t i = 0; i < target->workload_count; i++) {
        struct workload_record *workload = &target->workloads[i];
        bool measured = workload->state == WORKLOAD_MEASURING ||
                        (workload->state == WORKLOAD_DONE && workload->proof != PROOF_INVALID);
        if (workload->doublings > 32 || (workload->side_count && workload->side_count != sides) ||
            (measured &&
             (!workload->side_count || !workload->primary || !workload->pairs_per_layout)))
            return error_set(err, "%s: the record of '%s' is incomplete", path, workload->name);
        if (!study_name_is_valid(workload->name))
            return error_set(err, "%s: '%s' is not a workload's name", path, workload->name);
        workload->series.sides = sides;
        if (!load_profile(workload, dir, name, err))
            return false;
    }
    AUTO_FREE char *samples = study_target_path(dir, name, SAMPLES_FILE);
    return load_samples(target, samples, err);
}

static bool load_header(struct study *study, const char *dir, struct error *err)
{
    AUTO_FREE char *path = path_join(dir, STUDY_FILE);
    if (!path_exists(path))
        return error_set(err,
                         "%s is not a study: it has no " STUDY_FILE
                         " (give the folder that 'fpab run -o' wrote)",
                         dir);
    for (const char *const *name =
             (const char *const[]){STUDY_FILE, SUMMARY_FILE, SEAL_FILE, ALTERED_FILE, FLAMES_FOLDER,
                                   "targets", NULL};
         *name; name++)
        if (!check_folder(dir, *name, err))
            return false;
    bool loaded = record_load(&study_type, study, path, err);
    /* A later format may fail to load for any reason; its number is the real one. */
    if (study->format > STUDY_FORMAT)
        return error_set(err,
                         "%s has format %" PRIu64 ", and this fpab reads up to %d: "
                         "use a newer fpab",
                         path, study->format, STUDY_FORMAT);
    if (!loaded)
        return false;
    size_t sides = study->plan.variants.count;
    if (!study->format || sides < 2 || sides > MAX_SIDES || !(study->plan.margin_pct > 0))
        return error_set(err, "%s: the format number or the plan is missing or damaged", path);
    for (size_t i = 0; i < sides; i++)
        if (!study_name_is_valid(study->plan.variants.items[i]))
            return error_set(err, "%s: '%s' is not a variant's name", path,
                             study->plan.variants.items[i]);
    return true;
}

bool study_load(struct study *study, const char *dir, struct error *err)
{
    if (!load_header(study, dir, err))
        return false;
    for (size_t i = 0; i < study->plan.targets.count; i++)
        if (!load_target(ARRAY_PUSH(study->targets, study->target_count), dir,
                         study->plan.targets.items[i], study->plan.variants.count, err))
            return false;
    return true;
}
