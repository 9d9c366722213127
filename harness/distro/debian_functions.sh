# shellcheck shell=sh disable=SC2154 # root_functions.sh sets $new and $shared
# Functions for the scripts that make roots.
export DEBIAN_FRONTEND=noninteractive

# All roots of the release share the lists of packages. apt is slow on compressed lists, so they are
# unpacked while fpab makes roots. The time of the archive is that of their last update.
lists=$shared/scratch/lists

store_lists() {
    tar --create --directory "$lists" --use-compress-program 'gzip -1' --file "$shared/lists.new" .
    mv "$shared/lists.new" "$shared/lists.tar.gz"
}

restore_lists() {
    [ ! -d "$lists" ] || return 0
    mkdir -p "$lists.new"
    [ ! -e "$shared/lists.tar.gz" ] ||
        tar --extract --directory "$lists.new" --file "$shared/lists.tar.gz"
    mv "$lists.new" "$lists"
}

# This system's apt runs outside the root, and only dpkg runs inside.
apt_in_root() {
    echo "Dir \"$new\";" >"$shared/scratch/conf"
    APT_CONFIG=$shared/scratch/conf apt-get -c "$shared/conf" -o Dir::State::Lists="$lists" \
        -o Dir::Cache::srcpkgcache="$shared/scratch/srcpkgcache.bin" -o Dir::Cache::pkgcache= \
        -o DPkg::Chroot-Directory="$new" --yes --no-install-recommends "$@"
}

list_packages() {
    # shellcheck disable=SC2016 # the fields are dpkg's
    chroot "$new" dpkg-query -W -f '${db:Status-Status} ${Package}=${Version}\n' |
        sed -n 's/^installed //p' >"$new/packages"
}
