"""PGO, LTO, BOLT, other compilers, Rust, and studies of more than two variants."""

import json
import math
import os
import shutil

import pytest
from conftest import (assert_noted, assert_proven_over_layouts, codes, decided, flat, log, need,
                      primary, rebuilt, two_cpus, warnings)
from scipy import stats
from synthetic import write_study

TRAIN = {"train": "./prog /dev/null"}
SERVER = {"build": "cc -D_GNU_SOURCE -o server echo.c work.c",
          "workloads": [{"name": "main", "server": "./server serve $SOCKET", "run": "./server ask $SOCKET"}]}


def builds(report):
    return report["targets"][0]["builds"]


def need_bolt():
    if not any(shutil.which(f"llvm-bolt{suffix}") for suffix in ("", *(f"-{n}" for n in range(15, 41)))):
        pytest.skip("llvm-bolt is not installed")


def test_default_passes_no_flag_and_nonleaf_leaves_leaves_bare(box):
    need("clang")
    box.suite(compiler="clang")
    report = box.run("--variants", "default,fp-nonleaf,fp")
    assert_proven_over_layouts(report)
    assert builds(report)[0]["variant_flags"] == []
    nonleaf, full = (rebuilt(report, side)["$BUILD/prog"]["framed"] for side in (1, 2))
    assert 0 < nonleaf < full


@pytest.mark.parametrize("compiler,flags", [("gcc", []), ("clang", []), ("clang", ["-fuse-ld=lld"])], ids=["gcc", "clang", "lld"])
@pytest.mark.sweep
def test_lto_gets_layouts_without_compiling_again(box, compiler, flags):
    need(compiler, *["ld.lld"] * len(flags))
    box.suite({"flags": flags, "workloads": [{"name": "main", "run": f"./prog {log('places')}"}]}, compiler=compiler)
    assert_proven_over_layouts(box.run("--variants", "omit+lto,fp+lto"))
    assert [len(set(lines)) for lines in box.logs("places")] == [5, 5]
    manifests = list(box.path.glob("cache/fpab/builds/*.kept/build.json"))
    assert len(manifests) == 2
    for manifest in manifests:
        (link,) = json.loads(manifest.read_text())["links"]
        assert link["lto"]
        assert not any("plugin" in word for word in link["argv"])


@pytest.mark.parametrize("compiler,name", [("gcc", "fedora"), ("clang", "ubuntu")])
@pytest.mark.sweep
def test_a_distributions_flags_as_far_as_the_compiler_takes_them(box, compiler, name):
    need(compiler)
    box.suite(compiler=compiler)
    report = box.run("--flag-set", name)
    assert_proven_over_layouts(report)
    flags = set(builds(report)[0]["base_flags"])
    assert "-fstack-protector-strong" in flags
    assert len(flags & {"-fcf-protection", "-mbranch-protection=standard"}) == 1


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.sweep
def test_each_side_of_a_factorial_trains_for_itself(box, compiler):
    need(compiler, *["llvm-profdata"] * (compiler == "clang"))
    box.suite({"train": f"./prog /dev/null; echo $BUILD >>{box.path}/trained"}, compiler=compiler)
    box.drop_privileges()
    report = box.run("--variants", "omit,fp,omit+pgo,fp+pgo")
    assert_proven_over_layouts(report)
    assert [b["profiled_functions"] for b in builds(report)] == [0, 0, 5, 5]
    assert len(set((box.path / "trained").read_text().split())) == 2
    assert rebuilt(report, 0)["$BUILD/prog"]["code_sha256"] != rebuilt(report, 2)["$BUILD/prog"]["code_sha256"]
    assert_noted(report, "profiled-functions", naming="5 under 'fp+pgo'")
    assert "Does pgo shrink" in report["text"]
    assert "trained-on-workload" not in codes(report)
    orders = [sample["order"] for sample in box.samples()]
    assert all(first == second[::-1] and len(first) == 4 for first, second in zip(orders[::2], orders[1::2]))


@pytest.mark.sanitized
@pytest.mark.slow
def test_a_profile_is_cached_until_the_training_changes_and_the_same_workload_gets_a_warning(box):
    box.suite(TRAIN)
    box.run("--variants", "omit,fp+pgo")
    assert "built" not in box.run("--variants", "omit,fp+pgo", study="again")["progress"]
    box.suite({"train": "./prog >/dev/null"})
    report = box.run("--variants", "omit,fp+pgo", study="changed")
    assert "built 'fp+pgo'" in report["progress"]
    assert "'omit' is cached" in report["progress"]
    assert_noted(report, "trained-on-workload")


CHANGING = "if [ -e ../once ]; then sed -i 's/return x \\* /return x % 3 ? second(x - 1) : x * /; 1i unsigned second(unsigned);' work.c; fi; touch ../once; make -s"


@pytest.mark.parametrize("target,code,message", [
    ({"train": "true"}, "build-failed", "wrote no profile"),
    ({"train": "./prog; false"}, "build-failed", "its training exited with status 1"),
    ({**TRAIN, "build": "cc -c -o $$.o work.c; cc -o prog main.c $$.o"}, "build-failed", "did not read the profile"),
    ({**TRAIN, "build": CHANGING}, "build-failed", "coverage-mismatch"),
    ({**TRAIN, "build": CHANGING, "compiler": "clang"}, "build-failed", "a profile is stale"),
    ({"train": "./other", "build": "make -s; echo 'int main() { return 0; }' >o.c; cc -o other o.c"}, "training-missed", "'fp+pgo'"),
    ({**SERVER, "train": {"server": "sleep 999", "ready": "true", "run": "sleep 0.2"}}, "build-failed", "dies of SIGTERM"),
], ids=["none", "fails", "renamed", "stale", "stale in clang", "other program", "killed server"])
@pytest.mark.sweep
def test_a_missing_or_stale_profile_is_never_a_plain_build(box, target, code, message):
    need(target.get("compiler", "gcc"))
    box.suite({"compiler": "gcc", **target})
    result = primary(box.run("--variants", "omit,fp+pgo", status=3))
    assert result["reason_code"] == code
    assert message in flat(result["reason"])


@two_cpus
def test_a_server_is_trained_and_writes_its_profile(box):
    box.suite({**SERVER, "build": SERVER["build"] + "; /usr/bin/cc -D_GNU_SOURCE -o client echo.c work.c",
               "train": {"server": "./server serve $PORT", "run": "./client ask $PORT"}})
    report = box.run("--variants", "omit,fp+pgo")
    assert primary(report)["proof"] == "proven"
    assert builds(report)[1]["profiled_functions"] > 1


def test_bolt_rewrites_the_program_and_says_that_layouts_cannot_vary(box):
    need_bolt()
    box.suite(TRAIN)
    box.drop_privileges()
    for study in ("study", "cached"):
        report = box.run("--variants", "omit+bolt,fp+bolt", study=study)
        assert (primary(report)["proof"], primary(report)["single_layout"]) == ("proven", True)
        assert_noted(report, "single-layout", "relink-failed", "BOLT")
        assert builds(report)[1]["profiled_functions"] >= 4
        assert [b".bolt.org.text" in program.read_bytes() for program in box.path.glob("cache/fpab/builds/*/src/prog")] == [True, True]


def test_a_cargo_target_is_proven_over_layouts(box):
    need("cargo")
    for name, folder in (("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")):
        box.env.setdefault(name, os.path.expanduser(f"~/{folder}"))
    box.write("crate/Cargo.toml", '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n')
    box.write("crate/src/main.rs", "#[inline(never)]\nfn paths(a: u64, b: u64) -> u64 { if a == 0 || b == 0 { 1 } else { paths(a - 1, b) ^ 3 * paths(a, b - 1) } }\n"
                                   "fn main() { println!(\"{}\", paths(8 + std::env::args().count() as u64, 9)); }\n")
    assert "build system: Cargo" in box.fpab("init", "crate").stdout
    box.suite({"source": {"path": "crate"}, "build": "cargo build --offline --release", "workloads": [{"name": "main", "run": "target/release/app"}]})
    report = box.run()
    assert_proven_over_layouts(report)
    assert builds(report)[0]["compiler"].startswith("rustc ")
    assert "rust-library-prebuilt" in warnings(report)
    assert "are for C and C++" in box.fpab("run", "suite.yaml", "--variants", "omit,fp+lto", status=2).stderr


@pytest.mark.sanitized
def test_a_suites_own_variants_and_two_compilers(box):
    need("gcc", "clang")
    box.suite({"build": "make -s; echo $NOTE >note"}, compiler="gcc",
              variants={"llvm": {"compiler": "clang"}, "small": {"flags": "-Os -fno-omit-frame-pointer", "env": {"NOTE": "small"}}})
    report = box.run("--variants", "omit,small")
    assert_proven_over_layouts(report)
    assert "-Os" in builds(report)[1]["variant_flags"]
    assert report["warning"] is None
    assert {note.read_text() for note in box.path.glob("cache/fpab/builds/*/src/note")} == {"\n", "small\n"}
    mixed = box.run("--variants", "omit,fp+llvm", study="mixed")
    assert mixed["text"].startswith("The difference is not a frame-pointer effect")
    assert box.fpab("report", "mixed", "--format", "md").stdout.startswith("**The difference is not")
    assert decided(box, study="mixed")["pkg"]["reason_code"] == "not-frames-alone"


@pytest.mark.parametrize("variants,message", [
    ("omit,fp+pgo", "has no 'train'"), ("omit,fp+omit", "keep one"), ("omit,fp+", "join parts"), ("omit,fp+pg", "did you mean 'pgo'?"),
    ("omit,odd", "refuses its flags"), ("omit,lto", "built in or defined twice")])
def test_a_variant_that_cannot_be_built_is_refused_up_front(box, variants, message):
    box.suite(variants={"odd": {"flags": "-fno-such-flag"}, "lto": {"flags": "-O3"}})
    assert message in flat(box.fpab("run", "suite.yaml", "--variants", variants, status=2).stderr)
    assert not (box.path / "cache").exists()


def test_a_missing_tool_is_named_with_its_package(box):
    box.suite(TRAIN)
    box.sh("mkdir bin; for tool in cc as ld sh; do ln -s $(command -v $tool) bin; done")
    box.env["PATH"] = str(box.path / "bin")
    assert "install bolt-16" in box.fpab("run", "suite.yaml", "--variants", "omit,fp+bolt", status=2).stderr


def test_a_factorial_with_known_effects_and_the_way_out_that_it_shows(box):
    write_study(box.path / "study", {"pkg": {"effects": {"a": (4, -10, -9.1), "b": (4, -10, -9.1)}}}, variants=("omit", "fp", "omit+pgo", "fp+pgo"))
    report = box.report()
    first, _, mean = report["two_by_two"]
    for key, truth in (("cost", 4), ("cost_with_addition", 1), ("difference", 100 * (1.01 / 1.04 - 1)), ("against_baseline", -9.1)):
        assert mean[key]["low_pct"] < truth < mean[key]["high_pct"] < mean[key]["low_pct"] + 1
    logs = [math.log(v[3] * v[0] / v[2] / v[1]) for v in (s["values"]["cpu_time"] for s in box.samples() if s["workload"] == "a")]
    low, high = stats.mstats.trimmed_mean_ci(logs, alpha=0.05 / 5)
    assert math.log1p(first["difference"]["high_pct"] / 100) - math.log1p(first["difference"]["low_pct"] / 100) == pytest.approx(high - low, rel=0.15)
    assert flat(box.fpab("report", "study").stdout).count(" yes ") == 6
    assert "Built as 'fp+pgo' it keeps frame pointers within budget" in flat(box.fpab("decide", "study").stdout)
