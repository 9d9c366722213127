# shellcheck shell=sh
# Unpacks all packages that debian_build.sh made into $PREFIX.
# The commands here are part of each build's key: see packaging_script().
for package in ../*.deb; do dpkg-deb --extract "$package" "$PREFIX"; done
