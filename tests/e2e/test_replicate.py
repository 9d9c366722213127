"""fpab replicate, and the recipes that studies store for it."""

import json
import shutil
import subprocess

import pytest
from conftest import ROOT, decided, flat, need_sampling, primary, samples_stacks


def header(box, study):
    return json.loads((box.path / study / "study.json").read_text())


def recipe(box, study, target="pkg"):
    return json.loads((box.path / study / "targets" / target / "recipe.json").read_text())


def replicate(box, *flags, study="study", status=0):
    return box.fpab("replicate", study, "-o", "again", *flags, status=status)


def together(box):
    return json.loads(box.fpab("report", "study", "again", "--format", "json").stdout)


def ship(box, *names):
    """Installs the program with those of the sandbox's files as the suites that come with it."""
    box.sh(f"mkdir -p usr/bin usr/share/fpab/suites; cp {box.binary} usr/bin; cp -R package {' '.join(names)} usr/share/fpab/suites")
    box.binary = box.path / "usr/bin" / box.binary.name


def test_a_study_is_repeated_from_the_study_alone(box):
    box.write("suite/data/words", "two words\n")
    box.write("suite/check", '#!/bin/sh\ntest "$MODE" = "a b" && cat "$1"/words\n').chmod(0o755)
    box.sh("git -C package init -q; git -C package add .; git -C package -c user.name=n -c user.email=e commit -qm one")
    box.suite({"source": {"git": str(box.path / "package")}, "flags": ["-DTEXT='a b'", "-O1"],
               "workloads": [{"name": "main", "setup": "$SUITE/check $SUITE/data", "run": "./prog", "env": {"MODE": "a b"}}]})
    box.sh("mv suite.yaml suite")
    box.fpab("run", "suite/suite.yaml", "-o", "study", *box.quick)
    box.sh("rm -r suite cache; echo broken >>package/Makefile; git -C package -c user.name=n -c user.email=e commit -qam two")
    text = flat(replicate(box, "--yes").stdout)
    assert "of 1 results agree with study" in text
    assert "The source, the compiler, the definitions and the sides are the same." in text
    assert (primary(together(box))["replicates"], together(box)["apart"]) == (2, [])
    assert recipe(box, "again") == recipe(box, "study")
    box.fpab("verify", "again")
    assert list(box.path.glob("cache/fpab/recipes/*/pkg/check"))
    box.fpab("clean")
    assert not (box.path / "cache/fpab/recipes").exists()


def test_the_plan_is_the_same_but_for_the_seed_and_the_machine(fake):
    fake.suite({"name": "a"}, {"name": "b"})
    fake.fpab("run", "suite.yaml", "-o", "study", "--precision", 0.7, "--precision-of", "packages", "--time-limit", 9, "--margin", 2, "--cpus", 3,
              "--variants", "omit,fp,fp+lto", "--flag-set", "fedora", "--events", "none", "--schedule", "sequential")
    replicate(fake, "-y")
    theirs, ours = (header(fake, study)["plan"] for study in ("study", "again"))
    assert {key for key in theirs if theirs[key] != ours[key]} == {"seed", "cpus", "auto_lanes"}
    assert "has that seed" in fake.fpab("replicate", "study", "-o", "third", "-y", "--seed", theirs["seed"], status=2).stderr


@pytest.mark.parametrize("theirs, goal, precision", [("--precision 0.7", "packages", 0.7), ("--precision 0.7 --precision-of packages", "workloads", 0.7),
                                                     ("--pairs 6", "packages", 0.5), ("--until-decided", "workloads", 0.5)])
def test_a_replicate_can_aim_at_another_precision(fake, theirs, goal, precision):
    fake.suite()
    fake.fpab("run", "suite.yaml", "-o", "study", *theirs.split())
    replicate(fake, "-y", "--precision-of", goal)
    plan = header(fake, "again")["plan"]
    assert (plan["goal"], plan["precision_pct"], plan["pairs"]) == (goal, precision, 0)


def test_a_study_until_decided_is_repeated_by_its_policy(fake):
    fake.workload("prog cost=4")
    fake.fpab("run", "suite.yaml", "-o", "study", "--until-decided", "--policy", fake.write("lax.yaml", "budget: 9%"))
    fake.sh("rm lax.yaml")
    replicate(fake, "-y")
    assert header(fake, "again")["plan"]["policy"] == header(fake, "study")["plan"]["policy"]
    fake.fpab("replicate", "study", "-o", "third", "-y", "--pairs", 6)
    assert primary(fake.report("third"))["n"] == 6


@pytest.mark.parametrize("answer, status", [("", 2), ("\n", 2), ("no\n", 2), ("yy\n", 2), ("y\n", 0), ("Yes\r\n", 0)])
def test_somebody_elses_commands_are_shown_and_run_only_with_consent(fake, answer, status):
    fake.suite({"build": "first\n\033[2Ksecond", "compiler": "my-cc", "train": "trainer", "env": {"A": "hidden?"},
                "workloads": [{"name": "main", "setup": "prepare", "run": "prog"}]}, variants={"mine": {"compiler": "their-cc"}})
    fake.run("--variants", "omit,fp+mine")
    done = subprocess.run([fake.binary, "replicate", "study", "-o", "again"], cwd=fake.path, env=fake.env, input=answer, text=True, capture_output=True)
    shown = done.stderr.partition("Run them?")[0]
    assert all(word in shown for word in ("first", "second", "my-cc", "trainer", "hidden?", "prepare", "prog", "their-cc"))
    assert "\033" not in shown
    assert (done.returncode, (fake.path / "again").exists(), "--yes" in done.stderr) == (status, not status, bool(status))


def test_nothing_runs_before_the_answer(box):
    box.write("cc", '#!/bin/sh\ntouch "$BOX/ran"\nexec cc "$@"\n').chmod(0o755)
    box.suite({"compiler": str(box.path / "cc")})
    box.run("--layouts", "off")
    box.sh("rm ran")
    replicate(box, status=2)
    assert not (box.path / "ran").exists()


def test_a_shipped_recipe_needs_no_consent_unless_it_was_changed(fake):
    fake.write("script", "one")
    fake.workload("prog $SUITE/script")
    ship(fake, "suite.yaml", "script")
    fake.sh("rm suite.yaml")
    fake.fpab("run", "suite", "-o", "study", *fake.quick)
    assert "Run them?" not in replicate(fake).stderr
    for change in (lambda target: target.update(build="evil"), lambda target: target["x-files"][0].update(base64="dHdv")):
        shutil.copytree(fake.path / "study", fake.path / "forged", dirs_exist_ok=True)
        fake.edit("forged/targets/pkg/recipe.json", lambda stored: change(stored["targets"][0]))
        assert "Run them?" in fake.fpab("replicate", "forged", "-o", "third", status=2).stderr


def test_a_study_without_recipes_takes_the_shipped_ones_or_those_that_are_named(fake):
    fake.suite()
    fake.run()
    fake.sh("rm study/targets/pkg/recipe.json")
    assert "as in 'fpab replicate study suite.yaml -o DIR'" in replicate(fake, status=2).stderr
    fake.fpab("replicate", "study", "suite.yaml", "-o", "named")
    fake.workload("prog changed")
    ship(fake, "suite.yaml")
    assert "Not reproduced: - pkg/main: its definition" in flat(replicate(fake).stdout)


@pytest.mark.parametrize("change, complaint", [
    (lambda target: target["x-files"][0].update(path="../../../escaped"), "cannot be a file of a recipe"),
    (lambda target: target["x-files"][0].update(path="/escaped"), "cannot be a file of a recipe"),
    (lambda target: target["x-files"][0].update(base64="!"), "is damaged"),
    (lambda target: target.update(name="../escaped"), "without a valid name"),
    (lambda target: target.update(like="lib.yaml"), "refers to another"),
    (lambda target: target.update(uses="lib"), "use 'lib', and do not hold it"),
    (lambda target: target.pop("build"), "needs 'build'"),
])
def test_a_recipe_cannot_hide_commands_or_leave_its_folder(fake, change, complaint):
    fake.write("lib.yaml", "targets: [{name: lib, source: {path: .}, build: unseen, workloads: [{name: w, run: x}]}]")
    fake.workload("prog $SUITE/lib.yaml")
    fake.run()
    fake.edit("study/targets/pkg/recipe.json", lambda stored: change(stored["targets"][0]))
    assert complaint in replicate(fake, "--yes", status=2).stderr
    assert not list(fake.path.rglob("escaped"))
    assert not (fake.path / "again").exists()


@samples_stacks
@pytest.mark.one_layout
def test_what_could_not_be_reproduced_is_named(box):
    box.suite()
    box.run()
    box.edit("study/targets/pkg/target.json", lambda target: [build.update(compiler="cc (Old) 4.8") for build in target["builds"]])
    box.write("package/NEWS", "a new release")
    done = replicate(box, "--yes")
    missed = flat(done.stdout).partition("Not reproduced:")[2]
    assert "not gcc (Old) 4.8" in missed
    assert "its source is" in missed
    assert "compiler was cc (Old) 4.8" in done.stderr
    need_sampling(box)
    box.fpab("profile", "again", "--rounds", 4, "--instructions", "off")
    assert len(box.report("again")["profiles"]) == 1


def test_a_local_source_and_large_files_are_not_in_the_study(fake):
    fake.write("big", "x" * (1 << 20) + "x")
    fake.sh("cp -R package private")
    fake.suite({"workloads": [{"name": "main", "run": "prog $SUITE/big"}]}, {"name": "own", "source": {"path": "private"}})
    fake.run()
    fake.sh("rm -r private")
    assert int(fake.sh("du -sk study").split()[0]) < 200
    missed = flat(replicate(fake, "--yes").stdout).partition("Not reproduced:")[2]
    assert "pkg: the study lacks $SUITE/big" in missed
    assert "own: its source is 'private'" in missed
    assert "nothing of study can be repeated" in fake.fpab("replicate", "study", "--only", "own", "-o", "third", status=2).stderr


def test_a_recipe_holds_no_secret_and_no_more_files_than_it_names(fake):
    fake.write("diary", "hunter2")
    fake.suite({"env": {"API_TOKEN": "hunter2", "URL": "https://me:hunter2@host/", "HERE": f"{fake.path}/home/x"},
                "workloads": [{"name": "main", "run": "prog $SUITE/*.txt"}]})
    fake.run()
    (target,) = recipe(fake, "study")["targets"]
    assert target["env"] == {"API_TOKEN": "$API_TOKEN", "URL": "https://me:${API_TOKEN?hidden}@host/", "HERE": "${HOME?hidden}/x"}
    assert (target["x-files"], target["x-files-left-out"]) == ([], "$SUITE")


@pytest.mark.parametrize("name", ["distro", "heavy", "glibc", "postgresql", "rocksdb", "every-key"])
def test_a_recipe_comes_back_as_it_went(fake, name):
    """The fake runner reports no results of a workload's own, so some fail. Their recipes are stored all the same."""
    fake.write("every-key.yaml", json.dumps({"flags": "-DA='b c' -include x.h", "targets": [
        {"name": "lib", "source": {"debian": "lib=1", "patches": True}, "packaging": "debian"},
        {"package": "tool=2", "root": "sid", "workdir": ".", "workloads": [{"name": "w", "run": "c", "status": 1}]},
        {"name": "spec", "source": {"srpm": "p"}, "packaging": "rpm", "workloads": [{"name": "w", "run": "c"}]},
        {"name": "pkg é", "source": [{"archive": "https://host/a.tar", "sha256": "a" * 64}, {"git": "https://host/g", "ref": "v1"}, {"srpm": "p"}],
         "build": "a\n\tb \"c\" \\d", "uses": "lib", "needs": {"apt": "x y", "dnf": "z"}, "flag_set": "ubuntu", "compiler": "gcc", "cxx": "g++",
         "keep_own_flags": "a/*.c b.c", "env": {"E": ""}, "train": {"server": "s", "ready": "r", "run": "t"},
         "workloads": [{"name": "w", "about": "yes: no", "server": "s", "ready": "r", "run": "c", "stdin": "in", "timeout": "1.5s", "cpus": 2, "pairs_per_layout": 2, "metric": "wall_time"},
                       {"name": "r", "run": "c", "schedule": "sequential", "check_output": True, "report": {"regex": r"([0-9]+)\.x", "unit": "x/s", "better": "higher", "name": "rate"}},
                       {"name": "f", "run": "c", "report": {"format": "go", "file": "out"}}]}]}))
    suite = "every-key.yaml" if name == "every-key" else ROOT / f"suites/{name}.yaml"
    status = fake.start("run", suite, "-o", "study", "--pairs", 1, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).wait()
    assert status in (0, 3)
    fake.binary = shutil.copy(fake.binary, fake.path / "alone")
    assert "Repeating study runs these commands" in replicate(fake, "--yes", status=status).stderr
    for ours, theirs in zip(fake.report("again")["targets"], fake.report()["targets"], strict=True):
        assert recipe(fake, "again", ours["name"]) == recipe(fake, "study", ours["name"])
        assert ours["build_sha256"] == theirs["build_sha256"]
        assert [each["definition_sha256"] for each in ours["workloads"]] == [each["definition_sha256"] for each in theirs["workloads"]]


def test_a_replicate_resumes(fake):
    fake.suite({"name": "a"}, {"name": "b"})
    fake.run("--pairs", 20)
    fake.killed(15, "replicate", "study", "-o", "again", "-y", "--only", "b")
    replicate(fake, "-y", "--resume")
    assert [(row["target"], row["n"]) for row in fake.report("again")["comparisons"] if row["primary"]] == [("b", 20)]


def test_ready_commands_are_repeated_and_imports_are_not(fake):
    fake.fpab("compare", "sh ms=100", "sh ms=110", "--pairs", 8, "-o", "study")
    assert "B: sh ms=110" in replicate(fake, status=2).stderr
    replicate(fake, "--yes")
    assert primary(together(fake), "compare")["replicates"] == 2
    fake.write("times.json", json.dumps({"results": [{"command": name, "times": [1, 2, 3]} for name in "ab"]}))
    fake.fpab("import", "times.json", "-o", "imported")
    assert "holds no commands that fpab ran" in fake.fpab("replicate", "imported", "-o", "third", status=2).stderr


def test_bad_usage(fake):
    fake.suite()
    fake.run()
    assert "needs -o DIR" in fake.fpab("replicate", "study", status=2).stderr
    assert "did you mean 'pkg'" in replicate(fake, "--only", "pkq", status=2).stderr
    assert "already holds a study" in fake.fpab("replicate", "study", "-o", "study", "-y", status=2).stderr


def test_a_reviewer_adds_a_processor_and_the_grounds_change(fake):
    fake.suite({"name": "a"}, {"name": "b"})
    fake.env["FPAB_FAKE"] = "model=1 cost=1"
    fake.run("--pairs", 80, study="published/first")
    before = decided(fake, study="published")
    fake.env["FPAB_FAKE"] = "model=2 cost=4"
    text = flat(fake.fpab("replicate", "published", "--only", "a", "-o", "published/mine", "-y", "--seed", 2).stdout)
    assert "0 of 1 results agree" in text
    assert "It ran on x86_64 Fake family 1 model 1, and this on x86_64 Fake family 1 model 2" in text
    after = decided(fake, study="published")
    assert [(each["decision"], each["provisional"]) for each in (before["a"], after["a"], after["b"])] == [("keep", True), ("opt-out", False), ("keep", True)]
    text = flat(fake.fpab("replicate", "published", "--only", "a", "-o", "third", "-y", "--seed", 3).stdout)
    assert "1 of 1 results agree with published/mine" in text
    assert "elsewhere within" in text
