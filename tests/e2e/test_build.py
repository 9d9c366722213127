"""Flags reach the compiler whatever the build system does, and builds are cached."""

import pytest
from conftest import assert_failed, assert_noted, assert_proven_over_layouts, flat, need, rebuilt

CMAKE = """cmake_minimum_required(VERSION 3.10)
project(pkg C CXX)
set(CMAKE_C_FLAGS "-O2 -fomit-frame-pointer")
add_library(work SHARED work.c)
add_executable(prog main.c extra.cc)
target_link_libraries(prog work)
"""
MESON = """project('pkg', 'c', default_options: ['optimization=2'])
executable('prog', 'main.c', link_with: static_library('work', 'work.c'))
"""
CONFIGURE = """AC_INIT([pkg], [1])
AM_INIT_AUTOMAKE([foreign])
LT_INIT([disable-static])
AC_PROG_CC
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
"""
AUTOMAKE = """lib_LTLIBRARIES = libwork.la
libwork_la_SOURCES = work.c
bin_PROGRAMS = prog
prog_SOURCES = main.c
prog_LDADD = libwork.la
"""
CXX = """#include <map>
#include <string>
int extra(int n) { std::map<int, std::string> m; while (n--) m[n] = "x"; return m.size(); }
"""


def test_make_as_an_ordinary_user(box):
    box.suite()
    box.drop_privileges()
    report = box.run()
    assert_proven_over_layouts(report)
    omit, fp = (rebuilt(report, side)["$BUILD/prog"] for side in (0, 1))
    assert omit["framed"] == 0
    assert fp["framed"] >= 3
    assert fp["reused"] == 0
    assert [b["own_frame_flags"] for b in report["targets"][0]["builds"]] == [[], []]


def test_cmake_with_cxx_and_a_shared_library(box):
    need("cmake", "c++")
    box.write("package/CMakeLists.txt", CMAKE)
    box.write("package/extra.cc", CXX)
    box.workload("out/prog", "cmake -B out && cmake --build out")
    report = box.run()
    assert_proven_over_layouts(report)
    assert set(rebuilt(report, 1)) == {"$BUILD/out/prog", "$BUILD/out/libwork.so"}
    assert rebuilt(report, 1)["$BUILD/out/prog"]["reused"] == 0
    assert report["targets"][0]["builds"][1]["own_frame_flags"] == [
        "-fomit-frame-pointer main.c", "-fomit-frame-pointer work.c"]


def test_meson_with_a_thin_archive(box):
    need("meson")
    box.write("package/meson.build", MESON)
    box.workload("out/prog", "meson setup out && meson compile -C out")
    assert_proven_over_layouts(box.run())


@pytest.mark.slow
def test_autotools_through_a_libtool_script(box):
    need("autoreconf", "libtoolize")
    box.write("package/configure.ac", CONFIGURE)
    box.write("package/Makefile.am", AUTOMAKE)
    box.sh("cd package && rm Makefile && autoreconf -i 2>&1")
    box.workload("./prog", "./configure -q && make -s")
    report = box.run()
    assert_proven_over_layouts(report)
    assert "$BUILD/.libs/libwork.so.0.0.0" in rebuilt(report, 1)


def test_the_suites_compiler_replaces_a_hard_coded_one(box):
    need("clang")
    box.suite({"build": "make -s && readelf -p .comment main.o | grep clang"}, compiler="clang")
    report = box.run()
    assert_proven_over_layouts(report)
    assert all("clang" in b["compiler"] for b in report["targets"][0]["builds"])


@pytest.mark.parametrize("helper, status", [("as", 2), ("ld.bfd", 3)])
def test_no_build_is_kept_when_the_compiler_fails_to_name_a_helper(box, helper, status):
    broken = box.write("broken", "")
    box.write("bin/mycc", f'#!/bin/sh\n[ "$1" = -print-prog-name={helper} ] && [ -e {broken} ] && exit 1\nexec /usr/bin/gcc "$@"\n').chmod(0o755)
    box.suite(compiler=str(box.path / "bin/mycc"))
    done = box.fpab("run", "suite.yaml", "-o", "first", *box.quick, status=status)
    assert f"cannot ask the compiler for its {helper}" in flat(done.stdout + done.stderr)
    broken.unlink()
    assert_proven_over_layouts(box.run())


@pytest.mark.parametrize("flag", ["-fomit-frame-pointer", "-fno-omit-frame-pointer", "@flags"])
def test_a_packages_own_flag_is_overridden_and_reported(box, flag):
    box.write("package/flags", "-fomit-frame-pointer")
    box.workload("./prog", f"make -s OWN={flag}")
    report = box.run()
    assert_proven_over_layouts(report)
    assert_noted(report, "own-frame-flag")
    assert len(report["targets"][0]["builds"][0]["own_frame_flags"]) == 2


@pytest.mark.one_layout
def test_base_flags_and_the_build_environment_arrive(box):
    box.write("package/check.c", "#if A + B != 3 || !__OPTIMIZE__\n#error\n#endif\n")
    box.env["CFLAGS"] = "-O0"
    box.suite({"flags": ["-DB=2"], "env": {"WORD": "$BUILD/x"},
               "build": 'cc -c check.c; test "$WORD" = "$PWD/x"; test -z "$CFLAGS"; make -s'}, flags="-DA=1")
    assert box.run()["targets"][0]["builds"][0]["base_flags"] == ["-O2", "-DA=1", "-DB=2"]


@pytest.mark.one_layout
def test_builds_are_cached_by_all_that_affects_them(box):
    build = f"echo >>{box.path}/count; sh $SUITE/helper.sh"
    box.write("helper.sh", "make -s")
    steps = [
        (lambda: box.suite({"build": build}), 2),
        (lambda: None, 0),
        (lambda: box.sh("touch package/main.c; echo >unrelated"), 0),
        (lambda: box.sh("echo >>package/main.c"), 2),
        (lambda: box.sh("echo >>helper.sh"), 2),
        (lambda: box.suite({"build": build, "flags": "-DX"}), 2),
        (lambda: box.env.update(CPATH="/nonexistent"), 2),
        (lambda: box.fpab("clean"), 2),
    ]
    for number, (change, builds) in enumerate(steps):
        change()
        box.write("count", "")
        box.run("--pairs", "1", study=f"package/study{number}")
        assert len((box.path / "count").read_text()) == builds, number


def test_a_changed_system_library_is_linked_again(box):
    box.sh("mkdir system; cc -O2 -c package/work.c -o system/w.o; ar rcs system/libw.a system/w.o")
    box.workload("./prog", f"cc -o prog main.c -L{box.path}/system -lw")
    box.run()
    assert "is cached" in box.run(study="again")["progress"]
    box.sh("touch -d 2001-01-01 system/libw.a")
    assert "is cached" not in box.run(study="changed")["progress"]


@pytest.mark.sanitized
def test_a_failed_build_shows_its_log_and_the_rest_still_runs(box):
    box.suite({"name": "bad", "build": "seq 100; echo the cause >&2; false; make"}, {})
    report = box.run(status=3)
    assert_failed(report, "build-failed", "bad", message="the cause")
    assert "| 50 " not in report["text"]
    log = report["text"].split("The whole log is in ")[1].split()[0]
    assert "\n50\n" in (box.path / log).read_text()
    assert_proven_over_layouts(report)


@pytest.mark.one_layout
def test_the_users_source_is_left_alone(box):
    box.suite()
    before = box.sh("ls -lR --full-time package")
    box.run()
    assert box.sh("ls -lR --full-time package") == before


def test_an_unwritable_cache_names_the_remedy(box):
    box.suite()
    box.env["XDG_CACHE_HOME"] = "/proc/nowhere"
    assert "set XDG_CACHE_HOME" in flat(box.fpab("run", "suite.yaml", status=2).stderr)
