# shellcheck shell=sh
# The end of each script that stands in for a compiler or a linker. The arguments are the command
# `fpab __shim ...`. What a build preloads, as fakeroot does, need not suit fpab's own libc, so the
# shim gets it in another variable, and preloads it again for the real program.
export FPAB_PRELOAD="$LD_PRELOAD"
unset LD_PRELOAD
exec "$@"
