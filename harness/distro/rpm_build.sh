# shellcheck shell=sh
# Builds the binary packages of the spec in this folder with $JOBS processes, without tests.
# The commands here are part of each build's key: see packaging_script().

# Only rpm's own systems have a database that can tell whether the dependencies are there.
unchecked=$(HOME=$TMPDIR rpm --quiet -q rpm || echo --nodeps)
# Makefiles would take our PREFIX and BUILD for their own. Splitting off debug information would
# change the build IDs, by which fpab recognises the linked files.
# shellcheck disable=SC2086 # $unchecked is one word or none
env -u PREFIX -u BUILD HOME="$TMPDIR" RPM_BUILD_NCPUS="$JOBS" rpmbuild -bb --nocheck \
    --noclean $unchecked -D "_topdir $PWD/_rpm" -D "_sourcedir $PWD" -D "_tmppath $TMPDIR" \
    -D 'debug_package %{nil}' -D '_no_recompute_build_ids 1' -D '_build_id_links none' \
    -D '_binary_payload w1.gzdio' ./*.spec
