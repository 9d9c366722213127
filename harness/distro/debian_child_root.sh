# shellcheck shell=sh disable=SC2154 # the functions' files set the variables
# Makes a copy of a root with more packages, after debian_functions.sh. distro.h describes the
# arguments.
parent=$1 control=$2 profiles=$3
shift 3

copy_root "$parent"
restore_lists
mount --rbind /dev "$new/dev"
mount --rbind /proc "$new/proc"
mount --bind "$shared/cache" "$new/var/cache/apt"

# Refresh the lists once a day. Old ones will do if that fails.
if [ -z "$(find "$shared" -maxdepth 1 -name lists.tar.gz -mtime 0)" ] &&
    apt_in_root -o APT::Update::Error-Mode=any update; then
    store_lists
fi
if [ -n "$control" ]; then
    install -D "$control" "$new/tmp/source/debian/control"
    apt_in_root --arch-only --build-profiles "$profiles" build-dep "$new/tmp/source"
fi
[ $# = 0 ] || apt_in_root install -- "$@"
list_packages
