# shellcheck shell=sh
# Unpacks all packages that rpm_build.sh made into $PREFIX.
# The commands here are part of each build's key: see packaging_script().
mkdir -p "$PREFIX"
for package in _rpm/RPMS/*/*.rpm; do
    rpm2archive - <"$package" | tar -xz --no-same-owner -C "$PREFIX"
done
