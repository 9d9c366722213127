/* Which of the packages that hold a command's time are rebuilt. */
#pragma once

#include "analysis/base/strbuf.h"
#include "harness/distro/owners.h"
#include "harness/survey/survey.h"

/* Why a share of the time is rebuilt or not. */
enum fate { FATE_REBUILT, FATE_SMALL, FATE_RUNTIME, FATE_UNASKED, FATE_NO_PACKAGE };

/* A source package, or code that belongs to none. It borrows its strings. */
struct share {
    const char *name;
    const char *version; /* NULL if it is no package */
    double pct;          /* of the CPU time */
    bool has_program;    /* one of its programs ran */
    bool in_program;     /* some of that is in a program of it, and not in a library */
    enum fate fate;
};

struct choice {
    struct share *shares; /* the package that is measured first, and the rest by their time */
    size_t count;
    double kernel_pct;
};

/* Rebuilds the source packages that are @asked for, or else those that matter. Fails, with the
 * reason, if that is none. */
bool choice_make(struct choice *choice, const struct survey *survey, const struct owners *owners,
                 const struct strlist *asked, struct error *err);
/* A table of the shares, and what they cover. */
void choice_render(struct strbuf *out, const struct choice *choice, const struct survey *survey,
                   size_t width);
void choice_release(struct choice *choice);
