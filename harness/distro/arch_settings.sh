# shellcheck shell=sh
# Writes makepkg's configuration: the system's, without debug packages, compiler caches or signing.
# Then tells the shim the distribution's flags.
# shellcheck disable=SC2016 # makepkg expands the variables
printf '%s\n' 'for file in /etc/makepkg.conf{,.d/*.conf}; do [ ! -f "$file" ] || . "$file"; done' \
    'OPTIONS+=(!debug); BUILDENV+=(!ccache !distcc !sign); MAKEFLAGS=-j$JOBS' >"$TMPDIR/makepkg.conf"
# shellcheck disable=SC2155 # the build goes on if the flags cannot be read
export FPAB_DISTRO_FLAGS="$(bash -c '. "$TMPDIR/makepkg.conf"; echo "$CFLAGS"')"
