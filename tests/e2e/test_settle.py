"""Runs the commands that `fpab decide` prints for undecided packages, through a shell."""

import json
import re
import shlex
import shutil
import subprocess

import pytest
from conftest import FIXTURES, ROOT, flat
from synthetic import write_replicates, write_study

pytestmark = pytest.mark.sanitized

# The wrapper adds a seed to each new study, so that the tests always come out the same. It also
# answers the question whether to run a stranger's commands.
WRAPPER = """#!/bin/sh
case "$1 $*" in
decide*|*--resume*|*--extend*) exec {binary} "$@" ;;
esac
echo >>"$BOX/seeds"
echo "$CONSENT" | {binary} "$@" --seed $((100 + $(wc -l <"$BOX/seeds")))
"""
CHEAP = "prog cost=0.5 layout=0.5"
ODD = "it's a $(study)"


def shell(fake, line, consent=False, statuses=(0,)):
    fake.write("bin/fpab", WRAPPER.format(binary=shlex.quote(str(fake.binary)))).chmod(0o755)
    env = {**fake.env, "CONSENT": "y" if consent else "n", "PATH": f"{fake.path}/bin:{fake.env['PATH']}"}
    done = subprocess.run(["sh", "-c", line], cwd=fake.path, env=env, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode in statuses, f"{line}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def decisions(fake, line):
    return {d["target"]: d for d in json.loads(shell(fake, f"{line} --format json"))["decisions"]}


def follow(fake, code, line="fpab decide study", name="pkg", mend=None, **options):
    """Checks why the package is undecided, runs what the text says, and returns both decisions."""
    before, text = decisions(fake, line)[name], shell(fake, line)
    assert (before["decision"], before["reason_code"]) == ("undecided", code)
    assert re.search(rf"^{re.escape(name)} +undecided .* \w+ \w+", text, re.M), text
    assert flat(before["advice"]) in flat(text)
    printed = [each.strip() for each in text.splitlines() if each.startswith("    fpab ")]
    assert f"{before['command']}; {before['then']}" in "; ".join(printed)
    assert (before["first"] is None) == (mend is None)
    if mend:
        mend()
    shell(fake, before["command"], **options)
    return before, decisions(fake, before["then"])[name]


def settles(fake, code, *args, to="keep", **options):
    before, after = follow(fake, code, *args, **options)
    assert after["decision"] == to, after
    return before["command"]


def make(fake, *args, study="study", status=0, on="", pairs=40, seed=1):
    fake.env["FPAB_FAKE"] = on
    fake.fpab("run", "suite.yaml", "-o", study, "--pairs", pairs, "--seed", seed, *args, status=status)
    del fake.env["FPAB_FAKE"]


def target(name, *runs, **keys):
    return {"name": name, "workloads": [{"name": f"w{i}", "run": run} for i, run in enumerate(runs)], **keys}


@pytest.mark.parametrize("pairs,code", [(2, "too-few-pairs"), (8, "near-budget")])
@pytest.mark.parametrize("on,verb", [("", "run"), ("stranger", "replicate"), ("kernel=5", "replicate")])
def test_more_pairs_extend_a_study_only_where_that_is_accepted(fake, pairs, code, on, verb):
    fake.workload("prog cost=0.3 layout=2" if pairs > 2 else CHEAP)
    make(fake, pairs=pairs, on=on)
    command = settles(fake, code, consent=on == "stranger")
    assert command.split()[1] == verb


def test_a_strangers_commands_are_not_run_without_asking(fake):
    fake.workload(CHEAP)
    make(fake, pairs=2, on="stranger")
    shutil.copy(fake.path / "suite.yaml", fake.path / "study")
    shell(fake, decisions(fake, "fpab decide study")["pkg"]["command"], statuses=(2,))
    assert not (fake.path / "study-more").exists()


def test_a_study_is_extended_from_another_folder(fake):
    fake.workload(CHEAP)
    make(fake, pairs=2)
    fake.write("away/suite.yaml", "targets: []\n")
    before = decisions(fake, "cd away; fpab decide ../study")["pkg"]
    assert "--extend" in before["command"]
    shell(fake, f"cd away; {before['command']}")
    assert decisions(fake, f"cd away; {before['then']}")["pkg"]["decision"] == "keep"


def test_a_moved_study_that_holds_its_suite_is_extended(fake):
    fake.suite(target("pkg", CHEAP, source={"path": str(fake.path / "package")}))
    make(fake, pairs=2, study="first")
    fake.sh("mv suite.yaml first && mv first study")
    assert settles(fake, "too-few-pairs").startswith("fpab run study/suite.yaml -o study --extend")


def test_a_study_whose_suite_has_changed_is_replicated_by_its_own_recipe(fake):
    fake.workload(CHEAP)
    make(fake, pairs=2)
    fake.workload("prog cost=9")
    assert "suite.yaml" not in settles(fake, "too-few-pairs", consent=True)


@pytest.mark.parametrize("on", ["", "stranger"])
def test_odd_names_and_the_policy_are_kept(fake, on):
    name = "lib*'x y"
    fake.suite(target(name, "prog cost=4 layout=0.5"), target("lib2'x y", CHEAP))
    fake.write("my 'policy'", "budget: 8%\nworst_budget: 8%\n")
    make(fake, pairs=2, study=ODD, on=on)
    line = shlex.join(["fpab", "decide", ODD, "--policy", "my 'policy'"])
    before, after = follow(fake, "too-few-pairs", line, name, consent=True)
    assert (after["decision"], after["budget_pct"]) == ("keep", 8)
    assert decisions(fake, before["then"])["lib2'x y"]["decision"] == "undecided"


def test_a_policy_that_the_study_stores_holds_after_a_replicate(fake):
    fake.workload("prog cost=6 layout=3")
    fake.write("policy.yaml", "budget: 9%\nworst_budget: 9%\n")
    fake.env["FPAB_FAKE"] = "stranger"
    fake.fpab("run", "suite.yaml", "-o", "study", "--until-decided", "--policy", "policy.yaml",
              "--time-limit", "2", "--seed", "1")
    del fake.env["FPAB_FAKE"]
    _, after = follow(fake, "near-budget", consent=True)
    assert (after["decision"], after["budget_pct"]) == ("keep", 9)


def test_new_folders_collide_with_nothing(fake):
    fake.suite(target("a b", CHEAP), target("a_b", CHEAP))
    make(fake, pairs=2, study="all/a_b", on="stranger")
    before = decisions(fake, "fpab decide all").values()
    assert [shlex.split(each["command"])[-1] for each in before] == ["all/a_b-2", "all/a_b-3"]
    for each in before:
        assert each["then"] == "fpab decide all"
        shell(fake, each["command"], consent=True)
    assert {each["decision"] for each in decisions(fake, "fpab decide all").values()} == {"keep"}


def test_each_of_several_studies_of_this_machine_is_extended(fake):
    fake.workload("prog cost=0 layout=5")
    for number in 1, 2:
        make(fake, pairs=10, study=f"s{number}", seed=number + 9)
    before, after = follow(fake, "near-budget", "fpab decide s1 s2")
    assert before["command"].count("--extend") == 2
    # The estimate moves towards the budget here, so it takes a second round.
    assert after["decision"] == "undecided"
    settles(fake, "near-budget", before["then"])


def two_commands(fake, second, pairs=40, on=""):
    """Two studies that each hold their suite and one workload, as those of `fpab measure` do."""
    for seed, (name, run) in enumerate([("a", CHEAP), ("b", second)], 1):
        fake.suite({"source": {"path": str(fake.path / "package")}, "workloads": [{"name": name, "run": run}]})
        make(fake, study=name, seed=seed, pairs=pairs, on=on)
        fake.sh(f"mv suite.yaml {name}")


@pytest.mark.parametrize("on", ["", "stranger"])
def test_each_command_of_a_package_gets_more_pairs(fake, on):
    two_commands(fake, "prog cost=1 layout=4", pairs=8, on=on)
    command = settles(fake, "near-budget", "fpab decide a b", consent=True)
    assert [each.split()[2].split("/")[0] for each in command.split("; ")] == ["a", "b"]


def test_only_the_command_with_the_fault_is_measured_again(fake):
    two_commands(fake, "prog layout=0.2 naps=6", pairs=80)
    before, after = follow(fake, "waits-differ", "fpab decide a b")
    assert before["then"] == "fpab decide a pkg-again"
    assert (after["decision"], after["worst"]["workload"]) == ("opt-out", "b")


def test_nights_get_a_study_that_is_no_night(fake):
    fake.workload("prog cost=0.5 layout=3")
    for seed in 1, 2:
        fake.fpab("run", "suite.yaml", "--into", "nights", "--pairs", "10", "--seed", seed)
    assert decisions(fake, "fpab decide nights")["pkg"]["nights"]
    settles(fake, "near-budget", "fpab decide nights")
    assert len(list((fake.path / "nights").iterdir())) == 2


@pytest.mark.parametrize("on,verb", [("", "run"), ("stranger", "replicate")])
def test_an_unfinished_study(fake, on, verb):
    fake.workload(CHEAP)
    fake.env["FPAB_FAKE"] = f"stop=30 {on}"
    fake.fpab("run", "suite.yaml", "-o", "study", "--pairs", "60", "--seed", "1", status=-9)
    del fake.env["FPAB_FAKE"]
    assert settles(fake, "unfinished", consent=bool(on)).split()[1] == verb


def test_a_strangers_unfinished_study_is_left_out_and_the_others_stay(fake):
    fake.workload(CHEAP)
    make(fake, study="all/good", seed=2)
    fake.env["FPAB_FAKE"] = "stop=30 stranger"
    fake.fpab("run", "suite.yaml", "-o", "all/cut", "--pairs", "60", "--seed", "1", status=-9)
    del fake.env["FPAB_FAKE"]
    before, after = follow(fake, "unfinished", "fpab decide all", consent=True)
    assert (before["then"], after["decision"]) == ("fpab decide all/good pkg-again", "keep")


def test_a_package_whose_turn_never_came(fake):
    fake.suite(target("slow", CHEAP, build="build_s=100"), target("pkg", CHEAP))
    make(fake, "--total-time", "60", status=3)
    settles(fake, "out-of-time")


def test_a_damaged_file(fake):
    fake.suite(target("other", CHEAP), target("pkg", CHEAP))
    make(fake)
    fake.write("study/targets/pkg/target.json", "")
    settles(fake, "file-damaged")


@pytest.mark.parametrize("order,code", [("false", "build-failed"), ("fails=9", "run-failed")])
@pytest.mark.parametrize("on", ["", "stranger"])
def test_a_failure_whose_cause_has_gone(fake, order, code, on):
    fake.workload(CHEAP)
    make(fake, on=f"{order} {on}", status=3)
    settles(fake, code, mend=lambda: None, consent=bool(on))


def test_a_source_that_could_not_be_fetched(fake):
    fake.suite(target("pkg", CHEAP, source={"git": str(fake.path / "upstream")}))
    make(fake, status=3)
    commit = "git -c user.name=T -c user.email=t@example.org commit -qm first --allow-empty"
    settles(fake, "source-failed", mend=lambda: fake.sh(f"git init -q upstream; cd upstream; {commit}"))


@pytest.mark.parametrize("order,code", [("fails=9", "run-failed"), ("differs=9", "outputs-differ")])
def test_a_failure_in_one_of_several_studies(fake, order, code):
    fake.workload(CHEAP)
    make(fake, study="all/good")
    make(fake, study="all/later", on=order, seed=2, status=3)
    settles(fake, code, "fpab decide all", mend=lambda: None)


@pytest.mark.parametrize("options,code", [
    (("--layouts", "off"), "single-layout"),
    (("--variants", "omit,omit"), "not-frames-alone"),
    (("--variants", "omit,fp+lto", "--layouts", "off"), "single-layout")])
@pytest.mark.parametrize("on", ["", "stranger"])
def test_a_plan_that_cannot_decide(fake, options, code, on):
    fake.workload("prog cost=4 layout=0.5")
    make(fake, *options, on=on)
    settles(fake, code, to="opt-out", consent=bool(on))


def test_a_cost_that_includes_the_libraries(fake):
    fake.suite(target("lib", CHEAP), target("pkg", "prog cost=4 layout=0.5", uses=["lib"]))
    make(fake)
    fake.edit("study/targets/pkg/target.json", lambda stored: stored.update(uses=[{"name": "lib"}]))
    assert "--variants omit,fp-package" in settles(fake, "libraries-included", to="opt-out")


@pytest.mark.parametrize("orders,schedule,code,to", [
    ("naps=6", "lockstep", "waits-differ", "opt-out"),
    ("paced cost=6", "sequential", "hidden-by-waiting", "opt-out")])
def test_the_other_clock_is_measured_without_a_change_to_the_suite(fake, orders, schedule, code, to):
    fake.workload(f"prog layout=0.2 {orders}")
    make(fake, "--schedule", schedule, pairs=80)
    settles(fake, code, to=to)


@pytest.mark.parametrize("run,build,code,status", [
    (CHEAP, "no_effect", "flag-had-no-effect", 3),
    (CHEAP, "frozen", "single-layout", 0),
    (f"{CHEAP} differs=3", "make", "outputs-differ", 3),
    (f"{CHEAP} timed", "make", "runs-by-clock", 3),
    ("prog layout=0.1 rare=9", "make", "total-differs", 0),
    ("prog cost=-30", "make", "gain-too-large", 0),
    ("prog cost=60 silent", "make", "cost-unchecked", 0)])
def test_a_fault_of_the_suite_is_mended_there(fake, run, build, code, status):
    fake.workload(run, build)
    make(fake, status=status, pairs=80)
    settles(fake, code, mend=lambda: fake.workload(CHEAP))


def test_a_fault_of_a_strangers_suite_is_mended_in_a_copy(fake):
    fake.workload(CHEAP, "frozen")
    make(fake, on="stranger")
    settles(fake, "single-layout", mend=lambda: fake.suite(target("pkg", CHEAP) | {
        "workloads": [{"name": "main", "run": CHEAP}]}).rename(fake.path / "pkg-changed.yaml"))


def dilute(fake, pct):
    """Makes the stored workload spend that share of its time in rebuilt code."""
    fake.edit("study/targets/pkg/target.json", lambda stored: stored["workloads"][0].update(
        unsampled_note={"code": "sampling-failed"}, stops=100, stops_in_rebuilt=pct))


def test_more_pairs_settle_a_diluted_package(fake):
    fake.workload("prog cost=0 layout=1")
    make(fake, pairs=20)
    dilute(fake, 8)
    before, after = follow(fake, "near-budget")
    assert "scaled bound" in before["why"]
    assert (after["decision"], after["deciding"]["scale"]) == ("keep", 6.25)


@pytest.mark.parametrize("pct,code", [(2, "little-rebuilt"), (10, "over-budget-scaled")])
def test_a_package_that_is_too_diluted_needs_another_workload(fake, pct, code):
    fake.workload("prog cost=1 layout=0.2")
    make(fake)
    dilute(fake, pct)
    settles(fake, code, mend=lambda: fake.workload(CHEAP))


def test_a_processor_that_the_fleet_lacks(fake):
    fake.workload(CHEAP)
    make(fake, on="model=1")
    fake.write("policy.yaml", "combine: weights\nweights:\n" + "".join(
        f"  x86_64 Fake family 1 model {model}: 1\n" for model in (1, 2)))
    fake.env["FPAB_FAKE"] = "model=2"
    before, after = follow(fake, "processor-missing", "fpab decide study --policy policy.yaml", consent=True)
    assert "on a machine with x86_64 Fake family 1 model 2" in before["advice"]
    assert after["decision"] == "keep"


def test_a_processor_with_only_some_workloads(fake):
    fake.suite(target("pkg", "prog layout=2", "prog layout=0.5"))
    fake.write("policy.yaml", "combine: worst\n")
    make(fake, study="all/whole", on="model=1", pairs=200)
    make(fake, "--only", "w0", study="all/part", on="model=2 layout=4", pairs=6, seed=2)
    fake.env["FPAB_FAKE"] = "model=2"
    before, after = follow(fake, "partly-measured", "fpab decide all --policy policy.yaml", consent=True)
    assert (before["deciding"]["workload"], before["change_pct"]) == ("w0", None)
    assert before["deciding"]["change_pct"] is not None
    assert after["decision"] == "keep"


def test_a_missing_shard(fake):
    fake.suite(target("a", CHEAP), target("pkg", CHEAP))
    make(fake, "--shard", "1/2", study="shards/1", on="stranger")
    settles(fake, "shard-missing", "fpab decide shards")
    assert [path.name for path in (fake.path / "shards").iterdir()] == ["1"]


def test_a_merged_study_is_replicated(fake):
    fake.suite(target("a", CHEAP), target("pkg", CHEAP))
    for number in 1, 2:
        make(fake, "--shard", f"{number}/2", study=f"s{number}", pairs=2)
    fake.fpab("merge", "s1", "s2", "-o", "study")
    assert settles(fake, "too-few-pairs").startswith("fpab replicate")


def test_prebuilt_files_give_way_to_a_build(fake):
    write_study(fake.path / "study", {"pkg": {"effects": {"main": 0}, "workloads": {"single_layout": "prebuilt"}}})
    fake.edit("study/study.json", lambda study: study["plan"].update(variants=["old", "new"], sides=[
        {"origin": "prebuilt", "frames": frames} for frames in ("off", "on")]))
    settles(fake, "single-layout", mend=lambda: fake.write("pkg-changed.yaml", json.dumps({"targets": [
        {"name": "pkg", "source": {"path": "package"}, "build": "make", "workloads": [{"name": "main", "run": CHEAP}]}]})))


def beyond_measuring():
    """The codes for which the manual says that no measurement helps."""
    section = (ROOT / "docs/reviewers.md").read_text().split("### Undecided packages")[1].split("###")[0]
    return set(re.findall(r"^\| `([a-z-]+)` \|", section, re.M))


def test_only_the_listed_codes_have_no_command(fake):
    files = FIXTURES / "imports"
    fake.fpab("import", files / "go-a.txt", files / "go-b.txt", "-o", "imported")
    fake.fpab("compare", "prog", "prog fails=1", "--pairs", "4", "-o", "compared", status=3)
    write_replicates(fake.path / "apart", [(1, {"pkg": 0}), (2, {"pkg": 0}), (1, {"pkg": {
        "effects": {"main": 9}, "workloads": {"primary": "cpu_time", "single_layout": "gold"}}})])
    found = [each for study in ("imported", "compared", "apart")
             for each in decisions(fake, f"fpab decide {study}").values()]
    assert {each["reason_code"] for each in found} == beyond_measuring()
    for each in found:
        assert (each["decision"], each["command"]) == ("undecided", None)
        assert each["advice"]
    assert found[-1]["then"] == "fpab decide apart/s3"


def test_every_other_code_has_a_command_and_a_reason(fake):
    listed = re.findall(r'#define CODE_\w+ "([a-z-]+)"', (ROOT / "analysis/study/codes.h").read_text())
    codes = {*listed, "of-a-later-release"} - beyond_measuring() - {"near-budget"}
    write_study(fake.path / "study", {code: {"effects": {"main": 0}, "workloads": {
        "state": "failed", "failure_note": {"code": code}}} for code in codes}, pairs=1)
    found = decisions(fake, "fpab decide study")
    assert {each["reason_code"] for each in found.values()} == codes
    for each in found.values():
        assert each["command"].startswith("fpab replicate study "), each
        assert each["why"] and each["then"]
    assert len({shlex.split(each["command"])[-1] for each in found.values()}) == len(codes)
