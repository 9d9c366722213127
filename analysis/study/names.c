#include "analysis/study/names.h"

#include <fnmatch.h>
#include <string.h>

#include "analysis/base/text.h"

bool study_name_is_valid(const char *name)
{
    AUTO_FREE char *printable = text_printable(name);
    return name[0] && name[0] != '.' && strlen(name) <= 100 && !strpbrk(name, "/\n\t") &&
           text_equal(name, printable);
}

bool study_glob_matches(const char *glob, const char *target, const char *workload)
{
    AUTO_FREE char *both = xasprintf("%s/%s", target, workload);
    return !fnmatch(glob, target, 0) || !fnmatch(glob, workload, 0) || !fnmatch(glob, both, 0);
}

char *study_glob_of(const char *target, const char *workload)
{
    AUTO_FREE char *first = text_literal_glob(target);
    AUTO_FREE char *second = workload ? text_literal_glob(workload) : xstrdup("*");
    return xasprintf("%s/%s", first, second);
}

bool study_selects(const struct strlist *globs, const char *target, const char *workload)
{
    for (size_t i = 0; i < globs->count; i++)
        if (study_glob_matches(globs->items[i], target, workload))
            return true;
    return !globs->count;
}
