/* The repositories that this system's apt takes packages from. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/base/strlist.h"

/* A field of os-release, such as "ID". Empty if there is none. */
char *repositories_system_field(const char *name);
/* Adds each as "URI RELEASE COMPONENT": the distribution's own if they can be told from those of
 * third parties, and otherwise all. */
bool repositories_list(struct strlist *lines, struct error *err);
