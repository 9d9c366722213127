/* A guest program: computes, prints, parses and sorts as many numbers as its argument says. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int by_value(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

int main(int argc, char **argv)
{
    size_t count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    double *values = count ? calloc(count, sizeof(double)) : NULL;
    if (!values)
        return 1;
    for (size_t i = 0; i < count; i++) {
        char text[32];
        snprintf(text, sizeof(text), "%.9g",
                 sin((double)i) * log(2.0 + (double)i) + exp((double)(i % 9) / 4));
        values[i] = strtod(text, NULL);
    }
    qsort(values, count, sizeof(double), by_value);
    printf("%f %f %f\n", values[0], values[count / 2], values[count - 1]);
    free(values);
    return 0;
}
