/* The one place where codes become words. */
#pragma once

#include "analysis/study/note.h"

/* Each is the caller's. The first yields NULL for NULL. */
char *sentence_of(const struct note *note);
/* The same note as a threat to the study's validity. */
char *sentence_of_threat(const struct note *note);
/* What follows "No decision is possible, because". */
char *sentence_of_obstacle(const char *code);

/* Sets @key to @note's sentence and KEY_code to its code, or both to null. */
void sentence_put(json *object, const char *key, const struct note *note);
