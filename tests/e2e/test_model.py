"""Facts decide and labels do not; codes decide and sentences do not; the proof is judged from what was stored."""

import json
import re
import shutil

import pytest
from conftest import FIXTURES, ROOT, decided, primary

FRAMED = "-fno-omit-frame-pointer"
TARGET = "study/targets/pkg/target.json"
RELEASED = FIXTURES / "release-0.1.0/studies"


def measure(fake, variants, study="study", seed=1, **defined):
    fake.suite({"workloads": [{"name": "main", "run": "fake cost=9"}]}, variants=defined)
    return fake.run("--variants", variants, "--pairs", "30", "--seed", seed, study=study)


def decision(fake, study="study"):
    found = decided(fake, study=study)["pkg"]
    return found["decision"], found["reason_code"]


@pytest.mark.parametrize("variants,defined", [
    ("omit,framed", {"framed": {"flags": FRAMED}}),
    ("bare,framed", {"bare": {"flags": "-fomit-frame-pointer"}, "framed": {"flags": f"-fomit-frame-pointer {FRAMED}"}}),
    ("default,fp", {}),
    ("o3+omit,o3+fp", {"o3": {"flags": "-O3"}}),
    ("fp-no,omit-not", {"fp-no": {"flags": "-fomit-frame-pointer"}, "omit-not": {"flags": FRAMED}}),
])
def test_a_variant_that_does_what_fp_does_is_decided_as_fp_is(fake, variants, defined):
    usual, own = measure(fake, "omit,fp", "usual"), measure(fake, variants, **defined)
    assert decision(fake) == decision(fake, "usual") == ("opt-out", "over-budget")
    assert primary(own)["change_pct"] == primary(usual)["change_pct"]


@pytest.mark.parametrize("definition", [
    {"flags": "-O3"}, {"flags": f"{FRAMED} -O0"}, {"flags": f"{FRAMED} -fomit-frame-pointer"},
    {"flags": FRAMED, "env": {"CFLAGS": "-O0"}}, {"flags": FRAMED, "compiler": "clang"}], ids=str)
@pytest.mark.parametrize("label", ["fp-fast", "fp2"])
def test_a_variant_that_is_only_named_like_fp_decides_nothing(fake, label, definition):
    measure(fake, f"omit,{label}", **{label: definition})
    assert decision(fake) == ("undecided", "not-frames-alone")


def test_a_study_stores_its_sides_facts_and_no_variables_values(fake):
    report = measure(fake, "omit,fp-nonleaf+lto+mine", mine={"flags": "-O3", "env": {"TOKEN": "hunter2"}})
    baseline, side = json.loads((fake.path / "study/study.json").read_text())["plan"]["sides"]
    assert (baseline["origin"], baseline["frames"], baseline["lto"]) == ("built", "off", False)
    assert [side[key] for key in ("frames", "leaf_frames", "library_frames", "lto", "flags")] == ["on", "off", "on", True, ["-O3"]]
    assert len(side["env"]) == 1
    assert "hunter2" not in json.dumps(report)


def test_swapping_the_labels_changes_no_figure_and_no_decision(fake):
    def numbers():
        report = fake.report()
        return ([(c["change_pct"], c["low_pct"], c["proof"]) for c in report["comparisons"]], len(report["two_by_two"]), decision(fake),
                decided(fake)["pkg"]["change_pct"])
    measure(fake, "omit,fp,omit+lto,fp+lto")
    before = numbers()
    fake.edit("study/study.json", lambda study: study["plan"].update(variants=["fp+pgo", "default", "fp", "omit"]))
    assert numbers() == before
    assert before[1] > 0
    assert before[2][0] == "opt-out"


@pytest.mark.parametrize("definition,words", [
    ({"flags": "-O3"}, "-O3"), ({"env": {"A": "b"}}, "the added env"), ({"flags": "-O3", "env": {"A": "b"}}, "-O3 with its env")])
def test_a_factorial_says_what_is_added(fake, definition, words):
    assert f"Does {words} shrink the cost of fp," in measure(fake, "omit,fp,omit+mine,fp+mine", mine=definition)["text"]


def series(fake):
    return [len(each["points"]) for each in json.loads(fake.fpab("trend", "nights", "--format", "json").stdout)["series"]]


def test_a_history_follows_the_facts_through_a_new_name_and_not_through_a_new_meaning(fake):
    measure(fake, "omit,mine", "nights/1", mine={"flags": FRAMED})
    measure(fake, "omit,renamed", "nights/2", seed=2, renamed={"flags": FRAMED})
    assert series(fake) == [2]
    measure(fake, "omit,mine", "nights/3", mine={"flags": f"{FRAMED} -O0"})
    assert sorted(series(fake)) == [1, 2]


def test_a_history_goes_on_from_nights_that_stored_no_facts(fake):
    for night in (1, 2):
        measure(fake, "omit,fp", f"nights/{night}", seed=night)
    fake.edit("nights/1/study.json", lambda study: study["plan"].pop("sides"))
    fake.sh("rm nights/1/summary.json")
    assert series(fake) == [2]


@pytest.mark.parametrize("build,run,code", [
    ("false", "fake", "build-failed"),
    ("fake", "fake fails=3", "run-failed"),
    ("fake relink_s=0.01 relinks=5", "fake", "relink-failed"),
    ("fake no_effect", "fake", "flag-had-no-effect"),
    ("fake", "fake differs=3", "outputs-differ"),
])
def test_a_result_without_a_figure_has_a_code(fake, build, run, code):
    fake.workload(run, build)
    result = primary(fake.run(status=3))
    assert (result["change_pct"], result["reason_code"]) == (None, code)
    assert result["reason"]
    assert decision(fake) == ("undecided", code)


@pytest.mark.parametrize("build,run,pairs,expected", [
    ("fake", "fake cost=0", 30, ("keep", "within-budget")),
    ("fake", "fake cost=2 layout=2", 30, ("undecided", "near-budget")),
    ("fake", "fake cost=0", 2, ("undecided", "too-few-pairs")),
    ("fake frozen", "fake cost=9", 30, ("undecided", "single-layout")),
])
def test_every_decision_has_a_code(fake, build, run, pairs, expected):
    fake.workload(run, build)
    assert primary(fake.run("--pairs", pairs))["reason_code"] is None
    assert decision(fake) == expected


def test_a_stored_sentence_decides_nothing(fake):
    def kinds():
        return [event["kind"] for event in json.loads(fake.fpab("trend", "nights", "--format", "json").stdout)["events"]]
    fake.suite()
    fake.run(study="nights/1")
    fake.suite({"build": "fake no_effect"})
    fake.run(study="nights/2", status=3)
    fake.edit("nights/2/study.json", lambda study: study.update(started="2999-01-01T00:00:00Z"))
    assert kinds() == ["frames-lost"]
    fake.edit("nights/2/targets/pkg/target.json", lambda target: target["workloads"][0].update(proof="proven", proof_reason="all is well"))
    fake.sh("rm nights/2/summary.json")
    assert kinds() == ["frames-lost"]
    assert primary(fake.report("nights/2"))["reason_code"] == "flag-had-no-effect"


@pytest.mark.parametrize("released", [False, True], ids=["new", "released"])
def test_the_proof_is_judged_from_the_stored_traces(fake, released):
    def same_code(target):
        omit, fp = target["workloads"][0]["sides"]
        fp["objects"] = omit["objects"]
    if released:
        shutil.copytree(RELEASED / "finished", fake.path / "study")
    else:
        measure(fake, "omit,fp")
    assert primary(fake.report())["proof"] == "proven"
    fake.edit(TARGET, same_code)
    result = primary(fake.report())
    assert (result["proof"], result["change_pct"], result["reason_code"]) == ("invalid", None, "flag-had-no-effect")


def test_the_failures_of_a_released_study_get_their_codes(fake):
    report = fake.report(RELEASED / "failures")
    assert [c["reason_code"] for c in report["comparisons"] if c["primary"]] == [
        "build-failed", "source-failed", "flag-had-no-effect", None, "run-failed", "setup-failed", "no-rebuilt-code",
        "outputs-differ", "outputs-differ", "gain-too-large", "result-unreadable", None]
    assert report["targets"][3]["workloads"][0]["proof_reason_code"] == "frames-unknown"


def test_a_code_of_a_later_version_stands_for_itself(fake):
    fake.suite({"build": "false"})
    fake.run(status=3)
    fake.edit(TARGET, lambda target: target.update(failure_note={"code": "not-yet-invented"}))
    assert primary(fake.report())["reason_code"] == "not-yet-invented"


def test_help_has_words_for_every_code(box):
    codes = re.findall(r'#define CODE_\w+ "(.*)"', (ROOT / "analysis/study/codes.h").read_text())
    text = box.fpab("help", "codes").stdout
    assert sorted(set(re.findall(r"^  ([a-z-]+) +\S", text, re.M))) == sorted(codes)
    assert "timed out after SECONDS s" in text
