name: jq
targets:
  - name: jq
    source:
      - debian: jq
      - srpm: jq
    needs: [autoconf, automake, libtool]
    build: |
      autoreconf -fi
      ./configure --disable-maintainer-mode --disable-docs --disable-shared --without-oniguruma CFLAGS=
      make src/builtin.inc src/version.h
      make -j"$JOBS" jq
      ./jq -nc -f $SUITE/jq/events.jq >events.json
    workloads:
      - name: filter
        about: Picking fields out of a service's JSON log.
        run: ./jq -c 'select(.status >= 400 or .ms > 900) | {path, user, tags}' events.json
      - name: aggregate
        about: Summing such a log up by group.
        run: ./jq -sc 'group_by(.path) | map([.[0].path, length, (map(.ms) | add)])' events.json
