/* Two ready commands, measured as a target of one workload. */
#pragma once

#include "harness/session/session.h"

struct ready_commands {
    const char *commands[2];
    double timeout_s;
    bool check_output;
    const char *metric;
};

/* Starts the study (see session_create()), or with a NULL @plan takes the one that @session
 * has resumed, and measures. */
bool ready_commands_compare(struct session *session, struct plan *plan,
                            const struct ready_commands *ready, const char *dir, struct error *err);
