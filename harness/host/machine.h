/* What this machine is, and what about it would hurt a measurement. It changes nothing. */
#pragma once

#include "analysis/study/study.h"

void machine_describe(struct machine *machine);
/* The conditions that /proc and /sys show, with both under @root ("" for the real ones). */
void machine_read_conditions(struct machine *machine, const char *root);
/* The processor's name and the numbers of its generation, from under @root, or NULL. */
char *machine_read_cpu_model(const char *root);
/* A sentence on the first difference that makes samples incomparable, or NULL. */
char *machine_difference(const struct machine *then, const struct machine *now);
/* Memory that can be had without swapping. */
double machine_available_kib(void);
