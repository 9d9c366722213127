#!/bin/sh
# Measures on several machines through GNU parallel, one shard on each at a time.
#   parallel.sh HOSTS SHARDS FOLDER SUITE... [OPTION]...
# HOSTS are ssh logins with commas between them; ":" is this machine. Each needs fpab, and sees
# this folder under the same path. The result is FOLDER/study.
set -eu
hosts=$1 shards=$2 folder=$3
shift 3

# A shard that fails is named by the merge.
seq "$shards" | parallel --sshlogin "$hosts" --jobs 1 --workdir "$PWD" --quote \
    fpab run "$@" --shard "{}/$shards" -o "$folder/shards/{}" >&2 || :
exec fpab merge "$folder"/shards/* -o "$folder/study"
