# shellcheck shell=sh
# Runs dpkg-query, which fails if one operand is unknown but still answers for the others.
LC_ALL=C dpkg-query "$@" || :
