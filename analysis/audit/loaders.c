#include "analysis/audit/loaders.h"

#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/index.h"
#include "analysis/base/text.h"

struct node {
    size_t package;
    size_t library; /* the name by which others ask for it, or NOT_INDEXED if none does */
    size_t seen;    /* by the search with this number, like the next */
};

struct library {
    struct numbers askers;
    size_t seen;
};

struct loaders {
    struct node *nodes; /* for each file */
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
        numbers_add(&loaders->libraries[library].askers, (double)loaders->node_count);
    }
}

struct loaders *loaders_new(const struct inventory *inventory)
{
    struct loaders *loaders = xcalloc(1, sizeof(*loaders));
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
    return loaders;
}

struct reach loaders_of(struct loaders *loaders, size_t package, size_t first, size_t count)
{
    struct reach reach = {0};
    size_t search = loaders->packages_seen[package] = ++loaders->search;
    AUTO(numbers) queue = {0};
    for (size_t i = 0; i < count; i++) {
        size_t node = loaders->first_nodes[package] + first + i;
        loaders->nodes[node].seen = search;
        numbers_add(&queue, (double)node);
    }
    for (size_t next = 0; next < queue.count; next++) {
        size_t name = loaders->nodes[(size_t)queue.items[next]].library;
        if (name == NOT_INDEXED || loaders->libraries[name].seen == search)
            continue;
        struct library *library = &loaders->libraries[name];
        library->seen = search;
        for (size_t i = 0; i < library->askers.count; i++) {
            struct node *asker = &loaders->nodes[(size_t)library->askers.items[i]];
            if (asker->seen == search)
                continue;
            reach.files++;
            reach.other_packages += loaders->packages_seen[asker->package] != search;
            asker->seen = loaders->packages_seen[asker->package] = search;
            numbers_add(&queue, library->askers.items[i]);
        }
    }
    return reach;
}

void loaders_free(struct loaders *loaders)
{
    for (size_t i = 0; i < loaders->library_count; i++)
        numbers_release(&loaders->libraries[i].askers);
    free(loaders->libraries);
    free(loaders->nodes);
    free(loaders->first_nodes);
    free(loaders->packages_seen);
    free(loaders);
}
