#include "harness/distro/owners.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/command.h"

/* A tool that is asked about several things fails if one is unknown, and still answers the rest. */
static struct strlist ask_leniently(const char *const *command, const struct strlist *operands)
{
    AUTO(strlist) argv = {0};
    STRLIST_ADD(&argv, "sh", "-c", "LC_ALL=C \"$@\" || :", "sh");
    strlist_add_all(&argv, command);
    strlist_extend(&argv, operands);
    AUTO_FREE char *answer =
        operands->count ? command_output((const char *const *)argv.items) : NULL;
    struct strlist lines = {0};
    strlist_split(&lines, answer ? answer : "", "\n");
    return lines;
}

/* From lines of "PACKAGE[:ARCH][, OTHER...]: PATH". dpkg may know /usr/bin/sed as /bin/sed. */
static char *package_of(const char *path, const struct strlist *lines)
{
    const char *unmerged = text_after(path, "/usr");
    for (size_t i = 0; i < lines->count; i++) {
        const char *line = lines->items[i], *named = strstr(line, ": /");
        if (named && !strstr(line, "diversion ") &&
            (text_equal(named + 2, path) || text_equal(named + 2, unmerged)))
            return xstrndup(line, strcspn(line, ":,"));
    }
    return NULL;
}

static void ask_dpkg(struct owners *owners, const struct strlist *paths)
{
    AUTO(strlist) patterns = {0};
    AUTO(strlist) binaries = {0};
    for (size_t i = 0; i < paths->count; i++) {
        AUTO_FREE char *pattern = text_replace(paths->items[i], "[", "\\[");
        if (*pattern == '/')
            strlist_add(&patterns, pattern);
        if (path_below(pattern, "/usr"))
            strlist_add(&patterns, text_after(pattern, "/usr"));
    }
    AUTO(strlist) found = ask_leniently(ARGV("dpkg-query", "--search"), &patterns);
    for (size_t i = 0; i < paths->count; i++)
        if ((owners->items[i].binary = package_of(paths->items[i], &found)))
            strlist_add_unique(&binaries, owners->items[i].binary);
    AUTO(strlist)
    sources = ask_leniently(
        ARGV("dpkg-query", "--show", "-f", "${Package} ${source:Package} ${source:Version}\n"),
        &binaries);
    for (size_t line = 0; line < sources.count; line++) {
        AUTO(strlist) words = {0};
        strlist_split(&words, sources.items[line], " ");
        for (struct owner *owner = owners->items;
             words.count == 3 && owner < owners->items + owners->count; owner++)
            if (text_equal(owner->binary, words.items[0])) {
                string_replace(&owner->source, xstrdup(words.items[1]));
                string_replace(&owner->version, xstrdup(words.items[2]));
            }
    }
}

static void ask_rpm(struct owner *owner, const char *path)
{
    AUTO_FREE char *answer = command_output(
        ARGV("rpm", "--query", "--queryformat", "%{NAME} %{SOURCERPM}\n", "--file", path));
    AUTO(strlist) words = {0};
    strlist_split(&words, answer ? answer : "", " \n");
    if (words.count < 2 || !text_fits("*-*-*.src.rpm", words.items[1]))
        return;
    char *source = words.items[1], *dash = strrchr(source, '-');
    dash = memrchr(source, '-', (size_t)(dash - source));
    source[strlen(source) - strlen(".src.rpm")] = '\0';
    *owner = (struct owner){xstrdup(words.items[0]), xstrndup(source, (size_t)(dash - source)),
                            xstrdup(dash + 1)};
}

static bool manages_itself(const char *const *query)
{
    AUTO_FREE char *answer = command_output(query);
    return answer != NULL;
}

bool owners_find(struct owners *owners, const struct strlist *paths, struct error *err)
{
    *owners = (struct owners){.items = xcalloc(paths->count, sizeof(*owners->items)),
                              .count = paths->count};
    if (manages_itself(ARGV("dpkg-query", "--show", "dpkg"))) {
        owners->packaging = PACKAGING_DEBIAN;
        ask_dpkg(owners, paths);
        return true;
    }
    if (!manages_itself(ARGV("rpm", "--query", "rpm")))
        return error_set(err,
                         "only dpkg and rpm can tell which packages these are: get the package's "
                         "source or its PKGBUILD, and give that folder to 'fpab init'");
    owners->packaging = PACKAGING_RPM;
    for (size_t i = 0; i < paths->count; i++)
        if (paths->items[i][0] == '/')
            ask_rpm(&owners->items[i], paths->items[i]);
    return true;
}

void owners_release(struct owners *owners)
{
    for (size_t i = 0; i < owners->count; i++) {
        free(owners->items[i].binary);
        free(owners->items[i].source);
        free(owners->items[i].version);
    }
    free(owners->items);
}
