/* An audit at rest: reads files on all CPUs, and runs none of them. */
#pragma once

#include "analysis/audit/inventory.h"
#include "harness/process/observer.h"

/* Of the folders, files, .deb and .rpm at @paths, or with none of what is installed. A file that
 * cannot be read is no error, but is noted as that. */
bool scan_files(struct inventory *inventory, const struct strlist *paths,
                const struct observer *observer, struct error *err);
