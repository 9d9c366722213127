"""The proof follows the time: to the code that holds it, and to who made that code."""

import os
import shutil

import pytest
from conftest import (assert_failed, assert_noted, assert_proven, assert_proven_over_layouts, codes,
                      decided, need, on_x86, primary, record)
from known import BUILD, package
from synthetic import write_study

pytestmark = pytest.mark.one_layout
COLD = "".join(f"void plain(long); int cold{i}(int n) {{ plain(0); plain(n); return n + {i}; }}\n" for i in range(40))
REAL_CC = shutil.which("cc")


@pytest.fixture
def outvoted(box):
    """So many functions are rebuilt that counting them would pass."""
    package(box)
    box.write("package/cold.c", COLD)
    return box


@pytest.mark.parametrize("prepare, build, name", [
    ("cc -O2 -c cost.c", "cc -o prog prog.c cold.c cost.o", "cost.o"),
    ("cc -O2 -ffunction-sections -frecord-gcc-switches -fomit-frame-pointer -c cost.c", "cc -o prog prog.c cold.c cost.o", "cost.o"),
    ("cc -O2 -c cost.c", "cc -c cold.c; ar rcs liball.a cold.o cost.o; cc -s -o prog prog.c cold.o -L. -lall", "liball.a(cost.o)"),
    ("cc -O2 -c cost.c", "ar rcsT libthin.a cost.o; cc -o prog prog.c cold.c libthin.a -fuse-ld=lld", "cost.o"),
    ("cc -O2 -c cost.c", "cc -c cold.c; ld -r -o all.o cold.o cost.o; cc -o prog prog.c all.o", "all.o"),
    ("cc -O2 -S cost.c", "cc -o prog prog.c cold.c cost.s -fuse-ld=gold", ".o in"),
    ("cc -O2 -flto -c cost.c", "cc -flto -o prog prog.c cold.c cost.o", "cost.o"),
    (":", f"{REAL_CC} -O2 -c cost.c; cc -o prog prog.c cold.c cost.o -fuse-ld=mold", "cost.o"),
    ("cc -O2 -shared -fPIC -o libcost.so cost.c", "cc -o prog prog.c cold.c ./libcost.so", "libcost.so"),
], ids=["object", "with one side's flags", "archive", "thin archive", "joined", "compiler's assembly", "lto", "round the shim", "library"])
@pytest.mark.sweep
def test_hot_code_that_the_flags_missed(outvoted, prepare, build, name):
    need(*[f"ld.{linker}" for linker in ("lld", "gold", "mold") if linker in build])
    outvoted.sh(f"cd package; {prepare}")
    outvoted.workload("./prog", build)
    result = primary(outvoted.run(status=3))
    assert (result["proof"], result["change_pct"], result["reason_code"]) == ("invalid", None, "hot-code-not-rebuilt")
    assert name in result["reason"]


@pytest.mark.sanitized
@pytest.mark.parametrize("flags", ["", "-s -fuse-ld=lld", "-fuse-ld=mold", "-flto -Wl,-Map=own.map; test -s own.map"], ids=["ld", "lld", "mold", "lto"])
@pytest.mark.sweep
def test_cold_code_that_they_missed_is_only_named(outvoted, flags):
    need(*[f"ld.{linker}" for linker in ("lld", "mold") if linker in flags])
    outvoted.sh("cd package; echo 'int idle(void) { return 1; }' | cc -O2 -c -xc -o idle.o -")
    outvoted.workload("./prog", f"cc -o prog prog.c cost.c cold.c idle.o {flags}")
    report = outvoted.run()
    assert_proven(report)
    assert_noted(report, "cold-code-not-rebuilt", naming="idle.o")
    assert max(record(report)["sides"][1]["time"]["holders"], key=lambda holder: holder["samples"])["provenance"] == "rebuilt"


@pytest.mark.parametrize("compiler, flags", [("gcc", "-flto"), ("clang", "-flto -fuse-ld=lld"), ("clang", "-flto=thin -fuse-ld=lld")])
@pytest.mark.sweep
def test_intermediate_code_in_a_new_archive(outvoted, compiler, flags):
    need(compiler, "ld.lld")
    outvoted.sh(f"cd package; {compiler} -O2 {flags.split()[0]} -c cost.c -o old.o")
    build = "cc -c cost.c; ar rcs lib.a {}; echo lib.a >list; cc -o prog prog.c cold.c @list"
    outvoted.suite({"build": build.format("old.o"), "flags": flags}, compiler=compiler)
    assert primary(outvoted.run(status=3, study="old"))["reason_code"] == "hot-code-not-rebuilt"
    outvoted.suite({"build": build.format("cost.o"), "flags": flags}, compiler=compiler)
    assert_proven_over_layouts(outvoted.run("--layouts", "auto"))


def test_hot_code_that_the_setup_compiled(outvoted):
    outvoted.workload("LD_PRELOAD=$TMPDIR/other.so ./prog", "cc -shared -fPIC -o libcost.so cost.c; cc -o prog prog.c cold.c ./libcost.so",
                      setup="cc -O2 -shared -fPIC -o $TMPDIR/other.so cost.c")
    assert primary(outvoted.run(status=3))["reason_code"] == "hot-code-not-rebuilt"


def test_without_sampling_the_proof_is_weaker(outvoted):
    outvoted.workload("./prog", BUILD)
    report = outvoted.run(prefix=outvoted.refusing("perf_event_open"))
    assert_proven(report)
    assert primary(report)["rebuilt_pct"] is None
    assert_noted(report, "proof-weaker")
    outvoted.sh("cd package; cc -O2 -c cost.c")
    outvoted.workload("./prog", "cc -o prog prog.c cold.c cost.o")
    report = outvoted.run(prefix=outvoted.refusing("perf_event_open"), study="stale", status=3)
    assert primary(report)["reason_code"] == "maybe-not-rebuilt"


@pytest.mark.parametrize("prepare, build, run, cause, name", [
    ("cc -O2 -shared -fPIC -o ../libfar.so cost.c", "cc -o prog prog.c cold.c $SUITE/libfar.so", "./prog", "time-elsewhere", "libfar.so"),
    ("cc -O2 -c cost.c; ar rcs ../libfar.a cost.o", "cc -o prog prog.c cold.c $SUITE/libfar.a", "./prog", "time-elsewhere", "libfar.a"),
    (":", "make -s", "./prog; dd if=/dev/zero of=/dev/null bs=1M count=3000 status=none", "time-in-kernel", "kernel"),
], ids=["shared", "static", "kernel"])
@pytest.mark.sweep
def test_time_elsewhere_rules_negligible_out(outvoted, prepare, build, run, cause, name):
    outvoted.sh(f"cd package; {prepare}")
    outvoted.workload(run, build)
    report = outvoted.run("--margin", "1000", "--layouts", "auto")
    result = primary(report)
    assert (result["verdict"], result["reason_code"], result["more_pairs"]) == ("inconclusive", "little-rebuilt", None)
    assert result["rebuilt_pct"] < 25
    assert cause in codes(report)
    assert name in result["reason"]
    assert {mean["verdict"] for mean in report["geometric_means"]} == {"inconclusive"}
    outvoted.write("policy.yaml", "budget: 9999\nworst_budget: 9999\n")
    decision = decided(outvoted, "--policy", "policy.yaml")["pkg"]
    assert decision["deciding"]["scale"] > 2
    assert (decision["reason_code"] == "little-rebuilt") == (result["rebuilt_pct"] < 5)


@on_x86
def test_the_packages_own_assembly_counts_as_rebuilt(outvoted):
    package(outvoted, "void count(long); plain(0); count(30000000);")
    outvoted.write("package/count.S", '.globl count\n.type count,@function\ncount: dec %rdi\njnz count\nret\n.size count,.-count\n.section .note.GNU-stack,""\n')
    outvoted.workload("./prog", f"{BUILD} count.S")
    report = outvoted.run()
    assert_proven(report)
    assert record(report)["sides"][1]["time"]["holders"][0]["provenance"] == "assembly"


@on_x86
def test_a_hot_function_that_sets_its_own_flag(outvoted):
    package(outvoted, "hot();", '__attribute__((noinline, optimize("omit-frame-pointer"))) void hot(void) '
            '{ for (long i = 0; i < 30000000; i++) __asm__ volatile("" ::: "rbp"); }')
    outvoted.sh("cd package; cat cold.c >>prog.c")
    outvoted.suite({"build": BUILD}, compiler="gcc")
    assert primary(outvoted.run(status=3))["reason_code"] == "hot-code-reuses-register"


@pytest.mark.parametrize("compiler, flags", [("gcc", "-include pragma.h"), ("clang", "-Xclang -mframe-pointer=none")])
def test_a_hot_file_whose_own_setting_beats_ours(outvoted, compiler, flags):
    need(compiler)
    outvoted.write("package/pragma.h", '#pragma GCC optimize("omit-frame-pointer")\n')
    outvoted.suite({"build": f"cc -c {flags} cost.c; cc -o prog prog.c cold.c cost.o"}, compiler=compiler)
    assert primary(outvoted.run(status=3))["reason_code"] == "hot-code-overruled"


@pytest.mark.parametrize("compiler, linker, flags", [("gcc", "bfd", "-include pragma.h"), ("clang", "lld", "-Xclang -mframe-pointer=none")])
def test_a_hot_function_that_brings_its_own_setting_through_lto(outvoted, compiler, linker, flags):
    need(compiler, f"ld.{linker}")
    outvoted.write("package/pragma.h", '#pragma GCC optimize("omit-frame-pointer")\n')
    # The guard makes the hot function use the stack.
    outvoted.suite({"build": f"cc -c -fstack-protector-all {flags} cost.c; cc -o prog prog.c cold.c cost.o",
                    "flags": f"-flto -fuse-ld={linker}"}, compiler=compiler)
    assert primary(outvoted.run(status=3))["reason_code"] == "hot-code-overruled"


@on_x86
def test_a_compilers_thunks_are_no_such_setting(outvoted):
    package(outvoted, "void hot(void); plain(0); hot();")
    outvoted.write("package/hot.c", 'void hot(void) { for (long i = 0; i < 30000000; i++) __asm__ volatile(""); }')
    outvoted.suite({"build": "cc -o prog hot.c prog.c cost.c -mfunction-return=thunk -fcf-protection=none"}, compiler="gcc")
    assert_proven(outvoted.run())


def test_one_other_file_that_holds_more_rules_negligible_out(box):
    write_study(box.path / "study", {"pkg": 0})
    for shares, verdict in [((400, 500), "inconclusive"), ((400, 300, 250), "negligible"), ((240, 200, 200), "inconclusive")]:
        holders = [{"path": f"file{i}", "provenance": "elsewhere" if i else "rebuilt", "samples": samples} for i, samples in enumerate(shares)]
        box.edit("study/targets/pkg/target.json", lambda target: [side.update(time={"frequency": 10000, "cpu_s": 0.1, "holders": holders})
                                                                  for side in target["workloads"][0]["sides"]])
        assert primary(box.report())["verdict"] == verdict


def test_a_link_that_goes_round_the_shim_is_unproven(outvoted):
    outvoted.workload("./prog", f"cc -c prog.c cost.c; {REAL_CC} -o prog prog.o cost.o")
    assert record(outvoted.run())["proof_reason_code"] == "link-unseen"


@pytest.mark.parametrize("build, run, keys", [
    ("cc -shared -fPIC -o {far}/libcost.so cost.c; cc -o prog prog.c -L{far} -lcost -Wl,-rpath,{far}", "./prog", {}),
    ("cc -shared -fPIC -Wl,-soname,libcost.so -o libcost.so cost.c; install libcost.so {far}; cc -o prog prog.c libcost.so -Wl,-rpath,{far}", "./prog", {}),
    (f"{BUILD}; install prog {{far}}", "./prog; {far}/prog", {}),
    (BUILD, "./prog; {far}/prog", {"setup": "cp prog $BOX/far"}),
], ids=["linked there", "installed there", "program", "by the setup"])
def test_sides_that_share_a_file(box, build, run, keys):
    package(box)
    far = box.path / "far"
    far.mkdir()
    box.workload(run.format(far=far), build.format(far=far), **keys)
    result = primary(box.run(status=3))
    assert (result["verdict"], result["reason_code"]) == ("invalid", "sides-share-file")
    assert str(far) in result["reason"]


def test_a_rust_crates_own_setting(outvoted):
    """Old compilers follow the last flag, and new ones the one that keeps more frames."""
    need("cargo")
    outvoted.env["HOME"] = os.environ["HOME"]
    outvoted.write("package/Cargo.toml", '[package]\nname = "prog"\nversion = "0.1.0"\n')
    outvoted.write("package/.cargo/config.toml", '[build]\nrustflags = ["-C", "force-frame-pointers=yes", "-C", "link-arg=cold.o", "-C", "link-arg=cost.o", "-C", "link-dead-code"]\n')
    outvoted.write("package/src/main.rs", "fn main() { let mut x = 1u64; for _ in 0..20_000_000 { x = unsafe { std::ptr::read_volatile(&x) } + 1; } }\n")
    outvoted.workload("target/release/prog", "cc -c cold.c cost.c; cargo build --offline --release -q")
    ratchets = outvoted.sh("echo 'pub fn f() {}' | rustc --crate-type lib --emit llvm-ir -Clink-dead-code -Cforce-frame-pointers=yes -Cforce-frame-pointers=no -o - - | grep -c 'pointer\"=\"all' || :") != "0"
    result = primary(outvoted.run(status=3 * ratchets))
    assert (result["proof"], result["reason_code"] == "hot-code-overruled") == ("invalid" if ratchets else "proven", ratchets)


@on_x86
@pytest.mark.parametrize("build", [
    "cc -fomit-frame-pointer -c odd.c; cc -o prog prog.c cost.c odd.o",
    "cc -fomit-frame-pointer -o prog prog.c cost.c odd.c",
    "cc -fomit-frame-pointer -c odd.c cost.c; cc -o prog prog.c cost.o odd.o",
    "cc -pg -DPLAIN -c odd.c; cc -o prog prog.c cost.c odd.o",
], ids=["alone", "in a link", "beside another", "-pg"])
@pytest.mark.sweep
def test_a_file_that_needs_its_own_flags(box, build):
    package(box)
    box.write("package/odd.c", 'void odd(void (*f)(void)) {\n#ifndef PLAIN\n__asm__ volatile("" ::: "rbp");\n#endif\nf(); f(); }\n')
    box.suite({"build": build}, compiler="gcc")
    assert_failed(box.run(status=3, study="broken"), "build-failed", message="'keep_own_flags: [odd.c]'")
    box.suite({"build": build, "keep_own_flags": ["odd.*"]}, compiler="gcc")
    report = box.run("--layouts", "auto")
    assert_proven_over_layouts(report)
    assert_noted(report, "exempt-files", naming="odd.c")


def test_an_ordinary_error_is_not_blamed_on_the_flags(box):
    box.write("package/work.c", "no C")
    box.workload("./prog", "make -s OWN=-fomit-frame-pointer")
    report = box.run(status=3)
    assert_failed(report, "build-failed")
    assert "keep_own_flags" not in report["text"]


@on_x86
@pytest.mark.parametrize("size, noted", [("argc", True), ("1", False)])
def test_hot_code_that_has_a_frame_under_either_flag(outvoted, size, noted):
    package(outvoted, f"volatile long count[{size}]; for (*count = 0; *count < 50000000;) ++*count;")
    outvoted.workload("./prog", f"{BUILD} cold.c")
    report = outvoted.run()
    assert_proven(report)
    assert ("framed-anyway" in codes(report)) == noted
