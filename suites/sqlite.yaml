name: sqlite
targets:
  - name: sqlite
    source:
      - debian: sqlite3
      - srpm: sqlite
    needs: tcl
    build: |
      ./configure --disable-tcl
      make sqlite3.c sqlite3.h
      $CC -c sqlite3.c -DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION
      $CC -I. -o speedtest1 test/speedtest1.c sqlite3.o -lm
    # Other test sets than the measured one.
    train: for set in orm cte fp; do ./speedtest1 --memdb --size 4 --testset $set; done
    workloads:
      - name: speedtest1
        about: SQLite's own model of a typical application, with inserts, indexes, joins and updates.
        run: ./speedtest1 --memdb --size 5 --testset main
        # It prints its own timings.
        check_output: false
