"""The commands that `fpab measure` measured are the workloads of their package."""

import json
import math
import shutil

import pytest
from conftest import FIXTURES, decided, primary
from synthetic import built, processor, write_study


def measured(box, command, cost, name="xz", model=1, seed=None, plan=None, target=None, package="pkg", output=None, **keys):
    """Adds a study like one of `fpab measure` to the folder `all`."""
    number = len(list(box.path.glob("all/*"))) + 1
    workload = {"definition_sha256": command, **keys}
    write_study(box.path / f"all/s{number}", {package: {"effects": {name: cost}, "workloads": workload, "target": target or built()}},
                seed=seed or number, started=f"2026-01-{number:02}T00:00:00Z", machine=processor(model))
    box.edit(f"all/s{number}/study.json", lambda study: study["plan"].update(plan or {"by_measure": True}))
    box.edit(f"all/s{number}/targets/{package}/target.json",
             lambda stored: [side.update(command=command, output_sha256=output) for side in stored["workloads"][0]["sides"]])


def workloads(report):
    return {row["workload"]: row["replicates"] for row in report["comparisons"] if row["primary"]}


def mean(report, target="pkg"):
    return next(row for row in report["geometric_means"] if row["target"] == target)


def reach(figure):
    return (math.log1p(figure["high_pct"] / 100) - math.log1p(figure["low_pct"] / 100)) / 2


def apart(report):
    return [(row["study"], row["reason_code"]) for row in report["apart"]]


def library(name, version="1"):
    return built(uses=[{"name": name, "source": {"version": version, "sha256": "c" * 64}}])


@pytest.mark.parametrize("given, shown", [
    (("unpack", "pack"), ["unpack", "pack"]),
    (("mine", "mine"), ["mine-d-big.xz", "mine-9-big"]),
    (("command", "command"), ["xz-d-big.xz", "xz-9-big"]),
    (("command", "pack"), ["xz-d-c-big.xz", "pack"]),
])
def test_two_commands_are_two_workloads(fake, given, shown):
    measured(fake, "xz -d -c /data/big.xz", 4, given[0])
    measured(fake, "xz -9 -c 'big' >$OUT", 2, given[1])
    report = fake.report("all")
    assert (list(workloads(report)), apart(report)) == (shown, [])
    assert mean(report)["change_pct"] == mean(report, None)["change_pct"] == pytest.approx(3, abs=0.2)
    decision = decided(fake, study="all")["pkg"]
    assert (decision["decision"], decision["change_pct"], decision["replicates"]) == ("opt-out", pytest.approx(3, abs=0.2), 2)
    assert decision["worst"]["workload"] == shown[0]


def test_the_studies_of_the_last_release_are_told_apart(fake):
    for name in "abc":
        shutil.copytree(FIXTURES / "release-0.2.0/studies/measured", fake.path / "all" / name)
    for seed, name in enumerate("bc", 2):
        fake.edit(f"all/{name}/study.json", lambda study: study["plan"].update(seed=str(seed)))
    fake.sh("sed -i 's/sum data/sum -s data/; s/64b42692/00000000/' all/c/targets/coreutils/target.json")
    report = fake.report("all")
    assert (workloads(report), apart(report)) == ({"sum": 2, "sum-s": 1}, [])
    assert mean(report, "coreutils")["replicates"] == 3


def test_the_same_command_is_a_replicate_under_any_name(fake):
    measured(fake, "xz -d f", 1, "first")
    measured(fake, "xz -d f", 1, "second")
    measured(fake, "xz -d f", 1, "command")
    measured(fake, "xz -d f", 1, "second", plan={"suites": ["s2/suite.yaml"]})
    assert workloads(fake.report("all")) == {"second": 4}


@pytest.mark.parametrize("other, names", [
    ({"definition_sha256": "another input or server"}, {"xz": 1, "xz-2": 1}),
    ({"input_marks": {"marks": ["00000000:2222"]}, "output": "other"}, {"xz": 1, "xz-2": 1}),
    ({"input_marks": {"marks": ["00000000:2222"]}}, {"xz": 2}),
    ({"output": "other"}, {"xz": 2}),
    ({"definition_sha256": "another metric", "primary": "wall_time"}, {"xz": 1}),
])
def test_the_same_words_are_another_workload_only_if_they_do_other_work(fake, other, names):
    usual = {"input_marks": {"marks": ["00000000:1111"]}, "output": "usual", "target": {"builds": []}}
    measured(fake, "make", 1, **usual)
    measured(fake, "make", 1, **{**usual, **other})
    if "primary" in other:
        fake.sh("sed -i s/cpu_time/wall_time/ all/s2/targets/pkg/samples.jsonl")
    assert workloads(fake.report("all")) == names


@pytest.mark.parametrize("target, code", [
    (built(sha256="b" * 64), "other-source"),
    (built(compiler="cc (Acme) 14"), "other-compiler"),
    (built(flags=["-O3"]), "other-flags"),
])
def test_another_build_stays_another_kind(fake, target, code):
    measured(fake, "xz -d f", 1, "a", target=target)
    measured(fake, "xz -9 f", 1, "b")
    report = fake.report("all")
    assert (workloads(report), apart(report)) == ({"b": 1}, [("s1", code)])


def test_commands_may_need_other_libraries_and_packages(fake):
    measured(fake, "xz -d f", 4, "a", target=built(root={"release": "bookworm", "packages": ["gcc=1"], "run_packages": ["tar=1"]}))
    measured(fake, "xz -9 f", 4, "b", target=library("glibc"))
    report = fake.report("all")
    assert (workloads(report), apart(report)) == ({"a": 1, "b": 1}, [])
    assert decided(fake, study="all")["pkg"]["reason_code"] == "libraries-included"


@pytest.mark.parametrize("target", [built(), library("glibc", "2")])
def test_one_command_over_other_libraries_is_another_kind(fake, target):
    measured(fake, "xz -d f", 1, target=target)
    measured(fake, "xz -d f", 1, target=library("glibc"))
    assert apart(fake.report("all")) == [("s1", "other-source")]


@pytest.mark.parametrize("nightly", [False, True])
def test_a_suites_edited_workload_replaces_the_old_one(fake, nightly):
    name = "command" if nightly else "main"
    for command, cost in [("xz -d f", 0)] * 2 + [("xz -9 f", 1)] * 2:
        measured(fake, command, cost, name, plan={"nightly": nightly})
    report = fake.report("all")
    assert (workloads(report), apart(report)) == ({name: 2}, [("s1", "other-definition"), ("s2", "other-definition")])
    assert decided(fake, study="all")["pkg"]["change_pct"] == pytest.approx(1, abs=0.2)


def test_a_command_a_day_is_no_history(fake):
    for level in range(7):
        measured(fake, f"xz -{level} f", 0 if level < 4 else 3, "command")
    decision = decided(fake, study="all")["pkg"]
    assert (decision["replicates"], decision["change_pct"]) == (7, pytest.approx(9 / 7, abs=0.2))


@pytest.mark.parametrize("seeds, share", [((1, 2), math.sqrt(0.5)), ((1, 1), 1)])
def test_the_means_error_averages_out_only_over_other_layouts(fake, seeds, share):
    for name, seed in zip("ab", seeds):
        measured(fake, name, 1, name, seed=seed)
    report = fake.report("all")
    typical = sum(reach(primary(report, workload=name)) for name in "ab") / 2
    assert reach(mean(report)) == pytest.approx(share * typical, rel=0.04)


def test_the_mean_is_joined_on_each_processor_that_has_all_commands(fake):
    for model, costs in enumerate([(0, 2), (1, 3), (9,)], 1):
        for name, cost in zip("ab", costs):
            measured(fake, name, cost, name, model)
    measured(fake, "c", 1, "c", 1, package="other")
    report = fake.report("all")
    assert [(each["replicates"], round(each["change_pct"])) for each in mean(report)["processors"]] == [(2, 1), (2, 2)]
    assert mean(report)["change_pct"] == pytest.approx(1.5, abs=0.2)
    assert mean(report)["elsewhere"]["high_pct"] > mean(report)["high_pct"]
    assert [round(each["change_pct"]) for each in mean(report, None)["processors"]] == [1]


def test_commands_that_share_no_processor_have_a_mean_but_no_elsewhere(fake):
    measured(fake, "a", 0, "a", 1)
    measured(fake, "b", 2, "b", 2)
    whole = mean(fake.report("all"))
    assert (whole["processors"], whole["elsewhere"], whole["change_pct"]) == ([], None, pytest.approx(1, abs=0.2))
    assert decided(fake, study="all")["pkg"]["reason_code"] == "partly-measured"
    for form in ("text", "md", "html", "svg", "csv", "junit"):
        fake.fpab("report", "all", "--format", form)


@pytest.mark.parametrize("combine", ["average", "worst", "mean"])
@pytest.mark.parametrize("model, pairs", [(1, 40), (1, 4), (2, 40), (2, 4)])
def test_a_second_study_leaves_a_decisions_interval_of_use(fake, combine, model, pairs):
    """Two studies once gave one degree of freedom, and so an interval of a hundred points."""
    write_study(fake.path / "all/a", {"pkg": 0.9}, sd=1.2, machine=processor(1))
    write_study(fake.path / "all/b", {"pkg": 1.7}, sd=1.2, pairs=pairs, seed=2, machine=processor(model))
    policy = fake.write("policy.yaml", f"combine: {combine}\nconfidence: 99.9%")
    (decision,) = json.loads(fake.fpab("decide", "all", "--policy", policy, "--format", "json").stdout)["decisions"]
    assert reach(decision) < (0.025 if model == 1 else 0.09)
