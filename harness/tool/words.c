#include "harness/tool/words.h"

#include <ctype.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/env.h"

static bool add_variable(struct strbuf *word, const char **cursor, const struct strlist *env,
                         bool quoted)
{
    AUTO_FREE char *name = env_scan_reference(cursor);
    const char *value = name ? env_get(env, name) : NULL;
    if (!value)
        return false;
    /* A shell would split these, or drop them. Our own folders stay whole, spaces or not. */
    bool ours = text_equal(name, "SUITE") || text_equal(name, "BUILD");
    if (!quoted && !ours && (!*value || strpbrk(value, " \t\n*?[")))
        return false;
    strbuf_puts(word, value);
    return true;
}

/* With @env, follows the shell and gives up on whatever is not plain. */
static bool scan_word(struct strbuf *word, const char **cursor, const struct strlist *env)
{
    char quote = 0;
    while (**cursor && (quote || !isspace((unsigned char)**cursor))) {
        char c = **cursor;
        if (env && quote != '\'' && c == '$') {
            if (!add_variable(word, cursor, env, quote != 0))
                return false;
            continue;
        }
        if (env && quote != '\'' && strchr(quote ? "`\\" : "`\\|&;<>()*?[~#", c))
            return false;
        (*cursor)++;
        if (c == quote)
            quote = 0;
        else if (!quote && (c == '\'' || c == '"'))
            quote = c;
        else if (c == '\\' && quote != '\'' && **cursor)
            strbuf_putc(word, *(*cursor)++);
        else
            strbuf_putc(word, c);
    }
    return !quote;
}

static bool scan(struct strlist *words, const char *text, const struct strlist *env)
{
    for (;;) {
        size_t gap = strspn(text, " \t\r\n\v\f");
        if (!text[gap])
            return true;
        if (env && words->count && memchr(text, '\n', gap))
            return false;
        text += gap;
        AUTO(strbuf) word = {0};
        if (!scan_word(&word, &text, env))
            return false;
        strlist_add(words, strbuf_text(&word));
    }
}

bool words_split(struct strlist *words, const char *text)
{
    return scan(words, text, NULL);
}

bool words_of_command(struct strlist *argv, const char *command, const struct strlist *env)
{
    if (!scan(argv, command, env) || !argv->count)
        return false;
    const char *first = argv->items[0];
    AUTO_FREE char *name = xstrndup(first, strcspn(first, "="));
    return !(strchr(first, '=') && env_name_is_valid(name));
}

static void expand(struct strlist *out, char *const *args, int depth)
{
    for (; args && *args; args++) {
        AUTO_FREE char *content = **args == '@' && depth < 16 ? file_peek(*args + 1) : NULL;
        AUTO(strlist) inner = {0};
        if (content && words_split(&inner, content))
            expand(out, inner.items, depth + 1);
        else
            strlist_add(out, *args);
    }
}

void words_expand_response_files(struct strlist *out, char *const *args)
{
    expand(out, args, 0);
}
