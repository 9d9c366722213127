#include "harness/survey/derived.h"

#include <stdlib.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/files/redact.h"

static void add_package(struct strbuf *out, const struct package_share *share,
                        const struct distro *distro, bool pinned)
{
    AUTO_FREE char *exact =
        xasprintf("%s%c%s", share->name, distro->version_separator, share->version);
    if (distro->has_package_key) {
        derived_write_key(out, "  - package:", pinned ? exact : share->name);
        return;
    }
    AUTO_FREE char *prefix = xasprintf("      - %s:", source_kind_names[distro->source_kind]);
    derived_write_key(out, "  - name:", share->name);
    strbuf_puts(out, "    source:\n");
    derived_write_key(out, prefix, exact);
    derived_write_key(out, prefix, share->name);
    strbuf_printf(out, "    packaging: %s\n    installed: true\n",
                  packaging_names[distro->packaging]);
}

static void add_list(struct strbuf *out, const char *key, const struct strlist *names)
{
    AUTO_FREE char *joined = strlist_join(names, " ");
    if (names->count)
        derived_write_key(out, key, joined);
}

/* Leaves out libraries: they come with the programs, and their packages' names change often. */
static struct strlist find_needs(const struct survey *survey, const struct owners *owners)
{
    struct strlist needs = {0};
    for (size_t i = 0; i < owners->count; i++)
        if (owners->items[i].binary &&
            !text_fits("@(lib|ld)*.so*", path_base(survey->files.paths.items[i])))
            strlist_add_unique(&needs, owners->items[i].binary);
    strlist_sort(&needs);
    return needs;
}

void derived_write(struct strbuf *out, const struct choice *choice, const struct survey *survey,
                   const struct owners *owners, bool other_release)
{
    AUTO(strlist) libraries = {0};
    AUTO(strlist) needs = find_needs(survey, owners);
    for (size_t i = 1; i < choice->count; i++)
        if (choice->shares[i].action == REBUILD)
            strlist_add(&libraries, choice->shares[i].name);
    strlist_sort(&libraries);
    strbuf_puts(out, "# Derived by 'fpab measure'. 'fpab run' takes it too.\ntargets:\n");
    add_package(out, &choice->shares[0], owners->distro, !other_release);
    add_list(out, "    uses:", &libraries);
    add_list(out, "    needs:", &needs);
    AUTO_FREE char *workdir = redact_home(survey->workdir);
    derived_write_key(out, "    workdir:", workdir);
    if (survey->network)
        strbuf_puts(out, "    network: true\n");
    derived_add_workload(out, survey);
    for (size_t i = 1; i < choice->count; i++)
        if (choice->shares[i].action == REBUILD)
            add_package(out, &choice->shares[i], owners->distro, !other_release);
}
