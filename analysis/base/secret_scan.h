/* Finds secrets in text by what stands around them: a login in a URL, NAME=value, a password or
 * token option, an authorization header, a private key, or a token of a well-known form. It depends
 * on nothing but the text. secrets.h builds the filter from it. */
#pragma once

#include "analysis/base/mem.h"

enum secrecy {
    SECRECY_NONE,
    SECRECY_POSSIBLE, /* the name holds a word such as KEY, as harmless names do too */
    SECRECY_CERTAIN,  /* the name ends in a word such as PASSWORD or TOKEN */
};

/* Initialise only the @text, which it borrows. */
struct secret_scan {
    const char *text;
    size_t next;
    const struct short_options *options; /* of the program whose arguments are being read */
    /* The last secret that was found: */
    size_t start, length;
    char *name; /* what to call it, in a form that is fit for a variable */
    enum secrecy secrecy;
};

/* Moves to the next secret. False if there is none. */
bool secret_scan_next(struct secret_scan *scan);
void secret_scan_release(struct secret_scan *scan);

/* Judges a variable or an option by its @name alone. */
enum secrecy secrecy_of_name(const char *name);
/* Judges a variable by its @name and its @value. A flag, a small number or a reference to another
 * variable is no secret. Neither is a path, unless the name is certainly a secret's. */
enum secrecy secrecy_of_variable(const char *name, const char *value);
