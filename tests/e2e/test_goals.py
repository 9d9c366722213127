"""Measuring for a package's mean or its decision, and allowing for offsets, on the fake platform."""

import json

import pytest
from conftest import assert_noted, decided, flat, primary, record

RUN = ("run", "suite.yaml", "-o", "study", "--seed", "1", "--lanes", "1")


def package(name, *orders, build="fake"):
    return {"name": name, "build": build, "workloads": [{"name": f"w{i}", "run": f"fake {text}"} for i, text in enumerate(orders)]}


def counts(report, target="pkg"):
    return [c["n"] for c in report["comparisons"] if c["primary"] and c["target"] == target]


def mean(report):
    return report["geometric_means"][0]


def stops(report):
    return {t["name"]: {w["stopped_by"] for w in t["workloads"]} for t in report["targets"]}


def test_allowing_for_offsets_gives_the_same_answer_sooner(fake):
    fake.workload("fake cost=2 layout=0.5 offset=6", "fake hot")
    fake.fpab(*RUN, "--precision", "0.25", "--time-limit", "1h")
    result = primary(fake.report())
    plain = result["unadjusted"]
    assert result["low_pct"] < 2 < result["high_pct"]
    assert plain["low_pct"] < 2 < plain["high_pct"]
    assert plain["high_pct"] - plain["low_pct"] > 2 * (result["high_pct"] - result["low_pct"])
    assert "Without allowing for where its hot functions fell" in flat(fake.fpab("report", "study", "--details").stdout)
    fake.fpab("verify", "study")
    turned = primary(json.loads(fake.fpab("report", "study", "--baseline", "fp", "--format", "json").stdout))
    assert (1 + turned["change_pct"] / 100) * (1 + result["change_pct"] / 100) == pytest.approx(1, abs=2e-4)
    fake.edit("study/study.json", lambda study: study["plan"].pop("adjusts"))
    assert primary(fake.report())["low_pct"] == plain["low_pct"]


# The others are the trace, and either the pilot's two sequential pairs or those of the clock check.
@pytest.mark.parametrize("orders,others", [("", 3), ("waits=0.5", 2)], ids=["lockstep", "sequential"])
def test_the_pilots_pairs_are_samples_and_the_default_link_gets_none(fake, orders, others):
    fake.workload(f"fake {orders}")
    fake.env["FPAB_FAKE_LOG"] = str(fake.path / "log")
    fake.fpab(*RUN, "--pairs", "8")
    runs = [line for line in (fake.path / "log").read_text().splitlines() if line.startswith("run")]
    assert [sample["layout"] for sample in fake.samples()] == list(range(1, 9))
    assert len(runs) == 8 + others
    fake.fpab("verify", "study")


def test_for_a_mean_the_time_goes_to_the_noisy_and_the_quick(fake):
    fake.suite(package("pkg", "layout=0.5", "layout=2", "layout=2 ms=1600"))
    fake.fpab(*RUN, "--precision", "0.2", "--precision-of", "packages", "--time-limit", "1h")
    report = fake.report()
    quiet, noisy, slow = counts(report)
    assert 0.35 < mean(report)["high_pct"] - mean(report)["low_pct"] <= 0.4
    assert stops(report) == {"pkg": {"mean"}}
    assert 2.5 < noisy / quiet < 6
    assert 2.5 < noisy / slow < 6
    fake.fpab("verify", "study")


@pytest.mark.parametrize("flags", [(), ("--lanes", "3")], ids=["one lane", "three"])
def test_it_stops_when_each_package_is_decided(fake, flags):
    fake.suite(package("cheap", "cost=0", "cost=0.5"), package("dear", "cost=6"), package("close", "cost=2"),
               package("uneven", "cost=8", "cost=-3", "cost=-3"))
    done = fake.fpab(*RUN, "--until-decided", *flags)
    decisions = {name: d["decision"] for name, d in decided(fake).items()}
    assert decisions.pop("close") != "undecided"
    assert decisions == {"cheap": "keep", "dear": "opt-out", "uneven": "opt-out"}
    report = fake.report()
    assert set().union(*stops(report).values()) == {"decided"}
    assert counts(report, "dear")[0] < 20
    assert counts(report, "close")[0] > 24
    assert "Within 0.5 points of a budget, either decision counts as right" in flat(done.stdout)
    assert "in the zone of" in decided(fake)["close"]["reason"]
    fake.fpab("verify", "study")


def test_the_policy_is_stored_and_is_the_default_from_then_on(fake):
    fake.suite(package("pkg", "cost=3"))
    fake.write("policy.yaml", "budget: 4\nzone: 0.2\n")
    fake.write("strict.yaml", "budget: 1\n")
    fake.fpab(*RUN, "--until-decided", "--policy", "policy.yaml")
    stored = json.loads(fake.fpab("decide", "study", "--format", "json").stdout)
    assert (stored["zone_pct"], stored["any_time"], stored["decisions"][0]["decision"]) == (0.2, True, "keep")
    assert decided(fake, "--policy", "strict.yaml")["pkg"]["decision"] == "opt-out"
    assert "--until-decided --policy policy.yaml" in fake.fpab("report", "study", "--format", "html").stdout
    assert "its plan has policy" in fake.fpab("run", "suite.yaml", "-o", "study", "--resume", "--policy", "strict.yaml", status=2).stderr


def test_other_studies_have_the_zone_unless_the_policy_turns_it_off(fake):
    fake.suite(package("pkg", "cost=2"))
    fake.run("--pairs", "400")
    fake.write("policy.yaml", "zone: 0\n")
    assert decided(fake)["pkg"]["decision"] != "undecided" == decided(fake, "--policy", "policy.yaml")["pkg"]["decision"]


def test_a_time_limit_is_pooled_and_leaves_it_undecided_until_it_is_extended(fake):
    fake.suite(package("pkg", "cost=2 layout=3", "cost=2 layout=0.1"))
    done = fake.fpab(*RUN, "--until-decided", "--time-limit", "15")
    assert stops(fake.report()) == {"pkg": {"time"}}
    assert_noted(fake.outcome(done), "decision-not-reached")
    spent = {sample["workload"]: sample["spent_ms"] for sample in fake.samples()}
    assert spent["w0"] > 20_000
    assert sum(spent.values()) == pytest.approx(30_000, abs=1000)
    assert decided(fake)["pkg"]["decision"] == "undecided"
    before = counts(fake.report())
    fake.fpab("run", "suite.yaml", "-o", "study", "--extend", "8")
    assert counts(fake.report()) == [8 * count for count in before]
    assert decided(fake)["pkg"]["decision"] != "undecided"
    fake.fpab("verify", "study")


def test_what_cannot_be_decided_is_measured_to_the_usual_precision(fake):
    fake.suite(package("frozen", "cost=2", build="fake frozen"), package("broken", "cost=2", "fails=30"))
    fake.fpab(*RUN, "--until-decided", status=3)
    assert stops(fake.report()) == {"frozen": {"precision"}, "broken": {"precision", "none"}}
    assert {name: d["reason_code"] for name, d in decided(fake).items()} == {"frozen": "single-layout", "broken": "run-failed"}


def test_it_resumes_after_a_kill_and_after_damage(fake):
    fake.suite(package("pkg", "cost=2 layout=2", "cost=2 layout=0.2"))
    fake.killed(120, *RUN, "--until-decided")
    fake.fpab("run", "suite.yaml", "-o", "study", "--resume")
    assert decided(fake)["pkg"]["decision"] != "undecided"
    fake.fpab("verify", "study")
    before, path = counts(fake.report()), fake.path / "study/targets/pkg/samples.jsonl"
    text = path.read_bytes()
    path.write_bytes(text[:-8000] + bytes(4000) + text[-4000:])
    fake.fpab("run", "suite.yaml", "-o", "study", "--resume")
    assert counts(fake.report()) == before


def test_verify_sees_a_stop_that_was_not_due(fake):
    fake.suite(package("pkg", "cost=1"))
    fake.fpab(*RUN, "--until-decided")
    fake.edit("study/study.json", lambda study: study["plan"]["policy"].update(budget_pct=1, zone_pct=0.01))
    assert "stopped before its plan's goal" in flat(fake.fpab("verify", "study", status=1).stdout)
    assert record(fake.report())["stopped_by"] == "decided"


@pytest.mark.parametrize("flags,message", [
    ("--until-decided --pairs 4", "--until-decided and --pairs exclude"),
    ("--until-decided --precision 1", "--until-decided and --precision exclude"),
    ("--until-decided --layouts off", "--until-decided and --layouts off exclude"),
    ("--precision-of packages --pairs 4", "--precision-of and --pairs exclude"),
    ("--precision-of decisions", "--precision-of"),
    ("--policy wide.yaml", "--policy needs --until-decided"),
    ("--until-decided --policy wide.yaml", "the 'zone' of 3% must be smaller than the 'budget' of 2%"),
])
def test_what_makes_no_sense_is_refused_at_once(fake, flags, message):
    fake.suite()
    fake.write("wide.yaml", "zone: 3\n")
    assert message in flat(fake.fpab(*RUN, *flags.split(), status=2).stderr)
    assert not (fake.path / "study").exists()
