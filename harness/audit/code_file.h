/* Reads one file for the audit, and counts its functions with and without frame pointers. */
#pragma once

#include "analysis/audit/inventory.h"

/* Adds the file at @path to @package under the name @shown, if it is a program or a shared library.
 * A file that may be one but cannot be read is added as unreadable. */
void code_file_add(struct audited_package *package, const char *path, const char *shown);
void code_file_add_unreadable(struct audited_package *package, const char *shown, const char *why);
