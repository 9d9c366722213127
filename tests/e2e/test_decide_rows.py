"""A decision is shown with the figure that decided it, and JUnit follows the decision."""

import csv
import io
import json
import random
import re
from xml.etree import ElementTree

import pytest
from conftest import ROOT, decided, flat
from synthetic import write_replicates, write_study
from test_terminal import on_terminal

pytestmark = pytest.mark.sanitized

ROW = re.compile(r"^(p\d+) +(\S+) +(\S+)% +(\S+) to (\S+) +(.*)$", re.M)


def random_studies(folder, seed):
    """Thirty packages around both budgets, on one to three processors."""
    draws = random.Random(seed)
    packages = {f"p{i}": {f"w{w}": draws.choice([draws.uniform(-2, 3), draws.uniform(-3, 7)])
                          for w in range(draws.randint(1, 4))} for i in range(30)}
    write_replicates(folder, [
        (model, {name: {"effects": {each: effect + draws.gauss(0, 1) for each, effect in effects.items()}}
                 for name, effects in packages.items()})
        for model in range(1, 2 + seed % 3)], first_seed=seed, pairs=16)


def assert_bears_out(decision, change, low, high, budget, zone):
    assert decision != "opt-out" or (low > budget - zone and change > budget - zone)
    assert decision != "keep" or (high <= budget + zone and change <= budget + zone)


@pytest.mark.parametrize("seed,combine", [(0, "average"), (1, "average"), (2, "average"), (4, "worst"), (5, "worst"), (8, "mean")])
def test_every_row_shows_a_figure_that_bears_out_its_decision(box, seed, combine):
    random_studies(box.path / "study", seed)
    box.write("policy.yaml", f"combine: {combine}\n")
    text = box.fpab("decide", "study", "--policy", "policy.yaml").stdout
    answer = json.loads(box.fpab("decide", "study", "--policy", "policy.yaml", "--format", "json").stdout)
    decisions, zone = {each["target"]: each for each in answer["decisions"]}, answer["zone_pct"]
    rows = ROW.findall(text)
    assert len(rows) == 30
    assert {"keep", "opt-out"} <= {row[1] for row in rows} or combine == "mean"
    for name, decision, change, low, high, why in rows:
        own = decisions[name]
        budget = float(re.search(r"the (\d+)% budget", why)[1])
        assert_bears_out(decision, float(change), float(low), float(high), budget, zone)
        assert (budget == 5) == why.startswith("'w")
        assert (decision, float(low), float(high)) == (own["decision"], own["deciding"]["low_pct"], own["deciding"]["high_pct"])
        assert ("in the zone" in why) == own["deciding"]["in_zone"]
        assert "in the zone" in why or decision == "undecided" or not float(low) <= budget < float(high)
        over = [each["processor"] for each in own["processors"] if each["decision"] == "opt-out"]
        assert own["over_budget_on"] == over
        assert bool(re.search(r"on (P\d|each)", why)) or not over or len(own["processors"]) == 1
    cells = re.findall(r"  (keep|opt-out) ([-+][\d.]+)(?:%|(\*))", text)
    assert cells or seed % 3 == 0
    for decision, change, star in cells:
        assert_bears_out(decision, *[float(change)] * 3, 5 if star else 2, zone)


LOPSIDED = {"effects": {"a": -3, "b": -3, "c": 7}}


@pytest.mark.parametrize("form,row", [
    ("md", r"\| pkg \| opt-out \| (\S+)% \|[^\n]*'c'"),
    ("html", r'class="opt-out">opt-out <small[^>]*>&#39;c&#39;[^<]*</small></td><td class="r">(\S+)%'),
    ("html", r'<span class="opt-out">opt-out</span><span>(\S+)%'),
    ("svg", r'>opt-out\*</text><text[^>]*>(\S+)%')])
def test_the_reports_show_the_workload_that_decided(box, form, row):
    write_study(box.path / "study", {"pkg": LOPSIDED})
    assert float(re.search(row, box.fpab("report", "study", "--format", form).stdout)[1]) == pytest.approx(7, abs=0.3)


def test_the_csv_has_the_decision_of_each_package_and_processor(box):
    write_replicates(box.path / "study", [(1, {"pkg": 3.2, "dear": 5}), (2, {"pkg": -2, "dear": 5})])
    rows = csv.DictReader(io.StringIO(box.fpab("report", "study", "--format", "csv").stdout))
    assert [(row["target"], row["decision"]) for row in rows] == [
        ("pkg", "keep"), ("pkg", "opt-out"), ("pkg", "keep"), *[("dear", "opt-out")] * 3]


def test_a_processor_that_is_over_budget_is_named_beside_keep(box):
    write_replicates(box.path / "study", [(1, {"pkg": -2}), (2, {"pkg": 3.2})])
    text = box.fpab("decide", "study").stdout
    assert re.search(r"^pkg +keep .*; over on P2$", text, re.M)
    assert "It is over budget on x86_64 Acme family 1 model 2." in flat(text)


def test_a_scaled_bound_is_shown_as_such(box):
    diluted = {"unsampled_note": {"code": "sampling-failed"}, "stops": 100, "stops_in_rebuilt": 20}
    write_study(box.path / "study", {"pkg": {"effects": {"main": 0.3}, "workloads": diluted}})
    high, scaled = re.search(r"^pkg +keep .* to (\S+) .*; scaled bound (\S+)$", box.fpab("decide", "study").stdout, re.M).groups()
    assert float(scaled) == pytest.approx(2.5 * float(high), rel=0.15)
    assert decided(box)["pkg"]["deciding"]["scaled_high_pct"] == pytest.approx(float(scaled), abs=0.01)


def test_a_narrow_terminal_keeps_the_reason_in_its_row(box):
    write_study(box.path / "study", {"a-long-name": {"effects": {"main": 0}, "workloads": {"single_layout": "gold"}}})
    shown = on_terminal(box, 70, "decide", "study")
    assert re.search(r"^a-long-name +undecided .*  measured on a( single)?\s+(single )?layout\s*$", shown, re.M)
    assert len(re.findall(r"^package ", shown, re.M)) == 1


@pytest.mark.slow
def test_stacks_that_other_code_breaks_are_not_laid_on_the_package(box):
    decisions = decided(box, study=ROOT / "results/catalogue")
    assert "most of all libc.so.6. The package itself breaks 0% with frame pointers" in decisions["sed"]["loses"]
    assert "not rebuilt" not in decisions["brotli"]["loses"]


def junit(box, *flags):
    root = ElementTree.fromstring(box.fpab("report", "study", "--format", "junit", *flags).stdout)
    return {f"{case.get('classname')}/{case.get('name').split()[0]}": case[0].tag.replace("system-out", "passed")
            for case in root.iter("testcase")}


def test_junit_fails_on_the_budget_and_not_on_any_cost(box):
    write_study(box.path / "study", {
        "slower": 1.3, "dear": 4, "lopsided": LOPSIDED, "even": {"effects": {"a": 3, "b": 3}}, "granted": 4, "left": 4,
        "unproven": {"effects": {"main": 4}, "workloads": {"proof": "unproven"}},
        "invalid": {"effects": {"main": 0}, "workloads": {"proof": "invalid"}}})
    assert box.report()["comparisons"][0]["verdict"] == "slower"
    box.write("policy.yaml", "packages:\n  granted: {budget: 8, reason: profiled}\nopted_out: [left]\n")
    assert junit(box, "--policy", "policy.yaml") == {
        "slower/main": "passed", "dear/main": "failure", "lopsided/a": "passed", "lopsided/b": "passed",
        "lopsided/c": "failure", "even/a": "failure", "even/b": "failure", "granted/main": "passed",
        "left/main": "passed", "unproven/main": "skipped", "invalid/main": "error"}
    assert (junit(box)["granted/main"], junit(box)["left/main"]) == ("failure", "failure")
    skipped = ElementTree.fromstring(box.fpab("report", "study", "--format", "junit").stdout).find(".//skipped")
    assert decided(box)["unproven"]["reason"] in skipped.get("message")


def test_junit_agrees_with_every_decision(box):
    random_studies(box.path / "study", 1)
    cases = junit(box)
    for name, own in decided(box).items():
        outcomes = {outcome for case, outcome in cases.items() if case.startswith(f"{name}/")}
        assert ("failure" in outcomes) == (own["decision"] == "opt-out")
        assert (outcomes == {"passed"}) == (own["decision"] == "keep")


def test_junit_does_not_fail_on_a_variant_that_decides_nothing(box):
    write_study(box.path / "study", {"pkg": {"effects": {"main": (0, 9)}}}, variants=("omit", "fp", "fp+lto"))
    text = box.fpab("report", "study", "--format", "junit").stdout
    assert 'tests="2" failures="0" errors="0" skipped="1"' in text


@pytest.mark.parametrize("time,outcome", [(1001, "passed"), (1020, "skipped"), (1090, "failure")])
def test_junit_holds_imported_samples_to_the_budget(box, time, outcome):
    draws = random.Random(1)
    spread = 25 if outcome == "skipped" else 1
    for name, centre in ("a", 1000), ("b", time):
        box.write(name, "".join(f"BenchmarkSum 1 {draws.gauss(centre, spread):.3f} ns/op\n" for _ in range(12)))
    box.fpab("import", "a", "b", "-o", "study")
    assert junit(box) == {"go/Sum": outcome}
