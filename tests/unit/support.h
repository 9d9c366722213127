/* What every unit test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/base/numbers.h"
#include "analysis/base/rng.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_near(actual, expected, tolerance)                                                   \
    check_near((actual), (expected), (tolerance), #actual, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains((text), (part), __FILE__, __LINE__)

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

double draw_normal(struct rng *rng);
/* The log ratios of real A/A pairs, centred: one half sequential, and then one in lockstep. */
struct numbers recorded_noise(void);

/* Whether the program was started with --simulations, as `make test-simulations` does. It then
 * runs its long simulations in place of its other tests. The Makefile finds such programs by this
 * function's name. */
bool wants_simulations(int argc, char **argv);

/* A temporary folder that goes away with its scope. */
struct scratch {
    char *dir;
};

struct scratch scratch_make(void);
/* Writes @text to @name below the folder, making the folders on the way. */
void scratch_write(const struct scratch *scratch, const char *name, const char *text);
void scratch_release(struct scratch *scratch);
