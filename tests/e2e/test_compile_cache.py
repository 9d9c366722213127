"""A build compiles only what changed, and no debug information that nothing reads."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import assert_proven, need

pytestmark = pytest.mark.one_layout

SOURCES = {
    "changed.c": "int changed = 1;",
    "warns.c": "#warning look here\n",
    "shadowed.c": "#include <which.h>\nint which = WHICH;",
    "late/which.h": "#define WHICH 1",
    "outside.c": "#include <outside.h>\nint outside = OUTSIDE;",
    "by_full_path.c": '#include "late/which.h"\nint same = WHICH;',
    "knows_file.c": "int letter(void) { return __FILE__[sizeof(__FILE__) - 22]; }",
    "knows_prefix.c": "const char *prefix = PREFIX;",
    "dated.c": "#define JOIN(a, b) a##b\nint size = sizeof(JOIN(__DA, TE__));",
    "embeds.s": '.incbin "blob"\n',
    "blob": "1",
    "answered.c": "int answer = ANSWER;",
    "answers": "-DANSWER=1",
    "conftest.c": "int missing(void); int main(void) { return CALL; }",
}
BUILD = """
$CC -c changed.c; $CC -c warns.c; $CC -c embeds.s; $CC -c dated.c; $CC -c answered.c @answers
$CC -Iearly -Ilate -c shadowed.c; $CC -I$SUITE/early -I$SUITE/late -c outside.c
$CC -g -MD -DPREFIX=\\"$PREFIX\\" -c $PWD/by_full_path.c
$CC -c $PWD/knows_file.c; $CC -DPREFIX=\\"$PREFIX\\" -c knows_prefix.c
$CC -DCALL=0 conftest.c -o conftest; ./conftest; rm conftest
if $CC -DCALL='missing()' conftest.c -o conftest 2>/dev/null; then exit 1; fi
$CC -MM $PWD/echo.c -o echo.deps
$CC -g -c main.c; $CC -g -c work.c; $CC -o prog main.o work.o
"""


def builds(box):
    """The kept folders of the builds in the cache."""
    return set(box.path.glob("cache/fpab/builds/*.kept"))


def skipped(kept):
    notes = kept / "shim/saved.txt"
    return sorted(notes.read_text().split()[1::2]) if notes.exists() else []


def has_debug_information(kept):
    return b".debug_info" in (kept / "files/src/prog").read_bytes()


def made(kept):
    """All that a build left, and all that fpab learned from it."""
    manifest = json.loads((kept / "build.json").read_text())
    files = {path.name: path.read_bytes() for path in (kept / "files/src").iterdir()
             if path.is_file()}
    return files, (kept / "build.log").read_text(), manifest["record"]


def read_outside(kept):
    marks = json.loads((kept / "trace.json").read_text())["inputs"]["marks"]
    return {(mark["path"], mark["use"], mark["found"]) for mark in marks}


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=pytest.mark.slow)])
def test_a_build_from_the_cache_equals_one_without_it(box, compiler):
    need(compiler)
    for name, text in SOURCES.items():
        box.write(f"package/{name}", text)
    box.write("late/outside.h", "#define OUTSIDE 1")
    box.sh("mkdir early package/early")
    box.suite({"build": BUILD, "compiler": compiler})
    box.drop_privileges()
    box.run(study="first")
    first = builds(box)
    assert [has_debug_information(kept) for kept in first] == [False, False]
    box.write("package/changed.c", "int changed = 2;")
    box.write("package/early/which.h", "#define WHICH 2")
    box.write("package/blob", "2")
    box.write("package/answers", "-DANSWER=2")
    assert_proven(box.run(study="second"))
    second = sorted(builds(box) - first)
    assert [skipped(kept) for kept in second] == 2 * [
        ["by_full_path.c", "conftest.c", "conftest.c", "echo.c", "main.c", "outside.c", "warns.c",
         "work.c"]]
    from_cache = [(made(kept), read_outside(kept)) for kept in second]
    for area in ("builds", "compiles"):
        shutil.rmtree(box.path / "cache/fpab" / area)
    box.run(study="third")
    for kept, (files, inputs) in zip(second, from_cache):
        assert skipped(kept) == []
        assert made(kept) == files
        assert (f"{box.path}/early/outside.h", "read", "") in inputs
        assert read_outside(kept) - inputs == set()


def test_a_build_that_was_killed_goes_on_and_its_whole_cost_is_remembered(box):
    box.workload("./prog", "cc -g -c -DWHERE=\\\"$PWD\\\" main.c; cc -c work.c\n"
                           "[ -e $SUITE/go ] || kill -9 $PPID; cc -o prog main.o work.o")
    box.fpab("run", "suite.yaml", "-o", "killed", *box.quick, status=3)
    box.write("go", "")
    assert_proven(box.run())
    costs = [json.loads(path.read_text()) for path in box.path.glob("cache/fpab/costs/*")]
    # The other build may have been stopped sooner.
    cost = max(costs, key=lambda cost: len(skipped(Path(cost["build"]))))
    kept = Path(cost["build"])
    assert skipped(kept) == ["main.c", "work.c"]
    saved_us = sum(map(int, (kept / "shim/saved.txt").read_text().split()[::2]))
    assert cost["cpu_s"] > saved_us / 1e6 > 0
    listed = box.fpab("clean", "--dry-run").stdout.splitlines()
    assert sum(line.startswith("compiled ") for line in listed) == 2
    box.fpab("clean")
    assert not (box.path / "cache/fpab/compiles").exists()


@pytest.mark.parametrize("keys", [
    {"flags": ["-g"]},
    {"build": "make -s; grep -q debug_info prog || { echo no .debug_info; exit 1; }"}])
def test_debug_information_stays_if_the_suite_or_the_build_needs_it(box, keys):
    box.suite(keys)
    assert_proven(box.run())
    assert [has_debug_information(kept) for kept in builds(box)] == [True, True]
