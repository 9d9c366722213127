/* A list that owns its strings. Unless empty, @items ends in NULL, so it can serve as an argv. */
#pragma once

#include "analysis/base/mem.h"

struct strlist {
    char **items;
    size_t count;
};

/* Appends copies of all its arguments. */
#define STRLIST_ADD(list, ...) strlist_add_all((list), (const char *const[]){__VA_ARGS__, NULL})

/* Appends @owned and takes it over. The functions that add make copies. */
void strlist_take(struct strlist *list, char *owned);
void strlist_add(struct strlist *list, const char *text);
void strlist_add_all(struct strlist *list, const char *const *null_terminated);
void strlist_add_unique(struct strlist *list, const char *text);
void strlist_extend(struct strlist *list, const struct strlist *more);
/* Appends the non-empty pieces of @text between any of the @separators. */
void strlist_split(struct strlist *list, const char *text, const char *separators);
bool strlist_has(const struct strlist *list, const char *text);
bool strlist_equal(const struct strlist *list, const struct strlist *other);
void strlist_sort(struct strlist *list);
char *strlist_join(const struct strlist *list, const char *separator);
/* Joins at most @most items, as in "a, b, and 3 more". */
char *strlist_join_some(const struct strlist *list, size_t most);
void strlist_release(struct strlist *list);
