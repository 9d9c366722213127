"""Little time in rebuilt code scales the bound for keeping, and the zone applies by default."""

import pytest
from conftest import decided
from synthetic import workload, write_replicates, write_study


def diluted(effect, rebuilt_pct, other_pct=0, **keys):
    """A package with that share of its time in rebuilt code, and one other file with `other_pct`."""
    holders = [{"path": "$BUILD/prog", "provenance": "rebuilt", "samples": 10 * rebuilt_pct},
               {"path": "/usr/bin/other", "provenance": "elsewhere", "samples": 10 * other_pct}]
    side = {"command": "./prog", "objects": [{"path": "$BUILD/prog", "rebuilt": True, "census": {"framed": 1}}],
            "time": {"frequency": 10000, "cpu_s": 0.1, "holders": holders}}
    records = [{**workload("main", 2, **keys), "sides": [side] * 2}]
    return {"effects": {"main": effect}, "target": {"workloads": records}}


def decide(box, package, policy="budget: 2", **options):
    write_study(box.path / "study", {"pkg": package}, **options)
    return decided(box, "--policy", box.write("policy.yaml", policy))["pkg"]


@pytest.mark.parametrize("effect, rebuilt_pct, sd, decision, reason, settled_by", [
    (0.2, 38, 0.8, "keep", "within-budget", None),
    (0.2, 9, 0.2, "keep", "within-budget", None),
    (0.2, 9, 1.2, "undecided", "near-budget", "more-pairs"),
    (1.0, 9, 0.5, "undecided", "over-budget-scaled", None),
    (1.9, 30, 0.2, "undecided", "over-budget-scaled", None),
    (1.0, 9, 8, "undecided", "near-budget", "more-pairs"),  # so noisy that the cost may well be small
    (3.0, 9, 0.5, "opt-out", "over-budget", None),
    (3.0, 1, 0.5, "opt-out", "over-budget", None),
    (-1, 4, 0.01, "undecided", "little-rebuilt", None),
    (-1, 0, 0.01, "undecided", "little-rebuilt", None),
])
def test_dilution_is_a_scale(box, effect, rebuilt_pct, sd, decision, reason, settled_by):
    result = decide(box, diluted(effect, rebuilt_pct), sd=sd)
    assert (result["decision"], result["reason_code"], result["settled_by"]) == (decision, reason, settled_by)


@pytest.mark.parametrize("rebuilt_pct, scale", [(49, 50 / 49), (40, 1.25), (10, 5)])
def test_the_upper_bound_is_scaled_to_half_of_the_time(box, rebuilt_pct, scale):
    figure = decide(box, diluted(0.2, rebuilt_pct))["deciding"]
    assert figure["scale"] == pytest.approx(scale)
    assert figure["scaled_high_pct"] == pytest.approx(scale * figure["high_pct"], abs=0.01 * scale)


def test_half_of_the_time_is_enough_for_no_scale(box):
    result = decide(box, diluted(1.5, 50))
    assert (result["decision"], result["deciding"]["scaled_high_pct"]) == ("keep", None)


def test_waiting_dilutes_the_wall_clock_further(box):
    write_study(box.path / "study", {"pkg": diluted(0.5, 20, primary="wall_time")})
    samples = box.path / "study/targets/pkg/samples.jsonl"
    samples.write_text(samples.read_text().replace('"cpu_time":', '"cpu_time":[50000000,50000000],"wall_time":'))
    assert decided(box)["pkg"]["deciding"]["scale"] == pytest.approx(5)


def test_a_share_that_could_not_be_sampled_keeps_nothing(box):
    result = decide(box, {"effects": {"main": 0}, "workloads": {"unsampled_note": {"code": "sampling-failed"}}})
    assert (result["decision"], result["reason_code"]) == ("undecided", "time-unseen")


def test_a_share_from_stops_is_scaled_too(box):
    stops = {"unsampled_note": {"code": "sampling-failed"}, "stops": 100, "stops_in_rebuilt": 10}
    assert decide(box, {"effects": {"main": 1}, "workloads": stops})["reason_code"] == "over-budget-scaled"


def test_dilution_does_not_hide_another_caveat(box):
    assert decide(box, diluted(0, 20, schedule_reason_note={"code": "works-by-clock"}))["reason_code"] == "may-run-by-clock"


def test_each_package_of_a_pipeline_is_decided(box):
    write_study(box.path / "study", {"first": diluted(3, 60, 35), "second": diluted(0.5, 35, 60)})
    assert {name: each["decision"] for name, each in decided(box).items()} == {"first": "opt-out", "second": "keep"}


def test_an_average_is_scaled_by_the_share_on_all_processors(box):
    write_replicates(box.path / "study", [(1, {"pkg": diluted(1.5, 10)}), (2, {"pkg": diluted(1.5, 30)})])
    result = decided(box)["pkg"]
    assert (result["reason_code"], result["deciding"]["scale"]) == ("over-budget-scaled", pytest.approx(2.5))


def test_scaled_bounds_widen_where_several_packages_are_over_budget_when_scaled(box):
    highs = []
    for count in (0, 3):
        packages = {"pkg": diluted(0.2, 10), **{f"p{i}": diluted(1 if i < count else 0, 10) for i in range(3)}}
        write_study(box.path / str(count), packages)
        highs.append(decided(box, study=str(count))["pkg"]["deciding"]["scaled_high_pct"])
    assert highs[1] > highs[0] + 0.2


@pytest.mark.parametrize("effects, policy, decision, name, in_zone", [
    ({"a": 1}, "budget: 2", "keep", None, False),
    ({"a": 1.85}, "budget: 2", "keep", None, True),
    ({"a": 1.85}, "zone: 0", "undecided", None, False),
    ({"a": 1.85}, "zone: 0.0%", "undecided", None, False),
    ({"a": -3, "b": 4.95}, "budget: 2", "keep", "b", True),
    ({"a": -3, "b": 4.95}, "zone: 0", "undecided", "b", False),
    ({"a": -6, "b": 7}, "budget: 2", "opt-out", "b", False),
    ({"a": 3, "b": 7}, "budget: 2", "opt-out", None, False),
])
def test_a_decision_says_which_figure_decided_and_whether_it_needed_the_zone(box, effects, policy, decision, name, in_zone):
    result = decide(box, {"effects": effects}, policy)
    assert (result["decision"], result["deciding"]["workload"], result["deciding"]["in_zone"]) == (decision, name, in_zone)
