# shellcheck shell=sh disable=SC2154 # root_functions.sh sets the variables
# Makes a base root, or a copy of a root with more packages. distro.h describes the arguments, and
# find_mirrors() in arch.c those of a base root.
parent=
mkdir -p "$new" "$shared"
cd "$shared" || exit

setting() { sed -n "s/^$1 = //p" system.conf | head -n 1; }
repositories() { sed -n '/^\[options]$/d; s/^\[\(.*\)]$/\1/p' system.conf; }

case $1 in
/*)
    parent=$1 dependencies=$3
    shift 3
    set -f
    # shellcheck disable=SC2086 # they are a list of words
    set -- $dependencies "$@"
    set +f
    copy_root "$parent"
    ;;
*)
    printf '%s\n' "$2" >system.conf
    rm -rf sync follows-system
    mkdir -p sync cache
    if [ -n "$3" ]; then
        for name in $(repositories); do cp "$(setting DBPath)/sync/$name.db"* sync; done
        touch follows-system
    fi
    set -- base-devel
    ;;
esac

# The keys are copied because only the superuser can lock the system's. gpg must start no daemon,
# which would outlive us.
rm -rf keys
mkdir -m 700 keys
find "$(setting GPGDir)/" -maxdepth 1 \( -name pubring.gpg -o -name pubring.kbx -o -name trustdb.gpg \) \
    -exec cp -t keys {} +
echo no-autostart >keys/gpg.conf

# Of the settings, keep those that say how to reach a repository. Packages must be signed, unless a
# repository's own section says otherwise. The downloader keeps its sandbox, but there is no other
# user here for it to become.
{
    printf '%s\n' '[options]' 'SigLevel = Required TrustedOnly DatabaseOptional'
    sed -En '/^\[options]/,/^\[/ { /^SigLevel = Package/d; }
        s/^DownloadUser .*/DownloadUser = root/p
        /^(\[|Architecture|XferCommand|ParallelDownloads|Disable|Usage|SigLevel|(Cache)?Server)/p' system.conf
} >pacman.conf

# What this system has downloaded need not be downloaded again. pacman deletes damaged files.
mkdir -p no-hooks system-cache "$new/var/lib/pacman/sync" "$new/dev" "$new/proc"
mount --bind -o ro "$(setting CacheDir)" system-cache 2>/dev/null ||
    umount system-cache 2>/dev/null || :
mount --bind sync "$new/var/lib/pacman/sync"
mount --rbind /proc "$new/proc"
# systemd's hooks change the modes of devices, so they get only a few, and read-only.
mount -t tmpfs dev "$new/dev"
for device in null zero full random urandom; do
    touch "$new/dev/$device"
    mount --bind -o ro "/dev/$device" "$new/dev/$device"
done
ln -s /proc/self/fd "$new/dev/fd"

# Only the root's hooks run, and not this system's. "--ask 4" lets a package replace one that
# it conflicts with.
in_root() {
    pacman --config pacman.conf --root "$new" --dbpath "$new/var/lib/pacman" --gpgdir "$shared/keys" \
        --cachedir "$shared/cache" --cachedir "$shared/system-cache" --logfile /dev/null \
        --hookdir "$shared/no-hooks" --noconfirm --ask 4 "$@" </dev/null
}

# Arch supports no partial upgrade. A root that follows this system keeps the lists that it was made
# with. Any other gets new lists once a day, and then all that is newer. Old lists will do offline.
if [ ! -e follows-system ] && { [ -z "$parent" ] || [ -z "$(find updated -mtime 0)" ]; }; then
    if in_root --sync --refresh; then touch updated; else [ -n "$parent" ]; fi
fi
in_root --sync --sysupgrade --needed -- "$@" || {
    echo "If a package is gone from the mirrors or its key is unknown, upgrade this system first" \
        "(on Arch: sudo pacman -Syu)." >&2
    exit 1
}

if [ -z "$parent" ]; then
    # No other root installs these packages again.
    rm -rf cache/*
    finish_base_root
    repositories | while read -r name; do echo "$shared/sync/$name.db"; done >"$new/databases"
fi
# Outside this namespace, the user must still be able to read and remove everything.
find "$new" -xdev \( -path "$new/proc" -o -path "$new/dev" \) -prune -o \
    \( -type d ! -perm -700 -o -type f ! -perm -400 \) -exec chmod u+rwX {} +
in_root --query | tr ' ' = >"$new/packages"
