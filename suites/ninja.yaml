name: ninja
targets:
  - name: ninja
    source:
      - debian: ninja-build
      - srpm: ninja-build
    needs:
      apt: [cmake, g++, python3]
      dnf: [cmake, gcc-c++, python3]
      pacman: [cmake, python]
    build: |
      cmake -B _build -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-DNDEBUG -DBUILD_TESTING=OFF
      cmake --build _build -j "$JOBS" --target ninja
      PYTHONHASHSEED=0 python3 misc/write_fake_manifests.py --targets 300 project
    workloads:
      - name: manifests
        about: A C++ program parsing and walking a large project's build graph, as before every build.
        run: _build/ninja -C project -t missingdeps
