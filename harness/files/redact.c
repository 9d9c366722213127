#include "harness/files/redact.h"

#include <ctype.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"

static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-';
}

/* Replaces @word where it stands alone. A path may follow an option directly, as in -I/home. */
static void replace_word(char **text, const char *word, const char *with)
{
    if (!word || strlen(word) < 2 || text_equal(word, "root") || text_equal(word, "localhost"))
        return;
    struct strbuf out = {0};
    size_t length = strlen(word);
    for (const char *at = *text; *at;) {
        bool hit = text_starts_with(at, word) && !is_in_word(at[length]) &&
                   (at == *text || *word == '/' || !is_in_word(at[-1]));
        strbuf_add(&out, hit ? with : at, hit ? strlen(with) : 1);
        at += hit ? length : 1;
    }
    string_replace(text, strbuf_take(&out));
}

char *redact_person(const char *text)
{
    char *result = secrets_hide(text);
    const struct passwd *account = getpwuid(getuid());
    struct utsname system = {0};
    uname(&system);
    replace_word(&result, getenv("HOME"), "~");
    /* A system account's home is a folder such as /usr/sbin. */
    if (account && (account->pw_uid == 0 || account->pw_uid >= 1000))
        replace_word(&result, account->pw_dir, "~");
    for (const char *home; (home = strstr(result, "/home/"));) {
        const char *rest = home + strlen("/home/");
        string_replace(&result, xasprintf("%.*s~%s", (int)(home - result), result,
                                          rest + strcspn(rest, "/ \t\n\"':")));
    }
    replace_word(&result, account ? account->pw_name : NULL, "USER");
    replace_word(&result, getenv("USER"), "USER");
    replace_word(&result, system.nodename, "HOST");
    return result;
}

char *redact_login(const char *text)
{
    const char *scheme_end = strstr(text, "://");
    const char *at = scheme_end ? memrchr(scheme_end + 3, '@', strcspn(scheme_end + 3, "/")) : NULL;
    return at ? xasprintf("%.*s%s", (int)(scheme_end + 3 - text), text, at + 1) : xstrdup(text);
}

char *redact_home(const char *path)
{
    const char *home = getenv("HOME");
    return home && home[0] && home[1] && path_within(path, home)
               ? xasprintf("~%s", path + strlen(home))
               : xstrdup(path);
}

char *redact_restore_home(const char *path)
{
    const char *home = getenv("HOME");
    return home && path_within(path, "~") ? xasprintf("%s%s", home, path + 1) : xstrdup(path);
}

enum { MAX_FILE_BYTES = 16384, MIN_TOKEN_LENGTH = 8 };

static bool is_named_like_a_secret(const char *path)
{
    const char *name = path_base(path);
    AUTO_FREE char *stem =
        xstrndup(name, text_ends_with(name, ".txt") ? strlen(name) - strlen(".txt") : strlen(name));
    return secrecy_of_name(stem) == SECRECY_CERTAIN;
}

bool private_file_is_at(const char *path)
{
    return text_fits("?(*/).*", path) || is_named_like_a_secret(path) ||
           text_fits("?(*/)@(id_@(rsa|dsa|ecdsa|ed25519)*|credentials.*|secrets.*|?(*_)netrc|"
                     "*.@(pem|key|p8|p12|pfx|jks|keystore|keytab|kdbx|ppk|gpg|env))",
                     path);
}

/* A hidden file may also hold a version, or git's name for a commit. */
static bool is_bare_secret(const char *path, const char *text)
{
    return !strpbrk(text, " \n") &&
           (is_named_like_a_secret(path) ||
            (strlen(text) >= MIN_TOKEN_LENGTH && strpbrk(text, DIGITS) &&
             strpbrk(text, LOWER UPPER) && !strpbrk(text, ".=") && !strstr(path, "/.git/")));
}

void private_file_learn(const char *path)
{
    struct stat info;
    AUTO_FREE char *text = private_file_is_at(path) && stat(path, &info) == 0 &&
                                   S_ISREG(info.st_mode) && info.st_size <= MAX_FILE_BYTES
                               ? file_peek(path)
                               : NULL;
    if (text)
        secrets_learn(text);
    if (text && is_bare_secret(path, text))
        secrets_learn_variable("TOKEN", text);
}
