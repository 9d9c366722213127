/* For `fpab check`: finds the two commits of a change, and makes a suite build both. The user's
 * repository is only read. */
#pragma once

#include "harness/files/cache.h"
#include "harness/suite/suite.h"

/* Completes @change, of which the caller has set the refs. Each target of @suite that comes from
 * the repository then has a source for the base, and its own source is the head. Targets that
 * neither come from the repository nor use it are dropped.
 *
 * The repository is that of the measured targets, or else that of their libraries. It fails, with
 * the remedy, if there is none or more than one, or if a ref names no commit there. */
bool change_pin(struct code_change *change, struct suite *suite, const struct cache *cache,
                const struct observer *observer, struct error *err);
