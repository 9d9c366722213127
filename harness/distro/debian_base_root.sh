# shellcheck shell=sh
# Makes a base root. distro.h describes the arguments.
new=$1 apt=$2 user=$3 release=$4
shift 4
export DEBIAN_FRONTEND=noninteractive
packages=apt,debhelper,fakeroot
case $* in *https:*) packages=$packages,ca-certificates ;; esac

# Of this system's settings for apt, keep those that say how to reach a mirror.
rm -rf "$apt"
mkdir -p "$apt/cache"
apt-config dump Acquire | grep -iE '^Acquire::(https?::proxy|check-)' >"$apt/conf" || :
echo 'APT::Sandbox::User "root"; Acquire::Languages "none";' >>"$apt/conf"

mmdebstrap --verbose --mode=root --variant=buildd --format=directory --aptopt="$apt/conf" \
    --include="$packages" --skip=chroot/mount --skip=cleanup/apt/lists \
    "$release" "$new" "$@" </dev/null

# All roots of the release share the lists of packages.
mv "$new/var/lib/apt/lists" "$apt"
mkdir "$new/var/lib/apt/lists"
touch "$apt/updated"

# Installing a package must neither index manual pages nor start a service.
rm -f "$new/var/lib/man-db/auto-update"
printf '#!/bin/sh\nexit 101\n' >"$new/usr/sbin/policy-rc.d"
chmod +x "$new/usr/sbin/policy-rc.d"

# Programs that look up their user must find it.
getent passwd "${user%:*}" >>"$new/etc/passwd" || :
getent group "${user#*:}" >>"$new/etc/group" || :

# shellcheck disable=SC2016 # the fields are dpkg's
chroot "$new" dpkg-query -W -f '${db:Status-Status} ${Package}=${Version}\n' |
    sed -n 's/^installed //p' >"$new/packages"
