/* The commands that settle undecided packages. Each works as printed from the current folder. */
#pragma once

#include "analysis/decide/decisions.h"

/* What can be done with a stored study on this machine. Zero-initialised means nothing. */
struct study_access {
    struct strlist suites; /* its suites, as named from the current folder; empty if not found */
    char *shipped;         /* the path of one of them that comes with fpab, or NULL */
    bool made_here;        /* this machine made it, so that its suites are the user's own */
    bool unchanged;        /* it was made here, and the suites still define the same workloads */
    bool can_add;          /* --resume and --extend would accept it */
};

/* Fills the zeroed @access for the @study in @dir. */
typedef void study_locator(struct study_access *access, const struct study *study, const char *dir);

/* How the decisions were asked for. It owns nothing. */
struct advice_context {
    const struct strlist *dirs; /* the studies, or the folders of them, as the user named them */
    const char *study_dir;      /* the folder of the only study; unused if there are several */
    const char *policy_file;    /* as --policy named it, or NULL */
    /* NULL gives advice for a reader elsewhere, which depends on no file and no machine. It calls
     * the studies' folder STUDY, and the other members are then unused. */
    study_locator *locate;
};

/* All is empty for a package that is decided. */
struct advice {
    char *words;             /* says what to do, and leads up to the commands */
    const char *first;       /* what the user must do before them, or NULL. It is part of @words */
    struct strlist commands; /* to run in this order; none if no measurement can help */
    double seconds;          /* how long more pairs would take; NaN unless they would settle it */
    char *then;              /* the `fpab decide` that finds their results, or NULL */
};

struct advice_list {
    const struct decisions *decisions;
    struct advice *items; /* in the order of the decisions */
};

/* No two packages get the same new folder. The result points to @decisions. */
struct advice_list advice_for(const struct decisions *decisions,
                              const struct advice_context *context);
/* The same for a reader elsewhere, as in reports and tickets. */
static inline struct advice_list advice_for_readers(const struct decisions *decisions)
{
    return advice_for(decisions, &(struct advice_context){0});
}
/* The advice on @decision, which may be a copy of one of the list's decisions. */
const struct advice *advice_on(const struct advice_list *list, const struct decision *decision);
void advice_list_release(struct advice_list *list);
