#!/bin/sh
# emulate.sh FOLDER: cross-builds fpab, and runs guest.sh under Debian's kernel on an emulated
# aarch64 machine with a PMU. It needs apt, but no root. What it downloads stays in FOLDER.
set -eu
mkdir -p "$1/lists/partial" "$1/archives/partial"
work=$(realpath "$1")
root=$work/root

apt_arm64() {
    tool=$1
    shift
    "$tool" -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::status=/dev/null \
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o Debug::NoLocking=true \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

if [ ! -e "$work/kernel" ]; then
    apt_arm64 apt-get -q update
    apt_arm64 apt-get -qy install --download-only --no-install-recommends busybox-static gcc libc6-dev linux-perf \
        libgsl-dev libcjson-dev libyaml-dev libelf-dev libdw-dev nettle-dev zlib1g-dev libseccomp-dev libutf8proc-dev
    for package in "$work"/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
    image=$(apt_arm64 apt-cache depends linux-image-cloud-arm64 | sed -n 's/.*Depends: \(linux-image-.*\)/\1/p')
    (cd "$work" && apt_arm64 apt-get -q download "$image")
    # Links must not lead to the host's files while fpab is linked.
    find "$root" -lname '/*' -exec sh -c 'ln -sfr "$1$(readlink "$2")" "$2"' sh "$root" {} \;
    rm -rf "${root:?}/usr/share"
    dpkg-deb --fsys-tarfile "$work"/linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$work/kernel.new"
    mv "$work/kernel.new" "$work/kernel"
fi

PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig PKG_CONFIG_SYSROOT_DIR=$root \
    make -s -j"$(nproc)" BUILD="$work/build" CC="aarch64-linux-gnu-gcc --sysroot=$root" CFLAGS=-O1
mkdir -p "$root/work"
cp "$work/build/fpab" "$root/usr/bin"
cp -R tests/e2e/fixtures/stacks "$root/work"
cp tests/aarch64/guest.sh "$root/init"
(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initrd"

# Only with -icount does QEMU count instructions.
timeout 3000 qemu-system-aarch64 -M virt -cpu cortex-a72 -m 3G -icount shift=1,sleep=off -nic none -display none -no-reboot \
    -serial file:"$work/console" -kernel "$work/kernel" -initrd "$work/initrd" -append 'console=ttyAMA0 quiet panic=-1'
tr -d '\r' <"$work/console"
grep -q '^All checks passed' "$work/console"
