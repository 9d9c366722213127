"""The speed gauge, and what it says about a cost."""

import pytest
from conftest import assert_noted, codes, primary


@pytest.mark.one_layout
@pytest.mark.parametrize("schedule", ["lockstep", "sequential"])
def test_each_run_has_a_reading_that_is_no_metric(box, schedule):
    box.suite()
    report = box.run("--schedule", schedule)
    assert all(len(line["gauge_ns"]) == 2 and min(line["gauge_ns"]) > 0 for line in box.samples())
    assert not any("gauge" in row["metric"] for row in report["comparisons"])


def test_a_cost_that_depends_on_the_host_is_named(fake):
    fake.workload("prog cost=5 busy=2.5 layout=0.5")
    report = fake.run("--pairs", 80)
    host = primary(report)["host"]
    assert (host["depends"], host["slowdown_pct"]) == (True, pytest.approx(30))
    assert [host[state]["change_pct"] for state in ("quiet", "busy")] == pytest.approx([5, 2.5], abs=0.4)
    assert_noted(report, "depends-on-host")
    assert "depends-on-host" in {threat["code"] for threat in report["threats"]}


def test_a_host_that_varies_is_not_enough(fake):
    fake.suite(*({"name": f"p{i}", "workloads": [{"name": "main", "run": "prog cost=3 busy=3"}]} for i in range(20)))
    report = fake.run("--pairs", 40)
    assert {row["host"]["depends"] for row in report["comparisons"] if row["primary"]} == {False}
    assert "depends-on-host" not in codes(report)


def test_a_steady_host_says_nothing(fake):
    fake.workload("prog cost=3")
    assert primary(fake.run("--pairs", 40))["host"] is None


def test_a_bad_reading_is_refused(fake):
    fake.suite()
    fake.run()
    fake.sh(r"""sed -i '3s/"gauge_ns":\[/&1,/' study/targets/pkg/samples.jsonl""")
    assert "'gauge_ns' needs one count for each variant" in fake.fpab("report", "study", status=2).stderr
