name: xz
targets:
  - name: xz
    source:
      - debian: xz-utils
      - srpm: xz
    build: |
      ./configure --disable-shared --disable-nls CFLAGS=
      make -C src/liblzma -j"$JOBS"
      make -C src/xz -j"$JOBS"
      cat src/*/*.c src/liblzma/*/*.c doc/*.txt ChangeLog >corpus
    workloads:
      - name: compress
        about: Packing a source release at the default level.
        setup: head -c 500000 corpus >part
        run: src/xz/xz -6 -T1
        stdin: part
      - name: decompress
        about: Unpacking and checking such a release.
        setup: |
          src/xz/xz -6 -T1 <corpus >one.xz
          cat one.xz one.xz one.xz one.xz >many.xz
        run: src/xz/xz --test -T1 many.xz
