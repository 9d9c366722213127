#include "harness/distro/packaging.h"

#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/process/command.h"
#include "harness/process/env.h"

#define SKIP_TESTS "export DEB_BUILD_PROFILES=\"nocheck ${DEB_BUILD_PROFILES:-}\"\n"

#define FLAGS_ARE                                                                                  \
    "export FAKEROOTDONTTRYCHOWN=1 FORCE_UNSAFE_CONFIGURE=1 " DISTRO_FLAGS_VARIABLE "="

/* Makefiles would take our PREFIX and BUILD for their own. */
static const struct kind {
    const char *file; /* by which a source has it */
    const char *tool;
    const char *packages; /* of Debian, that hold the tool */
    const char *settings;
    const char *build;
    const char *unpack;
} kinds[PACKAGINGS] = {
    [PACKAGING_NONE] = {.packages = "", .settings = "", .build = "", .unpack = ""},
    [PACKAGING_DEBIAN] =
        {"debian/rules", "dpkg-buildpackage", "dpkg-dev",
         FLAGS_ARE "\"$(dpkg-buildflags --get CFLAGS)\" DPKG_DEB_COMPRESSOR_TYPE=none\n",
         SKIP_TESTS
         "export DEB_BUILD_OPTIONS=\"nocheck noautodbgsym parallel=$JOBS ${DEB_BUILD_OPTIONS:-}\"\n"
         "env -u PREFIX -u BUILD dpkg-buildpackage --build=any --no-sign\n",
         "for package in ../*.deb; do dpkg-deb --extract \"$package\" \"$PREFIX\"; done\n"},
    /* Splitting off debug information would change the build IDs, by which links are known. Only
     * rpm's own systems have a database that can tell whether the dependencies are there. */
    [PACKAGING_RPM] = {"*.spec", "rpmbuild", "rpm",
                       FLAGS_ARE "\"$(HOME=$TMPDIR rpm --eval '%{optflags}')\"\n",
                       "unchecked=$(HOME=$TMPDIR rpm --quiet -q rpm || echo --nodeps)\n"
                       "env -u PREFIX -u BUILD HOME=\"$TMPDIR\" RPM_BUILD_NCPUS=\"$JOBS\" rpmbuild "
                       "-bb --nocheck \\\n"
                       "    --noclean $unchecked -D \"_topdir $PWD/_rpm\" -D \"_sourcedir $PWD\" "
                       "-D \"_tmppath $TMPDIR\" \\\n"
                       "    -D 'debug_package %{nil}' -D '_no_recompute_build_ids 1' -D "
                       "'_build_id_links none' \\\n"
                       "    -D '_binary_payload w1.gzdio' ./*.spec\n",
                       "mkdir -p \"$PREFIX\"\n"
                       "for package in _rpm/RPMS/*/*.rpm; do\n"
                       "    rpm2archive - <\"$package\" | tar -xz --no-same-owner -C \"$PREFIX\"\n"
                       "done\n"},
    /* makepkg refuses to run as root, and dies without a pacman even if it has no use for one. */
    [PACKAGING_PKGBUILD] =
        {"PKGBUILD", "makepkg", "makepkg libarchive-tools",
         "printf '%s\\n' 'for file in /etc/makepkg.conf{,.d/*.conf}; do [ ! -f \"$file\" ] || . "
         "\"$file\"; done' \\\n"
         "    'OPTIONS+=(!debug); BUILDENV+=(!ccache !distcc !sign); MAKEFLAGS=-j$JOBS' "
         ">\"$TMPDIR/makepkg.conf\"\n" FLAGS_ARE
         "\"$(bash -c '. \"$TMPDIR/makepkg.conf\"; echo \"$CFLAGS\"')\"\n",
         "unchecked=; pacman -Q pacman >/dev/null 2>&1 || export unchecked=--nodeps PACMAN=true\n"
         "user=$([ \"$(id -u)\" != 0 ] || echo unshare --map-user=65534 --map-group=65534)\n"
         "env -u PREFIX -u BUILD PKGEXT=.pkg.tar PKGDEST=\"$TMPDIR\" SRCDEST=\"$PWD\" "
         "BUILDDIR=\"$PWD\" \\\n"
         "    $user makepkg --config \"$TMPDIR/makepkg.conf\" --nocheck --noconfirm --nocolor "
         "$unchecked\n",
         "mkdir -p \"$PREFIX\"\n"
         "for package in \"$TMPDIR\"/*.pkg.tar; do tar -xf \"$package\" --no-same-owner -C "
         "\"$PREFIX\"; done\n"},
};

const char *packaging_tool(const struct target *target)
{
    return kinds[target->packaging].tool;
}

char *packaging_script(const struct target *target)
{
    static const char apart[] = "mkdir " PACKAGES_FOLDER "\n"
                                "for package in ../*.deb; do\n"
                                "    dpkg-deb --extract \"$package\" " PACKAGES_FOLDER
                                "/\"$(dpkg-deb --field \"$package\" Package)\"\n"
                                "done\n";
    const struct kind *kind = &kinds[target->packaging];
    return xasprintf("%s%s", kind->build,
                     target->installed && target->packaging == PACKAGING_DEBIAN ? apart
                                                                                : kind->unpack);
}

const char *packaging_settings(const struct target *target)
{
    return kinds[target->packaging].settings;
}

char *packaging_profiles(const struct target *target)
{
    const char *asked = env_get(&target->env, "DEB_BUILD_PROFILES");
    AUTO(strlist) profiles = {0};
    strlist_add(&profiles, "nocheck");
    strlist_split(&profiles, asked ? asked : "", " ");
    return strlist_join(&profiles, ",");
}

void packaging_add_tools(struct strlist *packages, const struct target *target)
{
    if (target->packaging != PACKAGING_DEBIAN)
        strlist_split(packages, kinds[target->packaging].packages, " ");
}

static size_t count_files(const struct kind *kind, const char *tree)
{
    AUTO_FREE char *path = path_join(tree, kind->file);
    AUTO_FREE char *dir = path_dir(path);
    AUTO(strlist) found = {0};
    dir_find(&found, dir, path_base(path));
    return found.count;
}

enum packaging packaging_detect(const char *tree)
{
    for (enum packaging packaging = PACKAGING_DEBIAN; packaging < PACKAGINGS; packaging++)
        if (count_files(&kinds[packaging], tree) == 1)
            return packaging;
    return PACKAGING_NONE;
}

bool packaging_check_tool(const struct target *target, struct error *err)
{
    const struct kind *kind = &kinds[target->packaging];
    AUTO_FREE char *program = kind->tool ? env_find_program(NULL, NULL, kind->tool) : NULL;
    return !kind->tool || program ||
           error_set(err,
                     "%s:%zu: '%s' is not installed: install it (on Debian: %s), or add --root",
                     target->file, target->line, kind->tool, kind->packages);
}

static bool check_dependencies(const struct target *target, const char *tree, struct error *err)
{
    AUTO(strlist) env = {0};
    env_inherit(&env);
    env_set(&env, "LC_ALL", "C");
    env_apply(&env, &target->env);
    AUTO_FREE char *answer = NULL;
    if (!command_run(&(struct command){.argv = ARGV("sh", "-c",
                                                    SKIP_TESTS "dpkg-checkbuilddeps -B 2>&1 || :"),
                                       .dir = tree,
                                       .env = &env,
                                       .output = &answer},
                     err))
        return false;
    const char *missing = strstr(answer, "build dependencies: ");
    if (!missing)
        return true;
    /* It lists them without commas: "a (>= 1) b | c". */
    AUTO(strlist) words = {0};
    AUTO(strbuf) list = {0};
    AUTO_FREE char *line = xstrndup(missing, strcspn(missing, "\n"));
    strlist_split(&words, line, " ");
    for (size_t i = 2; i < words.count; i++) {
        bool goes_on = strpbrk(words.items[i], "(|)") || text_equal(words.items[i - 1], "|");
        strbuf_printf(&list, "%s%s", i == 2 ? "" : goes_on ? " " : ", ", words.items[i]);
    }
    return error_set(err,
                     "its build dependencies are missing. To install them:\n    %sapt-get satisfy "
                     "'%s'\n    Or add --root native, which installs them in a clean root",
                     geteuid() ? "sudo " : "", strbuf_text(&list));
}

bool packaging_check(const struct target *target, const char *tree, struct error *err)
{
    const struct kind *kind = &kinds[target->packaging];
    size_t count = count_files(kind, tree);
    if (!count)
        return error_set(err, "its source has no %s (replace 'packaging' with a 'build')",
                         kind->file);
    if (count > 1)
        return error_set(err, "its source has %zu files named %s (keep one)", count, kind->file);
    return target->root || target->packaging != PACKAGING_DEBIAN ||
           check_dependencies(target, tree, err);
}
