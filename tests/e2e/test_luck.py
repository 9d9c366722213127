"""A figure on a single layout has the luck of its link in its interval, wherever it is used."""

import json
import math
import os
import tempfile

import pytest
from conftest import ROOT, codes, flat, matching, need_sampling, primary, samples_stacks
from known import BUILD, package
from synthetic import write_replicates, write_study
from test_bisect import bisect, history

LUCK = 1.96 * 1.25


def single(effect, **keys):
    return {"effects": effect if isinstance(effect, dict) else {"main": effect}, "workloads": {"single_layout": "--layouts off"}, **keys}


def reach(figure):
    return 50 * math.log((100 + figure["high_pct"]) / (100 + figure["low_pct"]))


def test_the_interval_includes_the_luck_and_the_figure_for_the_files_stays(box):
    write_study(box.path / "study", {"small": single(1.5), "large": single(6), "none": single(0)}, sd=0.1)
    report = box.report()
    small = primary(report, "small")
    assert reach(small) == pytest.approx(LUCK, abs=0.01)
    assert small["more_pairs"] is None
    assert reach(small["default_link"]) < 0.1
    assert small["default_link"]["verdict"] == "slower"
    assert [primary(report, name)["verdict"] for name in ("small", "large", "none")] == ["inconclusive", "slower", "inconclusive"]
    assert box.fpab("report", "study", "--format", "junit").stdout.count("<failure") == 1
    assert "+1.5 +/-0.0, single layout" in box.fpab("report", "study").stdout


def test_luck_averages_out_over_packages_but_not_over_workloads_or_replicates(box):
    write_study(box.path / "study", {f"p{i}": single({"a": 1.5, "b": 1.5}) for i in range(25)}, sd=0.1)
    means = {mean["target"]: mean for mean in box.report()["geometric_means"]}
    assert reach(means["p0"]) == pytest.approx(LUCK, abs=0.01)
    assert reach(means[None]) == pytest.approx(LUCK / 5, abs=0.01)
    assert means[None]["verdict"] == "slower"
    for name, models in ("one", [1] * 8), ("many", range(8)):
        write_replicates(box.path / name, [(model, {"pkg": single(1.5)}) for model in models], sd=0.1)
        assert reach(primary(box.report(name))) == pytest.approx(LUCK, abs=0.02)


@pytest.mark.parametrize("effect,verdict", [(3, "inconclusive"), (8, "rose")])
def test_diff_and_trend_name_only_a_change_beyond_the_luck_of_two_links(box, effect, verdict):
    for day in range(1, 21):
        write_study(box.path / f"nights/{day}", {"pkg": single(effect * (day > 10))}, sd=0.1, seed=day, started=f"2026-01-{day:02}T01:00:00Z")
    change = json.loads(box.fpab("diff", "nights/1", "nights/20", "--format", "json").stdout)["changes"][0]
    assert change["verdict"] == verdict
    assert reach(change) == pytest.approx(LUCK * math.sqrt(2), abs=0.02)
    box.fpab("trend", "nights", "--gate", status=int(verdict == "rose"))


@pytest.mark.parametrize("cost,outcome", [(3, "ends-unclear"), (20, "found")])
def test_bisect_does_likewise(fake, cost, outcome):
    hashes = history(fake, *["frozen layout=0 noise=0.2"] * 3, *[f"frozen layout=0 noise=0.2 cost={cost}"] * 2)
    result = bisect(fake, hashes[0])
    assert (result["outcome"], result["first_bad"]) == (outcome, hashes[3] if outcome == "found" else None)
    assert "single layout" in flat(fake.fpab("bisect", "suite.yaml", "--good", hashes[0], "--bad", "main").stdout)


def test_one_sitting_of_each_does_not_show_a_change_that_sittings_make(box):
    for name, effect in ("a", 1), ("b", 1.6), ("c", 3):
        write_study(box.path / name, {"pkg": effect}, sd=0.1, seed=ord(name))
    changes = [json.loads(box.fpab("diff", "a", other, "--margin", "0.3", "--format", "json").stdout)["changes"][0] for other in "bc"]
    assert [(each["verdict"], each["reason_code"]) for each in changes] == [("inconclusive", "within-sittings"), ("rose", None)]


@samples_stacks
@pytest.mark.one_layout
def test_a_program_that_is_one_loop_has_far_more_luck(box):
    need_sampling(box)
    package(box, "costly(30);")
    box.workload("./prog", BUILD)
    report = box.run()
    assert "one-hot-loop" in codes(report)
    assert primary(report)["luck_sd_pct"] > 3


def test_the_luck_is_that_of_the_published_default_links(box):
    misses = []
    for study in (path.parent for path in matching("results/**/study.json") if not path.parent.name.startswith("run-")):
        for result in box.report(study)["comparisons"]:
            link = result.get("default_link")
            if link and link["low_pct"] is not None and reach(link) < 1 and not result["single_layout"]:
                misses.append(abs(link["change_pct"] - result["change_pct"]) > math.hypot(LUCK, reach(link)))
    assert len(misses) > 100
    assert 0.02 < sum(misses) / len(misses) < 0.07


@pytest.mark.parametrize("folder,fixed", [(ROOT / "build", False), ("/dev/shm", True)], ids=["disk", "memory"])
def test_compare_moves_the_files_of_one_command_in_memory_or_else_allows_for_their_luck(box, folder, fixed):
    if not os.access(folder, os.W_OK) or (box.sh(f"stat -f -c %T {folder}") in ("tmpfs", "overlayfs", "zfs")) != fixed:
        pytest.skip("the folder is on another kind of file system")
    with tempfile.TemporaryDirectory(dir=folder) as place:
        for name in "a", "b":
            with open(f"{place}/{name}", "wb") as out:
                out.write(b"x" * (1 << 20))
        box.fpab("compare", f"wc -l {place}/a", f"wc -l {place}/b", *box.quick, "-o", "study")
        box.fpab("compare", f"wc -l {place}/a", f"wc -c {place}/a", *box.quick, "-o", "shared")
    assert ("memory-fixed" in codes(box.report()), primary(box.report(), "compare")["luck_sd_pct"]) == (fixed, 1.25 * fixed)
    assert primary(box.report("shared"), "compare")["luck_sd_pct"] == 0
