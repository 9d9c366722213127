#!/bin/sh
# Checks the includes under the current folder: analysis/ takes nothing from harness/, and no
# folders or headers include each other in a circle.
set -eu

# Each line: a file, and a header that it includes.
includes() {
    grep -rE --include='*.[ch]' '^ *# *include +"' analysis harness | sed -E 's/:[^"]*"([^"]*)".*/ \1/'
}

fail() {
    echo "$1" >&2
    exit 1
}

if includes | grep '^analysis/[^ ]* harness/' >&2; then fail 'analysis/ must not include harness/'; fi
if includes | grep -vE ' (analysis|harness)/[a-z]+/[a-z0-9_]+\.h$' >&2; then fail 'Name a header by its path from the top'; fi
includes | tsort >/dev/null || fail 'These headers include each other: move what they share to a third'
includes | sed -E 's,/[^/ ]*( |$),\1,g' | tsort >/dev/null ||
    fail 'These folders include each other: move what they share to the lower one'
