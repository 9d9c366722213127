# A cross-section of a distribution: interpreters, databases, compressors, libraries and tools.
name: distro
include:
  - quick.yaml
  - cpython.yaml
  - redis.yaml
  - xz.yaml
  - zstd.yaml
  - pcre2.yaml
  - openssl.yaml
  - glib.yaml
  - jq.yaml
  - ninja.yaml
