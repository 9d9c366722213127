/* Each other file here is one target: a parser, and the properties that hold whatever it is fed.
 * libFuzzer drives them under `make fuzz`, and mutate.c in the tests. */
#pragma once

#include <stdint.h>

#include "analysis/base/error.h"
#include "analysis/study/study.h"

#define require(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

_Noreturn void fuzz_fail(const char *condition, const char *file, int line);
/* A folder of this process's own, which goes away at its exit. */
const char *fuzz_folder(void);
/* Writes the file @name in that folder, and returns its path. */
char *fuzz_write(const char *name, const uint8_t *bytes, size_t size);
/* Splits the input at form feeds, and writes a file for each of the NULL-terminated @names. */
void fuzz_write_parts(const char *const *names, const uint8_t *bytes, size_t size);
/* Returns @ok, and requires that a refusal gives its reason. */
bool fuzz_accepted(bool ok, const struct error *err);
/* Computes and renders all that follows from @study. */
void fuzz_report(const struct study *study);
