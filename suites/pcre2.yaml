name: pcre2
targets:
  - name: pcre2
    source:
      - debian: pcre2
      - srpm: pcre2
    build: |
      ./configure --prefix="$PREFIX" --enable-jit --disable-static CFLAGS=
      make -j"$JOBS" install-exec install-includeHEADERS install-nodist_includeHEADERS install-pkgconfigDATA
      cat src/pcre2_*.c doc/*.txt ChangeLog >corpus
    workloads:
      - name: match
        about: Searching text with the interpreter, as most programs that embed PCRE2 do.
        run: pcre2grep --no-jit -c '\b(\w+)_(\w+)\s*\(.*\b\2\b|[\w.]+@[\w.]+' corpus
      - name: compile
        about: Compiling and trying many different patterns, as a spam filter or highlighter does.
        setup: for i in 1 2 3 4 5; do grep -av '^#perltest' testdata/testinput1; done >patterns
        run: pcre2test -q patterns
