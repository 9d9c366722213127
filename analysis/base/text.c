#include "analysis/base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <iconv.h>
#include <string.h>
#include <sys/param.h>
#include <utf8proc.h>

#include "analysis/base/strbuf.h"

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return text_after(text, prefix) != NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_consists_of(const char *text, const char *bytes)
{
    return !text[strspn(text, bytes)];
}

bool text_fits(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

const char *text_or_unknown(const char *text)
{
    return text ? text : "unknown";
}

int text_index(const char *text, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (text_equal(text, names[i]))
            return i;
    return -1;
}

char *text_next_line(const char **cursor)
{
    const char *start = *cursor + strspn(*cursor, "\r\n");
    size_t length = strcspn(start, "\r\n"), most = 1 << 16;
    *cursor = start + length;
    return length ? xstrndup(start, length < most ? length : most) : NULL;
}

char *text_chomp(char *text)
{
    for (size_t end = strlen(text); end && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

char *text_replace(const char *text, const char *from, const char *to)
{
    struct strbuf out = {0};
    for (const char *hit; *from && (hit = strstr(text, from)); text = hit + strlen(from)) {
        strbuf_add(&out, text, (size_t)(hit - text));
        strbuf_puts(&out, to);
    }
    strbuf_puts(&out, text);
    return strbuf_take(&out);
}

char *text_tail(const char *text, size_t lines)
{
    AUTO(strlist) all = {0};
    strlist_split(&all, text, "\r\n");
    struct strbuf out = {0};
    for (size_t i = all.count > lines ? all.count - lines : 0; i < all.count; i++)
        strbuf_printf(&out, "\n    | %.200s", all.items[i]);
    return strbuf_take(&out);
}

/* Moves *@text past one character and returns it, or past one byte that is none and returns -1. */
static int32_t next_character(const char **text)
{
    if (**text && !(**text & 0x80))
        return *(*text)++;
    int32_t character;
    ssize_t length =
        utf8proc_iterate((const uint8_t *)*text, (ssize_t)strnlen(*text, 4), &character);
    *text += MAX(length, 1);
    return character;
}

size_t text_character_length(const char *text)
{
    const char *end = text;
    return next_character(&end) < 0 ? 0 : (size_t)(end - text);
}

static char *sanitise(const char *text, bool keep_controls)
{
    struct strbuf out = {0};
    const char *unwritten = text;
    while (*text) {
        const char *start = text;
        int32_t character = next_character(&text);
        if (character >= 0 && (keep_controls || character == '\n' || character == '\t' ||
                               utf8proc_category(character) != UTF8PROC_CATEGORY_CC))
            continue;
        strbuf_add(&out, unwritten, (size_t)(start - unwritten));
        strbuf_putc(&out, '?');
        unwritten = text;
    }
    strbuf_puts(&out, unwritten);
    return strbuf_take(&out);
}

char *text_valid_utf8(const char *text)
{
    return sanitise(text, true);
}

char *text_printable(const char *text)
{
    return sanitise(text, false);
}

/* A byte that is no character is printed as '?'. */
static size_t next_width(const char **text)
{
    int32_t character = next_character(text);
    return character < 0xa0 ? 1 : (size_t)utf8proc_charwidth(character);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (*text)
        width += next_width(&text);
    return width;
}

char *text_shorten(const char *text, size_t width)
{
    if (text_width(text) <= width)
        return xstrdup(text);
    const char *end = text, *next = text;
    for (size_t used = strlen(".."); (used += next_width(&next)) <= width;)
        end = next;
    return xasprintf("%.*s..", (int)(end - text), text);
}

char *text_decode(const char *bytes, size_t length)
{
    const char *plain = text_after(bytes, "\xef\xbb\xbf");
    if (!text_starts_with(bytes, "\xff\xfe") && !text_starts_with(bytes, "\xfe\xff"))
        return xstrdup(plain ? plain : bytes);
    size_t room = 2 * length;
    char *text = xcalloc(room + 1, 1), *to = text, *from = (char *)bytes;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter != -1) {
        iconv(converter, &from, &length, &to, &room);
        iconv_close(converter);
    }
    return text;
}

char *text_literal_glob(const char *text)
{
    struct strbuf glob = {0};
    for (; *text; text++)
        strbuf_printf(&glob, strchr("*?[\\", *text) ? "\\%c" : "%c", *text == ',' ? '?' : *text);
    return strbuf_take(&glob);
}

char *text_shell_word(const char *text)
{
    const char *c = text_starts_with(text, "~/") ? text + 1 : text;
    while (isalnum((unsigned char)*c) || (*c && strchr("_-+.,/:@%", *c)))
        c++;
    if (*text && !*c)
        return xstrdup(text);
    AUTO_FREE char *inner = text_replace(text, "'", "'\\''");
    return xasprintf("'%s'", inner);
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    AUTO_FREE size_t *row = xcalloc(length + 1, sizeof(*row));
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t swap =
                diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(swap, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

char *text_suggest(const char *word, const struct strlist *known)
{
    const char *best = NULL;
    size_t limit = strlen(word) < 3 ? 2 : 3;
    for (size_t i = 0; i < known->count; i++) {
        size_t distance = edit_distance(word, known->items[i]);
        if (distance < limit) {
            limit = distance;
            best = known->items[i];
        }
    }
    if (best)
        return xasprintf("did you mean '%s'?", best);
    AUTO_FREE char *all = strlist_join(known, ", ");
    return xasprintf("choose from %s", all);
}
