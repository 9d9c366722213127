# shellcheck shell=sh
# Builds the binary packages of the source in this folder with $JOBS processes, without tests.
# The commands here are part of each build's key: see packaging_script().
export DEB_BUILD_PROFILES="nocheck ${DEB_BUILD_PROFILES:-}"
export DEB_BUILD_OPTIONS="nocheck noautodbgsym parallel=$JOBS ${DEB_BUILD_OPTIONS:-}"
# Makefiles would take our PREFIX and BUILD for their own.
env -u PREFIX -u BUILD dpkg-buildpackage --build=any --no-sign
