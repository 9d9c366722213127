# What Fedora's review argued over. Each takes minutes to build.
name: heavy
include: [gcc.yaml, qemu.yaml, glibc.yaml]
