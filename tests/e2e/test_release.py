"""What earlier releases promised: their interfaces, and that their studies open with the same figures and verdicts."""

import json
import re
import shutil

import pytest
from conftest import FIXTURES, QUICK, ROOT, matching, primary, two_cpus

RELEASE = FIXTURES / "release-0.1.0"
INTERFACES = {path.parent.name: json.loads(path.read_text()) for path in matching("tests/e2e/fixtures/release-*/interface.json")}
STUDIES = sorted(path.parent for path in matching("tests/e2e/fixtures/release-*/studies/*/study.json"))
POLICY = """{budget: 2, worst_budget: 5, confidence: 95, min_step: 1, opted_out: [a],
packages: {pkg: {budget: 900, worst_budget: 900, reason: b}}, acknowledged: [{workload: c, until: 2026-01-01, reason: d}]}"""

OLD_DEFAULTS = "combine: worst\nzone: 0\n"


def differences(now, then, path=""):
    """Where `now` lacks or changes something of `then`. It may have more keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [found for key, value in then.items()
                for found in (differences(now[key], value, f"{path}.{key}") if key in now else [f"{path}.{key} is gone"])]
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return [found for i, pair in enumerate(zip(now, then)) for found in differences(*pair, f"{path}[{i}]")]
    return [] if now == (pytest.approx(then, abs=1e-9) if isinstance(then, float) else then) else [f"{path} is {now!r}, not {then!r}"]


def but_for_luck(found):
    """One workload of `failures` reads -12% on a single layout. Its interval is wider now, and its verdict is withheld."""
    rests_on_it = r"(comparisons)?\[1[2-5]\]|geometric_means\[[12]\]|decisions\[4\]|series\[9\]\.\w+\[0\]"
    judgement = r"low_pct|high_pct|more_pairs|reason|(default_link\.)?verdict"
    return [line for line in found if not re.match(rf"(\.\w+\.)?({rests_on_it})\.({judgement}) is ", line)]


def take_advice(output):
    """Removes what `decide` advises on each package, which is worded and chosen anew, and returns it."""
    return [{key: row.pop(key) for key in ("reason", "command", "more_seconds")} for row in output["decisions"]]


def keys(value, prefix=""):
    if isinstance(value, dict):
        return {found for key in value for found in (prefix + key, *keys(value[key], f"{prefix}{key}."))}
    return {found for item in value for found in keys(item, prefix)} if isinstance(value, list) else set()


def load(path):
    return json.loads(path.read_text())


def as_json(box, *args):
    return json.loads(box.fpab(*args, "--format", "json").stdout)


@pytest.mark.parametrize("release,command", [(name, command) for name, then in INTERFACES.items() for command in then["options"]])
def test_every_option_is_still_taken(box, release, command):
    """Options are read in order, so the one that is refused must be the last."""
    words = []
    for option in INTERFACES[release]["options"][command][:-1]:
        spellings = [word for word in option.split() if word.startswith("-")]
        words += [word for name in spellings for word in (name, *["1"] * (len(option.split()) - len(spellings)))]
    assert "unknown option '--no-such-option'" in box.fpab(command, *words, "--no-such-option", status=2).stderr
    assert box.fpab(command, "-h").stdout == box.fpab(command, "--help").stdout == box.fpab("help", command).stdout


@pytest.mark.parametrize("command,option,values", [
    ("report", "--format", "text json md html svg csv samples junit bencher go"),
    ("decide", "--format", "text json"),
    ("decide", "--distro", "fedora ubuntu debian arch nix"),
    ("trend", "--format", "text json md html"),
])
def test_every_format_is_still_made(box, command, option, values):
    outputs = {box.fpab(command, ROOT / "results/distro", option, value).stdout for value in values.split()}
    assert "" not in outputs
    assert len(outputs) == len(values.split())


@pytest.mark.parametrize("option,values", [
    ("--schedule", "auto lockstep sequential"), ("--layouts", "auto off"), ("--flag-set", "none fedora ubuntu"),
    ("--variants", "omit,fp,fp-package,fp-nonleaf,default,fp+lto,fp+pgo"),
    ("--events", "none cycles,instructions,branches,branch_misses,cache_references,cache_misses,l1d_misses,l1i_misses,"
                 "dtlb_misses,itlb_misses,frontend_stalls,backend_stalls,task_clock,page_faults,r01c2"),
])
def test_every_choice_of_a_run_is_still_known(box, option, values):
    box.suite({"train": "./prog"})
    for value in values.split():
        assert "Targets: 1." in box.fpab("run", "suite.yaml", "--dry-run", option, value).stdout


@two_cpus
def test_every_key_of_a_suite_and_a_policy_is_still_read(box):
    shutil.copy(RELEASE / "every-key.yaml", box.path)
    box.suite({"name": "included"}).rename(box.path / "included.yaml")
    assert "Targets: 3. Workloads: 7," in box.fpab("run", "every-key.yaml", "--dry-run", "--variants", "omit,fp+mine").stdout
    box.write("policy.yaml", POLICY)
    assert as_json(box, "decide", RELEASE / "studies/finished", "--policy", "policy.yaml")["decisions"][0]["decision"] == "keep"


@pytest.mark.parametrize("recipe", sorted({recipe for then in INTERFACES.values() for recipe in then["recipes"]}))
def test_every_recipe_is_still_shipped(box, recipe):
    box.binary = shutil.copy(box.binary, box.write("bin/fpab", ""))
    (box.path / "suites").symlink_to(ROOT / "suites")
    assert "matches no target" in box.fpab("run", recipe, "--only", "no such", status=2).stderr


def test_every_exit_status(box):
    box.fpab("compare", "true", "true", *QUICK, "-o", "study", status=0)
    box.sh("echo >>study/study.json")
    box.fpab("verify", "study", status=1)
    box.fpab("report", "absent", status=2)
    box.fpab("compare", "true", "false", *QUICK, status=3)


@pytest.mark.parametrize("args", [("doctor",), ("inspect", "/bin/sh"), ("calibrate", "--repeats", "2", "--pairs", "3", "--schedule", "lockstep")],
                         ids=lambda args: args[0])
def test_other_json_keeps_its_keys(box, args):
    assert keys(json.loads(box.fpab(*args, "--json").stdout)) >= {key for then in INTERFACES.values() for key in then["json"][args[0]]}


@pytest.mark.parametrize("topic", ["suite", "policy", "codes"])
def test_every_key_and_reason_code_is_still_listed(box, topic):
    listed = re.findall(r"^  ([\w-]+)", box.fpab("help", topic).stdout, re.MULTILINE)
    assert set(listed) >= {name for then in INTERFACES.values() for name in then.get("topics", {}).get(topic, [])}


@pytest.mark.parametrize("study", STUDIES, ids=lambda path: f"{path.parents[1].name}-{path.name}")
def test_its_studies_open_whole_and_unchanged(box, study):
    then = load(study.with_suffix(".json"))
    header = load(study / "study.json")
    then["report"].update(header, targets=[load(study / "targets" / name / "target.json") for name in header["plan"]["targets"]])
    shutil.copytree(study, box.path / study.name)
    before = box.sh(f"find {study.name} -type f | sort | xargs sha256sum")
    box.fpab("verify", study.name, status=then.pop("verify"))
    # A study that stores its policy must be decided as before without any help.
    restoring = () if header["plan"].get("policy") else ("--policy", box.write("old.yaml", OLD_DEFAULTS))
    now = {command: as_json(box, command, study.name, *restoring * (command == "decide")) for command in then}
    for new, old in zip(take_advice(now["decide"]), take_advice(then["decide"])):
        assert new["reason"]
        assert new["command"] or not old["command"]
        # A command now asks for twice the pairs of the forecast, which takes up to three times as long.
        assert not old["more_seconds"] or 2 <= new["more_seconds"] / old["more_seconds"] <= 3 + 1e-9
    for old in then["report"].get("profiles", []):
        # This sentence names a command, which is now given whole.
        if old.get("uncounted"):
            old["uncounted"] = old["uncounted"].replace("--instructions on", "'fpab profile --again --instructions on'")
    # Whether a history is stale depends on the day on which it is read.
    for trend in (now["trend"], then["trend"]) if "lapses" in then.get("trend", {}) else ():
        trend["lapses"] = [lapse for lapse in trend["lapses"] if lapse["kind"] != "stale"]
    found = differences(now, then)
    assert (but_for_luck(found) if study == RELEASE / "studies/failures" else found) == []
    assert box.sh(f"find {study.name} -type f | sort | xargs sha256sum") == before


@pytest.mark.parametrize("study", STUDIES, ids=lambda path: f"{path.parents[1].name}-{path.name}")
def test_the_new_defaults_change_no_figure_and_reverse_no_decision(box, study):
    old = as_json(box, "decide", study, "--policy", box.write("old.yaml", OLD_DEFAULTS))["decisions"]
    for new, then in zip(as_json(box, "decide", study)["decisions"], old, strict=True):
        assert differences(new, {key: then[key] for key in ("target", "change_pct", "low_pct", "high_pct", "worst")}) == []
        assert then["decision"] in (new["decision"], "undecided")


def test_its_interval_of_a_single_layout_is_now_that_of_the_default_link(box):
    then = load(RELEASE / "studies/failures.json")["report"]["comparisons"][12]
    now = as_json(box, "report", RELEASE / "studies/failures")["comparisons"][12]
    assert differences(now["default_link"], {key: then[key] for key in ("change_pct", "low_pct", "high_pct")}) == []
    assert now["low_pct"] < then["low_pct"]
    assert now["high_pct"] > then["high_pct"]
    assert (then["verdict"], now["verdict"], now["reason_code"]) == ("faster", "inconclusive", "gain-too-large")


def test_a_history_is_the_same_without_its_summaries(box):
    shutil.copytree(RELEASE / "studies", box.path / "nights")
    box.sh("touch nights/*/summary.json")
    summarised = as_json(box, "trend", "nights")
    box.sh("rm nights/*/summary.json")
    assert as_json(box, "trend", "nights") == summarised


def test_a_new_study_has_every_key_that_its_studies_had(box):
    box.suite()
    box.fpab("run", "suite.yaml", "-o", "study", *QUICK)
    then = RELEASE / "studies/finished"
    for file in ("study.json", "targets/pkg/target.json"):
        assert keys(load(box.path / "study" / file)) >= keys(load(then / file))
    assert load(box.path / "study/study.json")["format"] == box.report()["format"] == 1
    for command in ("report", "decide", "trend"):
        assert keys(as_json(box, command, "study")) >= keys(load(then.with_suffix(".json"))[command])


def adopt(box, name):
    """A copy of a released study that claims to have been made on this machine."""
    shutil.copytree(RELEASE / "studies" / name, box.path / "study")
    header = load(box.path / "study/study.json")
    box.write("study/study.json", json.dumps({**header, "machine": json.loads(box.fpab("doctor", "--json").stdout)}))


def test_its_unfinished_comparison_can_be_resumed(box):
    adopt(box, "compared")
    kept = box.samples("compare")
    commands = [side["command"] for side in box.report()["targets"][0]["workloads"][0]["sides"]]
    box.fpab("compare", *commands, "-o", "study", "--resume")
    assert len(kept) == 3
    assert box.samples("compare")[:3] == kept
    assert primary(box.report(), "compare")["n"] == 6
    box.fpab("verify", "study")


def test_its_unfinished_run_can_be_resumed(box):
    adopt(box, "unfinished")
    kept, target = box.samples(), load(box.path / "study/targets/pkg/target.json")
    workload = target["workloads"][0]
    box.suite({"workloads": [{"name": "main", "run": workload["sides"][0]["command"]}]}, {"name": "waiting"})
    # The hashes of builds and code depend on this machine's compiler.
    here = box.run("--pairs", "1", study="here")["targets"][0]
    target["builds"], workload["sides"] = here["builds"], here["workloads"][0]["sides"]
    box.write("study/targets/pkg/target.json", json.dumps(target))
    box.fpab("run", "suite.yaml", "-o", "study", "--resume")
    assert box.samples()[:len(kept)] == kept
    assert len(kept) == 12
    assert [(c["n"], c["proof"]) for c in box.report()["comparisons"] if c["primary"]] == [(8, "proven")] * 2
    box.fpab("verify", "study")


def test_its_studies_can_be_merged(box):
    box.fpab("merge", RELEASE / "studies/failures", "-o", "study", status=3)
    then = load(RELEASE / "studies/failures.json")["report"]
    assert but_for_luck(differences(box.report()["comparisons"], then["comparisons"])) == []
