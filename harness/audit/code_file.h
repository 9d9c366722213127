/* One file of an audit at rest. */
#pragma once

#include "analysis/audit/inventory.h"

/* Adds the file at @path to @package under the name @shown, if it is a program or a shared library,
 * or may be one and cannot be read. */
void code_file_add(struct audited_package *package, const char *path, const char *shown);
void code_file_add_unreadable(struct audited_package *package, const char *shown, const char *why);
