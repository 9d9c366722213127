#include "harness/builder/packaging.h"

#include <string.h>
#include <unistd.h>

#include "analysis/base/file.h"
#include "analysis/base/text.h"
#include "harness/system/command.h"
#include "harness/system/env.h"

#define SKIP_TESTS "export DEB_BUILD_PROFILES=\"nocheck ${DEB_BUILD_PROFILES:-}\"\n"

/* Makefiles would take our PREFIX and BUILD for their own. */
const char packaging_script[] = SKIP_TESTS
    "export DEB_BUILD_OPTIONS=\"nocheck noautodbgsym parallel=$JOBS ${DEB_BUILD_OPTIONS:-}\"\n"
    "env -u PREFIX -u BUILD dpkg-buildpackage --build=any --no-sign\n"
    "for package in ../*.deb; do dpkg-deb --extract \"$package\" \"$PREFIX\"; done\n";

bool packaging_check(const struct target *target, const char *tree, struct error *err)
{
    AUTO_FREE char *rules = path_join(tree, "debian/rules");
    if (!path_is_file(rules))
        return error_set(err,
                         "its source has no debian/rules (replace 'packaging' with a 'build')");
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
    return error_set(
        err, "its build dependencies are missing. To install them:\n    %sapt-get satisfy '%s'",
        geteuid() ? "sudo " : "", strbuf_text(&list));
}
