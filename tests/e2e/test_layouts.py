"""What the workload really sees of the layouts."""

import platform

import pytest
from conftest import assert_noted, assert_proven_over_layouts, log, need, primary, record
from known import package

LOGGED = f"./prog {log('places')}"


def places(box):
    """For each build, the functions' offsets in every run; the logs are then emptied."""
    found = [[tuple(map(int, line.split())) for line in lines] for lines in box.logs("places")]
    assert len(found) == 2
    return found


def methods(report):
    """How each side's layouts were made: "learned", or the code of why the linker made them."""
    found = [each["layouts"] for side in record(report)["sides"] for each in side["objects"] if each["rebuilt"]]
    return {"learned" if each["learned"] else each["why_not_note"]["code"] for each in found}


def wrap_linker(box, script):
    """The script runs in place of the linker for every link but the build's own."""
    box.write("bin/ld", f'#!/bin/sh\ncase "$*" in *--strip-debug*) {script};; *) exec /usr/bin/ld "$@";; esac\n').chmod(0o755)
    box.env["PATH"] = f"{box.path}/bin:{box.env['PATH']}"


@pytest.mark.parametrize("build", [
    "make -s",
    "cc -o prog main.c work.c",
    "cc -shared -fPIC -o libwork.so work.c; cc -o prog main.c -L. -lwork -Wl,-rpath,$BUILD",
    "make -s; mv prog built; strip -o prog built; rm *.o *.a",
    "cc -o prog main.c work.c -Wl,--gc-sections -fuse-ld=lld",
    "cc -o prog main.c work.c -Wl,--gc-sections -fuse-ld=mold",
    "cc -o prog main.c work.c -fuse-ld=gold",
], ids=["archive", "one step", "shared", "stripped copy without objects", "lld", "mold", "gold"])
@pytest.mark.sweep
def test_each_pair_gets_a_fresh_layout_in_the_same_order(box, build):
    need(*[f"ld.{linker}" for linker in ("lld", "mold", "gold") if linker in build])
    box.workload(LOGGED, build)
    report = box.run("--pairs", "8")
    assert report["comparisons"][0]["layouts"] == 8
    if "gold" not in build:
        assert methods(report) == {"learned" if platform.machine() == "x86_64" else "arch-not-learned"}
    for runs in places(box):
        default, drawn = runs[:-8], runs[-8:]
        assert len(set(default)) == 1
        assert len(set(drawn)) == 8
        assert len({second - first for first, second, _ in drawn}) > 1
        assert max(run[0] for run in drawn) - min(run[0] for run in drawn) > 512
        for run in drawn:
            for i in (0, 1):
                assert 0 <= (run[i + 1] - run[i]) - (default[0][i + 1] - default[0][i]) <= 64


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it is written for x86-64")
def test_if_one_side_needs_the_linker_all_get_it(box):
    """The linker fails for the first of the links from which either side would be learned."""
    box.workload(LOGGED, "cc -o prog main.c work.c")
    wrap_linker(box, f'case "$*" in */inputs/*) ! mkdir {box.path}/failed || exit 1;; esac; exec /usr/bin/ld "$@"')
    report = box.run()
    assert_proven_over_layouts(report)
    assert len(methods(report)) == 2
    assert "other-side-unlearned" in methods(report)
    assert "learned" not in methods(report)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it is written for x86-64")
def test_the_linker_takes_over_if_a_learned_layout_fails_its_check(box):
    """Each linked file ends in a byte, which is another in the check's link than in all others."""
    box.workload(f"{LOGGED}; tail -c 1 prog >>{box.path}/ends", "cc -o prog main.c work.c")
    wrap_linker(box, 'for out; do :; done; /usr/bin/ld "$@"; '
                     'case $out in */3/inputs/*) printf c;; */inputs/*) printf l;; *) printf r;; esac >>$out')
    report = box.run()
    assert_proven_over_layouts(report)
    assert methods(report) == {"learned-wrong"}
    assert (box.path / "ends").read_text().replace("\0", "").strip("r") == ""
    assert all(len(set(runs[-4:])) == 4 for runs in places(box))
    assert "failed its check" in box.fpab("report", "study", "--details").stdout


def test_a_linker_that_refuses_the_gaps_leaves_a_single_layout(box):
    box.workload("./prog", "cc -o prog main.c work.c")
    wrap_linker(box, "echo refused >&2; exit 1")
    report = box.run()
    assert primary(report)["single_layout"]
    assert_noted(report, "single-layout", "relink-failed", "refused")


def test_gaps_that_do_not_show_leave_a_single_layout(box):
    box.workload("./prog", "cc -o prog main.c work.c")
    wrap_linker(box, 'for out; do :; done; first=${out%%/layout-*}/first; '
                     '/usr/bin/ld "$@"; [ -e $first ] || cp $out $first; cp $first $out')
    report = box.run()
    assert primary(report)["single_layout"]
    assert_noted(report, "single-layout", "relink-failed", "gaps show after only 0%")


@pytest.mark.parametrize("script, single", [("", False), ("-T merge.ld", True)], ids=["as glibc does", "into one section"])
def test_objects_that_were_joined_with_assembly(box, script, single):
    box.write("package/stubs.s", "".join(f".globl s{i}\n.type s{i},%function\ns{i}: ret\n.size s{i},.-s{i}\n" for i in range(5))
              + '.section .note.GNU-stack,""\n')
    box.write("package/more.c", "".join(f"int more{i}(int x) {{ return x * {i + 2}; }}\n" for i in range(10)))
    box.write("package/merge.ld", "SECTIONS { .text : { *(.text .text.*) } }")
    box.workload("./prog", f"cc -c work.c more.c stubs.s; ld -r {script} -o all.o work.o more.o stubs.o; cc -o prog main.c all.o")
    result = primary(box.run())
    assert (result["proof"], result["single_layout"]) == ("proven", single)


def test_a_relink_that_gives_other_code_says_so(box):
    box.workload("./prog", "cc -o prog main.c work.c")
    wrap_linker(box, '/usr/bin/ld "$@" --sort-section=name')
    report = box.run()
    assert primary(report)["single_layout"]
    assert_noted(report, "single-layout", "relink-failed", "gives other code")


def test_a_static_link_after_lto_gets_layouts(box):
    """After LTO, GNU ld takes the members of libc in another order than any later link does."""
    package(box, "if (!fork()) _exit(0); wait(0); costly(8);")
    box.suite({"build": "cc -flto -o prog prog.c cost.c -static"}, compiler="gcc")
    assert_proven_over_layouts(box.run())


def test_code_that_is_aligned_to_a_page_keeps_its_gaps(box):
    box.write("package/page.s", '.text\n.balign 4096\nnop\n.section .note.GNU-stack,""\n')
    box.workload("./prog", "cc -o prog page.s main.c work.c")
    report = box.run()
    assert_proven_over_layouts(report)
    assert_noted(report, "start-stays")


@pytest.mark.slow
def test_clangs_fat_objects_under_lld(box):
    need("clang-19", "ld.lld-19")
    box.suite({"build": "cc -c main.c work.c; cc -o prog main.o work.o", "workloads": [{"name": "main", "run": LOGGED}]},
              compiler="clang-19", flags="-flto -ffat-lto-objects -fuse-ld=lld")
    assert_proven_over_layouts(box.run("--pairs", "4"))
    assert all(len({(b - a, c - b) for a, b, c in runs}) > 1 for runs in places(box))


@pytest.mark.sanitized
def test_a_packages_own_linker_script(box):
    box.workload(LOGGED, "ld --verbose -pie | sed -n '/^====/,/^====/{//!p}' >own.ld; cc -o prog main.c work.c -T own.ld")
    assert_proven_over_layouts(box.run())
    assert len(set(places(box)[0])) > 2


def test_the_seed_fixes_the_layouts_and_the_order(box):
    box.workload(LOGGED)
    seen = []
    for number, seed in enumerate([5, 5, 6]):
        box.run("--seed", seed, "--pairs", "8", study=f"s{number}")
        orders = [sample["order"] for sample in box.samples(study=f"s{number}")]
        assert all(a == b[::-1] for a, b in zip(orders[::2], orders[1::2]))
        seen.append(([runs[-8:] for runs in places(box)], orders))
    assert seen[0] == seen[1]
    assert seen[0][0] != seen[2][0]
    assert seen[0][1] != seen[2][1]


def test_the_sides_of_an_a_a_run_get_independent_layouts(box):
    box.workload(LOGGED)
    box.run("--variants", "omit,omit")
    left, right = places(box)
    assert left[0] == right[0]
    assert all(a != b for a, b in zip(left[-4:], right[-4:]))


def test_reused_layouts_stay_the_unit(box):
    box.workload(LOGGED, pairs_per_layout=3)
    result = primary(box.run("--pairs", "12"))
    assert (result["n"], result["layouts"]) == (12, 4)
    assert len(set(places(box)[0][-12:])) == 4


def test_a_copy_that_the_setup_makes_gets_the_layouts(box):
    box.workload(f"bin/copy {log('places')}", setup="mkdir bin; strip -o bin/copy prog")
    assert_proven_over_layouts(box.run())
    assert all(len(set(runs[-4:])) == 4 for runs in places(box))


def test_disk_use_does_not_grow_with_layouts(box):
    box.workload(f"./prog; find $BUILD/.. -type f | wc -l >>{box.path}/files")
    box.run("--pairs", "10")
    assert len(set((box.path / "files").read_text().split()[-20:])) == 1


@pytest.mark.parametrize("build,run,flags,cause,naming", [
    ("make -s", "./prog", ["--layouts", "off"], "layouts-off", ""),
    ("make -s", "cp prog copy; ./copy", [], "relink-failed", "did not link it there"),
], ids=["off", "copied by each run"])
def test_without_relinking_the_result_is_marked(box, build, run, flags, cause, naming):
    box.workload(run, build)
    report = box.run(*flags)
    result = primary(report)
    assert (result["single_layout"], result["layouts"], result["n"], result["proof"]) == (True, 1, 4, "proven")
    assert_noted(report, "single-layout", cause, naming)
