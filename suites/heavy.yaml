# What Fedora's review argued over, and a storage engine in C++. Each takes minutes to build.
name: heavy
include: [gcc.yaml, qemu.yaml, glibc.yaml, rocksdb.yaml]
