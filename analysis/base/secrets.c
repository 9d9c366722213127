#include "analysis/base/secrets.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/base/text.h"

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
            secret_values_add(name, value, secrecy_of_variable(name, value));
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
        end += MAX(secret_values_placeholder_length(scan->text + end), 1);
    scan->next = end;
    AUTO_FREE char *found = xstrndup(scan->text + scan->start, end - scan->start);
    return secrets_restore(found);
}

void secrets_learn(const char *text)
{
    learn_environment();
    AUTO_FREE char *rest = secret_values_hide(text);
    AUTO(secret_scan) scan = {.text = rest};
    for (char *value; (value = next_value(&scan)); free(value))
        secret_values_add(scan.name, value, scan.secrecy);
}

void secrets_learn_variable(const char *name, const char *value)
{
    learn_environment();
    secret_values_add(name, value, secrecy_of_variable(name, value));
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
    AUTO_FREE char *rest = secret_values_hide(text);
    AUTO(secret_scan) scan = {.text = rest};
    struct strbuf out = {0};
    size_t done = 0;
    for (char *value; (value = next_value(&scan)); free(value)) {
        strbuf_add(&out, rest + done, scan.start - done);
        AUTO_FREE char *known = secrets_placeholder_for(value);
        if (restorable || known)
            secret_values_put(&out, scan.name, value, strlen(value));
        else
            secret_values_put_placeholder(&out, scan.name);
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
    AUTO_FREE char *hidden = secret_values_hide(text);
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
            secret_values_put_placeholder(&out, "HOME");
            length = home_length;
        } else if (length) {
            strbuf_add(&out, at, length);
        } else {
            secret_values_put_byte(&out, *at);
            length = 1;
        }
        at += length;
    }
    return strbuf_take(&out);
}
