/* Allocation that exits when memory runs out, growable arrays, and scope-bound cleanup. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* -1, 0 or 1, as a comparison function for sorting in rising order returns. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

/* `AUTO(strbuf) text = {0};` calls strbuf_release() when the scope ends. */
#define AUTO(type) __attribute__((cleanup(type##_release))) struct type
#define AUTO_FREE __attribute__((cleanup(mem_free_at)))
#define AUTO_CLOSE __attribute__((cleanup(fd_close_at)))

/* Appends a zeroed element and yields its address. Only this macro may grow @items. */
#define ARRAY_PUSH(items, count)                                                                   \
    ((items) = array_grow((items), (count), sizeof(*(items))), &(items)[(count)++])

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
/* A copy of @text, or NULL if that is NULL. */
char *xstrdup(const char *text);
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list args) PRINTF_LIKE(1, 0)
    __attribute__((returns_nonnull));
/* Frees *@slot and stores @owned there. */
void string_replace(char **slot, char *owned);

/* Makes room for element number @count, and zeroes it. */
void *array_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
/* Like qsort(), but @items may be NULL if @count is 0. */
void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
void mem_free_at(void *pointer_address);
/* Closes *@fd unless it is negative, and sets it to -1. */
void fd_close_at(int *fd);
