"""A cost that strikes in a few runs is not trimmed away unseen."""

import json
import random

import pytest
from conftest import decided, primary
from synthetic import write_study


def spike(folder, target, factors):
    """`factors` gives both sides' for a round."""
    path = folder / "targets" / target / "samples.jsonl"
    samples = [json.loads(line) for line in path.read_text().splitlines()]
    for sample in samples:
        sample["values"]["cpu_time"] = [round(time * factor) for time, factor in zip(sample["values"]["cpu_time"], factors(sample["round"]))]
    path.write_text("".join(json.dumps(sample) + "\n" for sample in samples))


@pytest.mark.parametrize("factors, total", [((1, 2), 10), ((2, 1), -9.1)], ids=["variant", "baseline"])
def test_a_rare_cost_is_shown_and_nothing_is_kept(box, factors, total):
    write_study(box.path / "study", {"pkg": 0, "other": 0}, pairs=100)
    spike(box.path / "study", "pkg", lambda number: factors if number % 10 == 3 else (1, 1))
    report = box.report()
    result = primary(report)
    assert (result["verdict"], result["reason_code"]) == ("inconclusive", "total-differs")
    assert abs(result["change_pct"]) < 0.3
    assert result["total_pct"] == pytest.approx(total, abs=0.3)
    assert f"{result['total_pct']:+.1f}% in total" in box.fpab("report", "study").stdout
    assert [mean["verdict"] for mean in report["geometric_means"]] == ["inconclusive", "negligible", "inconclusive"]
    assert {name: row["reason_code"] for name, row in decided(box).items()} == {"pkg": "total-differs", "other": "within-budget"}


@pytest.mark.parametrize("strikes", [1, 3])
def test_a_cost_that_strikes_too_seldom_for_a_test_is_still_not_negligible(box, strikes):
    write_study(box.path / "study", {"pkg": 0})
    spike(box.path / "study", "pkg", lambda number: (1, 3) if number < strikes else (1, 1))
    assert (primary(box.report())["verdict"], decided(box)["pkg"]["reason_code"]) == ("inconclusive", "total-differs")


@pytest.mark.parametrize("packages", [1, 8])
def test_the_machines_spikes_seldom_pass_for_one(box, packages):
    draws, alarms = random.Random(packages), 0
    for seed in range(100):
        folder = box.path / f"study{seed}"
        write_study(folder, {f"p{i}": 0 for i in range(packages)}, pairs=80, seed=seed)
        for i in range(packages):
            spike(folder, f"p{i}", lambda _: [1 + draws.expovariate(1) * (draws.random() < 0.08) for _ in "ab"])
        alarms += any(note["code"] == "total-differs" for note in box.report(folder)["notes"])
    assert alarms <= 5


def test_a_precise_typical_run_does_not_stop_a_study_whose_total_is_off(fake):
    fake.workload("layout=0.1 rare=9")
    fake.fpab("run", "suite.yaml", "-o", "study", "--seed", "1")
    assert primary(fake.report())["reason_code"] == "total-differs"
    fake.fpab("verify", "study")


@pytest.mark.parametrize("orders, code", [("waits=0.3 cost=9 paced", "hidden-by-waiting"), ("waits=0.3", None)])
def test_a_cost_that_a_paced_workload_sleeps_off(fake, orders, code):
    fake.workload(f"layout=0.1 {orders}")
    result = primary(fake.run("--schedule", "auto", "--pairs", "20"))
    assert (result["metric"], result["reason_code"], result["verdict"] == "negligible") == ("wall_time", code, not code)


def test_a_cost_is_not_called_hidden_because_the_wall_clock_has_no_interval(fake):
    fake.workload("cost=9")
    result = primary(fake.run("--schedule", "sequential", "--pairs", "2"))
    assert (result["metric"], result["high_pct"]) == ("wall_time", None)
    assert result["change_pct"] > 5
    assert "hidden-by-waiting" not in [note["code"] for note in fake.report()["notes"]]


def test_the_worst_workload_is_the_one_that_is_over(box):
    write_study(box.path / "study", {"pkg": {"effects": {"short": 0, "dear": 9}}})
    path = box.path / "study/targets/pkg/samples.jsonl"
    path.write_text("".join(line for line in path.read_text().splitlines(True) if '"dear"' in line or json.loads(line)["round"] < 2))
    decision = decided(box)["pkg"]
    assert (decision["decision"], decision["worst"]["workload"]) == ("opt-out", "dear")
