# shellcheck shell=sh
# Links an empty C program in a temporary folder. The arguments are the compiler and its flags.
dir=$(mktemp -d)
trap 'rm -r "$dir"' EXIT
cd "$dir" || exit
printf '#include <string.h>\nint main(void) { return 0; }\n' >probe.c
"$@" probe.c
