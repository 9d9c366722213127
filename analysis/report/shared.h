/* The parts that more than one of the text, Markdown and HTML reports show. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/render/sections.h"

/* Each of these describes its argument in one line, which the caller frees. */
char *describe_machine(const struct machine *machine);
char *describe_root(const struct root_record *root);
char *describe_build(const struct build_record *build);
/* Names the processor, the system and the compilers. Several studies are only counted. */
char *describe_setting(const struct findings *findings);

/* The notes on the findings. A sentence that holds for several workloads is given once. */
struct strlist notes_as_sentences(const struct findings *findings);
struct strlist threats_as_sentences(const struct findings *findings);

/* The rows that a table of a factorial study's effects has. It is 0 for any other study. */
size_t factorial_rows(const struct findings *findings);
/* Appends that table, and the question that it answers. There must be rows. */
void factorial_show(struct sections *sections, const struct findings *findings);
/* Appends a table of each metric's medians and change, between the baseline and @side. */
void metrics_show(struct sections *sections, const struct workload_findings *workload, size_t side,
                  const struct plan *plan);
/* Appends two tables: the frames in each rebuilt file, and whose code holds the CPU time. */
void proof_show(struct sections *sections, const struct workload_record *workload,
                const struct plan *plan);
