/* Measures two commands that need no build. This is `fpab compare`, and other commands use it. */
#pragma once

#include "harness/session/session.h"

/* Measures the second of two @commands against the first, as a target with one workload. The new
 * study takes over the @fresh plan, and is stored in @dir unless that is NULL. With a NULL @fresh,
 * the pairs go into the study that @session has resumed. @rules is a plan that gives the timeout,
 * the primary metric, and whether the outputs must agree. */
bool compare_commands(struct session *session, char *const *commands, struct plan *fresh,
                      const struct plan *rules, const char *dir, struct error *err);
