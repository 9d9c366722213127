"""How several fpab processes share the cores and the cache, and what one says while it waits."""

import os
import re
import signal
from pathlib import Path

import pytest
from conftest import QUICK, as_root, need, two_cpus, wait_until

CPUS = sorted(os.sched_getaffinity(0))
ONE_CPU = ("taskset", "-c", str(CPUS[-1]))
# The build counts its steps until it is told to go on. Its child has a session of its own.
BUILD = """setsid sh -c 'echo $$ >>$BOX/pids; until [ -e $BOX/build-on ]; do echo >>$BOX/steps; sleep 0.02; done' &
    wait; make -s"""
HOLD = "touch started; until [ -e go ]; do sleep 0.01; done"


def start_build(box, prefix=()):
    need("taskset", "setsid")
    box.workload("./prog", build=BUILD.replace("$BOX", str(box.path)))
    process = box.start("run", "suite.yaml", *QUICK, "--layouts", "off", "-o", "study", prefix=prefix)
    wait_until((box.path / "steps").exists, "the build")
    return process


def start_measuring(box, command=HOLD, *more):
    process = box.start("compare", command, "true", *QUICK, "--cpus", CPUS[-1], *more)
    wait_until((box.path / "started").exists, "the measurement")
    return process


def builders(box):
    return [int(pid) for pid in (box.path / "pids").read_text().split()]


def is_stopped(pid):
    stat = Path(f"/proc/{pid}/stat").read_text()
    # A shell that has called vfork() waits for its stopped child.
    return stat.rsplit(") ", 1)[1][0] in "TtD"


def steps(box):
    return (box.path / "steps").stat().st_size


def finish(box, *processes):
    box.write("go", "")
    box.write("build-on", "")
    for process in processes:
        _, errors = process.communicate(timeout=300)
        assert process.returncode == 0, errors


def read_until(process, pattern):
    for line in process.stderr:
        if re.search(pattern, line):
            return line
    raise AssertionError(f"it ended without saying {pattern}")


@two_cpus
@pytest.mark.slow
def test_a_build_leaves_a_core_to_a_measurement_and_takes_it_back(box):
    build = start_build(box)
    first = builders(box)[0]

    def has_every_cpu():
        return os.sched_getaffinity(first) == set(CPUS)
    wait_until(has_every_cpu, "the build to have every CPU")
    measurement = start_measuring(box)
    assert all(CPUS[-1] not in os.sched_getaffinity(pid) or is_stopped(pid) for pid in builders(box))
    box.write("go", "")
    measurement.communicate(timeout=120)
    assert measurement.returncode == 0
    wait_until(has_every_cpu, "the build to take the CPU back")
    finish(box, build)


@pytest.mark.slow
def test_on_one_cpu_a_build_pauses_and_goes_on_before_the_next_measurement(box):
    build = start_build(box, ONE_CPU)
    first = start_measuring(box)
    assert is_stopped(builders(box)[0])
    before = steps(box)
    assert "measuring for 0:" in read_until(build, rf"another fpab .*process {first.pid} \(fpab compare\)")
    second = box.start("compare", "wc -c <steps >>seen", "true", *QUICK, "--cpus", CPUS[-1])
    read_until(second, "another fpab")
    assert steps(box) == before
    box.write("go", "")
    second.communicate(timeout=300)
    assert int((box.path / "seen").read_text().split()[0]) > before
    finish(box, first, build)


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_paused_build_ends_with_its_fpab(box, number):
    build = start_build(box, ONE_CPU)
    measurement = start_measuring(box)
    paused = builders(box)[0]
    build.send_signal(number)
    build.communicate(timeout=120)
    wait_until(lambda: not Path(f"/proc/{paused}").exists(), "the paused build to end")
    finish(box, measurement)


@pytest.mark.slow
def test_a_paused_build_goes_on_when_the_measurement_is_killed(box):
    build = start_build(box, ONE_CPU)
    measurement = start_measuring(box)
    before = steps(box)
    measurement.kill()
    measurement.communicate(timeout=120)
    wait_until(lambda: steps(box) > before, "the build to go on")
    finish(box, build)


@as_root
@pytest.mark.slow
def test_a_build_gives_way_to_another_user_who_learns_no_arguments(box):
    build = start_build(box, ONE_CPU)
    measurement = start_measuring(box, f"{HOLD} # hunter2")
    box.drop_privileges()
    other = box.start("compare", "touch other", "true", *QUICK, "--cpus", CPUS[-1])
    line = read_until(other, rf"process {measurement.pid} \(fpab compare, user root\), measuring")
    assert "hunter2" not in line
    box.write("go", "")
    other.communicate(timeout=300)
    assert other.returncode == 0
    finish(box, measurement, build)


@pytest.mark.slow
def test_a_wait_is_repeated_in_a_log_and_a_suspended_waiter_holds_up_nobody(box):
    first = start_measuring(box)
    second = box.start("compare", "true", "true", *QUICK, "--cpus", CPUS[-1])
    assert read_until(second, f"process {first.pid} ").endswith("waiting for it\n")
    assert re.search(r"measuring for \d+:\d\d.*; waited \d+:\d\d$", read_until(second, f"process {first.pid} "))
    second.send_signal(signal.SIGSTOP)
    finish(box, first)
    box.fpab("compare", "true", "true", *QUICK, "--cpus", CPUS[-1])
    second.send_signal(signal.SIGCONT)
    finish(box, second)


@pytest.mark.slow
def test_a_wait_for_the_cache_names_the_other_fpab(box):
    box.write("bin/curl", f"#!/bin/sh\ncd $BOX; {HOLD}; exit 1\n").chmod(0o755)
    box.env["PATH"] = f"{box.path}/bin:{box.env['PATH']}"
    box.suite({"source": {"archive": f"file://{box.path}/none.tar", "sha256": "0" * 64}})
    first = box.start("run", "suite.yaml", "-o", "first")
    wait_until((box.path / "started").exists, "the download")
    second = box.start("run", "suite.yaml", "-o", "second")
    assert f"downloading this source: process {first.pid} (fpab run)" in read_until(second, "another fpab")
    box.write("go", "")
    for process in (first, second):
        process.communicate(timeout=120)


@pytest.mark.slow
def test_a_build_that_is_made_again_outside_the_queue_gives_way_too(box):
    """A build that fails after it has installed a program outside its folders gets a second try."""
    script = f"""echo >>$BOX/tries; case $(wc -l <$BOX/tries) in
        1) make -s; cp prog $BOX/installed; false;; 2) make -s;; *) {BUILD};; esac"""
    box.workload("./prog", build=script.replace("$BOX", str(box.path)))
    build = box.start("run", "suite.yaml", *QUICK, "--layouts", "off", "-o", "study", prefix=ONE_CPU)
    wait_until((box.path / "steps").exists, "the second try")
    measurement = start_measuring(box)
    assert is_stopped(builders(box)[0])
    finish(box, measurement, build)
