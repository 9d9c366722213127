"""Several pairs at once."""

import os
import signal
from pathlib import Path

import pytest
from conftest import QUICK, assert_noted, flat, need_namespaces, primary, record, wait_until

RUN = ("run", "suite.yaml", "-o", "study", "--seed", "1")
CORES = {Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text() for cpu in os.sched_getaffinity(0)}
two_cores = pytest.mark.skipif(len(CORES) < 2, reason="a second lane needs a second core")
# The pilot judges lanes by the primary metric, and this one does not depend on the machine's load.
STEADY = {"report": {"file": "result", "regex": "([0-9]+)", "unit": "x", "better": "lower"}}


def lanes(report):
    return primary(report)["lanes"], record(report)["lanes_reason_note"]["code"]


def timeline(fake, machine, *flags):
    """What the fake machine did: (kind, start, end, CPUs)."""
    fake.env.update(FPAB_FAKE=machine, FPAB_FAKE_LOG=str(fake.path / "log"))
    fake.fpab(*RUN, *flags)
    spans = []
    for kind, start, end, cpus in map(str.split, (fake.path / "log").read_text().splitlines()):
        ranges = [[int(cpu) for cpu in part.split("-")] for part in cpus.split(",")]
        spans.append((kind, float(start), float(end), {cpu for part in ranges for cpu in range(part[0], part[-1] + 1)}))
    return spans


def at_once(spans):
    together = {}
    for span in spans:
        if span[2] > span[1]:
            together.setdefault(span[1], []).append(span)
    return [together[start] for start in sorted(together)]


def without_times(samples):
    """A turn is chosen when its pair starts, which is earlier where there are more lanes."""
    return [{**sample, "spent_ms": 0, "turn_us": 0} for sample in samples]


@pytest.mark.parametrize("keys", [{}, {"pairs_per_layout": 2}], ids=["fresh layouts", "reused layouts"])
def test_lanes_give_the_samples_of_one_lane_sooner(fake, keys):
    fake.workload("fake cost=2 layout=2", **keys)
    for count in (1, 3):
        fake.fpab(*RUN, "--precision", "0.5", "--time-limit", "1h", "--lanes", count, "-o", count)
        fake.fpab("verify", count)
    one, three = fake.samples(study="1"), fake.samples(study="3")
    assert len(one) > 100
    assert without_times(one) == without_times(three)
    assert 2.5 < one[-1]["spent_ms"] / three[-1]["spent_ms"] <= 3
    assert lanes(fake.report("3")) == (3, "lanes-sound")
    assert primary(fake.report("1"))["lanes"] == 1


def test_64_cores_are_busy_and_no_link_runs_beside_a_pair(fake):
    fake.workload("fake ms=1000", "fake relink_s=0.3")
    spans = timeline(fake, "cpus=128 threads=2", "--lanes", "auto", "--pairs", "3200")
    assert lanes(fake.report()) == (64, "lanes-sound")
    end_s = 0
    for step in at_once(spans):
        cpus = [cpu for span in step for cpu in span[3]]
        assert len({cpu // 2 for cpu in cpus}) == len(cpus)
        assert len({span[0] for span in step}) == 1
        assert step[0][1] >= end_s - 1e-5
        end_s = max(span[2] for span in step)
    assert sum((end - start) * len(cpus) for _, start, end, cpus in spans) > 0.8 * 64 * end_s


def test_by_default_no_core_waits_for_another(fake):
    fake.workload("fake layout=10")
    spans = timeline(fake, "cpus=8", "--pairs", "1000")
    assert lanes(fake.report()) == (8, "lanes-sound")
    assert [sample["layout"] for sample in fake.samples()] == list(range(1, 1001))
    assert sum(end - start for kind, start, end, _ in spans if kind == "run") > 0.9 * 8 * max(span[2] for span in spans)


def test_listed_cpus_are_one_lane_by_default(fake):
    fake.suite()
    spans = timeline(fake, "cpus=8", "--cpus", "2-5", "--pairs", "4")
    assert {frozenset(span[3]) for span in spans if span[0] == "run"} == {frozenset({2, 3, 4, 5})}


@pytest.mark.parametrize("flags,lanes_left", [((), 1), (("--lanes", "8"), 8)], ids=["automatic", "asked for"])
def test_automatic_lanes_give_their_cores_to_another_fpab_that_waits(fake, flags, lanes_left):
    fake.suite()
    spans = timeline(fake, "cpus=8 wanted=5", "--pairs", "400", *flags)
    assert len({cpu for kind, start, _, cpus in spans if kind == "run" and start < 5 for cpu in cpus}) == 8
    assert len({cpu for kind, start, _, cpus in spans if kind == "run" and start > 5.5 for cpu in cpus}) == lanes_left
    assert primary(fake.report())["n"] == 400
    fake.fpab("verify", "study")


def test_automatic_lanes_make_room_for_busy_processes(fake):
    fake.workload("fake rivals=3")
    spans = timeline(fake, "cpus=4", "--pairs", "400", "--schedule", "lockstep")
    assert len({cpu for kind, start, _, cpus in spans if kind == "run" and start < 2 for cpu in cpus}) == 4
    assert len({cpu for kind, start, _, cpus in spans if kind == "run" and 15 < start < 25 for cpu in cpus}) == 1


def test_the_last_pairs_of_a_long_command_are_not_waited_for(fake):
    fake.workload("fake ms=10000 layout=0.1")
    fake.env["FPAB_FAKE"] = "cpus=2"
    fake.fpab(*RUN, "--precision", "1")
    phases = fake.report()["phases"]
    assert primary(fake.report())["n"] == 16
    # The trace, a sequential pair and one in lockstep, and then the other 15 in two lanes.
    assert sum(phases.values()) == pytest.approx(20 * (3 + 8), rel=0.01)


def test_the_pilots_pairs_are_kept_although_they_took_all_the_time(fake):
    fake.workload("fake ms=10000")
    fake.env["FPAB_FAKE"] = "cpus=4"
    fake.fpab(*RUN, "--time-limit", "60")
    assert (primary(fake.report())["n"], record(fake.report())["stopped_by"]) == (5, "time")
    fake.fpab("verify", "study")


@pytest.mark.parametrize("flags,slow_pairs", [(("--time-limit", "100"), range(3, 12)), ((), range(16, 23))], ids=["given", "default"])
def test_a_goal_keeps_its_time_limit_beside_a_workload_with_many_lanes(fake, flags, slow_pairs):
    fake.suite({"workloads": [{"name": "quick", "run": "fake"}, {"name": "slow", "run": "fake ms=10000 shares"}]})
    fake.env["FPAB_FAKE"] = "cpus=64"
    fake.fpab(*RUN, "--precision", "0.001", "--precision-of", "packages", *flags)
    assert sum(sample["workload"] == "slow" for sample in fake.samples()) in slow_pairs
    fake.fpab("verify", "study")


@two_cores
@pytest.mark.one_layout
def test_a_report_in_a_file_has_lanes_although_the_output_changes(box):
    need_namespaces()
    box.workload("./prog >/dev/null; echo 7 >result; echo process $$", **STEADY)
    assert lanes(box.run("--lanes", "2")) == (2, "lanes-sound")


def test_cores_that_no_lane_uses_are_given_up(fake):
    fake.workload("fake shares", "fake logs_claim")
    spans = timeline(fake, "cpus=8", "--pairs", "16")
    assert [cpus for kind, _, _, cpus in spans if kind == "claim"][-1] == {7}


def test_each_workload_gets_as_many_lanes_as_it_has_room_for(fake):
    fake.suite({"workloads": [{"name": "plain", "run": "fake"}, {"name": "threads", "run": "fake", "cpus": 3},
                              {"name": "server", "server": "fake", "run": "fake"}, {"name": "alone", "run": "fake jostles"}]})
    spans = timeline(fake, "cpus=8", "--lanes", "auto", "--pairs", "16")
    assert [(c["lanes"], c["n"]) for c in fake.report()["comparisons"] if c["primary"]] == [(8, 16), (2, 16), (4, 16), (1, 16)]
    for step in at_once(spans):
        assert sum(len(span[3]) for span in step) == len(set().union(*(span[3] for span in step)))
    fake.fpab("verify", "study")


@pytest.mark.parametrize("machine,build,orders,code,naming", [
    ("", "fake", "crowd=15", "lanes-disturb", "+16%"),
    ("", "fake", "jostles", "lanes-clash", ""),
    ("", "fake", "rss_kib=300000", "lanes-no-memory", ""),
    ("free=1", "fake", "", "lanes-no-cores", ""),
    ("", "fake no_copies", "", "lanes-failed", "the disk is full"),
], ids=lambda value: value if "-" in value else "")
def test_it_keeps_to_one_lane_and_says_why(fake, machine, build, orders, code, naming):
    fake.workload(f"fake layout=0 {orders}", build)
    fake.env["FPAB_FAKE"] = machine
    report = fake.run("--lanes", "2")
    assert lanes(report) == (1, code)
    assert_noted(report, "one-lane", code, naming)
    assert [sample["values"]["cpu_time"] for sample in fake.samples()] == [[1e8, 1e8]] * 4


def test_the_listed_cpus_are_divided_among_the_lanes(fake):
    fake.suite()
    spans = timeline(fake, "cpus=8", "--lanes", "2", "--cpus", "2-5", "--pairs", "4")
    assert {frozenset(span[3]) for span in spans if span[0] == "run"} == {frozenset({2, 3}), frozenset({4, 5})}


@pytest.mark.parametrize("value,message", [("3", "3 lanes need a core each, and 2 are at hand"), ("0", "auto or a number"), ("many", "auto or a number")])
def test_lanes_that_cannot_be_had_are_refused(fake, value, message):
    fake.suite()
    fake.env["FPAB_FAKE"] = "cpus=4 threads=2"
    assert message in flat(fake.fpab(*RUN, "--lanes", value, status=2).stderr)
    assert not (fake.path / "study").exists()


@pytest.mark.parametrize("job", [4, 9, 30])
def test_a_killed_study_resumes_in_its_lanes(fake, job):
    fake.suite()
    flags = ("--pairs", "40", "--schedule", "lockstep", "--lanes", "4")
    fake.fpab(*RUN, *flags, "-o", "whole")
    fake.killed(job, *RUN, *flags)
    fake.fpab("run", "suite.yaml", "-o", "study", "--resume")
    assert without_times(fake.samples()) == without_times(fake.samples(study="whole"))
    assert lanes(fake.report()) == (4, "lanes-sound")


@two_cores
@pytest.mark.sanitized
def test_each_lane_has_its_own_cpu_files_and_layout_under_the_usual_paths(box):
    need_namespaces()
    box.workload("mkdir $BUILD/busy; cat made >/dev/null; rm -f places; ./prog places; rmdir busy; echo 7 >result; "
                 "echo $BUILD $(stat -c %i .) $(grep Cpus_allowed_list /proc/self/status | cut -f2) $(id -u) $(cat places) >>$BOX/log",
                 setup="echo once >made; echo >>$BOX/setups", **STEADY)
    box.drop_privileges()
    report = box.run("--lanes", "2")
    assert (primary(report)["proof"], primary(report)["layouts"]) == ("proven", 4)
    assert lanes(report) == (2, "lanes-sound")
    assert (box.path / "setups").read_text() == "\n\n"
    runs = [line.split(maxsplit=4) for line in (box.path / "log").read_text().splitlines()]
    assert len({run[0] for run in runs}) == 2
    assert len({run[3] for run in runs}) == 1
    assert len({run[1] for run in runs}) == len({tuple(run[:3]) for run in runs}) == 4
    assert len({run[2] for run in runs}) == 2
    assert len({(run[0], run[4]) for run in runs[-8:]}) == 8
    assert not list(box.path.glob("cache/fpab/builds/*.aside"))


@two_cores
@pytest.mark.one_layout
def test_where_namespaces_are_refused_one_lane_does_it(box):
    box.suite()
    report = box.run("--lanes", "2", prefix=box.refusing("unshare"))
    assert lanes(report) == (1, "lanes-no-namespace")
    assert_noted(report, "one-lane", "lanes-no-namespace")
    assert primary(report)["n"] == 4


@two_cores
@pytest.mark.one_layout
def test_a_file_that_lanes_would_share_keeps_it_to_one(box):
    box.workload("./prog; cat $BOX/state >/dev/null; echo $$ >>$BOX/state; echo 7 >result", setup="touch $BOX/state", **STEADY)
    report = box.run("--lanes", "2")
    assert lanes(report) == (1, "lanes-share-file")
    assert primary(report)["proof"] == "proven"


@two_cores
def test_a_killed_harness_takes_all_lanes_along(box):
    stay = f"sh -c 'test $(grep Cpus_allowed_list /proc/self/status | cut -f2) = {max(os.sched_getaffinity(0))} || {{ touch second; sleep 999; }}'"
    process = box.start("compare", stay, stay, *QUICK, "--lanes", "2")
    wait_until(lambda: (box.path / "second").exists() or process.poll() is not None, "the second lane")
    process.send_signal(signal.SIGKILL)
    process.communicate(timeout=60)
    assert (box.path / "second").exists()
    wait_until(lambda: not box.survivors(), "all to be killed")
