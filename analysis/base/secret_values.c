#include "analysis/base/secret_values.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"

#define PLACEHOLDER_END "?hidden}"
#define BYTE_PREFIX "BYTE_"
/* Shells, make and JSON add and remove these on a value's way into a log. */
#define QUOTING "\\\"'"

/* A shorter value is hidden only beside its name, or it would eat holes into all text. */
enum { MIN_LENGTH = 4, MIN_POSSIBLE_LENGTH = 6, MIN_LINE_LENGTH = 8 };
/* Messages cut long lines and long texts, and the start of a secret may be left at the cut. */
enum { CUT_COLUMN = 200, CUT_OFFSET = 4000, MIN_CUT_LENGTH = 4 };

struct secret {
    char *name, *value;
    bool anywhere; /* it is hidden wherever it turns up, and not only beside its name */
    bool as_word;  /* but not inside a longer word, since it could be a part of one */
};

static struct {
    struct secret *items;
    size_t count;
    struct strlist missing;
} known;

static const struct secret *find_name(const char *name)
{
    for (size_t i = 0; i < known.count; i++)
        if (text_equal(known.items[i].name, name))
            return &known.items[i];
    return NULL;
}

static const struct secret *find_value(const char *value)
{
    for (size_t i = 0; i < known.count; i++)
        if (text_equal(known.items[i].value, value))
            return &known.items[i];
    return NULL;
}

static bool is_taken(const char *name, const char *value)
{
    const char *inherited = getenv(name);
    return find_name(name) || (inherited && !text_equal(inherited, value));
}

/* A name that stands for another value, here or in the environment, gets a number. */
static const struct secret *add(const char *name, const char *value, enum secrecy secrecy)
{
    char *own = xstrdup(name);
    for (unsigned number = 2; is_taken(own, value); number++)
        string_replace(&own, xasprintf("%s_%u", name, number));
    bool is_word = text_consists_of(value, LOWER) || text_consists_of(value, DIGITS);
    size_t least = is_word && secrecy != SECRECY_CERTAIN ? MIN_POSSIBLE_LENGTH : MIN_LENGTH;
    struct secret *secret = ARRAY_PUSH(known.items, known.count);
    *secret = (struct secret){own, xstrdup(value), strlen(value) >= least, is_word};
    return secret;
}

static void add_form(const char *name, char *owned)
{
    AUTO_FREE char *form = owned;
    if (*form && !find_value(form))
        add(name, form, SECRECY_POSSIBLE);
}

static char *url_decoded(const char *text)
{
    struct strbuf out = {0};
    for (; *text; text++) {
        bool coded =
            *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        char byte = *text;
        if (coded)
            byte = (char)strtol((char[]){text[1], text[2], 0}, NULL, 16);
        strbuf_putc(&out, byte);
        text += coded ? 2 : 0;
    }
    return strbuf_take(&out);
}

static char *url_encoded(const char *text)
{
    struct strbuf out = {0};
    for (; *text; text++)
        strbuf_printf(&out, strchr(LOWER UPPER DIGITS "-._~", *text) ? "%c" : "%%%02X",
                      (unsigned char)*text);
    return strbuf_take(&out);
}

void secret_values_add(const char *name, const char *value, enum secrecy secrecy)
{
    if (!secrecy || !*value || find_value(value))
        return;
    add(name, value, secrecy);
    add_form(name, url_decoded(value));
    add_form(name, url_encoded(value));
    AUTO(strlist) lines = {0};
    strlist_split(&lines, value, "\r\n");
    for (size_t i = 0; i < lines.count; i++)
        if (strlen(lines.items[i]) >= MIN_LINE_LENGTH)
            add_form(name, xstrdup(lines.items[i]));
    const char *colon = strchr(value, ':');
    if (!colon || colon[1] == '/')
        return;
    add_form(name, xstrdup(colon + 1));
    add_form(name, url_decoded(colon + 1));
}

char *secrets_placeholder(const char *name)
{
    return xasprintf("${%s" PLACEHOLDER_END, name);
}

char *secrets_placeholder_for(const char *value)
{
    const struct secret *secret = find_value(value);
    return secret ? secrets_placeholder(secret->name) : NULL;
}

size_t secret_values_placeholder_length(const char *text)
{
    size_t name = text_starts_with(text, "${") ? strspn(text + 2, LOWER UPPER DIGITS "_") : 0;
    return name && text_starts_with(text + 2 + name, PLACEHOLDER_END)
               ? 2 + name + strlen(PLACEHOLDER_END)
               : 0;
}

void secret_values_put_placeholder(struct strbuf *out, const char *name)
{
    AUTO_FREE char *placeholder = secrets_placeholder(name);
    strbuf_puts(out, placeholder);
}

static bool is_cut(const char *text, const char *end)
{
    if (*end && *end != '\n')
        return false;
    const char *line = memrchr(text, '\n', (size_t)(end - text));
    return end - (line ? line : text) >= CUT_COLUMN || (!*end && end - text >= CUT_OFFSET);
}

/* How many bytes at @at, in @text, are the @secret: as it is, with other quoting, or cut off. */
static size_t match(const struct secret *secret, const char *text, const char *at)
{
    const char *wanted = secret->value, *end = at;
    if (!secret->anywhere || *at != *wanted ||
        (secret->as_word && at > text && isalnum((unsigned char)at[-1])))
        return 0;
    while (*wanted && *end)
        if (*wanted == *end)
            wanted++, end++;
        else if (strchr(QUOTING, *end))
            end++;
        else if (strchr(QUOTING, *wanted))
            wanted++;
        else
            break;
    bool whole = !*wanted && !(secret->as_word && isalnum((unsigned char)*end));
    return whole || (*wanted && end - at >= MIN_CUT_LENGTH && is_cut(text, end))
               ? (size_t)(end - at)
               : 0;
}

void secret_values_put(struct strbuf *out, const char *name, const char *at, size_t length)
{
    AUTO_FREE char *spelling = xstrndup(at, length);
    const struct secret *secret = find_value(spelling);
    if (!secret) {
        secret = add(name, spelling, SECRECY_POSSIBLE);
        known.items[known.count - 1].anywhere = false;
    }
    secret_values_put_placeholder(out, secret->name);
}

char *secret_values_hide(const char *text)
{
    struct strbuf out = {0};
    for (const char *at = text; *at;) {
        size_t kept = secret_values_placeholder_length(at), longest = 0;
        const char *name = NULL;
        for (size_t i = 0; !kept && i < known.count; i++) {
            size_t length = match(&known.items[i], text, at);
            name = length > longest ? known.items[i].name : name;
            longest = length > longest ? length : longest;
        }
        kept = kept ? kept : !name;
        strbuf_add(&out, at, kept);
        if (name)
            secret_values_put(&out, name, at, longest);
        at += kept + longest;
    }
    return strbuf_take(&out);
}

void secrets_define(const char *name, const char *value)
{
    if (!find_name(name))
        add(name, value, SECRECY_CERTAIN);
}

void secret_values_put_byte(struct strbuf *out, char byte)
{
    strbuf_printf(out, "${" BYTE_PREFIX "%02X" PLACEHOLDER_END, (unsigned char)byte);
}

static bool put_value(struct strbuf *out, const char *name)
{
    if (text_fits(BYTE_PREFIX "[89A-F][0-9A-F]", name)) {
        strbuf_putc(out, (char)strtol(name + strlen(BYTE_PREFIX), NULL, 16));
        return true;
    }
    const char *inherited = getenv(name);
    if (inherited && !text_equal(name, "HOME"))
        secrets_define(name, inherited);
    const struct secret *secret = find_name(name);
    const char *value = secret ? secret->value : inherited;
    if (value)
        strbuf_puts(out, value);
    else
        strlist_add_unique(&known.missing, name);
    return value != NULL;
}

char *secrets_restore(const char *text)
{
    struct strbuf out = {0};
    while (*text) {
        size_t length = secret_values_placeholder_length(text);
        AUTO_FREE char *name =
            length ? xstrndup(text + 2, length - 2 - strlen(PLACEHOLDER_END)) : NULL;
        if (!name || !put_value(&out, name))
            strbuf_add(&out, text, length ? length : 1);
        text += length ? length : 1;
    }
    return strbuf_take(&out);
}

void secrets_missing(struct strlist *names)
{
    for (size_t i = 0; i < known.missing.count; i++)
        if (!find_name(known.missing.items[i]))
            strlist_add(names, known.missing.items[i]);
}
