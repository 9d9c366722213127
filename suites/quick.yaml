# Packages that build in seconds. With --time-limit 30, all of it takes under ten minutes.
name: quick
include: [lua.yaml, sqlite.yaml, bzip2.yaml, zlib.yaml, xz.yaml, pcre2.yaml]
