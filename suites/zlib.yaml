name: zlib
targets:
  - name: zlib
    source:
      - debian: zlib
      - srpm: zlib
    build: |
      CFLAGS=-O2 ./configure --prefix="$PREFIX"
      make -j"$JOBS" minigzipsh install
      cat *.c *.h examples/*.c contrib/*/*.c ChangeLog zlib.3.pdf >part
      cat part part >corpus
    workloads:
      - name: deflate
        about: A web server or git compressing text at the default level.
        run: ./minigzipsh
        stdin: corpus
      - name: inflate
        about: Reading compressed pages, objects and archives.
        setup: cat corpus corpus corpus corpus corpus | ./minigzipsh >corpus.gz
        run: ./minigzipsh -d
        stdin: corpus.gz
