/* The three answers in words, tables and JSON: each processor's, their mean, and elsewhere. */
#pragma once

#include "analysis/decide/decisions.h"
#include "analysis/render/table.h"

/* What an @overall mean is a mean of, and its other ranges. The caller's, like the next. */
char *processors_headline(const struct mean *overall, bool follows_figure);
/* Where a @decision holds. */
char *processors_of_decision(const struct decision *decision);
/* The same for all of them, with the rule by which processors are combined. */
char *processors_of_decisions(const struct decisions *decisions);

/* Sets `replicates`, `processors` and `elsewhere` in @object. */
void processors_put(json *object, const struct scope *scope);
/* An interval's bounds alone, or null. */
json *processors_range(const struct interval *interval);

enum { PROCESSOR_COLUMNS = 5 };

/* A table with a column for each processor, which may be too many for one screen. */
struct by_processor {
    struct strlist names;  /* the columns are P1, P2... in this order */
    struct strlist labels; /* of the rows */
    struct strlist cells;
};

/* Adds a row of figures, and takes @label over. */
void by_processor_add(struct by_processor *all, char *label, const struct scope *scope);
struct by_processor by_processor_figures(const struct findings *findings, size_t side);
struct by_processor by_processor_decisions(const struct decisions *decisions,
                                           const struct decision *ranked, size_t count);
/* Up to PROCESSOR_COLUMNS from number @first on, with @heading over the labels. */
struct table by_processor_table(const struct by_processor *all, const char *heading, size_t first);
/* What the columns stand for, and then as many tables as @width needs. */
void by_processor_render(struct strbuf *out, const struct by_processor *all, const char *heading,
                         size_t width);
void by_processor_release(struct by_processor *all);
