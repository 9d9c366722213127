#include "analysis/base/secret_scan.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"

#define QUOTES "\"'"
#define BLANKS " \t"
#define SPACE " \t\r\n"

/* A longer word is neither a name nor a known token. */
enum { MAX_WORD = 1024, MAX_PROGRAM = 20 };

/* Programs that take a password after a single letter. */
static const struct short_options {
    const char *programs, *options;
    bool attached; /* the password follows without a space */
} short_options[] = {
    {"@(mysql*|mariadb*|7z|7za)", "-p", true},
    {"@(sshpass|mongo*|login)", "-p", false},
    {"@(redis|valkey|keydb)-*", "@(-a|AUTH|auth)", false},
    {"curl", "@(-*([a-zA-Z])[uU]|--user|--proxy-user|--oauth2-bearer|-b)", false},
    {"ab", "-[AP]", false},
    {"ldap*", "-w", false},
    {"?(un)zip", "-P", false},
    {"openssl", "-[kK]", false},
};

static char *variable_name(const char *word)
{
    word += text_fits("-D[A-Z]*", word) ? 2 : 0;
    word += strspn(word, "-_.0123456789");
    char *name = xstrdup(word);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
    return name;
}

/* The first pattern that fits a name in capitals decides. */
static const struct {
    const char *pattern;
    enum secrecy secrecy;
} name_rules[] = {
    {"?(*_)@(NO|ASK|MAX|MIN|NUM)_*", SECRECY_NONE},
    {"*_@(FILE|PATH|DIR|FD|SOCK|STDIN|SIZE|LENGTH|COUNT|TYPE|MODE|METHOD)", SECRECY_NONE},
    {"*@(PASSWORD|PASSWD|PASSPHRASE|SECRET|TOKEN|CREDENTIAL?(S))*([0-9_])", SECRECY_CERTAIN},
    {"*@(AUTHORIZATION|COOKIE|_PWD|_PW|_PAT)*([0-9_])", SECRECY_CERTAIN},
    {"*@(API|ACCESS|PRIVATE|SECRET|LICENSE)?(_)KEY*([0-9_])", SECRECY_CERTAIN},
    {"?(*_)?(PG|SSH|DB|REQUIRE|STORE|KEY)PASS*([0-9_])", SECRECY_CERTAIN},
    {"*@(TOKENIZ|KEYWORD|KEYBOARD|KEYMAP|PASSIVE|PASSES|AUTHOR)*", SECRECY_NONE},
    {"*@(AUTH|CREDENTIAL|KEY|PASS|SECRET|TOKEN|WEBHOOK)*", SECRECY_POSSIBLE},
    {"?(*_)@(SIG|SIGNATURE)", SECRECY_POSSIBLE},
};

enum secrecy secrecy_of_name(const char *name)
{
    /* Few words of a log have one of these, and the patterns are slow. */
    static const char *const parts[] = {"AUTH",  "CREDENTIAL", "KEY",    "PASS",    "SECRET", "PW",
                                        "TOKEN", "_PAT",       "COOKIE", "WEBHOOK", "SIG"};
    bool has_part = false;
    for (size_t i = 0; i < COUNT_OF(parts) && !has_part; i++)
        has_part = strcasestr(name, parts[i]) != NULL;
    AUTO_FREE char *plain = has_part && strlen(name) < MAX_WORD ? variable_name(name) : NULL;
    for (size_t i = 0; plain && i < COUNT_OF(name_rules); i++)
        if (text_fits(name_rules[i].pattern, plain))
            return name_rules[i].secrecy;
    return SECRECY_NONE;
}

/* A password may start with a dollar sign too, as in $ecret, and so do the hashes of crypt(). */
static bool is_reference(const char *value)
{
    if (*value != '$' || !value[1])
        return *value == '`';
    const char *end = value + 1 + strspn(value + 1, UPPER DIGITS "_");
    return strchr("{(@", value[1]) || (end > value + 1 && !islower((unsigned char)*end) &&
                                       !(isdigit((unsigned char)value[1]) && *end == '$'));
}

enum secrecy secrecy_of_variable(const char *name, const char *value)
{
    static const char *const flags[] = {"true", "false", "yes", "no", "on", "off", "none", "null"};
    enum secrecy secrecy = secrecy_of_name(name);
    size_t digits = strspn(value, DIGITS);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (strcasecmp(value, flags[i]) == 0)
            return SECRECY_NONE;
    if (is_reference(value) || (!value[digits] && digits <= (secrecy == SECRECY_CERTAIN ? 2 : 5)))
        return SECRECY_NONE;
    bool is_path = *value == '/' || *value == '~' || text_starts_with(value, "./");
    return secrecy == SECRECY_POSSIBLE && is_path ? SECRECY_NONE : secrecy;
}

static bool found(struct secret_scan *scan, const char *value, size_t length, const char *name,
                  enum secrecy secrecy)
{
    if (!length || !secrecy)
        return false;
    scan->start = (size_t)(value - scan->text);
    scan->length = length;
    scan->next = scan->start + length;
    scan->secrecy = secrecy;
    string_replace(&scan->name, variable_name(name));
    return true;
}

/* Without quotes, a value ends at one of the @ends. Returns its length, and moves *@value past any
 * opening quotes. *@quote is the innermost of those, or 0. */
static size_t measure_value(const char **value, char *quote, const char *ends)
{
    bool escaped = false;
    for (*quote = 0;; *quote = *(*value)++) {
        bool backslash = **value == '\\';
        char next = (*value)[backslash];
        /* One that a space follows closes what came before, as in `grep 'password=' file`. */
        if (!next || !strchr(QUOTES, next) || next == *quote ||
            strchr(SPACE, (*value)[backslash + 1]))
            break;
        escaped = backslash;
        *value += backslash;
    }
    const char *end = *value;
    for (; *end && *end != '\n' && (*quote ? *end != *quote : !strchr(ends, *end)); end++)
        if (*end == '\\' && end[1] && strchr(QUOTES, end[1]) && (escaped || !*quote))
            break;
        else if (*end == '\\' && end[1] && *quote != '\'')
            end++;
    while (!*quote && end > *value && strchr(",)}\\\n", end[-1]))
        end--;
    return (size_t)(end - *value);
}

/* Programs have many a `key=name` and `--passes=inline`, and packages a `passwd=1.2`. */
static bool looks_harmless(const char *word, const char *value, enum secrecy secrecy)
{
    if (!strpbrk(word, LOWER))
        return false;
    size_t digits = strspn(value, DIGITS), name = strspn(value, LOWER "_.");
    if (secrecy == SECRECY_CERTAIN)
        return text_fits("@(.[*+]|[[(]|\\\\)*", value) || text_fits("@(Bearer|Basic)", value) ||
               (digits && text_fits("[.:][0-9]*", value + digits)) ||
               (name && (value[name] == '(' || value[name] == '['));
    return strlen(value) < 5 || strpbrk(value, ", ([") ||
           !(strchr(value, ':') || (strpbrk(value, DIGITS) && text_fits("*[A-Za-z]*", value)));
}

static bool take_value(struct secret_scan *scan, const char *word, const char *value,
                       const char *ends)
{
    char quote;
    size_t length = measure_value(&value, &quote, ends);
    AUTO_FREE char *text = xstrndup(value, length);
    enum secrecy secrecy = secrecy_of_variable(word, text);
    return (*text != '$' || quote == '\'') && !looks_harmless(word, text, secrecy) &&
           found(scan, value, length, word, secrecy);
}

/* A login without a password is a token on the web, and elsewhere just a name. */
static bool take_url(struct secret_scan *scan, const char *scheme, const char *login)
{
    size_t host_end = strcspn(login, "/\"" SPACE), name_end = strcspn(login, ":@/\"'" SPACE);
    const char *at = memrchr(login, '@', host_end);
    bool has_password = login[name_end] == ':';
    const char *password = login + name_end + 1;
    /* People leave a slash in a password as it is. What follows a host's colon is a number. */
    if (!at && has_password && *login != '[' && !is_reference(password) &&
        password[strspn(password, DIGITS)] != '/')
        at = memchr(login, '@', strcspn(login, QUOTES SPACE));
    if (!at || (!has_password && !strstr(scheme, "http")) ||
        *(has_password ? password : login) == '$')
        return false;
    return found(scan, login, (size_t)(at - login), "URL_LOGIN", SECRECY_CERTAIN);
}

/* Whether only a margin lies between @start and the start of its line. */
static bool leads_line(const struct secret_scan *scan, const char *start)
{
    while (start > scan->text && strchr(BLANKS "<>|*", start[-1]))
        start--;
    return start == scan->text || start[-1] == '\n';
}

static bool ends_line(const char *value)
{
    value += strcspn(value, SPACE);
    return strchr("\r\n", value[strspn(value, BLANKS)]) != NULL;
}

/* As in a header, JSON or YAML. Prose and code have colons too, as in "if token: ...". */
static bool take_field(struct secret_scan *scan, const char *start, const char *word,
                       const char *colon)
{
    const char *value = colon + 1 + strspn(colon + 1, BLANKS);
    bool is_quoted = start > scan->text && strchr(QUOTES, start[-1]);
    if (colon[1] == '-' || colon[1] == '=')
        return start > scan->text && start[-1] == '{' && take_value(scan, word, colon + 2, "}");
    if (strcasestr(word, "cookie"))
        return take_value(scan, word, value, "\r" QUOTES);
    if (strcasestr(word, "authorization")) {
        const char *scheme = value + strspn(value, "\\" QUOTES);
        size_t length = strcspn(scheme, QUOTES SPACE);
        bool has_scheme = scheme[length] == ' ' && length < 20 && isalpha((unsigned char)*scheme) &&
                          !memchr(scheme, '=', length) && scheme[length + 1] != '-';
        return take_value(scan, word, has_scheme ? scheme + length + 1 : value, QUOTES SPACE);
    }
    bool stands_alone = leads_line(scan, start) && ends_line(value);
    return colon[1] != ':' && !text_equal(word, "PASS") &&
           (is_quoted || stands_alone || strchr(word, '-') ||
            (text_equal(word, "pass") && value == colon + 1)) &&
           take_value(scan, word, value, QUOTES SPACE);
}

static bool take_short_option(struct secret_scan *scan, const char *start, const char *word)
{
    const struct short_options *options = scan->options;
    const char *end = start + strlen(word), *value = end + strspn(end, BLANKS "=");
    if (options->attached)
        return text_starts_with(word, options->options) &&
               take_value(scan, "PASSWORD", start + strlen(options->options), QUOTES SPACE ";&|");
    return text_fits(options->options, word) && value > end && *value != '-' &&
           take_value(scan, "PASSWORD", value, QUOTES SPACE ";&|");
}

/* As in scripts, SQL, XML and files of settings. A program's `token = next` is none. */
static bool take_setting(struct secret_scan *scan, const char *start, const char *word)
{
    const char *end = start + strlen(word), *next = end + strspn(end, BLANKS);
    int before = start > scan->text ? start[-1] : 0;
    if (before == '<' && *end == '>')
        return take_value(scan, word, end + 1, "<");
    if (before && strchr(QUOTES, before) && *end == before && end[1] == ',' &&
        isupper((unsigned char)*word)) {
        const char *argument = end + 2 + strspn(end + 2, BLANKS);
        return *argument == before && take_value(scan, word, argument, "");
    }
    bool assigns = *next == '=' && next[1] != '=';
    const char *value = assigns ? next + 1 + strspn(next + 1, BLANKS) : next;
    bool is_password = strcasestr(word, "passw") || strcasestr(word, "requirepass");
    if (next == end || !(assigns || (is_password && !text_equal(word, "passwd"))))
        return false;
    bool is_plain = strspn(value, LOWER "_.") == strcspn(value, SPACE);
    bool is_setting =
        leads_line(scan, start) && ends_line(value) && (!is_plain || (assigns && is_password));
    return (is_setting || *value == '\'' ||
            (assigns && (*value == '"' || isupper((unsigned char)*word)))) &&
           take_value(scan, word, value, QUOTES SPACE);
}

/* What follows a @word that is named like a secret. */
static bool take_named(struct secret_scan *scan, const char *start, const char *word,
                       enum secrecy secrecy)
{
    const char *end = start + strlen(word), *next = end + strspn(end, BLANKS);
    bool in_quotes = start > scan->text && strchr(QUOTES, start[-1]);
    const char *ends = in_quotes ? QUOTES SPACE : QUOTES SPACE ";&|<>`";
    if (*end == '=')
        return end[1] != '=' && take_value(scan, word, end + 1, ends);
    if (*word == '-' && next > end && *next != '-' &&
        (secrecy == SECRECY_CERTAIN || word[1] == '-'))
        return take_value(scan, word, next, ends);
    if (secrecy != SECRECY_CERTAIN)
        return false;
    const char *colon = end + (in_quotes ? strspn(end, "\\" QUOTES) : 0);
    if (*colon == ':')
        return take_field(scan, start, word, colon);
    return take_setting(scan, start, word);
}

static bool take_private_key(struct secret_scan *scan, const char *start)
{
    static const char mark[] = "PRIVATE KEY";
    const char *body = memmem(start, strcspn(start, "\n"), mark, strlen(mark));
    if (!body)
        return false;
    body += strspn(body, "PRIVATE KEY BLOCK");
    body += strspn(body, "-\r\n");
    const char *end = strstr(body, "-----END");
    return *body != '$' &&
           found(scan, body, end ? (size_t)(end - body) : strlen(body), mark, SECRECY_CERTAIN);
}

static bool is_known_token(const char *word)
{
    return strlen(word) >= 20 &&
           text_fits("@(gh[pousr]_*|github_pat_*|glpat-*|xox[abeprs]-*|A[KS]IA+([A-Z0-9])|AIza*|"
                     "sk[-_]*[0-9]*|eyJ*.eyJ*)",
                     word);
}

static bool take_word(struct secret_scan *scan, const char *start, const char *word)
{
    const char *end = start + strlen(word);
    if (text_starts_with(end, "://"))
        return take_url(scan, word, end + strlen("://"));
    if (text_equal(word, "-----BEGIN"))
        return take_private_key(scan, start);
    if (is_known_token(word))
        return found(scan, start, strlen(word), "TOKEN", SECRECY_CERTAIN);
    if (text_equal(word, "Bearer") && *end == ' ')
        return take_value(scan, "TOKEN", end + 1, QUOTES SPACE);
    if (strcasecmp(word, "pwd") == 0 && *end == '=' && start > scan->text && start[-1] == ';')
        return take_value(scan, "PASSWORD", end + 1, QUOTES SPACE ";");
    if (scan->options && take_short_option(scan, start, word))
        return true;
    for (size_t i = 0;
         *end == ' ' && *word != '-' && end - start < MAX_PROGRAM && i < COUNT_OF(short_options);
         i++)
        if (text_fits(short_options[i].programs, word))
            scan->options = &short_options[i];
    enum secrecy secrecy = secrecy_of_name(word);
    return secrecy && take_named(scan, start, word, secrecy);
}

static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-' || byte == '.';
}

bool secret_scan_next(struct secret_scan *scan)
{
    while (scan->text[scan->next]) {
        const char *start = scan->text + scan->next;
        size_t length = 0;
        while (is_in_word(start[length]))
            length++;
        scan->next += length ? length : 1;
        if (strchr(";|&", *start) || (*start == '\n' && (start == scan->text || start[-1] != '\\')))
            scan->options = NULL;
        AUTO_FREE char *word = length && length < MAX_WORD ? xstrndup(start, length) : NULL;
        if (word && take_word(scan, start, word))
            return true;
    }
    return false;
}

void secret_scan_release(struct secret_scan *scan)
{
    free(scan->name);
}
