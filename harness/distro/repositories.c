#include "harness/distro/repositories.h"

#include <string.h>

#include "analysis/base/text.h"
#include "harness/process/command.h"

char *repositories_system_field(const char *name)
{
    char *value =
        command_output(ARGV("sh", "-c", "set -a; . /etc/os-release; printenv \"$1\"", "sh", name));
    return value ? value : xstrdup("");
}

/* @filter is one more condition of apt's, or an option. */
static bool query(struct strlist *lines, const char *filter, struct error *err)
{
    AUTO_FREE char *targets = NULL;
    struct command command = {.argv = ARGV("apt-get", "indextargets", "--format",
                                           "$(REPO_URI) $(RELEASE) $(COMPONENT)",
                                           "Identifier: Packages", filter),
                              .output = &targets,
                              .package = "apt"};
    if (!command_run(&command, err))
        return false;
    AUTO(strlist) all = {0};
    string_replace(&targets, text_replace(targets, " $(COMPONENT)", ""));
    strlist_split(&all, targets, "\n");
    for (size_t i = 0; i < all.count; i++)
        strlist_add_unique(lines, all.items[i]);
    return true;
}

/* apt knows a repository's origin only once it has fetched its lists. */
bool repositories_list(struct strlist *lines, struct error *err)
{
    AUTO_FREE char *name = repositories_system_field("NAME");
    AUTO_FREE char *origin = xasprintf("Origin: %.*s", (int)strcspn(name, " "), name);
    if (!query(lines, origin, err))
        return false;
    AUTO(strlist) all = {0};
    if (lines->count)
        return true;
    if (!query(&all, "--no-release-info", err))
        return false;
    AUTO_FREE char *codename = repositories_system_field("VERSION_CODENAME");
    AUTO_FREE char *own = xasprintf(
        "* %s?(-updates|-security) @(main|contrib|non-free*|universe|multiverse|restricted)",
        codename);
    for (size_t i = 0; i < all.count; i++)
        if (text_fits(own, all.items[i]))
            strlist_add(lines, all.items[i]);
    if (!lines->count)
        strlist_extend(lines, &all);
    return lines->count || error_set(err, "apt has no repositories set up");
}
