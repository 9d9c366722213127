"""No finished pair is lost, and a study is never overwritten or mixed."""

import json
import os
import resource
import signal

import pytest
from conftest import QUICK, ROUND, codes, flat, primary, wait_until

# The fifth pair does not end while the file `hold` exists.
HELD = f"./prog; while [ {ROUND} = 4 ] && [ -e $BOX/hold ]; do touch $BOX/held; done"
RUN = ("run", "suite.yaml", "-o", "study", *QUICK, "--pairs", "12")


def start_and_hold(box):
    box.write("hold", "")
    box.workload(HELD)
    process = box.start(*RUN, start_new_session=True)
    wait_until((box.path / "held").exists, "the held round")
    return process


def interrupt(box, number=signal.SIGKILL):
    process = start_and_hold(box)
    os.killpg(process.pid, number)
    _, errors = process.communicate(timeout=60)
    assert process.returncode == -number
    wait_until(lambda: not box.survivors(), "the workloads to be killed")
    (box.path / "hold").unlink()
    return errors


def assert_resumes(box):
    before = box.samples()
    box.fpab("run", "suite.yaml", "-o", "study", "--resume")
    after = box.samples()
    assert after[:len(before)] == before
    assert [s["round"] for s in after] == list(range(12))
    assert [s["layout"] for s in after] == list(range(1, 13))
    assert primary(box.report())["n"] == 12


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.sweep
def test_a_stopped_run_keeps_its_pairs_and_resumes(box, number):
    errors = interrupt(box, number)
    assert ("--resume" in errors) == (number != signal.SIGKILL)
    assert primary(box.report())["n"] == 4
    assert "unfinished" in codes(box.report())
    assert_resumes(box)


def test_a_killed_runner_leaves_nothing_behind(box):
    process = start_and_hold(box)
    box.sh(f"kill -9 $(cat /proc/{process.pid}/task/*/children)")
    assert "has died" in process.communicate(timeout=60)[1]
    assert process.returncode == 3


def test_a_kill_during_the_build_ends_the_build(box):
    box.workload("./prog", f"touch {box.path}/building; setsid sleep 999 & sleep 999")
    process = box.start(*RUN)
    wait_until((box.path / "building").exists, "the build")
    process.kill()
    process.communicate(timeout=60)
    wait_until(lambda: not box.survivors(), "the build to be killed")


@pytest.mark.slow
def test_a_torn_last_line_is_dropped_and_the_cache_may_be_gone(box):
    interrupt(box)
    box.sh("""printf '{"workload":"main","rou' >>study/targets/pkg/samples.jsonl""")
    assert primary(box.report())["n"] == 4
    box.fpab("clean")
    assert_resumes(box)


@pytest.mark.sanitized
def test_a_full_disk_loses_no_finished_pair(box):
    args = ("compare", "true", "true", *QUICK, "--pairs", "100", "-o", "study")
    done = box.fpab(*args, status=3, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (16000, 16000)))
    assert "cannot write" in done.stderr
    assert "--resume" in done.stderr
    kept = box.samples("compare")
    assert 5 < len(kept) < 100
    assert primary(box.report(), "compare")["n"] == len(kept)
    box.fpab(*args, "--resume")
    assert box.samples("compare")[:len(kept)] == kept
    assert len(box.samples("compare")) == 100


def test_resume_refuses_a_build_that_has_changed(box):
    interrupt(box)
    before = box.sh("cat study/study.json study/targets/*/*")
    for change, undo, what in [("echo >>package/work.c", "truncate -s -1 package/work.c", "its source"),
                               ("sed -i 's/make -s/make/' suite.yaml", ":", "its build script")]:
        box.sh(change)
        assert f"builds of 'pkg' have changed ({what}" in flat(box.fpab("run", "suite.yaml", "-o", "study", "--resume", status=2).stderr)
        assert box.sh("cat study/study.json study/targets/*/*") == before
        box.sh(undo)


def test_a_study_in_use_is_left_alone(box):
    process = start_and_hold(box)
    assert "another fpab is writing" in box.fpab(*RUN, "--resume", status=2).stderr
    assert "another fpab is using" in box.fpab("clean", status=2).stderr
    (box.path / "hold").unlink()
    process.communicate(timeout=120)
    assert process.returncode == 0


def test_nothing_is_ever_overwritten(fake):
    fake.suite()
    fake.run()
    before = fake.samples()
    assert "never overwrites" in fake.fpab(*RUN, status=2).stderr
    assert fake.samples() == before
    assert "is not empty" in fake.fpab("run", "suite.yaml", "-o", "package", status=2).stderr


def test_the_printed_result_is_the_report_and_needs_no_cache(box):
    box.suite()
    printed = box.fpab(*RUN).stdout
    box.sh("rm -r cache package; mv study moved")
    assert box.fpab("report", "moved").stdout == printed
    assert "$BUILD/prog" in box.fpab("report", "moved", "--details").stdout
    assert str(box.path) not in box.sh("cat moved/study.json moved/targets/*/*")


@pytest.mark.parametrize("damage,message", [
    ("sed -i 2d targets/compare/samples.jsonl", "samples.jsonl:2: expected round 1"),
    ("sed -i '3s/^/x/' targets/compare/samples.jsonl", "samples.jsonl:3: not valid JSON"),
    ("""sed -i 's/"order":.[01],[01]./"order":[1,1]/' targets/compare/samples.jsonl""", "'order' must name"),
    ("""sed -i 's/"format":.1/"format": 99/' study.json""", "use a newer fpab"),
    ("""sed -i 's/"compare"/"..\\/x"/' study.json""", "is not a target's name"),
    ("rm study.json", "is not a study"),
])
def test_a_damaged_study_is_refused_with_the_place(fake, damage, message):
    fake.fpab("compare", "true", "true", *QUICK, "-o", "study")
    fake.sh(f"cd study; {damage}")
    assert message in fake.fpab("report", "study", status=2).stderr


def test_samples_read_the_same_however_their_json_is_spaced(fake):
    fake.suite()
    report = fake.run()
    fake.write("study/targets/pkg/samples.jsonl", "".join(json.dumps(sample) + "\n" for sample in fake.samples()))
    assert fake.report()["comparisons"] == report["comparisons"]
