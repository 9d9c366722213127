# shellcheck shell=sh
# Builds the binary packages of the PKGBUILD in this folder, without tests.
# The commands here are part of each build's key: see packaging_script().

# makepkg dies without a pacman even if it has no use for one, and refuses to run as root.
unchecked=; pacman -Q pacman >/dev/null 2>&1 || export unchecked=--nodeps PACMAN=true
user=$([ "$(id -u)" != 0 ] || echo unshare --map-user=65534 --map-group=65534)
# Makefiles would take our PREFIX and BUILD for their own.
# shellcheck disable=SC2086 # $user and $unchecked are lists of words
env -u PREFIX -u BUILD PKGEXT=.pkg.tar PKGDEST="$TMPDIR" SRCDEST="$PWD" BUILDDIR="$PWD" \
    $user makepkg --config "$TMPDIR/makepkg.conf" --nocheck --noconfirm --nocolor $unchecked
