"""The published catalogue's table, and the statistics that it adds to fpab's own."""

import math
import random
import sys

import pytest
from conftest import ROOT
from scipy import stats

sys.path.insert(0, str(ROOT / "results"))
from figures.catalogue import ASSEMBLY, CALLS, OWN, PRESSURE, catalogue, facts_of, spread
from figures.prediction import held_out_errors, median_interval, rank_correlation, threshold
from figures.studies import Studies


@pytest.mark.parametrize("count, ranks", [(5, (-math.inf, math.inf)), (6, (1, 6)), (9, (2, 8)), (50, (18, 33)), (100, (40, 61))])
def test_the_medians_interval_is_that_of_the_sign_test(count, ranks):
    assert median_interval(random.Random(1).sample(range(1, count + 1), count)) == ranks


def test_rank_correlation_agrees_with_scipy_on_ties():
    draw = random.Random(2)
    for _ in range(20):
        first, second = ([draw.randrange(6) for _ in range(15)] for _ in range(2))
        assert rank_correlation(first, second) == pytest.approx(stats.spearmanr(first, second).correlation)


def test_a_fact_that_never_varies_has_no_correlation():
    assert math.isnan(rank_correlation([0, 0, 0], [1, 2, 3]))


def test_a_rule_is_judged_without_the_package_that_set_it():
    facts, costly = [1, 5, 3, 9, 7, 2], [False, True, False, True, False, False]
    assert threshold(facts, costly) == 5
    assert held_out_errors(facts, costly) == ([1], 3)


def test_a_rule_fitted_on_no_costly_package_measures_nothing():
    assert held_out_errors([1, 2, 3], [False, False, True]) == ([2], 2)


def test_a_packages_facts_are_those_of_its_baseline():
    holders = [{"provenance": "rebuilt", "samples": 60, "reusing": 15}, {"provenance": "assembly", "samples": 30, "reusing": 30},
               {"provenance": "elsewhere", "samples": 10, "reusing": 5}]
    target = {"name": "a", "workloads": [{"proof": "proven", "sides": [{"time": {"holders": holders}}, {"time": {"holders": holders[:1]}}]}]}
    report = {"profiles": [{"target": "a", "variants": [{"rebuilt_calls": 4e6}, {"rebuilt_calls": 1}]}],
              "comparisons": [{"target": "a", "metric": "wall_time", "baseline_median": 1}, {"target": "a", "metric": "cpu_time", "baseline_median": 5e8}]}
    assert facts_of(report, target) == {OWN: 60, PRESSURE: 15, ASSEMBLY: 30, CALLS: 8}
    target["workloads"][0]["proof"] = "unproven"
    assert facts_of(report, target) == {OWN: 60, ASSEMBLY: 30, CALLS: 8}
    assert facts_of(report, {"name": "failed", "workloads": []}) == {}


def test_failed_and_invalid_packages_stay_in_the_table_with_their_reasons(fake, monkeypatch):
    orders = {"cheap": ("make", "cost=0.5"), "costly": ("make", "cost=6"), "unbuilt": ("false", "prog"), "crashes": ("make", "fails=1"),
              "deaf": ("no_effect", "prog"), "wrong": ("make", "differs=1")}
    fake.suite(*({"name": name, "build": build, "workloads": [{"name": "main", "run": f"{run} layout=0.01"}]} for name, (build, run) in orders.items()))
    for shard in (1, 2):
        fake.env["FPAB_FAKE"] = f"model={shard}"
        fake.run("--shard", f"{shard}/2", "--seed", shard, study=f"results/catalogue/{shard}-of-2", status=3)
    monkeypatch.setattr("figures.studies.RESULTS", fake.path / "results")
    studies = Studies(fake.binary)
    starts = {"costly": "+6.0", "cheap": "+0.5", "unbuilt": "failed: the 'omit' build failed", "deaf": "invalid: the builds do not differ",
              "crashes": "failed: under 'omit', it exited", "wrong": "invalid: the outputs"}
    for line, (name, start) in zip(catalogue(studies).splitlines()[2:], starts.items(), strict=True):
        assert f"/targets/{name}) | " in line
        assert line.split(" | ")[2].startswith(start)
    assert spread(studies).endswith("| packages | 0 | 1 | 0 | 0 | 0 | 1 | 4 |")
