name: bzip2
targets:
  - name: bzip2
    source:
      - debian: bzip2
      - srpm: bzip2
    build: make -j"$JOBS" bzip2
    workloads:
      - name: compress
        about: Packing a release of source code, documents and binary samples.
        setup: cat sample?.ref *.c manual.xml manual.html >corpus
        run: ./bzip2 -9
        stdin: corpus
      - name: decompress
        about: Unpacking such a release.
        setup: |
          cat sample?.ref *.c manual.xml manual.html | ./bzip2 -9 >part.bz2
          cat part.bz2 part.bz2 part.bz2 >corpus.bz2
        run: ./bzip2 -d
        stdin: corpus.bz2
