"""Machines that mix kinds of core, and cgroups with a CPU quota."""

import json

import pytest
from conftest import assert_failed, assert_noted, flat, primary, record
from synthetic import processor, write_study

RUN = ("run", "suite.yaml", "-o", "study", "--pairs", "8")
MIXED = "model=7 cpus=8 slow=5"
KINDS = "performance: CPU 0-2; efficiency: CPU 3-7"


def cpus_used(fake, machine, *args, status=0):
    """The CPUs on which the command ran its workloads."""
    log = fake.write("log", "")
    fake.env.update(FPAB_FAKE=machine, FPAB_FAKE_LOG=str(log))
    fake.fpab(*args, status=status)
    return {line.split()[3] for line in log.read_text().splitlines() if line.startswith("run ")}


@pytest.mark.parametrize("allowed,flags,cpus,kind", [
    ("", ["--lanes", "auto"], {"0", "1", "2"}, "performance"),
    ("from=2", ["--lanes", "auto"], {"2"}, "performance"),
    ("from=6", ["--lanes", "auto"], {"6", "7"}, "efficiency"),
    ("", ["--cpus", "4"], {"4"}, "efficiency"),
])
def test_a_study_keeps_to_the_fastest_kind_at_hand_and_names_it(fake, allowed, flags, cpus, kind):
    fake.suite()
    assert cpus_used(fake, f"{MIXED} {allowed}", *RUN, *flags) == cpus
    assert fake.report()["machine"]["core_kind"] == kind
    for form in ("--details", "--format=md", "--format=html"):
        assert f"model 7 {kind} core" in flat(fake.fpab("report", "study", form).stdout)


def test_a_uniform_machine_has_no_kind(fake):
    fake.suite()
    assert fake.run()["machine"]["core_kind"] is None


@pytest.mark.parametrize("keys,flags,message", [
    ({}, ["--cpus", "2-3"], "mixes kinds"),
    ({}, ["--lanes", "4"], "3 are at hand"),
    ({"cpus": 4}, [], "the 3 at hand"),
])
def test_what_would_mix_kinds_is_refused_with_their_cpus(fake, keys, flags, message):
    fake.workload("fake", **keys)
    fake.env["FPAB_FAKE"] = MIXED
    refusal = flat(fake.fpab(*RUN, *flags, status=2).stderr)
    assert message in refusal
    assert KINDS in refusal
    assert not (fake.path / "study").exists()
    fake.fpab(*RUN, *flags, "--cpus", "4-7")


def test_a_resumed_study_keeps_its_kind_although_a_faster_is_at_hand(fake):
    fake.suite()
    cpus_used(fake, f"{MIXED} from=6 stop=9 signal=9", *RUN, status=-9)
    assert cpus_used(fake, MIXED, *RUN, "--resume") == {"6", "7"}


def test_a_study_is_not_resumed_on_another_kind(fake):
    fake.suite()
    cpus_used(fake, f"{MIXED} stop=9 signal=9", *RUN, status=-9)
    assert cpus_used(fake, f"{MIXED} from=6", *RUN, "--resume", status=2) == set()


def write_nights(box):
    """The last nights are on the other kind of core, where the cost is higher."""
    for day in range(1, 13):
        kind, cost = ("performance", 1) if day <= 6 else ("efficiency", 4)
        write_study(box.path / f"nights/{day:02}", {"pkg": cost}, seed=day,
                    started=f"2026-01-{day:02}T00:00:00Z", machine={**processor(7), "core_kind": kind})


def test_kinds_are_pooled_and_weighed_as_two_processors(box):
    write_nights(box)
    slow, fast = (f"x86_64 Acme family 1 model 7 {kind} core" for kind in ("efficiency", "performance"))
    assert [each["processor"] for each in primary(box.report("nights"))["processors"]] == [slow, fast]
    for weight, expected in [(5, "keep"), (95, "opt-out")]:
        box.write("policy.yaml", f"combine: weights\nweights: {{{slow}: {weight}, {fast}: {100 - weight}}}")
        done = box.fpab("decide", "nights", "--policy", "policy.yaml", "--format", "json")
        assert json.loads(done.stdout)["decisions"][0]["decision"] == expected


def test_a_move_to_another_kind_is_no_regression(box):
    write_nights(box)
    trend = json.loads(box.fpab("trend", "nights", "--gate", "--format", "json").stdout)
    assert trend["events"] == []
    assert "efficiency core" in flat(box.fpab("trend", "nights").stdout)


@pytest.mark.parametrize("quota,keys,lanes", [(3.5, {}, 3), (5, {"cpus": 2}, 2), (4, {"server": "fake"}, 2)])
def test_lanes_stay_within_the_quota(fake, quota, keys, lanes):
    fake.workload("fake", **keys)
    fake.env["FPAB_FAKE"] = f"cpus=16 quota={quota}"
    assert primary(fake.run("--lanes", "auto"))["lanes"] == lanes


def test_a_quota_below_two_cpus_allows_one_lane(fake):
    fake.suite()
    fake.env["FPAB_FAKE"] = "quota=1.5"
    assert "CPU quota is 1.5" in flat(fake.fpab(*RUN, "--lanes", "2", status=2).stderr)
    assert primary(fake.run("--lanes", "auto"))["lanes"] == 1


@pytest.mark.parametrize("quota,orders,schedule,metric", [
    (0.5, "", "lockstep", "cpu_time"),
    (0.5, "clashes", "sequential", "cpu_time"),
    (1, "clashes", "sequential", "wall_time"),
])
def test_a_busy_workload_that_can_be_throttled_is_judged_by_cpu_time(fake, quota, orders, schedule, metric):
    fake.workload(f"fake {orders}")
    fake.env["FPAB_FAKE"] = f"quota={quota}"
    result = primary(fake.run("--schedule", "auto"))
    assert (result["schedule"], result["metric"]) == (schedule, metric)


@pytest.mark.parametrize("quota,orders,keys", [
    (0.5, "waits=0.5", {}),
    (2, "", {"cpus": 3, "metric": "wall_time"}),
    (1, "", {"server": "fake", "metric": "wall_time"}),
    (0.5, "says=5", {"report": {"regex": "([0-9]+)", "unit": "x", "better": "lower"}}),
])
def test_a_time_that_throttling_would_distort_gives_no_figure(fake, quota, orders, keys):
    fake.workload(f"fake {orders}", **keys)
    fake.env["FPAB_FAKE"] = f"quota={quota}"
    assert_failed(fake.run("--schedule", "auto", status=3), "cpu-throttled", quota=str(quota))


def test_wall_times_go_on_only_once_a_new_quota_is_lifted(fake):
    fake.workload("fake", metric="wall_time")
    fake.killed(7, *RUN, "--lanes", "1")
    before = fake.samples()
    assert before
    fake.env["FPAB_FAKE"] = "quota=0.5"
    fake.fpab(*RUN, "--resume", status=3)
    assert record(fake.report())["failure_note"]["code"] == "cpu-throttled"
    assert fake.samples() == before
    del fake.env["FPAB_FAKE"]
    fake.fpab(*RUN, "--resume")
    assert primary(fake.report())["n"] == 8


@pytest.mark.parametrize("quota,blamed", [(0.5, False), (1, True)])
def test_throttling_is_not_blamed_on_other_processes(fake, quota, blamed):
    fake.workload("fake rivals=1")
    fake.env["FPAB_FAKE"] = f"quota={quota}"
    assert ("cpu-shared" in [note["code"] for note in record(fake.run())["warnings_note"]]) == blamed
