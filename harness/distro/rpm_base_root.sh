# shellcheck shell=sh disable=SC2154 # root_functions.sh sets the variables
# Makes a base root, after rpm_functions.sh. distro.h describes the arguments.
release=$1
shift
prepare_root
printf '%s\n' "$@" >"$new/repositories"

# What every spec may take for granted, and the compilers. Fedora has several system-release.
case $release in fedora-*) identity=fedora-release ;; *) identity=system-release ;; esac
dnf_install "$identity" glibc-minimal-langpack bash bzip2 coreutils cpio diffutils findutils gawk \
    grep gzip patch redhat-rpm-config rpm-build sed shadow-utils tar unzip util-linux which xz \
    gcc gcc-c++ make

# shellcheck disable=SC2016 # the root's shell expands these
made=$(in_root sh -c '. /etc/os-release; echo "$ID-${VERSION_ID%%.*}"')
if [ "$made" != "$release" ] && [ "$release" != fedora-rawhide ]; then
    echo "The repositories gave $made, not $release. See 'Other releases' in docs/roots.md."
    exit 1
fi

# An older release looks for rpm's database in another place.
database=$(in_root rpm --eval '%{_dbpath}')
if ! in_root test "$database" -ef /usr/lib/sysimage/rpm; then
    in_root rm -rf "$database"
    in_root ln -s /usr/lib/sysimage/rpm "$database"
fi

# No other root installs these packages again.
find "$shared/cache" -name '*.rpm' -delete
finish_base_root
list_packages
