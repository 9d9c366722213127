# shellcheck shell=sh
# Tells the shim the distribution's flags, and skips work on the packages that changes no code.
# shellcheck disable=SC2155 # the build goes on if the flags cannot be read
export FPAB_DISTRO_FLAGS="$(dpkg-buildflags --get CFLAGS)" DPKG_DEB_COMPRESSOR_TYPE=none
# Ubuntu's pkgbinarymangler, where it is installed, would rework each package for the archive.
export NO_PKG_MANGLE=1
# These steps only shrink debug information, and take the dates out of archives and documents.
mkdir -p "$TMPDIR/skipped"
for step in dh_dwz dh_strip_nondeterminism; do
    echo '#!/bin/sh' >"$TMPDIR/skipped/$step"
    chmod +x "$TMPDIR/skipped/$step"
done
PATH=$TMPDIR/skipped:$PATH
