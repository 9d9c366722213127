"""Evidence against a package is never dropped."""

import json

import pytest
from conftest import decided
from synthetic import built, write_replicates
from test_merge import shard


def failed(code="run-failed", side="fp", **target):
    return {"effects": {"main": 0}, "target": built(**target),
            "workloads": {"state": "failed", "failure_note": {"code": code, "details": {"side": side}}}}


def fine(effect=0, workloads=None, **target):
    return {"effects": {"main": effect}, "target": built(**target), "workloads": workloads or {}}


def unmade(code):
    return {"effects": {"main": 0}, "workloads": {"state": "pending"}, "target": {"failure_note": {"code": code}}}


@pytest.mark.parametrize("studies,decision,reason", [
    ([(1, fine()), (1, failed())], "undecided", "run-failed"),
    ([(1, failed()), (1, fine())], "undecided", "run-failed"),
    ([(1, fine()), (2, fine()), (3, failed(side="omit"))], "undecided", "run-failed"),
    ([(1, fine()), (2, fine()), (1, failed(version="2"))], "undecided", "run-failed"),
    ([(1, fine()), (2, unmade("build-failed"))], "undecided", "build-failed"),
    ([(1, fine()), (2, fine(workloads={"mismatch_note": {"code": "outputs-differ"}}))], "undecided", "outputs-differ"),
    ([(1, fine()), (2, fine()), (1, fine(9, version="2"))], "undecided", "over-budget-apart"),
    ([(1, fine(9, {"definition_sha256": "other"})), (1, fine())], "undecided", "over-budget-apart"),
    ([(1, fine(9)), (2, failed())], "opt-out", "over-budget"),
    # These say nothing against the package as it is now.
    ([(1, failed(version="0")), (1, fine())], "keep", "within-budget"),
    ([(1, fine(9, version="0")), (1, fine())], "keep", "within-budget"),
    ([(1, failed(side="omit")), (1, fine())], "keep", "within-budget"),
    ([(1, fine()), (2, unmade("source-failed"))], "keep", "within-budget")])
def test_a_result_that_is_in_no_figure_still_counts_against_keeping(box, studies, decision, reason):
    write_replicates(box.path / "study", [(model, {"pkg": package}) for model, package in studies])
    result = decided(box)["pkg"]
    assert (result["decision"], result["reason_code"]) == (decision, reason)


@pytest.mark.parametrize("other,decision,reason", [
    ((4, failed()), "undecided", "run-failed"),
    ((1, failed()), "undecided", "run-failed"),
    ((4, fine(workloads={"mismatch_note": {"code": "outputs-differ"}})), "undecided", "outputs-differ"),
    ((4, fine(9, version="2")), "undecided", "over-budget-apart"),
    ((4, failed(side="omit", version="2")), "undecided", "run-failed"),
    ((4, fine(30, {"state": "measuring"})), "undecided", "unfinished"),
    ((4, fine(-20)), "undecided", "gain-too-large"),
    # These say more about one machine than about the package.
    ((4, failed(side="omit")), "keep", "within-budget"),
    ((4, unmade("build-failed")), "keep", "within-budget"),
    ((4, fine(workloads={"state": "measuring"})), "keep", "within-budget"),
    ((1, fine(workloads={"state": "measuring"})), "keep", "within-budget")])
def test_sound_studies_outvote_a_flawed_one_but_not_evidence(box, other, decision, reason):
    write_replicates(box.path / "study", [(model, {"pkg": package}) for model, package in [(1, fine()), (2, fine()), (3, fine()), other]])
    result = decided(box)["pkg"]
    assert (result["decision"], result["reason_code"]) == (decision, reason)
    assert decided(box, "--policy", box.write("policy.yaml", "combine: worst"))["pkg"]["decision"] == "undecided"


@pytest.mark.parametrize("models", [(1, 1, 1, 1), (1, 2, 3, 4), (1, 2, 3, 3)])
def test_a_flawed_study_does_not_pull_an_average_under_the_budget(box, models):
    packages = [fine(2.8)] * 3 + [fine(-3, {"proof": "unproven"})]
    write_replicates(box.path / "study", [(model, {"pkg": package}) for model, package in zip(models, packages)])
    result = decided(box)["pkg"]
    assert result["change_pct"] == pytest.approx(2.8, abs=0.2)
    assert result["decision"] != "keep"


@pytest.mark.parametrize("effect,decision", [(0.5, "keep"), (4.5, "undecided"), (5.1, "undecided"), (8, "opt-out")])
def test_a_processor_with_only_some_workloads_counts_for_those(box, effect, decision):
    both = {"pkg": {"effects": {"a": 0, "b": 0}}}
    write_replicates(box.path / "study", [(1, both), (2, both), (3, {"pkg": {"effects": {"a": effect}}})])
    result = decided(box, "--policy", box.write("policy.yaml", "combine: worst\nzone: 0\n"))["pkg"]
    assert result["decision"] == decision
    assert (result["measure_on"] or "").endswith("model 3") == (decision == "undecided")


@pytest.mark.parametrize("present", [[1], [1, 3]])
def test_the_packages_of_a_missing_shard_are_undecided(fake, present):
    for number in present:
        shard(fake, number, "--pairs", "40", count=3, study=f"shards/{number}")
    reasons = {name: each["reason_code"] for name, each in decided(fake, study="shards").items()}
    assert [name for name, reason in sorted(reasons.items()) if reason == "shard-missing"] == ["b", "c"][:3 - len(present)]
    assert list(decided(fake, study="shards/1")) == ["a"]


@pytest.mark.parametrize("name,change", [
    ("s2/study.json", lambda study: study["plan"].update(root="sid")),
    ("s2/study.json", lambda study: study["plan"].update(compiler="clang")),
    ("s2/targets/b/target.json", lambda target: target["builds"][0].update(compiler="cc 14")),
    ("s2/targets/b/target.json", lambda target: target.update(root={"release": "trixie"}))])
def test_shards_of_other_roots_or_compilers_are_not_merged(fake, name, change):
    shard(fake, 1)
    shard(fake, 2)
    fake.edit(name, change)
    assert "s2 is incompatible with s1" in fake.fpab("merge", "s1", "s2", "-o", "study", status=2).stderr


def test_a_target_may_have_a_compiler_of_its_own(fake):
    shard(fake, 1)
    shard(fake, 2)
    fake.edit("s2/targets/b/target.json", lambda target: target["builds"][0].update(compiler="clang 14"))
    fake.edit("s2/targets/b/recipe.json", lambda recipe: recipe["targets"][0].update(compiler="clang"))
    fake.fpab("merge", "s1", "s2", "-o", "study")


def test_another_baseline_takes_its_rounding_along(box):
    box.write("a", "BenchmarkSum 1 10 ns/op\n" * 6)
    box.write("b", "".join(f"BenchmarkSum 1 {1000 + i / 100:.3f} ns/op\n" for i in range(6)))
    box.fpab("import", "a", "b", "-o", "study")
    box.fpab("import", "b", "a", "-o", "swapped")
    turned, swapped = (json.loads(box.fpab("report", *args, "--format", "json").stdout)["comparisons"][0]
                       for args in (("study", "--baseline", "B"), ("swapped",)))
    assert (turned["low_pct"], turned["high_pct"]) == pytest.approx((swapped["low_pct"], swapped["high_pct"]))
