"""From a study and a policy to decisions."""

import math
import re
import shlex

import pytest
from conftest import codes, decided, flat, primary
from scipy import stats
from synthetic import write_study

pytestmark = pytest.mark.sanitized


def decide(box, policy=None, *flags):
    if policy is not None:
        box.write("policy.yaml", policy)
        flags = ("--policy", "policy.yaml", *flags)
    return decided(box, *flags)


def outcomes(decisions):
    return {name: d["decision"] for name, d in decisions.items()}


def test_both_budgets_count(box):
    write_study(box.path / "study", {"cheap": 0.5, "dear": 4, "close": 2.05, "lopsided": {"effects": {"a": -1, "b": -1, "c": 7}}})
    decisions = decide(box, "zone: 0\n")
    assert outcomes(decisions) == {"cheap": "keep", "dear": "opt-out", "close": "undecided", "lopsided": "opt-out"}
    assert decisions["lopsided"]["worst"]["workload"] == "c"
    assert decisions["lopsided"]["reason_code"] == "over-budget"
    assert [decisions[name]["reason_code"] for name in ("cheap", "dear", "close")] == ["within-budget", "over-budget", "near-budget"]
    assert box.fpab("decide", "study", "--policy", "policy.yaml").stdout.startswith("1 keep, 2 opt-out, 1 undecided.")


def test_a_decisions_sentence_says_how_it_stands_to_its_budget(box):
    write_study(box.path / "study", {"cheap": 0.5, "dear": 4, "close": 2.05, "lopsided": {"effects": {"a": -1, "b": -1, "c": 7}}})
    assert "in the zone of, the 2% budget" in decide(box)["close"]["reason"]
    decisions = decide(box, "zone: 0\n")
    for name, words in ("cheap", "is within"), ("dear", "is over"), ("close", "may lie on either side of"):
        assert f") {words} the 2% budget" in decisions[name]["reason"]
    assert re.search(r"workload 'c' at .* is over the 5% budget", decisions["lopsided"]["reason"])


def test_exceptions_and_packages_that_could_come_back(box):
    write_study(box.path / "study", {"granted": 6, "python": 0.5, "stays": 4, "other": 4})
    policy = "budget: 3%\npackages:\n  granted: {budget: 8, reason: profiled in production}\nopted_out: [python, stays, gone]\n"
    decisions = decide(box, policy)
    assert outcomes(decisions) == {"granted": "keep", "python": "keep", "stays": "opt-out", "other": "opt-out"}
    assert [name for name, d in decisions.items() if d["could_return"]] == ["python"]
    text = flat(box.fpab("decide", "study", "--policy", "policy.yaml").stdout)
    for part in ("profiled in production", "could come back", "'gone', which is not in this study"):
        assert part in text


@pytest.mark.parametrize("keys,code", [
    ({"workloads": {"proof": "invalid"}}, "invalid"),
    ({"workloads": {"proof": "unproven"}}, "unproven"),
    ({"workloads": {"single_layout": "gold"}}, "single-layout"),
    ({"workloads": {"state": "measuring"}}, "unfinished"),
    ({"workloads": {"state": "failed"}}, "failed"),
    ({"target": {"uses": [{"name": "glibc"}]}}, "libraries-included"),
], ids=lambda value: str(value)[-24:])
def test_weak_evidence_never_opts_out(box, keys, code):
    write_study(box.path / "study", {"pkg": {"effects": {"main": 30}, **keys}})
    decision = decide(box)["pkg"]
    assert (decision["decision"], decision["reason_code"]) == ("undecided", code)
    assert decision["command"].startswith("fpab replicate study")


def test_an_a_a_study_decides_nothing(box):
    write_study(box.path / "study", {"pkg": 0}, variants=("omit", "omit"))
    decision = decide(box)["pkg"]
    assert (decision["decision"], decision["reason_code"]) == ("undecided", "not-frames-alone")


def test_intervals_widen_with_the_packages_and_never_contradict_a_decision(box):
    write_study(box.path / "study", {f"p{i}": 1.2 + i / 125 for i in range(200)})
    decisions = decide(box, "zone: 0\n")
    assert set(outcomes(decisions).values()) == {"keep", "opt-out", "undecided"}
    rows = re.findall(r"^p\d+ +(\S+) +\S+ +(\S+) to (\S+) ", box.fpab("decide", "study", "--policy", "policy.yaml").stdout, re.M)
    assert len(rows) == 200
    for decision, low, high in rows:
        assert decision == ("opt-out" if float(low) > 2 else "keep" if float(high) <= 2 else "undecided")
    plain, df = primary(box.report(), "p0"), 24 - 2
    reach = math.log((100 + plain["high_pct"]) / (100 + plain["change_pct"])) * stats.t.isf(0.025 / 200, 0.8 * df) / stats.t.isf(0.025, df)
    assert decisions["p0"]["high_pct"] == math.ceil(100 * ((100 + plain["change_pct"]) * math.exp(reach) - 100)) / 100


def test_the_suggested_command_adds_the_pairs_and_pays_for_the_second_look(fake):
    fake.suite({}, {"name": "other"})
    fake.run("--pairs", "2")
    before = decide(fake)["pkg"]
    assert before["command"] == "fpab run suite.yaml -o study --extend 16 --only 'pkg/*'"
    assert before["more_seconds"] > 0
    old = fake.samples()
    for _ in range(2):
        fake.fpab(*shlex.split(before["command"])[1:])
        assert (primary(fake.report())["n"], primary(fake.report(), "other")["n"]) == (32, 2)
    assert fake.samples()[:len(old)] == old
    assert 100 - decide(fake)["pkg"]["interval_confidence_pct"] == pytest.approx(5 / 2 / 16)
    assert "extended" in codes(fake.report())
    fake.fpab("verify", "study")
    assert "2, 4, 8" in fake.fpab("run", "suite.yaml", "-o", "study", "--extend", "3", status=2).stderr


@pytest.mark.parametrize("policy,message", [
    ("budgte: 2\n", "did you mean 'budget'?"),
    ("budget: 1,5\n", "not '1,5'"),
    ("confidence: 0.95\n", "between 50% and 99.99%"),
    ("packages:\n  pkg: {budget: 3}\n", "needs 'reason'"),
    ("opted_out: a, b\n", "[brackets]"),
])
def test_a_mistake_in_a_policy(box, policy, message):
    write_study(box.path / "study", {"pkg": 1})
    box.write("policy.yaml", policy)
    errors = box.fpab("decide", "study", "--policy", "policy.yaml", status=2).stderr
    assert errors.startswith("fpab: policy.yaml:")
    assert message in errors
