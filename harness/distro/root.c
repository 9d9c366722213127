#include "harness/distro/root.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/distro/repositories.h"
#include "harness/distro/root_script.h"
#include "harness/process/command.h"
#include "harness/process/env.h"
#include "harness/sandbox/ready_view.h"
#include "harness/suite/suite.h"

#define WITHOUT_A_ROOT                                                                             \
    "--root none builds on this system, with the build dependencies that are installed"

/* These are root scripts, whose first three arguments root_script.h gives. */
#define LIST_PACKAGES                                                                              \
    "chroot \"$new\" dpkg-query -W -f '${db:Status-Status} ${Package}=${Version}\\n' |\n"          \
    "    sed -n 's/^installed //p' >\"$new/packages\"\n"

/* The system's settings for apt come along where they say how to reach a mirror. Services must not
 * start, and programs that look up their user must find it. */
static const char base_script[] =
    "new=$1 apt=$2 user=$3 more=$4; shift 4\n"
    "rm -rf \"$apt\"; mkdir -p \"$apt/cache\"\n"
    "apt-config dump Acquire | grep -iE '^Acquire::(https?::proxy|check-)' >\"$apt/conf\" || :\n"
    "echo 'APT::Sandbox::User \"root\"; Acquire::Languages \"none\";' >>\"$apt/conf\"\n"
    "release=$1; shift\n"
    "mmdebstrap --verbose --mode=root --variant=buildd --format=directory --aptopt=\"$apt/conf\" "
    "\\\n"
    "    --include=apt,debhelper,fakeroot$more --skip=chroot/mount --skip=cleanup/apt/lists \\\n"
    "    \"$release\" \"$new\" \"$@\" </dev/null\n"
    "mv \"$new/var/lib/apt/lists\" \"$apt\"; mkdir \"$new/var/lib/apt/lists\"; touch "
    "\"$apt/updated\"\n"
    "rm -f \"$new/var/lib/man-db/auto-update\"\n"
    "printf '#!/bin/sh\\nexit 101\\n' >\"$new/usr/sbin/policy-rc.d\"; chmod +x "
    "\"$new/usr/sbin/policy-rc.d\"\n"
    "getent passwd \"${user%:*}\" >>\"$new/etc/passwd\" || :\n"
    "getent group \"${user#*:}\" >>\"$new/etc/group\" || :\n" LIST_PACKAGES;

/* dpkg replaces files under /usr and never writes into them, so those can be the parent's own. */
static const char child_script[] =
    "new=$1 apt=$2 parent=$4 control=$5 profiles=$6; shift 6\n"
    "mkdir \"$new\"; cp -al \"$parent/usr\" \"$new\"\n"
    "find \"$parent\" -mindepth 1 -maxdepth 1 ! -name usr -exec cp -a -t \"$new\" {} +\n"
    "for file in hosts resolv.conf; do [ ! -e /etc/$file ] || cp -L --remove-destination "
    "/etc/$file \"$new/etc\"; done\n"
    "mount --rbind /dev \"$new/dev\"; mount --rbind /proc \"$new/proc\"\n"
    "mount --bind \"$apt/lists\" \"$new/var/lib/apt/lists\"; mount --bind \"$apt/cache\" "
    "\"$new/var/cache/apt\"\n"
    "inside() { env -u APT_CONFIG chroot \"$new\" apt-get --yes --no-install-recommends \"$@\"; }\n"
    "if [ -z \"$(find \"$apt/updated\" -mtime 0)\" ] && inside update; then touch "
    "\"$apt/updated\"; fi\n"
    "if [ -n \"$control\" ]; then\n"
    "    install -D \"$control\" \"$new/tmp/source/debian/control\"\n"
    "    inside --arch-only --build-profiles \"$profiles\" build-dep /tmp/source\n"
    "fi\n"
    "[ $# = 0 ] || inside install -- \"$@\"\n" LIST_PACKAGES;

bool root_is_native(const char *name)
{
    AUTO_FREE char *codename = repositories_system_field("VERSION_CODENAME");
    return text_equal(name, ROOT_NATIVE) || text_equal(name, codename);
}

bool root_check(const char *name, struct error *err)
{
    AUTO_FREE char *apt = env_find_program(NULL, NULL, "apt-get");
    AUTO_FREE char *tool = env_find_program(NULL, NULL, "mmdebstrap");
    AUTO(strlist) repositories = {0};
    if (!view_check(err))
        return error_set(err, "a clean root cannot be made: %s. Without them, " WITHOUT_A_ROOT,
                         err->text);
    if (!tool || !apt)
        return error_set(err, "a clean root needs mmdebstrap, which is not installed: install the "
                              "package mmdebstrap; or " WITHOUT_A_ROOT);
    return !root_is_native(name) || repositories_list(&repositories, err) ||
           error_set(err, "%s: name a release of Debian, as in --root trixie", err->text);
}

/* Adds mmdebstrap's release and mirrors. Where this system is no Debian, it knows its own mirror.
 */
static bool choose_mirrors(struct strlist *words, const char *name, struct error *err)
{
    AUTO_FREE char *system = repositories_system_field("ID");
    AUTO(strlist) lines = {0};
    AUTO(strlist) first = {0};
    bool native = root_is_native(name);
    if ((native || text_equal(system, "debian")) && !repositories_list(&lines, err))
        return false;
    /* A release's own repository has a shorter name than those of its updates. */
    for (size_t i = 0; i < lines.count; i++) {
        AUTO(strlist) parts = {0};
        strlist_split(&parts, lines.items[i], " ");
        if (parts.count > 1 && (!first.count || strlen(parts.items[1]) < strlen(first.items[1]))) {
            strlist_release(&first);
            strlist_extend(&first, &parts);
        }
    }
    strlist_add(words, native && first.count ? first.items[1] : name);
    for (size_t i = 0; native && i < lines.count; i++)
        strlist_take(words, xasprintf("deb %s", lines.items[i]));
    if (!native && first.count)
        strlist_take(words, xasprintf("deb %s %s main", first.items[0], name));
    return true;
}

static bool open_root(struct root *root, const struct root_script *script,
                      const struct observer *observer, struct error *err)
{
    AUTO_FREE char *path = path_join(root->dir, "packages");
    AUTO(strbuf) list = {0};
    if (!root_script_run(script, root->dir, root->apt, observer, err) ||
        !file_read(path, &list, err))
        return false;
    strlist_split(&root->packages, strbuf_text(&list), "\n");
    return true;
}

bool root_open_base(struct root *root, const char *name, const struct cache *cache,
                    const struct observer *observer, struct error *err)
{
    AUTO(strlist) mirrors = {0};
    if (!choose_mirrors(&mirrors, name, err))
        return false;
    AUTO_FREE char *key = strlist_join(&mirrors, "\n");
    root->dir = cache_path(cache, "roots", key);
    root->apt = xasprintf("%s.apt", root->dir);
    root->release = xstrdup(mirrors.items[0]);
    AUTO(strlist) args = {0};
    strlist_add(&args, strstr(key, "https:") ? ",ca-certificates" : "");
    strlist_extend(&args, &mirrors);
    AUTO_FREE char *step = xasprintf("making a clean root of %s", root->release);
    return open_root(root, &(struct root_script){base_script, &args, step, .is_base = true},
                     observer, err);
}

bool root_open_child(struct root *root, const struct root *parent,
                     const struct root_additions *additions, const struct cache *cache,
                     const struct observer *observer, struct error *err)
{
    root->release = xstrdup(parent->release);
    root->apt = xstrdup(parent->apt);
    if (!additions->control && !additions->packages->count) {
        root->dir = xstrdup(parent->dir);
        strlist_extend(&root->packages, &parent->packages);
        return true;
    }
    AUTO(strbuf) key = {0};
    AUTO_FREE char *names = strlist_join(additions->packages, " ");
    const char *profiles = additions->profiles ? additions->profiles : "";
    strbuf_printf(&key, "%s\n%s\n%s\n", parent->dir, names, profiles);
    if (additions->control && !file_read(additions->control, &key, err))
        return false;
    root->dir = cache_path(cache, "roots", strbuf_text(&key));
    AUTO(strlist) args = {0};
    STRLIST_ADD(&args, parent->dir, additions->control ? additions->control : "", profiles);
    strlist_extend(&args, additions->packages);
    AUTO_FREE char *step = xasprintf("%s: installing %s in its root", additions->user,
                                     additions->control ? "its build dependencies" : names);
    return open_root(root, &(struct root_script){child_script, &args, .step = step}, observer, err);
}

char *root_repositories(const struct root *root)
{
    AUTO_FREE char *path = path_join(root->dir, "etc/apt/sources.list");
    return file_peek(path);
}

void root_release(struct root *root)
{
    free(root->dir);
    free(root->release);
    free(root->apt);
    strlist_release(&root->packages);
    *root = (struct root){0};
}
