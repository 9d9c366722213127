/* Shows what findings rest on: each processor's figures, and the studies that were pooled. */
#pragma once

#include "analysis/base/json_stream.h"
#include "analysis/pooled/replicates.h"
#include "analysis/render/sections.h"

/* Says which packages and processors the mean @overall is over, and gives its other ranges. It
 * starts with the figure, or with "That" if it @follows_figure. The caller frees it. */
char *describe_overall_mean(const struct mean *overall, bool follows_figure);
/* Sets `replicates`, `processors` and `elsewhere` in @object. */
void scope_put(json *object, const struct scope *scope);

/* A table with a column for each processor, of which there may be too many for one screen. */
struct processor_table {
    const char *title;     /* of the first column */
    struct strlist names;  /* of the processors */
    struct strlist labels; /* of the rows */
    struct strlist cells;  /* row by row, one for each processor */
};

/* Adds a row with each processor's figure in @scope. Takes @label over. */
void processor_table_add_row(struct processor_table *all, char *label, const struct scope *scope);
/* Appends @all to @sections, as tables of five processors each. With @numbered their columns are
 * titled P1, P2 and so on, which a key explains first. It stops after @max_processors. */
void processor_table_show(struct sections *sections, const struct processor_table *all,
                          bool numbered, size_t max_processors);
void processor_table_release(struct processor_table *all);

/* Appends a table with a row for each of the studies that were pooled. */
void studies_show(struct sections *sections, const struct replicates *replicates);
enum { APART_SCREENFUL = 20 };
/* Lists the results that are in no figure, if there are any. There is an item for each study and
 * reason, up to @max_items, and then one that counts the rest. The caption's id is "apart". */
void studies_show_apart(struct sections *sections, const struct findings *findings,
                        size_t max_items);
/* Sets the lists `studies` and `apart` in @object. They are empty for the findings of one study. */
void studies_put(struct json_stream *object, const struct findings *findings);
