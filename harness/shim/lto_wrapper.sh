#!/bin/sh
# Stands in for GCC's lto-wrapper, which is $FPAB_LTO_WRAPPER. That program prints the paths of the
# objects that it generates, and the linker's plugin deletes them after the link. This script keeps
# numbered copies in its own folder.
objects=$("$FPAB_LTO_WRAPPER" "$@") || exit
n=100000
printf '%s\n' "$objects" | while IFS= read -r object; do
    n=$((n + 1))
    [ ! -f "$object" ] || cp "$object" "${0%/*}/lto-$n.o"
    printf '%s\n' "$object"
done
