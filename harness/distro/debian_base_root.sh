# shellcheck shell=sh disable=SC2154 # the functions' files set the variables
# Makes a base root, after debian_functions.sh. distro.h describes the arguments.
release=$1
shift

# This system's apt fills each root from outside, so it finds the files that the sources name, such
# as keys, lists of mirrors and local repositories. Of this system's settings, it keeps those that
# say how to reach a mirror and whom to trust.
rm -rf "$shared"
mkdir -p "$shared/cache" "$shared/scratch"
apt-config dump Acquire | grep -iE '^Acquire::(https?::|check-|retries|forceip)' >"$shared/conf" || :
for setting in netrc/f netrcparts/d trusted/f trustedparts/d; do
    path=
    eval "$(apt-config shell path "Dir::Etc::$setting")"
    [ -z "$path" ] || echo "Dir::Etc::${setting%/*} \"$path\";"
done >>"$shared/conf"
# dpkg runs inside, so it needs copies of a local repository's packages. Ubuntu gives some updates
# to only a share of all machines, and a root must not depend on that.
cat >>"$shared/conf" <<'END'
Dir::Bin::Methods::file "/usr/lib/apt/methods/copy";
APT::Get::Always-Include-Phased-Updates "true";
APT::Sandbox::User "root";
DPkg::Use-Pty "false";
Acquire::Languages "none";
END

# mmdebstrap writes its own mirrors, and the hook names their keys. Sources need those too.
if [ "$1" = default ]; then
    set -- --components="$2" \
        --setup-hook="sed -i 's,^deb ,&[signed-by=$3] ,' \"\$1/etc/apt/sources.list\""
fi

# dpkg takes one package at a time, and spends most of its time in decompressing a few large ones.
# So while it installs the essential packages, this downloads the others, and makes copies of the
# large ones without compression. If that fails, mmdebstrap only takes longer. $1 is the file with
# mmdebstrap's settings for apt.
prepare_packages() {
    touch started
    [ -f "$1" ] || return
    APT_CONFIG=$1 apt-get --yes --download-only -o Debug::NoLocking=1 -o Dir::Cache::pkgcache= \
        -o Dir::State::status=/dev/null install build-essential debhelper
    # shellcheck disable=SC2016 # the inner shell expands these
    find "$new/var/cache/apt/archives" -name '*.deb' -size +1M -cnewer started -print0 |
        xargs -0 -r -n 1 -P "$(nproc)" sh -ec 'cd "$(mktemp -d -p .)"
            echo 2.0 >debian-binary
            dpkg-deb --ctrl-tarfile "$0" >control.tar
            dpkg-deb --fsys-tarfile "$0" >data.tar
            ar qcS package debian-binary control.tar data.tar
            rm data.tar
            mv package "../plain/${0##*/}"'
}

export FPAB_SCRATCH="$shared/scratch"
mkfifo "$FPAB_SCRATCH/extracted"
(
    cd "$FPAB_SCRATCH" || exit
    mkdir plain
    flock 9
    read -r settings <extracted
    prepare_packages "$settings" || :
    flock --unlock 9
    # What the next root needs can be made while dpkg installs the rest.
    cp -al "$new/var/lib/apt/lists" "$lists"
    apt_in_root -qq -o Debug::NoLocking=1 -o Dir::State::status=/dev/null check || :
    store_lists
) 9>"$FPAB_SCRATCH/preparing" &

# apt checks its downloads, so the copies take their place only when it is about to run dpkg.
cat >"$FPAB_SCRATCH/99plain" <<'END'
DPkg::Pre-Install-Pkgs { "find /tmp/plain -name '*.deb' -exec mv -t /var/cache/apt/archives {} +; cat >/dev/null"; };
END
# The last hook keeps man-db from indexing the manual pages, now and whenever a package is added.
# shellcheck disable=SC2016 # the hooks' shells expand these
mmdebstrap --verbose --mode=root --variant=buildd --format=directory --aptopt="$shared/conf" \
    --include=apt,debhelper,fakeroot --skip=check/signed-by --skip=chroot/mount \
    --skip=cleanup/apt/lists \
    --extract-hook='echo "$MMDEBSTRAP_APT_CONFIG" >"$FPAB_SCRATCH/extracted"' \
    --essential-hook='cd "$FPAB_SCRATCH" && flock preparing mv plain "$1/tmp" &&
        mv 99plain "$1/etc/apt/apt.conf.d"' \
    --essential-hook='echo man-db man-db/auto-update boolean false |
        chroot "$1" debconf-set-selections || :' \
    "$release" "$new" "$@" </dev/null || {
    echo "To use another mirror, name it in ${XDG_CONFIG_HOME:-~/.config}/fpab/repositories/$release.list"
    exit 1
}
wait $!
# The settings may hold a proxy's password, which no build needs.
rm -f "$new/etc/apt/apt.conf.d/99mmdebstrap" "$new/etc/apt/apt.conf.d/99plain"
rm -rf "$new/var/lib/apt/lists/"*

# Installing a package must not start a service.
printf '#!/bin/sh\nexit 101\n' >"$new/usr/sbin/policy-rc.d"
chmod +x "$new/usr/sbin/policy-rc.d"

finish_base_root
list_packages
