#!/bin/sh
# emulate.sh FOLDER FPAB: boots this Debian release's own kernel under QEMU, and runs guest.sh on it.
# Overlays behave differently before Linux 6.6, and Debian 12 has 6.1. The guest reads this system's
# programs, and writes only to a disk of its own. What is downloaded stays in FOLDER.
set -eu
mkdir -p "$1"
work=$(realpath "$1")
initrd=$work/initrd

if [ ! -e "$work/kernel" ]; then
    image=$(apt-cache depends linux-image-amd64 | sed -n 's/.*Depends: \(linux-image-.*\)/\1/p')
    (cd "$work" && apt-get -q download "$image" busybox-static)
    for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$work/packages"; done
    mkdir -p "$initrd"
    (cd "$work/packages" && find . -type f | grep -E \
        'bin/busybox|/(virtio[a-z_]*|9p[a-z_]*|netfs|fscache|overlay|ext4|jbd2|mbcache|crc16|crc32c_generic)\.ko' |
        cpio --quiet -pd "$initrd")
    cp "$work"/packages/boot/vmlinuz-* "$work/kernel"
fi

cp tests/kernel/guest.sh "$initrd/init"
cp "$2" "$initrd/fpab"
pwd >"$initrd/checkout"
(cd "$initrd" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initrd.cpio"
rm -f "$work/disk"
/usr/sbin/mkfs.ext4 -q "$work/disk" 8G >/dev/null

timeout 3000 qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 3G -nic none -display none -no-reboot \
    -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
    -drive file="$work/disk",format=raw,if=virtio,cache=unsafe -serial file:"$work/console" \
    -kernel "$work/kernel" -initrd "$work/initrd.cpio" -append 'console=ttyS0 loglevel=1 panic=-1'
tr -d '\r' <"$work/console"
grep -q '^All checks passed' "$work/console"
