#include "harness/files/private_file.h"

#include <string.h>
#include <sys/stat.h>

#include "analysis/base/file.h"
#include "analysis/base/secrets.h"
#include "analysis/base/text.h"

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
