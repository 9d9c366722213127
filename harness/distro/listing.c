#include "harness/distro/listing.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/text.h"
#include "harness/distro/package_file.h"
#include "harness/process/command.h"

/* Both give a line for the package, and then one that starts with a space for each file. */
#define DPKG_FIELDS "${Package}\t${source:Package}\t${Version}\t${Architecture}"
#define RPM_FIELDS "%{NAME}\t%{SOURCERPM}\t%{EVR}\t%{ARCH}"

static bool name_package(struct audited_package *package, const char *line)
{
    AUTO(strlist) fields = {0};
    strlist_split(&fields, line, "\t");
    if (fields.count < 4 ||
        (fields.count > 4 && text_fits("@(not-installed|config-files)", fields.items[4])))
        return false;
    /* NAME-VERSION-RELEASE.src.rpm */
    char *source = fields.items[1];
    for (int i = text_fits("*-*-*.rpm", source) ? 2 : 0; i > 0; i--)
        *strrchr(source, '-') = '\0';
    *package = (struct audited_package){xstrdup(fields.items[0]), xstrdup(source),
                                        xstrdup(fields.items[2]), .arch = xstrdup(fields.items[3])};
    return true;
}

void listing_parse(struct inventory *inventory, char *text, listing_visitor *visit, void *context)
{
    bool named = false;
    for (const char *line; (line = strsep(&text, "\n"));) {
        struct audited_package package;
        if (named && text_starts_with(line, " /"))
            visit(context, line + 1);
        else if (*line != ' ' && (named = name_package(&package, line)))
            *ARRAY_PUSH(inventory->packages, inventory->count) = package;
    }
}

bool listing_installed(struct inventory *inventory, listing_visitor *visit, void *context,
                       struct error *err)
{
    static const char dpkg_format[] = DPKG_FIELDS "\t${db:Status-Status}\n${db-fsys:Files}\n",
                      rpm_format[] = RPM_FIELDS "\n[ %{FILENAMES}\n]";
    const char *const *const queries[] = {
        ARGV("dpkg-query", "--show", "--showformat", dpkg_format),
        ARGV("rpm", "--query", "--all", "--queryformat", rpm_format)};
    size_t before = inventory->count;
    for (size_t i = 0; i < COUNT_OF(queries) && inventory->count == before; i++) {
        AUTO_FREE char *answer = command_output(queries[i]);
        listing_parse(inventory, answer, visit, context);
    }
    return inventory->count > before ||
           error_set(err, "neither dpkg nor rpm lists any installed package: name the folders to "
                          "audit, as in 'fpab audit /usr'");
}

void listing_name_file(struct audited_package *package, const char *path)
{
    AUTO_FREE char *line = command_output(
        package_file_is_deb(path) ? ARGV("dpkg-deb", "--show", "--showformat", DPKG_FIELDS, path)
                                  : ARGV("rpm", "--query", "--nosignature", "--nomanifest",
                                         "--queryformat", RPM_FIELDS, "--package", path));
    if (line)
        name_package(package, line);
}
