# shellcheck shell=sh disable=SC2154 # root_functions.sh sets the variables
# Makes a copy of a root with more packages, after rpm_functions.sh. distro.h describes the arguments.
parent=$1 recipe=$2
shift 3

copy_root "$parent"
prepare_root
mount --rbind /proc "$new/proc"

[ $# = 0 ] || dnf_install "$@"
if [ -n "$recipe" ]; then
    cp -a "${recipe%/*}" "$new/tmp/source"
    installed=
    while wanted=$(missing_dependencies "/tmp/source/${recipe##*/}" /tmp/scratch in_root) &&
        [ -n "$wanted" ] && [ "$wanted" != "$installed" ]; do
        # shellcheck disable=SC2086 # one word for each line
        (IFS='
'; set -f; dnf_install $wanted)
        installed=$wanted
    done
    rm -rf "$new/tmp/source" "$new/tmp/scratch"
fi
list_packages
