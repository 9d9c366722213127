/* What the JSON of earlier audits says that a package's opt-out does to others. */
#pragma once

#include "analysis/base/json.h"
#include "analysis/base/strlist.h"

/* Zero-initialised has none. */
struct saved_audits {
    json *live, *at_rest;
};

/* NaN where no audit tells. */
struct saved_harm {
    bool audited, named; /* there is an audit, and one has the package */
    double through_pct, broken_pct, blocked_pct;
    double loaded_by, loaded_by_packages; /* of its most loaded binary package */
};

/* Reads one audit of each kind at most. */
bool saved_audits_load(struct saved_audits *audits, const struct strlist *paths, struct error *err);
/* @name is that of a source package, or of a binary one. */
struct saved_harm saved_audits_harm(const struct saved_audits *audits, const char *name);
void saved_audits_release(struct saved_audits *audits);
