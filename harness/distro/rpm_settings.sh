# shellcheck shell=sh
# Tells the shim the distribution's flags.
# shellcheck disable=SC2155 # the build goes on if the flags cannot be read
export FPAB_DISTRO_FLAGS="$(HOME=$TMPDIR rpm --eval '%{optflags}')"
