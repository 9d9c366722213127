#include "harness/exec/gauge.h"

#include <math.h>

#include "harness/process/clock.h"

enum { STEPS = 2000 };

/* Independent additions fill the core's ports, which a busy sibling thread competes for. */
static double time_additions(void)
{
    uint64_t a = 0, b = 0, c = 0, d = 0, e = 0, f = 0;
    double start = clock_seconds();
    for (uint64_t step = 0; step < STEPS; step++) {
        a += step, b += step, c += step, d += step, e += step, f += step;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f));
    }
    return 1e9 * (clock_seconds() - start);
}

/* The first try may start cold, and an interrupt seldom hits both. */
void gauge_read(struct gauge *gauge)
{
    double first_ns = time_additions();
    gauge->sum_ns += fmin(first_ns, time_additions());
    gauge->readings++;
}

double gauge_mean_ns(const struct gauge *gauge)
{
    return gauge->readings ? round(gauge->sum_ns / (double)gauge->readings) : 0;
}
