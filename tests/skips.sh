#!/bin/sh
# Usage: tests/skips.sh LOG
# Fails if LOG, the output of pytest and of cmocka tests, shows a skip that is not listed in
# tests/allowed-skips.txt. It also fails if pytest counted skips whose reasons it did not print.
set -eu

awk '
    function judge(skip) {
        if (!(skip in allowed) && !reported[skip]++) {
            print "CI does not accept this skip (see tests/allowed-skips.txt): " skip
            status = 1
        }
    }
    NR == FNR { if ($0 !~ /^(#|$)/) allowed[$0]; next }

    # cmocka prints "[  SKIPPED ] NAME", and a line that counts them.
    /\[  SKIPPED \] [A-Za-z0-9_]+$/ { judge($NF) }

    # pytest prints "SKIPPED [COUNT] FILE:LINE: REASON", and later "COUNT skipped" in its totals.
    /^SKIPPED \[[0-9]+\] / { explained += substr($2, 2); sub(/^[^ ]+ [^ ]+ [^ ]+ /, ""); judge($0) }
    /^XFAIL / { judge($0) }
    / in [0-9.]+s/ && match($0, /[0-9]+ skipped/) { counted += substr($0, RSTART) }

    END {
        if (counted != explained) {
            print "pytest skipped " counted + 0 " tests, but gave reasons for " explained + 0
            status = 1
        }
        exit status
    }' "$(dirname "$0")/allowed-skips.txt" "$1" >&2
