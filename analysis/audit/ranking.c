#include "analysis/audit/ranking.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"
#include "analysis/study/codes.h"

/* A file, in the graph of who loads whom. Only the libraries that files ask for by name are seen,
 * and not those that they open as they run. */
struct file_node {
    size_t package;
    size_t library; /* the one that others get when they ask for this file, or NOT_INDEXED */
    size_t seen;    /* the number of the last search that visited it */
};

/* A name by which files ask for a library. */
struct library {
    size_t *askers; /* their nodes */
    size_t asker_count;
    size_t seen;
};

struct loaders {
    struct file_node *nodes; /* for each file */
    size_t node_count;
    struct library *libraries;
    size_t library_count;
    size_t *first_nodes, *packages_seen; /* for each package */
    size_t search;
};

static char *key_of(const struct audited_file *file, const char *name)
{
    return xasprintf("%s %s", text_or_unknown(file->census.arch), name);
}

static void add_needs(struct loaders *loaders, struct index *names, const struct audited_file *file)
{
    for (size_t i = 0; i < file->needs.count; i++) {
        AUTO_FREE char *key = key_of(file, path_base(file->needs.items[i]));
        size_t library = index_get(names, key);
        if (library == NOT_INDEXED) {
            index_set(names, key, library = loaders->library_count);
            (void)ARRAY_PUSH(loaders->libraries, loaders->library_count);
        }
        assert(library < loaders->library_count);
        struct library *asked = &loaders->libraries[library];
        *ARRAY_PUSH(asked->askers, asked->asker_count) = loaders->node_count;
    }
}

static void loaders_init(struct loaders *loaders, const struct inventory *inventory)
{
    loaders->first_nodes = xcalloc(inventory->count, sizeof(size_t));
    loaders->packages_seen = xcalloc(inventory->count, sizeof(size_t));
    AUTO(index) names = {0};
    for (size_t p = 0; p < inventory->count; p++) {
        loaders->first_nodes[p] = loaders->node_count;
        for (size_t f = 0; f < inventory->packages[p].file_count; f++) {
            add_needs(loaders, &names, &inventory->packages[p].files[f]);
            ARRAY_PUSH(loaders->nodes, loaders->node_count)->package = p;
        }
    }
    for (size_t n = 0; n < loaders->node_count; n++) {
        size_t p = loaders->nodes[n].package;
        const struct audited_file *file =
            &inventory->packages[p].files[n - loaders->first_nodes[p]];
        AUTO_FREE char *key = key_of(file, file->soname ? file->soname : path_base(file->path));
        loaders->nodes[n].library = index_get(&names, key);
    }
}

/* Counts who loads, directly or not, any of the @count files of @package from @first on. */
static struct loaded_by loaders_of(struct loaders *loaders, size_t package, size_t first,
                                   size_t count)
{
    struct loaded_by found = {0};
    size_t search = loaders->packages_seen[package] = ++loaders->search;
    AUTO_FREE size_t *queue = NULL;
    size_t queued = 0;
    for (size_t i = 0; i < count; i++) {
        size_t node = loaders->first_nodes[package] + first + i;
        loaders->nodes[node].seen = search;
        *ARRAY_PUSH(queue, queued) = node;
    }
    for (size_t next = 0; next < queued; next++) {
        size_t name = loaders->nodes[queue[next]].library;
        if (name >= loaders->library_count || loaders->libraries[name].seen == search)
            continue;
        struct library *library = &loaders->libraries[name];
        library->seen = search;
        for (size_t i = 0; i < library->asker_count; i++) {
            struct file_node *asker = &loaders->nodes[library->askers[i]];
            if (asker->seen == search)
                continue;
            found.files++;
            found.other_packages += loaders->packages_seen[asker->package] != search;
            asker->seen = loaders->packages_seen[asker->package] = search;
            *ARRAY_PUSH(queue, queued) = library->askers[i];
        }
    }
    return found;
}

static void loaders_release(struct loaders *loaders)
{
    for (size_t i = 0; i < loaders->library_count; i++)
        free(loaders->libraries[i].askers);
    free(loaders->libraries);
    free(loaders->nodes);
    free(loaders->first_nodes);
    free(loaders->packages_seen);
}

static int compare(const struct assessment *a, const struct assessment *b)
{
    static const double badness[ANSWERS] = {
        [ANSWER_UNKNOWN] = 1, [ANSWER_MIXED] = 2, [ANSWER_NO] = 3};
    const double left[] = {a->weight, a->bare_weight, badness[a->frames]},
                 right[] = {b->weight, b->bare_weight, badness[b->frames]};
    return numbers_descending(left, right, COUNT_OF(left));
}

static int worst_file_first(const void *left, const void *right)
{
    const struct ranked_file *a = left, *b = right;
    int order = compare(&a->assessment, &b->assessment);
    order = order ? order : strcmp(a->record->path, b->record->path);
    return order ? order : (a->package > b->package) - (a->package < b->package);
}

static int worst_package_first(const void *left, const void *right)
{
    const struct ranked_package *a = left, *b = right;
    int order = compare(&a->assessment, &b->assessment);
    order = order ? order : strcmp(a->record->name, b->record->name);
    return order ? order : (a->record > b->record) - (a->record < b->record);
}

static struct ranked_file judge_file(const struct audited_file *file, struct loaded_by loaded_by)
{
    struct ranked_file ranked = {.record = file, .assessment.loaded_by = loaded_by};
    struct assessment *assessment = &ranked.assessment;
    const struct note *unknown = file->census.unknown;
    assessment->frames = frames_judge(&file->census, &file->signs, &ranked.why);
    if ((!unknown || note_is(ranked.why, CODE_NO_UNWIND_TABLES)) && !file->signs.tables_damaged) {
        assessment->unwind_tables = !file->signs.covered_bytes ? ANSWER_NO
                                    : file->signs.go_bytes > file->signs.covered_bytes ||
                                            frames_lack_tables(&file->census, &file->signs)
                                        ? ANSWER_MIXED
                                        : ANSWER_YES;
        assessment->sframe = file->sframe_refusal   ? ANSWER_UNKNOWN
                             : file->sframe_version ? ANSWER_YES
                                                    : ANSWER_NO;
    }
    if (answer_lacks(assessment->frames)) {
        assessment->reused = file->census.reused - file->signs.handwritten;
        assessment->weight = (double)assessment->reused * (double)(1 + loaded_by.files);
        assessment->bare_weight = (double)file->signs.bare * (double)(1 + loaded_by.files);
    }
    return ranked;
}

static void add_to(struct assessment *whole, const struct assessment *part)
{
    whole->frames = answer_join(whole->frames, part->frames);
    whole->unwind_tables = answer_join(whole->unwind_tables, part->unwind_tables);
    whole->sframe = answer_join(whole->sframe, part->sframe);
    whole->reused += part->reused;
    whole->weight += part->weight;
    whole->bare_weight += part->bare_weight;
}

/* Whether @file may lack frames in code that could not be examined. */
static bool hides_frames(const struct ranked_file *file)
{
    const struct census_signs *signs = &file->record->signs;
    return note_is(file->why, CODE_FILE_UNREADABLE) ||
           ((note_is(file->why, CODE_NO_UNWIND_TABLES) ||
             note_is(file->why, CODE_FEW_UNWIND_TABLES)) &&
            frames_has_unseen_functions(&file->record->census, signs));
}

static void add_package(struct ranking *ranking, const struct audited_package *record,
                        struct loaders *loaders, size_t number)
{
    struct ranked_package *package = ARRAY_PUSH(ranking->packages, ranking->count);
    *package =
        (struct ranked_package){{.loaded_by = loaders_of(loaders, number, 0, record->file_count)},
                                record,
                                .files = xcalloc(record->file_count, sizeof(struct ranked_file))};
    for (size_t i = 0; i < record->file_count; i++) {
        struct ranked_file *file = &package->files[i];
        *file = judge_file(&record->files[i], loaders_of(loaders, number, i, 1));
        file->package = record;
        add_to(&package->assessment, &file->assessment);
        ranking->bytes += file->record->bytes;
        ranking->unreadable += note_is(file->why, CODE_FILE_UNREADABLE);
        ranking->examinable_files += !note_is(file->why, CODE_OTHER_ARCHITECTURE);
        if (!package->unread && hides_frames(file))
            package->unread = file->why;
    }
    qsort(package->files, record->file_count, sizeof(*package->files), worst_file_first);
    ranking->file_count += record->file_count;
    ranking->packages_by_answer[package->assessment.frames]++;
}

static bool is_named(const struct audited_package *package, const char *name)
{
    return text_equal(package->name, name) ||
           text_equal(package->source ? package->source : path_base(package->name), name);
}

static void apply_policy(struct ranking *ranking, const struct policy *policy)
{
    ranking->has_policy = true;
    for (size_t i = 0; i < policy->opted_out.count; i++) {
        bool needed = false;
        for (size_t p = 0; p < ranking->count; p++)
            if (is_named(ranking->packages[p].record, policy->opted_out.items[i])) {
                ranking->packages[p].permitted = true;
                needed |= ranking->packages[p].assessment.frames != ANSWER_YES;
            }
        if (!needed)
            strlist_add_unique(&ranking->needless_opt_outs, policy->opted_out.items[i]);
    }
    for (size_t p = 0; p < ranking->count; p++) {
        ranking->violations += ranking_violates(&ranking->packages[p]);
        ranking->unjudged += ranking_is_unjudged(&ranking->packages[p]);
    }
}

bool ranking_violates(const struct ranked_package *package)
{
    return answer_lacks(package->assessment.frames) && !package->permitted;
}

bool ranking_is_unjudged(const struct ranked_package *package)
{
    return package->unread && !package->permitted;
}

struct ranking ranking_of(const struct inventory *inventory, const struct policy *policy)
{
    struct ranking ranking = {0};
    AUTO(loaders) loaders = {0};
    loaders_init(&loaders, inventory);
    for (size_t i = 0; i < inventory->count; i++)
        if (inventory->packages[i].file_count)
            add_package(&ranking, &inventory->packages[i], &loaders, i);
    ranking.without_code = inventory->count - ranking.count;
    if (ranking.count)
        qsort(ranking.packages, ranking.count, sizeof(*ranking.packages), worst_package_first);
    if (policy)
        apply_policy(&ranking, policy);
    return ranking;
}

struct ranked_file *ranking_files(const struct ranking *ranking)
{
    struct ranked_file *files = xcalloc(ranking->file_count, sizeof(*files)), *next = files;
    for (size_t p = 0; p < ranking->count; p++)
        next = mempcpy(next, ranking->packages[p].files,
                       ranking->packages[p].record->file_count * sizeof(*files));
    qsort(files, ranking->file_count, sizeof(*files), worst_file_first);
    return files;
}

void ranking_release(struct ranking *ranking)
{
    for (size_t p = 0; p < ranking->count; p++) {
        for (size_t i = 0; i < ranking->packages[p].record->file_count; i++)
            note_free_at(&ranking->packages[p].files[i].why);
        free(ranking->packages[p].files);
    }
    free(ranking->packages);
    strlist_release(&ranking->needless_opt_outs);
}
