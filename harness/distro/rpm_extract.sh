# shellcheck shell=bash
# Unpacks the package file $1 in this folder. From a package that is cut short, rpm2archive makes a
# whole archive with zeros in it, so its own status must count too.
set -o pipefail
rpm2archive - <"$1" | tar --extract --gzip --no-same-owner
