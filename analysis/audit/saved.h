/* What the JSON of earlier audits says that a package's opt-out does to others. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/index.h"

/* A number is NaN if no audit gives it. */
struct saved_harm {
    bool audited, named; /* there is an audit; some audit lists the package */
    /* From the live audit, as in struct harm of culprits.h, where @blocked_pct is @lacking_pct. */
    double through_pct, broken_pct, blocked_pct;
    double loaded_by, loaded_by_packages; /* of its most loaded binary package */
};

/* What a live audit and an audit of files say. Zero-initialised, it has neither. */
struct saved_audits {
    bool has_live, has_at_rest;
    struct saved_harm *harms;
    size_t count;
    struct index places; /* of those, under each name that a package goes by */
};

/* Fails if a file is not an audit in JSON, or is the second of its kind. */
bool saved_audits_load(struct saved_audits *audits, const struct strlist *paths, struct error *err);
/* @name is that of a source package, or of a binary one. */
struct saved_harm saved_audits_harm(const struct saved_audits *audits, const char *name);
void saved_audits_release(struct saved_audits *audits);
