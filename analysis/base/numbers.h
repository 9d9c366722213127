/* A growing list of numbers. Zero-initialised is empty. */
#pragma once

#include <stddef.h>

struct numbers {
    double *items;
    size_t count;
};

void numbers_add(struct numbers *list, double number);
/* Element number @index, after growing the list with zeros to hold it. */
double *numbers_slot(struct numbers *list, size_t index);
/* Element number @index, or 0 beyond the end. */
double numbers_at(const struct numbers *list, size_t index);
double numbers_sum(const struct numbers *list);
/* The place of the first largest; 0 if it is empty. */
size_t numbers_largest(const struct numbers *list);
/* Compares two rows of @count keys, key by key, for sorting with the largest first. */
int numbers_descending(const double *a, const double *b, size_t count);
void numbers_release(struct numbers *list);
