#!/bin/sh
# Usage: tests/layers.sh BUILD
# Checks the source under the current folder, whose object files are in BUILD. analysis/ may take
# nothing from harness/, and neither files nor folders may depend on each other in a circle. A file
# depends on the headers that it includes, and on the files whose functions or data it uses.
set -eu
build=$1

# Each line: a file, and a header that it includes.
includes() {
    grep -rE --include='*.[ch]' '^ *# *include +"' analysis harness | sed -E 's/:[^"]*"([^"]*)".*/ \1/'
}

objects=$(find analysis harness -name '*.c' | sed 's/c$/o/')
# shellcheck disable=SC2086 # the paths have no spaces
symbols=$(cd "$build" && nm --portability --print-file-name --extern-only $objects)

# Each line: a source file, and another whose function or data it uses.
calls() {
    echo "$symbols" | sed 's/\.o:/.c/' | awk '
        $3 == "U" { users[$2] = users[$2] " " $1; next }
        { owner[$2] = $1 }
        END { for (name in owner) for (i = split(users[name], user, " "); i; i--) print user[i], owner[name] }'
}

both() {
    includes
    calls
}

status=0
fail() {
    echo "$1" >&2
    status=1
}

if both | grep '^analysis/[^ ]* harness/' >&2; then fail 'analysis/ must not use harness/'; fi
if includes | grep -vE ' (analysis|harness)/[a-z]+/[a-z0-9_]+\.h$' >&2; then fail 'Name a header by its path from the top'; fi
includes | tsort >/dev/null || fail 'These headers include each other: move what they share to a third'
calls | tsort >/dev/null || fail 'These files call each other: join them, or move what they share to a third'
both | sed -E 's,/[^/ ]*( |$),\1,g' | tsort >/dev/null ||
    fail 'These folders use each other: move what they share to the lower one'
exit "$status"
