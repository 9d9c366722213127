#!/bin/bash
# The steps of the GitHub Action. action.yml names the step, and sets the variables that it reads.
set -euo pipefail

install_fpab() {
    if command -v fpab >/dev/null; then return; fi
    local prefix=$RUNNER_TEMP/fpab
    "$GITHUB_ACTION_PATH/harness/packaging/install-packages" build
    make -s -C "$GITHUB_ACTION_PATH" -j"$(nproc)" install BUILD="$prefix/build" PREFIX="$prefix"
    echo "$prefix/bin" >>"$GITHUB_PATH"
}

# Prints the ref to compare with. A new branch has no commit before its push, and a forced push may
# have dropped that commit.
find_base() {
    if [ -n "$BASE" ]; then
        echo "$BASE"
    elif [ -n "${GITHUB_BASE_REF:-}" ]; then
        echo "origin/$GITHUB_BASE_REF"
    elif git cat-file -e "$BEFORE^{commit}" 2>/dev/null; then
        echo "$BEFORE"
    else
        echo HEAD~1
    fi
}

# A verdict is kept as the output 'status', so that the comment is posted before the job fails.
check() {
    local place words status=0
    # By default a checkout has one commit, and not the one at which the change branched off.
    if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
        git fetch --quiet --no-tags --unshallow origin '+refs/heads/*:refs/remotes/origin/*' "$(git rev-parse HEAD)"
    fi
    place=$(mktemp -d "$RUNNER_TEMP/fpab-check.XXXXXX")
    read -ra words <<<"$OPTIONS"
    fpab check "$SUITE" --base "$(find_base)" ${POLICY:+--policy "$POLICY"} "${words[@]}" \
        -o "$place/study" || status=$?
    if [ "$status" = 2 ]; then exit 2; fi
    fpab check "$place/study" --format md >"$place/comment.md" || [ -s "$place/comment.md" ]
    fpab check "$place/study" --format junit >"$place/junit.xml" || [ -s "$place/junit.xml" ]
    cat "$place/comment.md" >>"$GITHUB_STEP_SUMMARY"
    printf 'folder=%s\nstatus=%s\n' "$place" "$status" >>"$GITHUB_OUTPUT"
}

# A mark tells this suite's earlier comment from those of other jobs, so that only it is replaced.
post() {
    local api=repos/$GITHUB_REPOSITORY/issues mark ids
    mark="<!-- fpab check $(printf '%s' "$GITHUB_JOB $SUITE" | sha256sum | cut -c 1-12) -->"
    printf '%s\n\n' "$mark" | cat - "$FOLDER/comment.md" >"$FOLDER/body.md"
    ids=$(gh api --paginate "$api/$NUMBER/comments" \
        --jq ".[] | select(.user.type == \"Bot\" and (.body | startswith(\"$mark\"))) | .id") || return
    if [ -n "$ids" ]; then
        gh api --silent --method PATCH "$api/comments/${ids##*$'\n'}" --field "body=@$FOLDER/body.md"
    else
        gh api --silent "$api/$NUMBER/comments" --field "body=@$FOLDER/body.md"
    fi
}

case $1 in
install) install_fpab ;;
check) check ;;
comment)
    post || echo "::warning::The comment was not posted, so read the job's summary. Posting needs" \
        "'pull-requests: write', which a pull request from a fork does not get."
    ;;
esac
