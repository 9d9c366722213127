/* Who loads a library, directly or through others. Only what files ask for by name is seen, and
 * not what they open as they run. */
#pragma once

#include "analysis/audit/inventory.h"

struct loaders;

struct reach {
    size_t files;
    size_t other_packages;
};

/* It points into @inventory. */
struct loaders *loaders_new(const struct inventory *inventory);
/* Of the @count files from number @first on, in the package number @package. */
struct reach loaders_of(struct loaders *loaders, size_t package, size_t first, size_t count);
void loaders_free(struct loaders *loaders);
