# shellcheck shell=sh
# Unpacks all packages that arch_build.sh made into $PREFIX.
# The commands here are part of each build's key: see packaging_script().
mkdir -p "$PREFIX"
for package in "$TMPDIR"/*.pkg.tar; do tar -xf "$package" --no-same-owner -C "$PREFIX"; done
