# Three small programs that show the range of what frame pointers can cost. It needs no network.
name: demo
targets:
  - name: demo
    source:
      path: demo
    build: |
      for program in calls registers loop; do
        $CC -o $program $program.c
      done
    workloads:
      - name: calls
        about: A tree-walking interpreter, which pays for a prologue on many short calls.
        run: ./calls
      - name: registers
        about: A hash round that wants every register, and pays for the one it loses.
        run: ./registers
      - name: loop
        about: A tight loop in one function, which should not care.
        run: ./loop
