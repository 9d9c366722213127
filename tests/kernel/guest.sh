#!/bin/busybox sh
# shellcheck shell=sh
# The emulated machine's first program. If it fails, the kernel panics and the emulator ends.
set -eu
/bin/busybox mkdir -p /proc /dev /tools /host /disk
/bin/busybox --install -s /tools
export PATH=/tools
mount -t proc none /proc
mount -t devtmpfs none /dev
depmod
for module in virtio_pci virtio_blk 9pnet_virtio 9p crc32c_generic ext4 overlay; do modprobe $module; done
mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
mount -t ext4 /dev/vda /disk

cd /disk
mkdir -p usr etc var/lib/dpkg checkout proc sys dev root
mkdir -m 1777 tmp var/tmp
for link in bin sbin lib lib64; do ln -s usr/$link $link; done
for folder in usr etc var/lib/dpkg; do mount --bind /host/$folder $folder; done
mount --bind "/host$(cat /checkout)" checkout
mount -t proc none proc
mount -t sysfs none sys
mount -t devtmpfs none dev
mkdir dev/shm dev/pts
mount -t tmpfs none dev/shm
mount -t devpts none dev/pts
cp /fpab .
ip link set lo up
# Debian lets only root sample, and a sampler names files in an overlay differently on each kernel.
echo 2 >/proc/sys/kernel/perf_event_paranoid

# A process under chroot can make no user namespace, so the disk becomes the real root folder.
exec switch_root /disk /usr/bin/env PATH=/usr/sbin:/usr/bin HOME=/root FPAB=/fpab sh -ec '
    uname -sr
    cd /checkout
    python3 -B -m pytest -q --tb=short --color=no -n 2 tests/e2e/test_sandbox.py \
        tests/e2e/test_home.py tests/e2e/test_views.py
    echo "All checks passed."
    echo o >/proc/sysrq-trigger
    read -r _'
