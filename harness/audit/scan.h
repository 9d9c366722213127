/* The audit of files: it reads programs and libraries on all CPUs, and runs none of them. */
#pragma once

#include "analysis/audit/inventory.h"
#include "harness/process/observer.h"

/* Adds the programs and libraries in the folders, files and package files at @paths to @inventory.
 * Without paths, it takes all installed packages. A file that cannot be read is no error: the
 * inventory lists it as unreadable. */
bool scan_files(struct inventory *inventory, const struct strlist *paths,
                const struct observer *observer, struct error *err);
/* Adds the file at @path to @package under the name @shown, if it is a program or a shared library.
 * A file that may be one but cannot be read is added as unreadable. */
void code_file_add(struct audited_package *package, const char *path, const char *shown);
