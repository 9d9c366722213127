/* Makes a traced process believe that its CPU clock runs fast, which shows whether it works for a
 * fixed time. */
#pragma once

#include "harness/ptrace/tracee.h"

enum { HURRY_FACTOR = 4 };

/* Multiplies the CPU times that the @call of @pid has just returned by HURRY_FACTOR. */
void hurry_call(pid_t pid, const struct call *call);
