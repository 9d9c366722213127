/* A processor is an architecture, a vendor, a family and a model. Its name says just those. */
#pragma once

#include "analysis/study/study.h"

#define MODEL_UNKNOWN "model unknown"

/* "x86_64 AMD family 25 model 1" or "aarch64 implementer 0x41 part 0xd0c". All machines of one
 * architecture that lack the numbers are "x86_64 model unknown". */
char *processor_name(const struct machine *machine);
/* Whether processor_name() could give @text for a machine whose architecture is known. */
bool processor_is_name(const char *text);
bool processor_has_arch(const char *name, const char *arch);
/* Model 9 comes before model 10. */
void processors_sort(struct strlist *names);
