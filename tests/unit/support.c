#include "tests/unit/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/stats/numeric.h"
#include "harness/files/tree.h"

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line)
{
    if (!(fabs(actual - expected) <= tolerance))
        fail_msg("%s:%d: %s is %.12g, not %.12g +/- %g", file, line, what, actual, expected,
                 tolerance);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (!text || !strstr(text, part))
        fail_msg("%s:%d: '%s' lacks '%s'", file, line, text ? text : "(null)", part);
}

double draw_normal(struct rng *rng)
{
    double radius = sqrt(-2 * log(rng_unit(rng)));
    return radius * cos(2 * M_PI * rng_unit(rng));
}

struct scratch scratch_make(void)
{
    struct scratch scratch = {xstrdup("/tmp/fpab-test-XXXXXX")};
    assert_non_null(mkdtemp(scratch.dir));
    return scratch;
}

void scratch_write(const struct scratch *scratch, const char *name, const char *text)
{
    AUTO_FREE char *path = path_join(scratch->dir, name);
    AUTO_FREE char *dir = path_dir(path);
    struct error err;
    assert_true(dir_create(dir, &err) && file_write(path, text, &err));
}

void scratch_release(struct scratch *scratch)
{
    struct error err;
    assert_true(tree_remove(scratch->dir, &err));
    free(scratch->dir);
}

bool wants_simulations(int argc, char **argv)
{
    return argc == 2 && !strcmp(argv[1], "--simulations");
}

struct numbers recorded_noise(void)
{
    AUTO_FREE char *text = file_peek("tests/unit/stats/recorded-noise.txt");
    assert_non_null(text);
    AUTO(strlist) lines = {0};
    strlist_split(&lines, text, "\n");
    struct numbers noise = {0};
    for (size_t i = 0; i < lines.count; i++)
        if (lines.items[i][0] != '#')
            numbers_add(&noise, strtod(lines.items[i], NULL) / 100);
    double centre = numeric_trim(noise.items, noise.count, noise.count / 5).mean;
    for (size_t i = 0; i < noise.count; i++)
        noise.items[i] -= centre;
    return noise;
}
