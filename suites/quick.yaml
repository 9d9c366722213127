# Packages that build in seconds. Even if every workload uses its whole minute, it takes under ten.
name: quick
include: [lua.yaml, sqlite.yaml, bzip2.yaml, zlib.yaml]
