/* One chain of dependent multiplications, with no call and no spill. */
#include <stdint.h>
#include <stdio.h>

int main(void)
{
    uint64_t x = 1;
    for (uint32_t i = 0; i < 20000000; i++)
        x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9U;
    printf("%llx\n", (unsigned long long)x);
    return 0;
}
