name: gcc
targets:
  - name: gcc
    source:
      - debian: gcc-12
      - srpm: gcc
    needs:
      apt: [g++, flex, xz-utils, libgmp-dev, libmpfr-dev, libmpc-dev, zlib1g-dev]
      dnf: [gcc-c++, flex, gmp-devel, mpfr-devel, libmpc-devel, zlib-devel]
      pacman: [flex, gmp, mpfr, libmpc, zlib]
    # One stage, so that the system's compiler builds both variants. Debian's source holds a tarball.
    build: |
      test -e configure || tar --extract --strip-components=1 --file gcc-[0-9]*.tar.xz
      mkdir _build
      cd _build
      ../configure --disable-bootstrap --enable-languages=c --enable-checking=release \
        --disable-multilib --disable-nls --disable-lto --disable-plugin --disable-analyzer \
        --with-system-zlib --without-isl --without-zstd CFLAGS=-O2 CXXFLAGS=-O2 MAKEINFO=true
      make -j"$JOBS" all-gcc TARGET-gcc=cc1
      for file in cp-demangle hashtab; do
        $CC -E -P -DHAVE_CONFIG_H -Ilibiberty -I../include -o ../$file.i ../libiberty/$file.c
      done
    workloads:
      - name: optimise
        about: A distribution's build, here of GCC's own hash tables at -O2 with debug information.
        run: _build/gcc/cc1 -quiet -fpreprocessed -O2 -g -fdebug-prefix-map=$BUILD=. -gno-record-gcc-switches hashtab.i -o -
      - name: debug
        about: A developer's edit and compile cycle, here of the C++ demangler at -Og.
        run: _build/gcc/cc1 -quiet -fpreprocessed -Og cp-demangle.i -o -
