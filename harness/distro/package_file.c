#include "harness/distro/package_file.h"

#include <string.h>

#include "analysis/base/file.h"
#include "harness/process/command.h"

bool package_file_is_deb(const char *path)
{
    return file_has_magic(path, "!<arch>\ndebian");
}

bool package_file_is_one(const char *path)
{
    return package_file_is_deb(path) || file_has_magic(path, "\xed\xab\xee\xdb");
}

bool package_file_unpack(const char *path, const char *dir, struct error *err)
{
    /* Of a package that is cut short, rpm2archive makes a whole archive with zeros in it. */
    static const char unpack_rpm[] = "rpm2archive - <\"$1\" | tar --extract --gzip --no-same-owner";
    const struct command deb = {.argv = ARGV("dpkg-deb", "--extract", path, dir),
                                .package = "dpkg"};
    const struct command tool = {.argv = ARGV("rpm2archive", "--help"), .package = "rpm"};
    const struct command rpm = {
        .argv = ARGV("bash", "-o", "pipefail", "-c", unpack_rpm, "bash", path), .dir = dir};
    return (dir_create(dir, err) &&
            (package_file_is_deb(path) ? command_run(&deb, err)
                                       : command_run(&tool, err) && command_run(&rpm, err))) ||
           error_context(err, "cannot unpack %s", path);
}

char *package_file_version(const char *path)
{
    if (!package_file_is_deb(path))
        return command_output(ARGV("rpm", "--query", "--nosignature", "--queryformat", "%{VERSION}",
                                   "--package", path));
    char *version = command_output(ARGV("dpkg-deb", "--field", path, "Version"));
    char *revision = version ? strrchr(version, '-') : NULL;
    if (revision)
        *revision = '\0';
    return version;
}
