/* mutate COUNT FILE...: feeds a target each file, and COUNT seeded mutations of them in turn. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/base/file.h"
#include "analysis/base/quantity.h"
#include "analysis/base/rng.h"
#include "tests/fuzz/fuzz.h"

/* Replaces a few bytes by a word that parsers trip over, by another part, or by noise. */
static void mutate(struct strbuf *input, struct rng *rng)
{
    static const char *const words[] = {
        "", "0", "-1", "1e308", "null", "\"", "\n", "[", "}", "*a", "\xff\xff\xff\xff", "\\u001b"};
    const char *text = strbuf_text(input);
    size_t at = rng_below(rng, input->length + 1), from = rng_below(rng, input->length + 1);
    size_t length = rng_below(rng, 4), before = input->length;
    struct strbuf changed = {0};
    strbuf_add(&changed, text, at);
    switch (rng_below(rng, 3)) {
    case 0:
        strbuf_puts(&changed, words[rng_below(rng, COUNT_OF(words))]);
        break;
    case 1:
        strbuf_add(&changed, text + from, MIN(length, before - from));
        break;
    default:
        strbuf_putc(&changed, (char)rng_next(rng));
        length = 1;
    }
    at = MIN(at + length, before);
    strbuf_add(&changed, text + at, before - at);
    strbuf_release(input);
    *input = changed;
}

int main(int argc, char **argv)
{
    uint64_t count;
    require(argc > 2 && quantity_count(argv[1], &count));
    size_t files = (size_t)argc - 2;
    for (size_t i = 0; i < files + count; i++) {
        AUTO(strbuf) input = {0};
        struct error err;
        require(file_read(argv[2 + i % files], &input, &err));
        struct rng rng = {rng_derive(1, "mutation", i)};
        for (uint64_t left = i < files ? 0 : 1 + rng_below(&rng, 3); left; left--)
            mutate(&input, &rng);
        LLVMFuzzerTestOneInput((const uint8_t *)strbuf_text(&input), input.length);
    }
    printf("%s: %zu inputs\n", path_base(argv[0]), files + (size_t)count);
    return 0;
}
