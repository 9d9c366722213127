"""Failed system calls, kills and Ctrl-Z lose no finished pair and never become a finding.

`make faults` runs the slower commands, and many more kills.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import BINARY, FIXTURES, QUICK, ROUND, flat, primary, record, wait_until

FAULTY = BINARY.with_name("fpab-faulty")
RUN = ("run", "suite.yaml", "-o", "study", *QUICK, "--pairs", "2")
COMPARE = ("compare", "echo same", "echo same", "-o", "study", "--check-output", *QUICK, "--pairs", "3")


def name_callers(fired):
    call, *addresses = fired.split()
    names = subprocess.run(["addr2line", "-fe", FAULTY, *addresses], text=True, capture_output=True).stdout.splitlines()[::2]
    return f"{call} in {' < '.join(names)}"


def inject_all(box, args, prepare, recover):
    """Runs the command once for each path of a call, and returns how many there were."""
    state = box.write("faults", "\0")
    problems = []
    for count in range(30000):
        shutil.rmtree(box.path / "study", ignore_errors=True)
        prepare()
        with state.open("r+b") as file:
            file.write(b"\0")
        done = subprocess.run([FAULTY, *map(str, args)], cwd=box.path, env={**box.env, "FPAB_FAULTS": str(state)},
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
        fired = state.read_bytes().split(b"\0")[0].decode()
        if not fired:
            assert done.returncode == 0, done.stderr
            break
        try:
            assert done.returncode in (0, 2, 3), done
            assert "Sanitizer" not in done.stderr, done
            assert done.returncode == 0 or done.stderr.strip()
            wait_until(lambda: not box.survivors(), "its processes to end")
            recover()
        except AssertionError as problem:
            problems.append(f"{name_callers(fired)}: {flat(str(problem))[:400]}")
    print(f"\n{count} faults in 'fpab {args[0]}'")
    assert not problems, "\n".join(problems)
    return count


def finish(box, args, target):
    """Goes on without faults. It may refuse to, if the fault hid a fact about the machine or a tool."""
    kept = box.samples(target)
    begun = (box.path / "study/study.json").exists() and not (box.path / "study/.fpab-unfinished").exists()
    if not begun:
        assert not kept
    else:
        assert primary(box.report(), target)["proof"] != "invalid", "the fault was blamed on the package"
    process = box.start(*args, *(["--resume"] if begun else []))
    out, errors = process.communicate(timeout=120)
    samples = box.samples(target)
    assert samples[:len(kept)] == kept
    assert [s["round"] for s in samples] == list(range(len(samples)))
    assert all(value > 0 for sample in samples for value in sample["values"]["cpu_time"])
    if process.returncode == 2 and "changed" in errors:
        return None
    assert process.returncode == 0, errors + out
    box.fpab("verify", "study")
    return box.report()


@pytest.mark.slow
def test_each_call_of_compare_fails_in_turn(box):
    def recover():
        report = finish(box, COMPARE, "compare")
        assert not report or primary(report, "compare")["n"] == 3
    assert inject_all(box, COMPARE, lambda: None, recover) > 50


@pytest.mark.long
def test_each_call_of_a_whole_run_fails_in_turn(box):
    box.suite()

    def recover():
        report = finish(box, RUN, "pkg")
        if not report:
            shutil.rmtree(box.path / "study")
            report = finish(box, RUN, "pkg")
        assert primary(report)["n"] == 2
        assert primary(report)["proof"] == "proven" or "Too many open" in record(report)["proof_reason"]
    assert inject_all(box, RUN, lambda: shutil.rmtree(box.path / "cache", ignore_errors=True), recover) > 200


@pytest.mark.long
def test_each_call_of_a_resumed_run_fails_in_turn(box):
    box.fpab(*COMPARE)
    kept = box.samples("compare")[:1]
    box.sh("""mv study first; cd first; rm SHA256SUMS; sed -i 's/"done"/"measuring"/' targets/*/target.json; truncate -s -400 targets/*/samples.jsonl""")

    def recover():
        assert primary(finish(box, COMPARE, "compare"), "compare")["n"] == 3
        assert box.samples("compare")[:1] == kept
    assert inject_all(box, (*COMPARE, "--resume"), lambda: box.sh("cp -a first study"), recover) > 50


@pytest.mark.parametrize("args", [("merge", FIXTURES / "studies/format-1"), ("import", FIXTURES / "imports/hyperfine.json")], ids=["merge", "import"])
@pytest.mark.slow
def test_a_copy_that_fails_is_never_taken_for_whole(box, args):
    box.fpab(*args, "-o", "whole")
    whole = box.report("whole")["comparisons"]

    def recover():
        check = box.start("verify", "study")
        check.communicate(timeout=60)
        assert check.returncode in (1, 2) or box.report()["comparisons"] == whole
        if check.returncode:
            box.fpab(*args, "-o", "study")
            assert box.report()["comparisons"] == whole
    assert inject_all(box, (*args, "-o", "study"), lambda: None, recover) > 20


@pytest.mark.long
def test_each_call_of_a_profile_fails_in_turn(box):
    box.suite()
    box.fpab(*RUN)
    kept = box.samples()
    box.sh("mv study first")
    args = ("profile", "study", "--rounds", "1", "--instructions", "off")

    def recover():
        box.fpab(*args)
        assert box.samples() == kept
        assert box.report()["profiles"]
        box.fpab("verify", "study")
    assert inject_all(box, args, lambda: box.sh("cp -a first study"), recover) > 100


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


@pytest.mark.parametrize("kills", [pytest.param(8, marks=pytest.mark.slow), pytest.param(100, marks=pytest.mark.long)])
@pytest.mark.parametrize("schedule", ["lockstep", "sequential"])
def test_kills_at_random_moments(box, schedule, kills):
    """The moments depend on the machine. What must hold after each does not."""
    draws = random.Random(1)
    box.workload(f"echo >>{box.path}/runs; ./prog | cat; ./prog")
    args = ("run", "suite.yaml", "-o", "study", *QUICK, "--schedule", schedule, "--pairs", "100000")
    process = box.start(*args)
    wait_until(box.samples, "a first pair")
    kept, unstored = [], []

    def count_unstored():
        return len((box.path / "runs").read_text()) - 2 * len(box.samples())

    for number in range(kills):
        # Most kills wait for a new pair, and the others hit the start.
        if number % 4:
            wait_until(lambda: len(box.samples()) > len(kept) or process.poll() is not None, "another pair")
        time.sleep(draws.uniform(0, 0.15))
        assert process.poll() is None, process.communicate()
        # As pkill would, every third kill takes the runner too.
        for pid in [process.pid] + (children(process.pid)[:1] if number % 3 == 0 else []):
            subprocess.run(["sh", "-c", f"kill -9 {pid}"], capture_output=True)
        process.communicate(timeout=60)
        wait_until(lambda: not box.survivors(), "every process to end")
        samples = box.samples()
        assert samples[:len(kept)] == kept
        assert [s["round"] for s in samples] == list(range(len(samples)))
        kept = samples
        unstored.append(count_unstored())
        process = box.start(*args, "--resume")
    wait_until(lambda: len(box.samples()) > len(kept), "another pair")
    process.terminate()
    process.communicate(timeout=60)
    unstored.append(count_unstored())
    # The first start probes for as long as it needs. Each later one has a traced pair, and may have one cut short.
    assert {later - earlier for earlier, later in zip(unstored, unstored[1:])} <= {0, 1, 2, 3, 4}
    assert "OK" in box.fpab("verify", "study").stdout


@pytest.mark.parametrize("schedule", ["lockstep", "sequential"])
def test_no_workload_outlives_both_fpab_and_its_runner(box, schedule):
    # The first run of each side is traced, and dies with its tracer anyway.
    box.workload(f"./prog; test -e traced || exec touch traced; trap '' HUP; (touch {box.path}/held; sleep 1000) & wait")
    process = box.start("run", "suite.yaml", "-o", "study", *QUICK, "--schedule", schedule)
    wait_until((box.path / "held").exists, "the held round")
    (runner,) = children(process.pid)
    os.kill(process.pid, signal.SIGSTOP)
    os.kill(runner, signal.SIGKILL)
    process.kill()
    process.communicate(timeout=60)
    wait_until(lambda: not box.survivors(), "every process to end")


def test_ctrl_z_tears_no_pair_and_uses_up_no_time(box):
    box.write("hold", "")
    box.write("ended", "")
    box.workload(f"./prog; if [ {ROUND} = 2 ]; then while [ -e $BOX/hold ]; do touch $BOX/held; done; echo >>$BOX/ended; fi")
    started = time.monotonic()
    process = box.start("run", "suite.yaml", "-o", "study", *QUICK, preexec_fn=os.setpgrp)
    wait_until((box.path / "held").exists, "the held round")
    os.killpg(process.pid, signal.SIGTSTP)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    stopped = time.monotonic()
    (box.path / "hold").unlink()
    wait_until(lambda: (box.path / "ended").read_text() == "\n" * 2, "the pair to end while fpab is stopped")
    time.sleep(2)
    awake = stopped - started - time.monotonic()
    os.killpg(process.pid, signal.SIGCONT)
    process.communicate(timeout=120)
    assert process.returncode == 0
    assert primary(box.report())["n"] == 4
    # However slow the machine, no more can have been spent than the time for which fpab was awake.
    assert box.samples()[-1]["spent_ms"] <= 1000 * (awake + time.monotonic())
    box.fpab("verify", "study")


@pytest.mark.slow
def test_a_long_run_keeps_only_its_samples_in_memory(box):
    if "sanitized" in str(BINARY):
        pytest.skip("the sanitizer holds freed memory back, and looks for leaks itself")
    process = box.start("compare", "true", "true", *QUICK, "--pairs", "100000", "-o", "study")
    lines = box.path / "study/targets/compare/samples.jsonl"
    seen = []
    for pairs in (200, 3200):
        wait_until(lambda: lines.exists() and lines.read_text().count("\n") >= pairs, "more pairs")
        status = [Path(f"/proc/{pid}/status").read_text() for pid in (process.pid, children(process.pid)[0])]
        seen.append((lines.read_text().count("\n"), *(int(text.split("RssAnon:")[1].split()[0]) for text in status)))
    process.terminate()
    process.communicate(timeout=60)
    pairs, harness_kib, runner_kib = (after - before for before, after in zip(*seen))
    assert runner_kib < 64
    assert harness_kib * 1024 / pairs < 200 + 32 * len(json.loads(lines.read_text().split("\n")[0])["values"])
