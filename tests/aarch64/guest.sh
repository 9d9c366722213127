#!/bin/busybox sh
# shellcheck shell=sh
# The emulated machine's only program. If it fails, the kernel panics and the emulator ends.
set -eu
/bin/busybox mkdir -p /proc /sys /dev /tmp /tools
/bin/busybox --install -s /tools
export PATH=/usr/bin:/tools HOME=/work
[ -e /bin/sh ] || ln -s busybox /bin/sh
mount -t proc none /proc
mount -t sysfs none /sys
mount -t devtmpfs none /dev
cd /work

# check WHAT VALUE CONDITION, where the condition is awk's and calls the value v.
check() {
    echo "$1: $2"
    awk -v v="$2" "BEGIN { exit !(v != \"\" && ($3)) }"
}

usual_stack() {
    sort -k2 -n "study/flames/stacks/$1.folded" | tail -n 1 | cut -d ' ' -f 1
}

cat >suite.yaml <<'SUITE'
targets:
  - name: stacks
    source: {path: stacks}
    compiler: gcc
    build: gcc -o stacks stacks.c
    workloads:
      - {name: plain, run: ./stacks plain}
      - {name: leaf, run: ./stacks leaf}
SUITE
uname -srm
fpab run suite.yaml --pairs 4 --schedule lockstep -o study
fpab report study --format csv >figures
fpab inspect .cache/fpab/builds/*/src/stacks
check 'proven over layouts' "$(grep -c ',cpu_time,true,.*,proven,lockstep,4,4,' figures)" 'v == 2'

program=$(find .cache -path '*/src/stacks' | head -n 1)
for schedule in lockstep sequential; do
    fpab compare "$program plain" "$program plain" --pairs 3 --schedule $schedule -o $schedule >/dev/null 2>&1
    fpab report $schedule --format csv >figures
    ours=$(awk -F, '$5 == "instructions" { print $15 }' figures)
    theirs=$(perf stat -x, -e instructions:u "$program" plain 2>&1 | cut -d, -f1)
    check "instructions in $schedule pairs, $ours against perf's $theirs" "$(awk "BEGIN { print $ours / $theirs }")" 'v > 0.999 && v < 1.001'
    check 'cycles' "$(awk -F, '$5 == "cycles" { print $15 }' figures)" 'v > 0'
done

fpab profile study --rounds 2
check 'sampled by' "$(fpab report study --format json | awk -F '"' '$2 == "event" { print $4; exit }')" 'v == "cycles"'
for way in 0-omit.dwarf 1-fp.dwarf 1-fp.frames; do
    check "plain, $way" "$(usual_stack plain.$way)" 'v == "main;middle;work"'
done
check 'plain, 0-omit.frames' "$(usual_stack plain.0-omit.frames)" 'v != "main;middle;work"'
check 'leaf, 1-fp.frames' "$(usual_stack leaf.1-fp.frames)" 'v == "main;middle;leaf"'

gcc -O2 -fomit-frame-pointer -Wa,--gsframe -o tabled stacks/stacks.c
fpab audit --command './tabled large' --format json >audit.json 2>/dev/null
for way in 'fp v < 10' 'sframe v > 80' 'dwarf v > 80'; do
    check "audit, exact by ${way%% *}" "$(grep -A 4 "\"${way%% *}\"" audit.json | grep exact_pct | tr -dc '0-9.')" "${way#* }"
done
check 'audit, callers hidden' "$(grep -A 8 'object.*tabled' audit.json | grep -m 1 hiding_pct | tr -dc '0-9.')" 'v > 80'
echo 'All checks passed.'
poweroff -f
