/* What the JSON of earlier audits says that a package's opt-out does to others. */
#pragma once

#include "analysis/base/json.h"
#include "analysis/base/strlist.h"

/* A live audit and an audit of files. Either may be NULL, as both are when zero-initialised. */
struct saved_audits {
    json *live, *at_rest;
};

/* A number is NaN if no audit gives it. */
struct saved_harm {
    bool audited, named; /* there is an audit; some audit lists the package */
    /* From the live audit, as in struct harm of culprits.h, where @blocked_pct is @lacking_pct. */
    double through_pct, broken_pct, blocked_pct;
    double loaded_by, loaded_by_packages; /* of its most loaded binary package */
};

/* Fails if a file is not an audit in JSON, or is the second of its kind. */
bool saved_audits_load(struct saved_audits *audits, const struct strlist *paths, struct error *err);
/* @name is that of a source package, or of a binary one. */
struct saved_harm saved_audits_harm(const struct saved_audits *audits, const char *name);
void saved_audits_release(struct saved_audits *audits);
