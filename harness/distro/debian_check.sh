# shellcheck shell=sh
# Prints the build dependencies that the source in this folder lacks, for a build without tests.
export DEB_BUILD_PROFILES="nocheck ${DEB_BUILD_PROFILES:-}"
dpkg-checkbuilddeps -B 2>&1 || :
