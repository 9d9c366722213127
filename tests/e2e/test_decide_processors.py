"""Decisions say where they hold."""

import json
import shlex

import pytest
from conftest import decided, flat
from synthetic import processor, write_replicates, write_study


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
    assert f"provisional: it rests on one processor ({name(1)})" in flat(fake.fpab("decide", "all", "--distro", "fedora").stdout).partition("For the ticket:")[2]


@pytest.mark.parametrize("costs, decisions, whole", [
    ((0, 1), ["keep", "keep"], "keep"),
    ((0, 4, 1), ["keep", "opt-out", "keep"], "opt-out"),
    ((0, 2), ["keep", "undecided"], "undecided"),
    ((2, 4), ["undecided", "opt-out"], "opt-out"),
])
def test_the_worst_processor_decides(fake, costs, decisions, whole):
    on(fake, *costs, pairs=100)
    decision = decide(fake)
    assert (each(decision), decision["decision"], decision["provisional"], decision["combine"]) == (decisions, whole, False, "worst")
    assert decision["processor"] == name(1 + costs.index(max(costs)))
    for command in (("decide", "--distro", "debian"), *(("report", "--format", form) for form in ("md", "html", "svg"))):
        text = flat(fake.fpab(*command, "all").stdout)
        assert "provisional" not in text
        assert "Acme family 1 model 2" in text
        assert "worst processor" in text


def test_the_ticket_gives_each_processors_decision(fake):
    on(fake, 0, 4)
    ticket = flat(fake.fpab("decide", "all", "--distro", "fedora").stdout).partition("For the ticket:")[2]
    assert f"keep on {name(1)} (" in ticket
    assert f"opt-out on {name(2)} (" in ticket


@pytest.mark.sweep
@pytest.mark.parametrize("distro,wanted", [("fedora", "dear"), ("ubuntu", "dear"), ("debian", "cheap")])
def test_a_ticket_stands_alone_and_its_command_repeats_that_package(fake, distro, wanted):
    fake.suite(*({"name": each, "workloads": [{"name": "main", "run": f"./prog cost={cost}"}]} for each, cost in (("dear", 6), ("cheap", 0))))
    fake.fpab("run", "suite.yaml", "-o", "study", "--compiler", "clang", "--pairs", 40)
    ticket = fake.fpab("decide", "study", "--distro", distro).stdout.partition("For the ticket:")[2]
    assert all(part in flat(ticket) for part in ("Processors: Fake", "Compiler: cc", "80% of its functions have a frame, and without them 0%"))
    (command,) = (line for line in ticket.splitlines() if "fpab run" in line)
    fake.fpab(*shlex.split(command)[1:], "-o", "again")
    assert fake.report("again")["comparisons"] == [c for c in fake.report()["comparisons"] if c["target"] == wanted]
    assert "--compiler clang" in command


def test_each_processor_shares_the_chance_of_error(fake):
    on(fake, 0, 0, 0, 0)
    assert decide(fake)["interval_confidence_pct"] == pytest.approx(100 - 5 / 4)
    assert decide(fake, "combine: mean")["interval_confidence_pct"] == pytest.approx(100 - 5 / 5)


def test_the_mean_allows_for_how_processors_differ(fake):
    on(fake, 0, 0.5, 3)
    decision = decide(fake, "combine: mean")
    assert (decision["decision"], decision["settled_by"], decision["processor"], each(decision)) == ("undecided", "another-machine", None, ["keep", "keep", "opt-out"])
    assert decision["command"] == "fpab replicate all --only 'pkg/*' -o replicate"
    write_replicates(fake.path / "all", [(model, {"pkg": 0.5}) for model in range(4, 16)], first_seed=4)
    assert (decide(fake, "combine: mean")["decision"], decide(fake)["decision"]) == ("keep", "opt-out")


def test_weights_make_a_fleet(fake):
    on(fake, 1, 5, 9)
    for weights, cost, whole in (((90, 10), 1.4, "keep"), ((1, 1), 3, "opt-out")):
        decision = decide(fake, f"weights:\n  {name(1)}: {weights[0]}\n  {name(2)}: {weights[1]}%")
        assert (decision["decision"], decision["combine"], decision["provisional"]) == (whole, "weights", False)
        assert (decision["change_pct"], decision["replicates"]) == (pytest.approx(cost, abs=0.2), 2)
    assert f"by {decision['change_pct']:+.2f}%" in flat(fake.fpab("decide", "all", "--policy", "policy.yaml", "--distro", "fedora").stdout)
    assert decide(fake, f"weights: {{{name(1)}: 1}}")["provisional"]
    lacking = decide(fake, f"weights: {{{name(1)}: 99, {name(4)}: 1}}")
    assert [lacking[key] for key in ("decision", "reason_code", "settled_by", "measure_on")] == ["undecided", "processor-missing", "another-machine", name(4)]
    assert decide(fake, "weights: {aarch64 implementer 0x41 part 0xd0c: 1}")["combine"] == "worst"


@pytest.mark.parametrize("policy, complaint", [
    ("combine: best", "'combine' cannot be 'best'"),
    ("combine: weights", "needs 'weights'"),
    ("combine: mean\nweights: {x86_64 model unknown: 1}", "do not go with 'combine: mean'"),
    ("weights: {AMD EPYC: 1}", "policy.yaml:1: 'AMD EPYC' is not a processor's name"),
    ("weights: {x86_64 model unknown: 0}", "must be a positive"),
    ("weights: [1, 2]", "must be a map"),
])
def test_a_bad_rule_is_refused(fake, policy, complaint):
    on(fake, 1)
    assert complaint in fake.fpab("decide", "all", "--policy", fake.write("policy.yaml", policy), status=2).stderr


def test_architectures_are_decided_apart(fake):
    on(fake, 4)
    write_study(fake.path / "all/arm", {"pkg": 0}, seed=9, machine=processor(1, "aarch64"))
    for policy in ("combine: worst", "combine: mean"):
        rows = json.loads(fake.fpab("decide", "all", "--format", "json", "--policy", fake.write("policy.yaml", policy)).stdout)["decisions"]
        assert sorted((row["arch"], row["decision"], row["provisional"]) for row in rows) == [("aarch64", "keep", True), ("x86_64", "opt-out", True)]
    assert "== pkg (x86_64): add this at the top of the spec file, for that architecture alone" in flat(fake.fpab("decide", "all", "--distro", "fedora").stdout)


def test_an_undecided_says_whether_pairs_or_a_machine_would_settle_it(fake):
    on(fake, 0, 2.3, sd=2)
    noisy = decide(fake)
    assert [noisy[key] for key in ("decision", "settled_by", "measure_on")] == ["undecided", "more-pairs", name(2)]
    fake.sh("rm -r all")
    write_replicates(fake.path / "all", [(1, {"pkg": 1}), (1, {"pkg": 2.8})], sd=0.1)
    unsteady = decide(fake)
    assert [unsteady[key] for key in ("decision", "settled_by", "measure_on")] == ["undecided", "another-machine", name(1)]


def test_a_part_of_a_package_can_show_a_cost_but_not_its_absence(fake):
    write_replicates(fake.path / "all", [(1, {"pkg": {"effects": {"a": 1, "b": 1}}}), (2, {"pkg": {"effects": {"a": 1}}})])
    assert (decide(fake)["decision"], decide(fake)["provisional"]) == ("keep", True)
    write_replicates(fake.path / "all", [(3, {"pkg": {"effects": {"b": 9}}})], first_seed=3)
    decision = decide(fake)
    assert (decision["decision"], decision["processor"], decision["worst"]["workload"]) == ("opt-out", name(3), "b")


@pytest.mark.parametrize("policy", ["combine: worst", "combine: mean", f"weights: {{{name(1)}: 9, {name(2)}: 1}}"])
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
