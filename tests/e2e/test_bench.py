"""The arithmetic of `make bench`, on made-up measurements whose right answers are known."""

import json
import math
import random
import sys

import pytest
from conftest import ROOT, primary

sys.path.append(str(ROOT / "tests/bench"))

import estimates
import pace
import page
import pooling
import sooner
from lab import Study


def timeline(fixed_s, costs, layouts, counted_share):
    """Workloads that take turns. fpab counts only a share of the wall time as `spent_ms`."""
    samples, progress, now = [], [], fixed_s
    for layout in range(layouts + 1):
        for name, cost_s in costs.items():
            now += cost_s
            samples.append({"workload": name, "round": layout, "layout": layout,
                            "spent_ms": 1000 * counted_share * cost_s * (layout + 1),
                            "values": {"cpu_time": [cost_s / 4 * 1e9] * 2}})
            progress.append((now, len(samples)))
    return Study({}, samples, now, progress)


@pytest.mark.parametrize("counted_share", [1, 0.5])
def test_a_pace_accounts_for_all_wall_time_whatever_fpab_counted(counted_share):
    study = timeline(3, {"quick": 0.1, "slow": 0.4}, 30, counted_share)
    paces = pace.paces_of(study)
    assert sum(own["whole"]["seconds"] for own in paces.values()) == pytest.approx(study.elapsed_s)
    assert pace.layout_seconds([paces["quick"]]) == pytest.approx(0.1)
    assert pace.layout_seconds([paces["slow"]]) == pytest.approx(0.4)
    assert pace.per_second([paces["slow"]], "late", "cpu_s") == pytest.approx(0.5)
    assert paces["slow"]["whole"]["layouts"] == 30
    assert paces["slow"]["whole"]["cpu_s"] == pytest.approx(30 * 0.2)


def test_the_time_to_a_width_counts_the_fixed_part_once():
    paces = [pace.paces_of(timeline(3, {"main": 0.1}, 100, 1))["main"]] * 4
    assert pace.fixed_seconds(paces) == pytest.approx(3.1)  # with the pair on the default link
    # 400 layouts gave ±0.5, so ±0.25 takes four times as many.
    answer = sooner.Answer(estimates.figure(1, 0.5), paces, sooner.trimmed_reach)
    assert answer.seconds == pytest.approx(3.1 + 1600 * 0.1, rel=0.01)
    narrow = sooner.Answer(estimates.figure(1, 0.001), paces, sooner.trimmed_reach)
    assert narrow.seconds == pytest.approx(3.1 + 16 * 0.1)


def test_the_benchmarks_intervals_cover_the_truth():
    draws, ratios, means = random.Random(1), 0, 0
    for _ in range(300):
        turns = [{"release": {"s": 3 * host * draws.lognormvariate(0, 0.2)}, "product": {"s": host}}
                 for host in (draws.uniform(1, 2) for _ in range(4))]
        low, high = estimates.sooner_than_release(turns, "s")[1].split("(")[1][:-1].split(" to ")
        ratios += float(low) <= 3 * math.exp(0.02) <= float(high)
        means += estimates.covers(estimates.trimmed_mean_of([draws.gauss(1, 1) for _ in range(40)]), 1)
    assert 273 <= ratios <= 295
    assert 273 <= means <= 295


def test_pooled_turns_keep_what_the_offsets_explain(fake, tmp_path):
    """Each turn is too short for a fit, and lists the hot functions in its own order."""
    draws, studies = random.Random(1), []
    fake.workload("prog")
    for turn in range(6):
        study = tmp_path / f"turn-{turn}"
        fake.run("--pairs", 20, "--schedule", "lockstep", study=study)
        target, samples = pooling.load(study)
        addresses = draws.sample([64, 128, 1024 + 64 * turn], 3)
        for side in target["workloads"][0]["sides"]:
            side["hot"] = [{"path": "prog", "name": None, "address": str(at), "samples": 9}
                           for at in addresses]
        for sample in samples:
            sample["offsets"] = [draws.randrange(64), draws.randrange(64)]
            quarter = sample["offsets"][1] >> 2 * addresses.index(128) & 3
            ratio = draws.gauss(0.96 + 0.04 * quarter, 0.002)
            sample["values"]["cpu_time"] = [10**8, round(10**8 * ratio)]
        (study / "targets/pkg/target.json").write_text(json.dumps(target))
        lines = [json.dumps(sample) + "\n" for sample in samples]
        (study / "targets/pkg/samples.jsonl").write_text("".join(lines))
        studies.append(study)
    pooling.pool(studies, tmp_path / "pooled")
    result = primary(fake.report(tmp_path / "pooled"))
    assert result["n"] == 120
    assert estimates.half_width(result) < estimates.half_width(result["unadjusted"]) / 3


def test_a_part_rewrites_its_own_rows_and_keeps_the_others():
    text, parts = (ROOT / "docs/benchmarks.md").read_text(), ["A", "B"]
    for table in ("runs", "targets", "others"):
        empty = page.with_rows(text, table, parts, "A", [])
        filled = page.with_rows(empty, table, parts, "B", [["kept"]])
        filled = page.with_rows(filled, table, parts, "A", [["old"], ["older"]])
        filled = page.with_rows(filled, table, parts, "A", [["new"]])
        assert "---|\n| A | new |\n| B | kept |\n\n" in filled
        assert filled.replace("| A | new |\n| B | kept |\n", "") == empty
