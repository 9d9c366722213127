# shellcheck shell=sh
# This libc must look for libraries and character sets where the system's does.
libdir=$(dirname "$(realpath "$($CC -print-file-name=libc.so.6)")")
mkdir -p _build
printf '%s=%s\n' libdir "$libdir" slibdir "$libdir" >_build/configparms
