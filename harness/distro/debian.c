/* Debian and its relatives: dpkg and mmdebstrap. debian_sources.c chooses the repositories, and
 * debian_apt.c fetches source packages. */
#include <stdlib.h>
#include <string.h>

#include "analysis/base/embed.h"
#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/distro/debian_apt.h"
#include "harness/distro/debian_sources.h"
#include "harness/process/env.h"
#include "harness/tool/command.h"

#define DEBIAN_FUNCTIONS "harness/distro/debian_functions.sh"
EMBED(debian_query_script, "harness/distro/debian_query.sh");
EMBED_BOTH(debian_base_root_script, DEBIAN_FUNCTIONS, "harness/distro/debian_base_root.sh");
EMBED_BOTH(debian_child_root_script, DEBIAN_FUNCTIONS, "harness/distro/debian_child_root.sh");
EMBED(debian_check_script, "harness/distro/debian_check.sh");
EMBED(debian_settings_script, "harness/distro/debian_settings.sh");
EMBED(debian_build_script, "harness/distro/debian_build.sh");
EMBED(debian_split_script, "harness/distro/debian_split.sh");

#define LISTING_FIELDS "${Package}\t${source:Package}\t${Version}\t${Architecture}"

static const char listing_format[] = LISTING_FIELDS "\t${db:Status-Status}\n${db-fsys:Files}\n";

/* Returns the lines that dpkg-query prints, even if it does not know all of the @operands. */
static struct strlist query(const char *const *options, const struct strlist *operands)
{
    AUTO(strlist) argv = {0};
    STRLIST_ADD(&argv, "sh", "-c", debian_query_script, "sh");
    strlist_add_all(&argv, options);
    strlist_extend(&argv, operands);
    AUTO_FREE char *answer = command_output((const char *const *)argv.items);
    struct strlist lines = {0};
    strlist_split(&lines, answer ? answer : "", "\n");
    return lines;
}

static bool is_installed(const char *package)
{
    AUTO(strlist)
    states = query(ARGV("-W", "-f", "${db:Status-Status}\n", "--", package), &(struct strlist){0});
    return strlist_has(&states, "installed");
}

static void list_names(struct strlist *names)
{
    AUTO(strlist)
    lines = query(ARGV("-W", "-f", "${db:Status-Status} ${Package}\n"), &(struct strlist){0});
    for (size_t i = 0; i < lines.count; i++)
        if (text_starts_with(lines.items[i], "installed "))
            strlist_add(names, text_after(lines.items[i], "installed "));
}

static double installed_bytes(const char *name)
{
    AUTO(strlist)
    lines = query(ARGV("-W", "-f", "${source:Package} ${Installed-Size}\n"), &(struct strlist){0});
    AUTO_FREE char *glob = xasprintf("%s *", name); /* @name may be a series, such as gcc-* */
    double kib = 0;
    for (size_t i = 0; i < lines.count; i++)
        if (text_fits(glob, lines.items[i]))
            kib += strtod(strrchr(lines.items[i], ' '), NULL);
    return 1024 * kib;
}

/* The @lines are "PACKAGE[:ARCH][, OTHER...]: PATH". dpkg may know /usr/bin/sed as /bin/sed. */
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

static void find_owners(struct owner *owners, const struct strlist *paths)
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
    AUTO(strlist) found = query(ARGV("--search"), &patterns);
    for (size_t i = 0; i < paths->count; i++)
        if ((owners[i].binary = package_of(paths->items[i], &found)))
            strlist_add_unique(&binaries, owners[i].binary);
    if (!binaries.count)
        return;
    const char *format = "${Package} ${source:Package} ${source:Version}\n";
    AUTO(strlist) sources = query(ARGV("--show", "-f", format), &binaries);
    for (size_t line = 0; line < sources.count; line++) {
        AUTO(strlist) words = {0};
        strlist_split(&words, sources.items[line], " ");
        for (size_t i = 0; words.count == 3 && i < paths->count; i++)
            if (text_equal(owners[i].binary, words.items[0])) {
                string_replace(&owners[i].source, xstrdup(words.items[1]));
                string_replace(&owners[i].version, xstrdup(words.items[2]));
            }
    }
}

static char *describe_package(const char *path)
{
    return command_output(ARGV("dpkg-deb", "--show", "--showformat", LISTING_FIELDS, path));
}

static char *upstream_version(const char *path)
{
    char *version = command_output(ARGV("dpkg-deb", "--field", path, "Version"));
    char *revision = version ? strrchr(version, '-') : NULL;
    if (revision)
        *revision = '\0';
    return version;
}

static bool unpack_package(const char *path, const char *dir, struct error *err)
{
    return command_run(
        &(struct command){.argv = ARGV("dpkg-deb", "--extract", path, dir), .package = "dpkg"},
        err);
}

static bool unpack_source(const struct source_package *package, const char *scratch, char **tree,
                          struct error *err)
{
    *tree = path_join(scratch, "tree");
    AUTO(strlist) argv = {0};
    STRLIST_ADD(&argv, "dpkg-source", "--no-copy");
    if (!package->source->patches)
        strlist_add(&argv, "--skip-patches");
    STRLIST_ADD(&argv, "--extract", package->file, *tree);
    return command_run(
        &(struct command){.argv = (const char *const *)argv.items, .package = "dpkg-dev"}, err);
}

/* apt prints a line for each package as it fetches it, unpacks it and sets it up. */
static double root_progress(const struct strlist *log, bool is_base)
{
    enum { LINES_EACH = 3, USUAL_BASE_PACKAGES = 200 };
    double done = 0, packages = is_base ? USUAL_BASE_PACKAGES : 0;
    for (size_t i = 0; i < log->count; i++) {
        const char *count = strstr(log->items[i], " upgraded, ");
        done += text_fits("@(Get:|Unpacking |Setting up )*", log->items[i]);
        if (count && !is_base)
            packages += strtod(count + strlen(" upgraded, "), NULL);
    }
    return packages > 0 ? done / (LINES_EACH * packages) : 0;
}

/* Debian names a compiler's package after its program. */
static void add_compiler(struct strlist *packages, const char *compiler, bool with_pgo)
{
    const char *gcc = text_after(compiler, "gcc-"), *clang = text_after(compiler, "clang");
    if (gcc)
        strlist_take(packages, xasprintf("g++-%s", gcc));
    if (clang)
        strlist_add(packages, compiler);
    if (clang && with_pgo) {
        strlist_take(packages, xasprintf("llvm%s", clang));
        strlist_take(packages, xasprintf("libclang-rt%s-dev", clang));
    }
}

static char *build_profiles(const struct target *target, const char *tree)
{
    (void)tree;
    const char *asked = env_get(&target->env, "DEB_BUILD_PROFILES");
    AUTO(strlist) profiles = {0};
    strlist_add(&profiles, "nocheck");
    strlist_split(&profiles, asked ? asked : "", " ");
    return strlist_join(&profiles, ",");
}

static bool list_missing(struct strlist *missing, const struct target *target, const char *tree,
                         struct error *err)
{
    AUTO(strlist) env = {0};
    env_inherit(&env);
    env_set(&env, "LC_ALL", "C");
    env_apply(&env, &target->env);
    AUTO_FREE char *answer = NULL;
    const struct command check = {ARGV("sh", "-c", debian_check_script), .dir = tree, .env = &env,
                                  .output = &answer};
    if (!command_run(&check, err))
        return false;
    const char *unmet = strstr(answer, "build dependencies: ");
    if (!unmet)
        return true;
    /* dpkg lists them with nothing between one and the next: "a (>= 1) b | c". */
    AUTO(strlist) words = {0};
    AUTO(strbuf) list = {0};
    AUTO_FREE char *line = xstrndup(unmet, strcspn(unmet, "\n"));
    strlist_split(&words, line, " ");
    for (size_t i = 2; i < words.count; i++) {
        bool goes_on = strpbrk(words.items[i], "(|)") || text_equal(words.items[i - 1], "|");
        strbuf_printf(&list, "%s%s", goes_on ? " " : ",", words.items[i]);
    }
    strlist_split(missing, strbuf_text(&list), ",");
    return true;
}

const struct distro debian_distro = {
    .manager = MANAGER_APT,

    .install_command = "apt-get install",
    .satisfy_command = "apt-get satisfy",
    .list_files = ARGV("dpkg-query", "--show", "--showformat", listing_format),
    .is_installed = is_installed,
    .list_names = list_names,
    .installed_bytes = installed_bytes,
    .find_owners = find_owners,

    .package_magic = "!<arch>\ndebian",
    .package_pattern = "*.@(deb|udeb)",
    .describe_package = describe_package,
    .upstream_version = upstream_version,
    .unpack_package = unpack_package,

    .download_source = apt_download_source,
    .unpack_source = unpack_source,

    .base_root_script = debian_base_root_script,
    .base_root_tool = "mmdebstrap",
    .base_root_package = {[MANAGER_APT] = "mmdebstrap"},
    .child_root_script = debian_child_root_script,
    .child_root_tool = "apt",
    .repositories_file = "etc/apt/sources.list",
    .packaging_tools = {[PACKAGING_DEBIAN] = "dpkg-dev",
                        [PACKAGING_RPM] = "rpm",
                        [PACKAGING_PKGBUILD] = "makepkg libarchive-tools"},
    .find_mirrors = apt_find_mirrors,
    .root_progress = root_progress,
    .add_compiler = add_compiler,

    .packaging_file = "debian/rules",
    .packaging_program = "dpkg-buildpackage",
    .settings_script = debian_settings_script,
    .build_script = debian_build_script,
    .split_script = debian_split_script,
    /* Debian's packaging runs dwz, which fails on Clang's DWARF 5. The flag changes no code. */
    .clang_flag = "-fdebug-default-version=4",
    .is_self_contained = true,
    .dependencies_file = "debian/control",
    .dependency_options = build_profiles,
    .list_missing = list_missing,
};
