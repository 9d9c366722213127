# shellcheck shell=sh
# Comes before each script that makes a root, and takes its first three arguments. distro.h
# describes them.
# shellcheck disable=SC2034 # the script that follows uses $shared
new=$1 shared=$2 user=$3
shift 3

# Programs in a root look up names such as localhost, and some builds download.
copy_name_settings() {
    for file in hosts resolv.conf; do
        [ ! -e "/etc/$file" ] || cp -L --remove-destination "/etc/$file" "$new/etc"
    done
}

# Makes $new a copy of the root $1.
#
# A package manager replaces files and never writes into them, so hard links to the parent's will
# do under /usr. There are two exceptions. It takes the set-ID bits from a file before it deletes
# that. And what an installation has generated, such as a database, may be changed in place. A
# packaged file has the time of its package's build, so the generated files are among those that
# are at most a day older than the base root.
copy_root() {
    mkdir -p "$new"
    cp -al "$1/usr" "$new"
    find "$1" -mindepth 1 -maxdepth 1 ! -name usr -exec cp -a -t "$new" {} +
    since=$(($(stat -c %Y "$1/etc/fpab-base-made") - 86400))
    (cd "$1" && find usr -type f \( -newermt "@$since" -o -perm /6000 \) \
        -exec cp -a --parents --remove-destination -t "$new" {} +)
    copy_name_settings
}

# Call this once all packages of a base root are installed.
finish_base_root() {
    : >"$new/etc/fpab-base-made"

    # Programs that look up their user must find it.
    getent passwd "${user%:*}" >>"$new/etc/passwd" || :
    getent group "${user#*:}" >>"$new/etc/group" || :
    copy_name_settings

    # No build reads the manuals or the translated messages of the basic tools, or runs GCC's viewer
    # of LTO objects, which is as large as the compiler. But packagings copy licences, and packages
    # put links into the manual's folders.
    (
        cd "$new/usr/share" || exit
        mkdir -p doc info locale man
        find doc -type f ! -name copyright -delete
        find info locale man -mindepth 1 \( ! -type d -o -empty \) ! -name locale.alias \
            ! -path 'man/man?' -delete
    )
    rm -f "$new"/usr/bin/*lto-dump*
}
