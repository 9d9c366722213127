#include "analysis/base/strlist.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/strbuf.h"

void strlist_take(struct strlist *list, char *owned)
{
    list->items = array_grow(list->items, list->count + 1, sizeof(*list->items));
    list->items[list->count++] = owned;
}

void strlist_add(struct strlist *list, const char *text)
{
    strlist_take(list, xstrdup(text));
}

void strlist_add_all(struct strlist *list, const char *const *null_terminated)
{
    for (; *null_terminated; null_terminated++)
        strlist_add(list, *null_terminated);
}

void strlist_add_unique(struct strlist *list, const char *text)
{
    if (!strlist_has(list, text))
        strlist_add(list, text);
}

void strlist_extend(struct strlist *list, const struct strlist *more)
{
    for (size_t i = 0; i < more->count; i++)
        strlist_add(list, more->items[i]);
}

void strlist_split(struct strlist *list, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        strlist_take(list, xstrndup(text, length));
        text += length;
    }
}

bool strlist_has(const struct strlist *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

bool strlist_equal(const struct strlist *list, const struct strlist *other)
{
    if (list->count != other->count)
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], other->items[i]) != 0)
            return false;
    return true;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strlist_sort(struct strlist *list)
{
    array_sort(list->items, list->count, sizeof(*list->items), by_text);
}

char *strlist_join(const struct strlist *list, const char *separator)
{
    struct strbuf joined = {0};
    for (size_t i = 0; i < list->count; i++)
        strbuf_printf(&joined, "%s%s", i ? separator : "", list->items[i]);
    return strbuf_take(&joined);
}

char *strlist_join_some(const struct strlist *list, size_t most)
{
    if (list->count <= most)
        return strlist_join(list, ", ");
    AUTO_FREE char *first = strlist_join(&(struct strlist){list->items, most}, ", ");
    return xasprintf("%s, and %zu more", first, list->count - most);
}

void strlist_release(struct strlist *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strlist){0};
}
