name: lua
targets:
  - name: lua
    source:
      - debian: lua5.4
      - srpm: lua
    build: make -C src -j"$JOBS" linux
    train: src/lua $SUITE/lua/train.lua
    workloads:
      - name: calls
        about: Game and configuration scripts, made of many small functions, methods and closures.
        run: src/lua $SUITE/lua/calls.lua
      - name: allocation
        about: Scripts that build and drop tables and strings, which keeps the collector busy.
        run: src/lua $SUITE/lua/allocation.lua
