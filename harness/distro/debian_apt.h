/* The operations of debian_distro that use apt's repositories. distro.h describes them. Source
 * packages are fetched through a private apt state, which needs no privileges. */
#pragma once

#include "harness/distro/distro.h"

bool apt_find_mirrors(struct strlist *words, const char *name, bool is_native, struct error *err);
bool apt_download_source(struct source_package *package, struct error *err);
