"""The default time limit follows the command, and one that the user gives is kept."""

import re

import pytest
from conftest import assert_noted, flat, primary, record

SLOW = "fake ms=10000 layout=3"
RUN = ("run", "suite.yaml", "-o", "study", "--seed", 1)


@pytest.mark.parametrize("flags", [(), ("--layouts", "off"), ("--precision-of", "packages"), ("--lanes", 2)], ids=str)
def test_a_long_command_gets_twenty_units_by_default(fake, flags):
    fake.workload(f"{SLOW} noise=3")
    fake.fpab(*RUN, *flags)
    report = fake.report()
    assert record(report)["stopped_by"] == "time"
    # A goal is reviewed only when each of the four lanes has had a pair.
    assert 20 <= primary(report)["n"] <= (23 if "packages" in flags else 20)
    assert primary(report)["low_pct"] < primary(report)["high_pct"]
    fake.fpab("verify", "study")


def test_so_do_ready_commands(fake):
    fake.fpab("compare", "a ms=10000 noise=3", "b ms=10000 noise=3", "-o", "study", "--seed", 1)
    assert primary(fake.report(), "compare")["n"] == 20


def test_a_resumed_study_and_a_replicate_keep_the_default(fake):
    fake.workload(SLOW)
    fake.killed(15, *RUN)
    fake.fpab(*RUN, "--resume")
    fake.fpab("replicate", "study", "-o", "again", "-y", "--seed", 2)
    assert [primary(fake.report(study))["n"] for study in ("study", "again")] == [20, 20]


@pytest.mark.parametrize("flag", ["--time-limit", "--total-time"])
def test_a_given_limit_that_leaves_no_interval_is_a_failure(fake, flag):
    fake.workload(SLOW)
    report = fake.outcome(fake.fpab(*RUN, flag, 30, "--lanes", 1, status=3))
    assert primary(report)["low_pct"] is None
    assert_noted(report, "no-interval", naming=flag)
    fake.fpab("verify", "study")


def test_too_few_pairs_that_were_asked_for_get_only_the_note(fake):
    fake.workload(SLOW)
    assert_noted(fake.run("--pairs", 2), "no-interval", naming="--pairs")


@pytest.mark.parametrize("orders,flags,said", [
    ("ms=10000", ("--lanes", 2), "about 10 s. Expect 2 to 4 min of measuring."),
    ("ms=100", (), "about 0.10 s. Expect under a minute of measuring."),
    ("ms=1000", ("--pairs", 100, "--lanes", 1), "Expect 3 to 4 min of measuring."),
    ("ms=10000", ("--time-limit", 30, "--lanes", 1), "too little for an interval"),
])
def test_it_says_at_the_start_how_long_it_will_take(fake, orders, flags, said):
    """The study is killed at the first job after the trace."""
    fake.workload(f"fake {orders} layout=0")
    assert said in flat(fake.killed(2, *RUN, *flags).stderr)


def test_the_forecast_is_for_the_whole_suite_and_is_corrected_for_a_slow_workload(fake):
    fake.suite({"workloads": [{"name": name, "run": f"fake ms={ms} layout=0"}
                              for name, ms in (("a", 100), ("b", 100), ("c", 30000))]})
    said = re.findall(r"pkg/(\w): One run takes [^E]*Expect (.*?) of measuring in all",
                      flat(fake.fpab(*RUN, "--lanes", 1).stderr))
    assert said == [("a", "up to 3 min"), ("c", "16 to 25 min")]
