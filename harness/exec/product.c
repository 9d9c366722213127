#include "harness/exec/product.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "analysis/base/text.h"

enum { MAX_TEXT_BYTES = 8 << 20, EPOCH_DIGITS = 10, DAY_S = 86400, MAX_UNIT = 12, KEY_DIGITS = 16 };

static const char *const kind_names[] = {"output",  "errors", "server_log", "file",
                                         "written", "read",   NULL};

/* clang-format off */
const struct record_type product_type = RECORD_TYPE(product,
    FIELD_OF(product, kind, ENUM, kind_names),
    FIELD(product, path, STRING),
    FIELD(product, parts, NUMBERS));
/* clang-format on */

struct text_span {
    const char *start, *end;
};

static size_t length_of(struct text_span span)
{
    return (size_t)(span.end - span.start);
}

/* Every byte of a log passes through such tests, and those of <ctype.h> are several times slower.
 */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Whether the slash at the start of @text leads to a folder of the cache. Each side has its own
 * folders there, also for the libraries that it uses. */
static bool leads_to_key(struct text_span text)
{
    size_t digits = 0;
    while (1 + digits < length_of(text) && isxdigit((unsigned char)text.start[1 + digits]))
        digits++;
    return digits == KEY_DIGITS;
}

/* FNV-1a. Nobody chooses these bytes to collide. */
static uint32_t mix(uint32_t hash, struct text_span span, const char *mask)
{
    size_t masked = mask ? strlen(mask) : 0;
    while (span.start < span.end)
        if (masked && *span.start == '/' && leads_to_key(span))
            span.start += 1 + KEY_DIGITS;
        else if (masked && *span.start == *mask && length_of(span) >= masked &&
                 !memcmp(span.start, mask, masked))
            span.start += masked;
        else
            hash = (hash ^ (unsigned char)*span.start++) * 16777619U;
    return (hash ^ 1) * 16777619U;
}

static bool is_in_word(char c)
{
    return (unsigned)((c | 0x20) - 'a') < 26 || is_digit(c) || (c & 0x80) || c == '.' || c == ':' ||
           c == '/' || c == '_' || c == '-' || c == '+';
}

/* The first word in @text, or else its first character. Blanks are skipped, since programs pad
 * numbers with them. */
static struct text_span first_word(struct text_span text)
{
    while (text.start < text.end && (*text.start == ' ' || *text.start == '\t'))
        text.start++;
    struct text_span word = {text.start, text.start};
    while (word.end < text.end && is_in_word(*word.end))
        word.end++;
    word.end += word.end == word.start && word.end < text.end;
    return word;
}

static bool is_among(struct text_span word, const char *const *names)
{
    while (length_of(word) && (word.end[-1] == '.' || word.end[-1] == ':'))
        word.end--;
    for (; length_of(word) && length_of(word) <= MAX_UNIT && *names; names++)
        if ((**names | 0x20) == (*word.start | 0x20) && strlen(*names) == length_of(word) &&
            !strncasecmp(*names, word.start, length_of(word)))
            return true;
    return false;
}

/* A unit of time, or one of a rate, such as MB/s. */
static bool is_timing_unit(struct text_span word)
{
    static const char *const units[] = {"s",       "ms",           "us",           "µs",   "ns",
                                        "sec",     "secs",         "msec",         "usec", "second",
                                        "seconds", "milliseconds", "microseconds", "fps",  NULL};
    const char *slash = memrchr(word.start, '/', length_of(word));
    return is_among((struct text_span){slash ? slash + 1 : word.start, word.end}, units);
}

/* Seconds since 1970 that lie within a day of @now, perhaps with a fraction or in finer units. */
static bool is_timestamp(struct text_span word, time_t now)
{
    size_t digits = 0;
    long long seconds = 0;
    for (; digits < length_of(word) && is_digit(word.start[digits]); digits++)
        seconds = digits < EPOCH_DIGITS ? 10 * seconds + (word.start[digits] - '0') : seconds;
    return digits % 3 == EPOCH_DIGITS % 3 && llabs(seconds - now) < DAY_S;
}

/* Whether a digit stands on either side of some @mark in @word. */
static bool joins_digits(struct text_span word, char mark)
{
    for (const char *c = word.start + 1; c + 1 < word.end; c++)
        if (*c == mark && is_digit(c[-1]) && is_digit(c[1]))
            return true;
    return false;
}

/* A time of day, a duration or a rate. @rest follows the @word. */
static bool is_timing(struct text_span word, struct text_span rest, time_t now)
{
    struct text_span unit = {word.end, word.end};
    while (unit.start > word.start && !is_digit(unit.start[-1]))
        unit.start--;
    return joins_digits(word, ':') || is_timestamp(word, now) ||
           (unit.start > word.start && is_digit(*word.start) &&
            is_timing_unit(length_of(unit) ? unit : first_word(rest)));
}

/* Logs also hold addresses and measurements without a unit. These can differ between the sides, and
 * still be the same in each run of one side. */
static bool is_statistic(struct text_span word, bool announced)
{
    return announced || joins_digits(word, '.') ||
           (length_of(word) > 2 && !memcmp(word.start, "0x", 2));
}

static bool announces_statistic(struct text_span word)
{
    static const char *const names[] = {"time", "elapsed", "took",   "duration", "speed",
                                        "rate", "rss",     "maxrss", "memory",   NULL};
    return is_among(word, names);
}

static bool is_variable(struct text_span word)
{
    for (const char *c = word.start; c < word.end; c++)
        if (is_digit(*c) || *c == '/')
            return true;
    return false;
}

static void hash_words(uint32_t *parts, struct text_span text, bool is_log, const char *mask)
{
    time_t now = time(NULL);
    size_t numbers = 0;
    bool announced = false;
    for (struct text_span word; length_of(word = first_word(text));) {
        text.start = word.end;
        parts[PART_LINES] += *word.start == '\n';
        if (!is_variable(word)) {
            parts[PART_WORDS] = mix(parts[PART_WORDS], word, mask);
            announced = is_log && *word.start != '\n' && (announced || announces_statistic(word));
            continue;
        }
        parts[PART_WORDS] = mix(parts[PART_WORDS], (struct text_span){word.end, word.end}, NULL);
        uint32_t *part =
            &parts[PART_FIRST_NUMBER + numbers++ % (PRODUCT_PARTS - PART_FIRST_NUMBER)];
        if (!is_timing(word, text, now) && !(is_log && is_statistic(word, announced)))
            *part = mix(*part, word, mask);
        announced = false;
    }
}

void products_add_size(struct products *products, enum product_kind kind, const char *path,
                       double size)
{
    struct product *product = ARRAY_PUSH(products->items, products->count);
    *product = (struct product){kind, .path = xstrdup(path)};
    numbers_add(&product->parts, size);
}

void products_add(struct products *products, enum product_kind kind, const char *path,
                  const char *bytes, size_t size, const char *mask)
{
    uint32_t parts[PRODUCT_PARTS] = {0};
    struct text_span all = {bytes, bytes + size};
    const char *zero = memchr(bytes, 0, size);
    parts[PART_FILLED] = (uint32_t)(zero ? (size_t)(zero - bytes) : size);
    for (; zero && zero < all.end; zero++)
        parts[PART_FILLED] += *zero != 0;
    if (parts[PART_FILLED] == size && size <= MAX_TEXT_BYTES)
        hash_words(parts, all, kind != PRODUCT_OUTPUT, mask);
    else if (kind == PRODUCT_OUTPUT)
        parts[PART_WORDS] = mix(0, all, mask);
    products_add_size(products, kind, path, (double)size);
    for (size_t i = PART_BYTES + 1; i < PRODUCT_PARTS; i++)
        if (parts[i])
            *numbers_slot(&products->items[products->count - 1].parts, i) = parts[i];
}

const struct product *products_find(const struct products *products, enum product_kind kind,
                                    const char *path)
{
    for (size_t i = 0; i < products->count; i++)
        if (products->items[i].kind == kind && text_equal(products->items[i].path, path))
            return &products->items[i];
    return NULL;
}
