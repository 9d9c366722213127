"""Decisions say where they hold."""

import json

import pytest
from conftest import ROOT, decided, flat
from synthetic import processor, write_replicates, write_study

WORST = "combine: worst\nzone: 0"


def name(model):
    return f"x86_64 Acme family 1 model {model}"


def decide(box, policy=None):
    flags = ("--policy", box.write("policy.yaml", policy)) if policy else ()
    return decided(box, *flags, study="all")["pkg"]


def on(box, *costs, **options):
    write_replicates(box.path / "all", [(model, {"pkg": cost}) for model, cost in enumerate(costs, 1)], **options)


def each(decision):
    return [row["decision"] for row in decision["processors"]]


@pytest.mark.parametrize("sittings", [1, 3])
def test_one_processor_is_provisional_in_every_format(fake, sittings):
    write_replicates(fake.path / "all", [(1, {"pkg": 6})] * sittings)
    decision = decide(fake)
    assert (decision["decision"], decision["provisional"], decision["processors"][0]["processor"]) == ("opt-out", True, name(1))
    assert decision["replicates"] == decision["processors"][0]["replicates"] == sittings
    for command in (("decide",), *(("report", "--format", form) for form in ("md", "html", "svg"))):
        assert "provisional" in fake.fpab(*command, "all").stdout


@pytest.mark.parametrize("costs, decisions, whole", [
    ((0, 1), ["keep", "keep"], "keep"),
    ((0, 4, 1), ["keep", "opt-out", "keep"], "opt-out"),
    ((0, 2), ["keep", "undecided"], "undecided"),
    ((2, 4), ["undecided", "opt-out"], "opt-out"),
])
def test_the_worst_processor_decides(fake, costs, decisions, whole):
    on(fake, *costs, pairs=100)
    decision = decide(fake, WORST)
    assert (each(decision), decision["decision"], decision["provisional"], decision["combine"]) == (decisions, whole, False, "worst")
    assert decision["processor"] == name(1 + costs.index(max(costs)))
    for command in (("decide", "--distro", "debian"), *(("report", "--format", form) for form in ("md", "html", "svg"))):
        text = flat(fake.fpab(*command, "all", "--policy", "policy.yaml").stdout)
        assert "provisional" not in text
        assert "Acme family 1 model 2" in text
        assert "worst processor" in text


def test_the_average_decides_by_default_and_names_a_processor_that_is_over_budget(fake):
    on(fake, 0, 4, -1)
    decision = decide(fake)
    assert (decision["decision"], decision["combine"], decision["processor"], decision["provisional"]) == ("keep", "average", None, False)
    assert (decision["change_pct"], decision["over_budget_on"]) == (pytest.approx(1, abs=0.2), [name(2)])
    assert decide(fake, "combine: mean")["decision"] == "undecided"


def test_a_processor_weighs_the_same_however_often_it_was_measured(fake):
    write_replicates(fake.path / "all", [(1, {"pkg": 0})] * 5 + [(2, {"pkg": 6})])
    decision = decide(fake)
    assert (decision["decision"], decision["change_pct"]) == ("opt-out", pytest.approx(3, abs=0.2))


def test_other_processors_outweigh_a_noisy_one(fake):
    on(fake, 1.5, 1.5)
    write_replicates(fake.path / "all", [(3, {"pkg": 1.5})], first_seed=3, sd=25)
    assert [decide(fake)[key] for key in ("decision", "measure_on")] == ["undecided", name(3)]
    write_replicates(fake.path / "all", [(model, {"pkg": 0}) for model in range(4, 11)], first_seed=4)
    assert (decide(fake)["decision"], decide(fake, WORST)["decision"]) == ("keep", "undecided")


@pytest.mark.parametrize("effects, whole, reason", [
    ({"a": 1}, "keep", "within-budget"),
    ({"a": 9}, "undecided", "partly-measured"),
    ({"a": 18}, "opt-out", "over-budget"),
])
def test_an_average_heeds_a_processor_with_only_some_workloads(fake, effects, whole, reason):
    both = {"pkg": {"effects": {"a": 1.5, "b": 1.5}}}
    write_replicates(fake.path / "all", [(1, both), (2, both), (3, {"pkg": {"effects": effects}})])
    decision = decide(fake)
    assert (decision["decision"], decision["reason_code"]) == (whole, reason)
    assert decision["measure_on"] == (name(3) if whole == "undecided" else None)


@pytest.mark.parametrize("policy", [None, WORST, "combine: mean"])
def test_no_package_is_kept_unless_some_processor_has_all_its_workloads(fake, policy):
    write_replicates(fake.path / "all", [(1, {"pkg": {"effects": {"a": 0}}}), (2, {"pkg": {"effects": {"b": 0}}})])
    decision = decide(fake, policy)
    assert decision["decision"] == "undecided"
    assert decision["command"]


@pytest.mark.parametrize("folder, packages, most", [("distro", 13, 2), ("catalogue", 52, 6)])
def test_few_published_packages_stay_undecided(box, folder, packages, most):
    kinds = [decision["decision"] for decision in decided(box, study=ROOT / "results" / folder).values()]
    assert len(kinds) == packages
    assert kinds.count("undecided") <= most


def test_each_processor_shares_the_chance_of_error(fake):
    on(fake, 0, 0, 0, 0)
    assert decide(fake, WORST)["interval_confidence_pct"] == pytest.approx(100 - 5 / 4)
    assert decide(fake, "combine: mean")["interval_confidence_pct"] == pytest.approx(100 - 5 / 5)


def test_an_average_pays_for_repeated_studies_and_not_for_processors(fake):
    on(fake, 0, 0, 0, 0)
    assert decide(fake)["interval_confidence_pct"] == pytest.approx(95)
    write_replicates(fake.path / "all", [(1, {"pkg": 0})], first_seed=5)
    assert decide(fake)["interval_confidence_pct"] == pytest.approx(100 - 5 / 2)


def test_the_mean_allows_for_how_processors_differ(fake):
    on(fake, 0, 0.5, 3)
    decision = decide(fake, "combine: mean")
    assert (decision["decision"], decision["settled_by"], decision["processor"], each(decision)) == ("undecided", "another-machine", None, ["keep", "keep", "opt-out"])
    assert decision["command"].startswith("fpab replicate all --only 'pkg/*' ")
    write_replicates(fake.path / "all", [(model, {"pkg": 0.5}) for model in range(4, 16)], first_seed=4)
    assert (decide(fake, "combine: mean")["decision"], decide(fake, WORST)["decision"]) == ("keep", "opt-out")


def test_weights_make_a_fleet(fake):
    on(fake, 1, 5, 9)
    for weights, cost, whole in (((90, 10), 1.4, "keep"), ((1, 1), 3, "opt-out")):
        decision = decide(fake, f"weights:\n  {name(1)}: {weights[0]}\n  {name(2)}: {weights[1]}%")
        assert (decision["decision"], decision["combine"], decision["provisional"]) == (whole, "weights", False)
        assert (decision["change_pct"], decision["replicates"]) == (pytest.approx(cost, abs=0.2), 2)
    assert decide(fake, f"weights: {{{name(1)}: 1}}")["provisional"]
    lacking = decide(fake, f"weights: {{{name(1)}: 99, {name(4)}: 1}}")
    assert [lacking[key] for key in ("decision", "reason_code", "settled_by", "measure_on")] == ["undecided", "processor-missing", "another-machine", name(4)]
    assert decide(fake, "weights: {aarch64 implementer 0x41 part 0xd0c: 1}")["combine"] == "worst"
    assert decide(fake, "combine: average\nweights: {aarch64 implementer 0x41 part 0xd0c: 1}")["combine"] == "average"
    assert decide(fake, f"combine: average\nweights: {{{name(1)}: 1}}")["combine"] == "weights"


@pytest.mark.parametrize("policy, complaint", [
    ("combine: best", "'combine' cannot be 'best'"),
    ("combine: weights", "needs 'weights'"),
    ("combine: mean\nweights: {x86_64 model unknown: 1}", "do not go with 'combine: mean'"),
    ("weights: {AMD EPYC: 1}", "policy.yaml:1: 'AMD EPYC' is not a processor's name"),
    ("weights: {x86_64 model unknown: 0}", "must be a positive"),
    ("zone: -1", "must be a positive"),
    ("zone: [0]", "zone"),
    ("weights: [1, 2]", "must be a map"),
])
def test_a_bad_rule_is_refused(fake, policy, complaint):
    on(fake, 1)
    assert complaint in fake.fpab("decide", "all", "--policy", fake.write("policy.yaml", policy), status=2).stderr


def test_architectures_are_decided_apart(fake):
    on(fake, 4)
    write_study(fake.path / "all/arm", {"pkg": 0}, seed=9, machine=processor(1, "aarch64"))
    for policy in ("combine: average", "combine: worst", "combine: mean"):
        rows = json.loads(fake.fpab("decide", "all", "--format", "json", "--policy", fake.write("policy.yaml", policy)).stdout)["decisions"]
        assert sorted((row["arch"], row["decision"], row["provisional"]) for row in rows) == [("aarch64", "keep", True), ("x86_64", "opt-out", True)]


def test_an_undecided_says_whether_pairs_or_a_machine_would_settle_it(fake):
    on(fake, 0, 2.3, sd=2)
    noisy = decide(fake, WORST)
    assert [noisy[key] for key in ("decision", "settled_by", "measure_on")] == ["undecided", "more-pairs", name(2)]
    fake.sh("rm -r all")
    write_replicates(fake.path / "all", [(1, {"pkg": 1}), (1, {"pkg": 2.8})], sd=0.1)
    unsteady = decide(fake, WORST)
    assert [unsteady[key] for key in ("decision", "settled_by", "measure_on")] == ["undecided", "another-machine", name(1)]


def test_a_part_of_a_package_can_show_a_cost_but_not_its_absence(fake):
    write_replicates(fake.path / "all", [(1, {"pkg": {"effects": {"a": 1, "b": 1}}}), (2, {"pkg": {"effects": {"a": 1}}})])
    assert (decide(fake)["decision"], decide(fake)["provisional"]) == ("keep", True)
    write_replicates(fake.path / "all", [(3, {"pkg": {"effects": {"b": 9}}})], first_seed=3)
    decision = decide(fake, WORST)
    assert (decision["decision"], decision["processor"], decision["worst"]["workload"]) == ("opt-out", name(3), "b")


@pytest.mark.parametrize("policy", ["combine: average", "combine: worst", "combine: mean", f"weights: {{{name(1)}: 9, {name(2)}: 1}}"])
def test_a_flawed_replicate_keeps_nothing(fake, policy):
    on(fake, 0, {"effects": {"main": 0}, "workloads": {"state": "measuring"}})
    decision = decide(fake, policy)
    assert (decision["decision"], decision["reason_code"], each(decision)) == ("undecided", "unfinished", ["keep", "undecided"])


def test_a_stored_policy_holds_only_if_every_study_has_it(fake):
    fake.workload("prog cost=4")
    fake.write("lax.yaml", "budget: 9%")
    for seed in (1, 2):
        fake.fpab("run", "suite.yaml", "--until-decided", "--policy", "lax.yaml", "--seed", seed, "-o", f"all/{seed}")
    assert (decide(fake)["budget_pct"], decide(fake)["decision"]) == (9, "keep")
    fake.run("--pairs", 40, "--seed", 3, study="all/3")
    assert decide(fake)["budget_pct"] == 2
