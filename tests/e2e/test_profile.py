"""Profiles of programs whose call stacks are known."""

import collections
import json
import resource
import shutil
import xml.etree.ElementTree as xml

import pytest
from conftest import FIXTURES, ROOT, assert_noted, flat, need, need_sampling, on_x86, samples_stacks, two_cpus

pytestmark = [pytest.mark.one_layout, samples_stacks]

FAST = ("--rounds", "2", "--frequency", "4000", "--instructions", "off")


@pytest.fixture(autouse=True)
def sampling_is_allowed(box):
    need_sampling(box)


def profile(box, *flags):
    box.run("--pairs", "1")
    text = box.fpab("profile", "study", *FAST, *flags).stdout
    return {**box.report()["profiles"][0], "text": flat(text)}


def profile_mode(box, mode, *flags, **keys):
    shutil.copy(FIXTURES / "stacks/stacks.c", box.path / "package")
    box.sh(f"cc -O2 -fomit-frame-pointer -shared -fPIC -o librelay.so {FIXTURES}/stacks/relay.c")
    box.workload(f"./stacks {mode}", "cc -pthread -o stacks stacks.c -ldl; ln -s $SUITE/librelay.so", **keys)
    return profile(box, *flags)


def usual_stack(box, side, how):
    """The stack of most samples, outermost first."""
    counts = collections.Counter()
    for line in (box.path / f"study/flames/pkg/main.{side}.{how}.folded").read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        counts[stack] += int(count)
    return counts.most_common(1)[0][0].split(";")


def usual_class(variant):
    return max(("exact", "skipped", "broken", "capped", "unjudged"), key=lambda name: variant[name]["pct"])


def worst(variant, kind):
    culprit = max(variant["culprit_functions"], key=lambda c: c[kind])
    return culprit["object"].split("/")[-1], culprit["function"], culprit["frame"]


@pytest.mark.parametrize("mode", ["plain", "child"])
@pytest.mark.sanitized
def test_both_unwinders_find_the_right_frames_without_privileges(box, mode):
    box.drop_privileges()
    omit, fp = profile_mode(box, mode)["variants"]
    for side, how in (("0-omit", "dwarf"), ("1-fp", "dwarf"), ("1-fp", "frames")):
        assert usual_stack(box, side, how) == ["main", "middle", "work"]
    assert usual_stack(box, "0-omit", "frames")[-2:] != ["middle", "work"]
    assert usual_class(fp) == "exact"
    assert omit["exact"]["pct"] < 10
    stored = json.loads((box.path / "study/targets/pkg/profile-main.json").read_text())["sides"][1]["stacks"]
    assert fp["exact"]["pct"] == pytest.approx(100 * sum(stored[::5]) / sum(stored), abs=1e-6)


def test_sframe_gives_exact_stacks_without_frame_pointers_in_any_layout(box):
    shutil.copy(FIXTURES / "stacks/stacks.c", box.path / "package")
    box.workload("./stacks large", "cc -pthread -o stacks stacks.c -ldl")
    box.run("--pairs", "1", "--layouts", "auto", "--variants", "omit,omit+sframe")
    text = flat(box.fpab("profile", "study", *FAST).stdout)
    frames, sframe, dwarf = box.report()["profiles"][0]["variants"][1]["unwinders"]
    assert [unwinder["name"] for unwinder in (frames, sframe, dwarf)] == ["fp", "sframe", "dwarf"]
    assert usual_stack(box, "1-omit+sframe", "sframe") == ["main", *["large"] * 20, "work"]
    assert frames["exact"]["pct"] < 10
    assert 70 < sframe["exact"]["pct"] <= dwarf["whole_pct"]
    assert 0 < sframe["disk_bytes"] <= sframe["mapped_bytes"] < dwarf["mapped_bytes"]
    assert sframe["unwind_us"] > 0
    assert sframe["heap_bytes"] == 0
    # ASan's allocator tells mallinfo() nothing.
    assert (dwarf["heap_bytes"] > 0) == (box.binary.parent.name != "sanitized")
    assert "SFrame is walked in user space" in text


@on_x86
def test_a_stub_of_the_plt_is_unwound(box):
    box.write("package/stub.c", "#include <stdlib.h>\nint main(void) { int n = 0; for (int i = 0; i < 20000000; i++) n += abs(i); return !n; }")
    box.workload("./stub", "cc -fno-builtin -fplt -fcf-protection=none -Wl,-z,lazy -o stub stub.c")
    profile(box)
    stacks = [line.rsplit(" ", 1)[0] for line in (box.path / "study/flames/pkg/main.1-fp.dwarf.folded").read_text().splitlines()]
    assert "[unknown];[plt]" not in stacks
    assert stacks


@on_x86
def test_a_frameless_leaf_skips_its_caller(box):
    fp = profile_mode(box, "leaf")["variants"][1]
    assert usual_stack(box, "1-fp", "dwarf") == ["main", "middle", "leaf"]
    assert usual_stack(box, "1-fp", "frames") == ["main", "leaf"]
    assert (usual_class(fp), worst(fp, "skips_pct")) == ("skipped", ("stacks", "leaf", "frameless"))


@on_x86
@pytest.mark.sanitized
def test_a_break_is_charged_to_the_frameless_library_in_the_middle(box):
    result = profile_mode(box, "library")
    fp = result["variants"][1]
    assert usual_stack(box, "1-fp", "dwarf") == ["main", "through_library", "relay", "work"]
    assert usual_stack(box, "1-fp", "frames") == ["relay", "work"]
    assert (usual_class(fp), worst(fp, "breaks_pct")) == ("broken", ("librelay.so", "relay", "reused"))
    assert fp["culprit_objects"][0]["object"].endswith("librelay.so")
    assert "reuses the register" in result["text"]


@on_x86
def test_a_break_is_not_charged_to_a_function_that_has_yet_to_save_the_register(box):
    box.write("spin.h", "unsigned spin(void);\n#define inner() spin()\n")
    box.write("spin.s", """.globl spin; .hidden spin; .type spin, @function
        spin: .cfi_startproc; mov $50000000, %eax
        1: dec %eax; jnz 1b
        push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16
        pop %rbp; .cfi_def_cfa_offset 8; ret
        .cfi_endproc; .size spin, .-spin; .section .note.GNU-stack
        """)
    box.sh(f"cc -O2 -fomit-frame-pointer -shared -fPIC -include spin.h -o librelay.so spin.s {FIXTURES}/stacks/relay.c")
    shutil.copy(FIXTURES / "stacks/stacks.c", box.path / "package")
    box.workload("./stacks library", "cc -pthread -o stacks stacks.c -ldl; ln -s $SUITE/librelay.so")
    assert worst(profile(box)["variants"][1], "breaks_pct") == ("librelay.so", "relay", "reused")


@pytest.mark.parametrize("cpus", [1, pytest.param(2, marks=two_cpus)])
@pytest.mark.sweep
def test_threads_are_followed(box, cpus):
    fp = profile_mode(box, "threads", cpus=cpus)["variants"][1]
    assert usual_stack(box, "1-fp", "dwarf") == ["worker", "middle", "work"]
    assert usual_stack(box, "1-fp", "frames")[-3:] == ["worker", "middle", "work"]
    assert usual_class(fp) == "exact"


@on_x86
def test_dwarf_crosses_a_signal_frame_and_frame_pointers_lose_what_it_interrupted(box):
    fp = profile_mode(box, "signal")["variants"][1]
    truth, walked = usual_stack(box, "1-fp", "dwarf"), usual_stack(box, "1-fp", "frames")
    assert truth[:3] + truth[4:] == ["main", "interrupted", "kill", "handler", "work"]
    assert walked[:1] + walked[2:] == ["main", "handler", "work"]
    assert usual_class(fp) == "skipped"


def test_large_frames_truncate_a_small_copy_and_the_needed_size_is_named(box):
    result = profile_mode(box, "large", "--stack-sample-size", "32000,8192")
    for how in ("dwarf", "frames"):
        assert usual_stack(box, "1-fp", how) == ["main", *["large"] * 20, "work"]
    frames, small, ample = result["sampling"]
    assert [way["stack_bytes"] for way in (frames, small, ample)] == [0, 8192, 32000]
    assert small["truncated_pct"] > 50
    assert ample["truncated_pct"] == 0
    assert frames["bytes_per_sample"] < 400
    assert 8192 < small["bytes_per_sample"] < 9000
    assert 20000 < result["needed_stack_bytes"] < 24000
    assert f"--stack-sample-size {result['needed_stack_bytes']} " in result["text"]


def test_a_truncated_stack_is_not_judged(box):
    result = profile_mode(box, "large", "--stack-sample-size", "4096")
    assert usual_class(result["variants"][1]) == "unjudged"
    assert "needs more than 4096" in result["text"]
    assert usual_stack(box, "1-fp", "dwarf") == ["[truncated]", *["large"] * 4, "work"]


def test_deep_recursion_hits_the_kernels_cap(box):
    cap = int(open("/proc/sys/kernel/perf_event_max_stack").read())
    if cap > 200:
        pytest.skip("the cap has been raised")
    assert usual_class(profile_mode(box, "deep")["variants"][1]) == "capped"
    assert usual_stack(box, "1-fp", "dwarf") == ["main", *["deep"] * 200, "work"]
    assert usual_stack(box, "1-fp", "frames") == [*["deep"] * (cap - 1), "work"]


@on_x86
@pytest.mark.slow
def test_counts_tell_a_prologue_from_a_lost_register(box):
    need("valgrind")
    box.workload("./prog; ./registers", f"make -s; sed -E 's/[0-9]{{7,}}([;< ])/200000\\1/' {ROOT}/suites/demo/registers.c >r.c; cc -o registers r.c")
    result = profile(box, "--instructions", "on")
    functions = {f["function"]: f for f in result["variants"][1]["functions"]}
    assert (functions["second"]["calls"], functions["second"]["cause"]) == (600000, "prologue")
    assert functions["second"]["extra_instructions"] % 600000 == 0
    own_calls = sum(f["calls"] for f in functions.values() if f["object"].startswith("$BUILD"))
    assert 600000 <= own_calls <= result["variants"][1]["rebuilt_calls"] < 2600100, "the loops make 2,600,000 calls, and libc's do not count"
    assert functions["second"]["variant_bytes"] > functions["second"]["baseline_bytes"]
    assert [f["baseline_frame"] for f in functions.values() if f["cause"] == "register"] == ["reused"]
    assert "which are not times" in result["text"]


def test_cpp_names_are_demangled_and_stay_text(box):
    need("g++")
    box.write("package/box.cc", "volatile int sink;\ntemplate <class T> struct Box { __attribute__((noinline)) static int fill(T &n)\n"
                                "{ while (n--) sink = sink + 1; return sink; } };\n"
                                "int main() { long n = 20000000; sink = Box<long>::fill(n); return 0; }\n")
    box.workload("./box", "c++ -o box box.cc")
    profile(box)
    assert usual_stack(box, "1-fp", "dwarf") == ["main", "Box<long>::fill(long&)"]
    picture = xml.parse(box.path / "study/flames/pkg/main.1-fp.dwarf.svg")
    assert "Box<long>::fill(long&)" in [text.text for text in picture.iter("{http://www.w3.org/2000/svg}text")]


def test_time_outside_rebuilt_code_gets_a_warning(box):
    box.workload("./prog; head -c 20000000 /dev/zero | sha512sum")
    assert "too little for the result" in profile(box)["text"]
    assert_noted(box.outcome(box.fpab("report", "study")), "little-rebuilt")


def test_a_profile_is_kept_and_leaves_the_samples_alone(box):
    box.suite()
    box.run()
    timed = box.sh("cat study/study.json study/targets/pkg/[ts]*")
    first = box.fpab("profile", "study", *FAST)
    box.sh("rm -r study/flames")
    box.fpab("clean")
    second = box.fpab("profile", "study")
    assert second.stdout == first.stdout
    assert "stored already" in second.stderr
    assert (box.path / "study/flames").exists()
    assert "as in 'fpab profile study suite.yaml'" in box.fpab("profile", "study", "--again", status=2).stderr
    box.fpab("profile", "study", "suite.yaml", "--again", *FAST)
    assert box.sh("cat study/study.json study/targets/pkg/[ts]*") == timed


def test_what_cannot_be_profiled_is_explained(box):
    box.suite()
    box.run()
    for size in ("100", "65536", "8,x"):
        assert "multiples of 8" in box.fpab("profile", "study", "--stack-sample-size", size, status=2).stderr
    assert "perf_event_paranoid" in box.fpab("profile", "study", status=2, prefix=box.refusing("perf_event_open")).stderr
    assert "matches --only" in box.fpab("profile", "study", "--only", "zebra", status=2).stderr
    box.sh("echo >>package/work.c")
    assert "have changed (its source)" in box.fpab("profile", "study", status=2).stderr
    box.fpab("compare", "true", "true", "--pairs", "1", "-o", "ready")
    assert "not made by 'fpab run'" in box.fpab("profile", "ready", status=2).stderr


def test_a_small_lock_limit_gets_a_smaller_ring(box):
    box.drop_privileges()
    box.suite()
    box.run()
    box.fpab("profile", "study", *FAST, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0)))
    assert box.report()["profiles"][0]["variants"][1]["stacks"] > 0


def test_profiling_again_finishes_checksums_that_were_cut_off(box):
    box.sh(f"cp -R {FIXTURES}/studies/format-1 study; rm study/SHA256SUMS")
    box.fpab("profile", "study", "--only", "calls")
    assert "OK" in box.fpab("verify", "study").stdout
