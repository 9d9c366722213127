#include "analysis/base/secrets.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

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

/* This belongs to the whole process, as the environment does, so that no message can miss it for
 * lack of a pointer. */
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

/* Adds @value under a name made from @name, unless it is known or no secret. The other forms in
 * which programs print it are added too: coded for a URL, or a line or a part at a time. */
static void learn_value(const char *name, const char *value, enum secrecy secrecy)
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

/* The length of the placeholder at @text, or 0. */
static size_t placeholder_length(const char *text)
{
    size_t name = text_starts_with(text, "${") ? strspn(text + 2, LOWER UPPER DIGITS "_") : 0;
    return name && text_starts_with(text + 2 + name, PLACEHOLDER_END)
               ? 2 + name + strlen(PLACEHOLDER_END)
               : 0;
}

static void put_placeholder(struct strbuf *out, const char *name)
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

/* Adds a placeholder that can be restored to just these @length bytes. */
static void put_restorable(struct strbuf *out, const char *name, const char *at, size_t length)
{
    AUTO_FREE char *spelling = xstrndup(at, length);
    const struct secret *secret = find_value(spelling);
    if (!secret) {
        secret = add(name, spelling, SECRECY_POSSIBLE);
        known.items[known.count - 1].anywhere = false;
    }
    put_placeholder(out, secret->name);
}

/* A copy of @text with a placeholder for each known value in it. */
static char *hide_known(const char *text)
{
    struct strbuf out = {0};
    for (const char *at = text; *at;) {
        size_t kept = placeholder_length(at), longest = 0;
        const char *name = NULL;
        for (size_t i = 0; !kept && i < known.count; i++) {
            size_t length = match(&known.items[i], text, at);
            name = length > longest ? known.items[i].name : name;
            longest = length > longest ? length : longest;
        }
        kept = kept ? kept : !name;
        strbuf_add(&out, at, kept);
        if (name)
            put_restorable(&out, name, at, longest);
        at += kept + longest;
    }
    return strbuf_take(&out);
}

void secrets_define(const char *name, const char *value)
{
    if (!find_name(name))
        add(name, value, SECRECY_CERTAIN);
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
        size_t length = placeholder_length(text);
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

static void learn_environment(void)
{
    static bool done;
    if (done)
        return;
    done = true;
    for (char **variable = environ; *variable; variable++) {
        AUTO_FREE char *name = xstrndup(*variable, strcspn(*variable, "="));
        const char *value = getenv(name);
        if (value && text_consists_of(name, LOWER UPPER DIGITS "_"))
            learn_value(name, value, secrecy_of_variable(name, value));
    }
    for (char **variable = environ; *variable; variable++)
        if (strchr(*variable, '='))
            secrets_learn(strchr(*variable, '=') + 1);
}

/* The value of the next secret of the @scan, or NULL. It may have known ones in it, whose
 * placeholders it takes in whole. */
static char *next_value(struct secret_scan *scan)
{
    if (!secret_scan_next(scan))
        return NULL;
    size_t end = scan->start;
    while (end < scan->next)
        end += MAX(placeholder_length(scan->text + end), 1);
    scan->next = end;
    AUTO_FREE char *found = xstrndup(scan->text + scan->start, end - scan->start);
    return secrets_restore(found);
}

void secrets_learn(const char *text)
{
    learn_environment();
    AUTO_FREE char *rest = hide_known(text);
    AUTO(secret_scan) scan = {.text = rest};
    for (char *value; (value = next_value(&scan)); free(value))
        learn_value(scan.name, value, scan.secrecy);
}

void secrets_learn_variable(const char *name, const char *value)
{
    learn_environment();
    learn_value(name, value, secrecy_of_variable(name, value));
}

void secrets_learn_variables(const struct strlist *variables)
{
    for (size_t i = 0; i < variables->count; i++) {
        const char *value = strchr(variables->items[i], '=');
        AUTO_FREE char *name =
            value ? xstrndup(variables->items[i], (size_t)(value - variables->items[i])) : NULL;
        if (name)
            secrets_learn_variable(name, value + 1);
    }
}

/* With @restorable, each placeholder is one whose value this process knows. */
static char *hide(const char *text, bool restorable)
{
    learn_environment();
    AUTO_FREE char *rest = hide_known(text);
    AUTO(secret_scan) scan = {.text = rest};
    struct strbuf out = {0};
    size_t done = 0;
    for (char *value; (value = next_value(&scan)); free(value)) {
        strbuf_add(&out, rest + done, scan.start - done);
        if (restorable || find_value(value))
            put_restorable(&out, scan.name, value, strlen(value));
        else
            put_placeholder(&out, scan.name);
        done = scan.next;
    }
    strbuf_puts(&out, rest + done);
    return strbuf_take(&out);
}

char *secrets_hide(const char *text)
{
    return text ? hide(text, false) : NULL;
}

bool secrets_has_known(const char *text)
{
    learn_environment();
    AUTO_FREE char *hidden = hide_known(text);
    return !text_equal(hidden, text);
}

static void hide_members(json *parent, bool is_free_text)
{
    static const char *const names[] = {"name",     "targets",      "all_targets", "only",
                                        "variants", "run_packages", "packages",    NULL};
    static const char *const free_texts[] = {"details", "command", "about", NULL};
    JSON_EACH (member, parent) {
        const char *key = json_key(member), *text = json_as_string(member);
        bool is_free = is_free_text || text_index(key, free_texts) >= 0;
        if (!is_free && text_index(key, names) >= 0)
            continue;
        if (!text) {
            hide_members((json *)member, is_free);
        } else if (is_free || !(text_consists_of(text, LOWER UPPER DIGITS "_.+-") ||
                                (text_equal(key, "path") && text_fits("$@(BUILD|USES)/*", text)))) {
            AUTO_FREE char *hidden = secrets_hide(text);
            json_change_string((json *)member, hidden);
        }
    }
}

void secrets_hide_json(json *tree)
{
    hide_members(tree, false);
}

char *secrets_omit(const char *text)
{
    if (!text)
        return NULL;
    AUTO(secret_scan) scan = {.text = text};
    struct strbuf out = {0};
    size_t done = 0;
    while (secret_scan_next(&scan))
        if (scan.secrecy == SECRECY_CERTAIN) {
            strbuf_printf(&out, "%.*s$%s", (int)(scan.start - done), text + done, scan.name);
            done = scan.next;
        }
    strbuf_puts(&out, text + done);
    return strbuf_take(&out);
}

void secrets_omit_into(struct hash *hash, const char *text)
{
    AUTO_FREE char *public = secrets_omit(text);
    hash_add_text(hash, public);
}

/* A variable's value may hold spaces, at which the scan would end it. */
struct strlist secrets_omit_each(const struct strlist *list)
{
    struct strlist public = {0};
    for (size_t i = 0; i < list->count; i++) {
        const char *text = list->items[i];
        AUTO_FREE char *name = xstrndup(text, strspn(text, LOWER UPPER DIGITS "_"));
        const char *rest = text + strlen(name);
        bool is_secret = *rest == '=' && secrecy_of_variable(name, rest + 1) == SECRECY_CERTAIN;
        strlist_take(&public, is_secret ? xasprintf("%s=$%s", name, name) : secrets_omit(text));
    }
    return public;
}

static bool is_in_path(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("_-./}$~", byte)) || byte & 0x80;
}

/* A path may follow an option directly, as in -I/home. In debian/root, /root starts none. */
static bool starts_path(const char *text, const char *at)
{
    const char *start = at;
    while (start > text && is_in_path(start[-1]))
        start--;
    AUTO_FREE char *before = xstrndup(start, (size_t)(at - start));
    return text_fits("?(-+([A-Za-z])|//)", before);
}

char *secrets_conceal(const char *text)
{
    secrets_learn(text);
    AUTO_FREE char *hidden = hide(text, true);
    const char *home = getenv("HOME");
    size_t home_length = home && home[0] == '/' && home[1] ? strlen(home) : 0;
    struct strbuf out = {0};
    for (const char *at = hidden; *at;) {
        size_t length = text_character_length(at);
        if (home_length && text_starts_with(at, home) && starts_path(hidden, at) &&
            (at[home_length] == '/' || !is_in_path(at[home_length]))) {
            put_placeholder(&out, "HOME");
            length = home_length;
        } else if (length) {
            strbuf_add(&out, at, length);
        } else {
            strbuf_printf(&out, "${" BYTE_PREFIX "%02X" PLACEHOLDER_END, (unsigned char)*at);
            length = 1;
        }
        at += length;
    }
    return strbuf_take(&out);
}
