#include "harness/distro/needs.h"

#include <string.h>
#include <unistd.h>

#include "harness/process/command.h"
#include "harness/process/env.h"

static const struct {
    const char *program;
    const char *is_installed; /* a script that takes the package as $1 */
    const char *install;
} managers[PACKAGE_MANAGERS] = {
    [MANAGER_APT] = {"apt-get",
                     "dpkg-query -W -f '${db:Status-Status}\\n' -- \"$1\" | grep -qx installed",
                     "apt-get install"},
    [MANAGER_DNF] = {"dnf", "rpm -q --whatprovides -- \"$1\"", "dnf install"},
    [MANAGER_PACMAN] = {"pacman", "pacman -T -- \"$1\"", "pacman -S --needed"},
};

static bool check_with(const struct suite *suite, enum package_manager manager, struct error *err)
{
    AUTO(strlist) present = {0};
    AUTO(strlist) missing = {0};
    AUTO(strlist) targets = {0};
    for (size_t t = 0; t < suite->count + suite->library_count; t++) {
        const struct strlist *needs = &suite->targets[t].needs[manager];
        for (size_t i = 0; !suite->targets[t].root && i < needs->count; i++) {
            const char *package = needs->items[i];
            if (strlist_has(&present, package))
                continue;
            AUTO_FREE char *answer =
                command_output(ARGV("sh", "-c", managers[manager].is_installed, "sh", package));
            strlist_add_unique(answer ? &present : &missing, package);
            if (!answer)
                strlist_add_unique(&targets, suite->targets[t].name);
        }
    }
    AUTO_FREE char *who = strlist_join(&targets, ", ");
    AUTO_FREE char *what = strlist_join(&missing, " ");
    return !missing.count ||
           error_set(err, "packages are missing for %s. To install them:\n    %s%s %s", who,
                     geteuid() ? "sudo " : "", managers[manager].install, what);
}

bool needs_check(const struct suite *suite, struct error *err)
{
    for (enum package_manager manager = 0; manager < PACKAGE_MANAGERS; manager++) {
        AUTO_FREE char *program = env_find_program(NULL, NULL, managers[manager].program);
        if (program)
            return check_with(suite, manager, err);
    }
    return true;
}
