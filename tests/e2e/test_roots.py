"""Clean roots, and --compiler. Making a root takes the distribution's mirror and most of a minute."""

import signal

import pytest
from conftest import QUICK, ROOT, SANITIZED, assert_proven, assert_proven_over_layouts, flat, need, need_namespaces, record, wait_until


@pytest.fixture
def rooted(box):
    need("mmdebstrap", "apt-get")
    need_namespaces()
    return box


@pytest.mark.network
def test_an_ordinary_user_builds_and_runs_in_another_release(rooted):
    rooted.debianise(depends="nasm")
    rooted.suite({"packaging": "debian", "installed": True, "build": "nasm -v; ! command -v mmdebstrap",
                  "workloads": [{"name": "main", "run": "grep -q trixie /etc/os-release; test -e $SUITE/suite.yaml; /usr/bin/shipped"}]},
                 {"name": "needy", "needs": "no-such-package"})
    rooted.drop_privileges()
    options = ("--root", "trixie")
    first = rooted.start("run", "suite.yaml", "-o", "study", *QUICK, *options)
    wait_until(lambda: any(rooted.path.glob("cache/fpab/roots/*.new/usr")), "the root")
    first.send_signal(signal.SIGINT)
    assert "--resume" in first.communicate()[1] and not rooted.survivors()

    report = rooted.run(*options, "--resume", status=3)
    assert_proven_over_layouts(report)
    target = report["targets"][0]
    assert " 14." in target["builds"][0]["compiler"] and (target["root"]["release"], target["root"]["runs"]) == ("trixie", True)
    assert any(package.startswith("nasm=") for package in target["root"]["packages"])
    assert any(each["path"].startswith("$ROOT/usr/lib/") for each in record(report)["sides"][0]["objects"])
    assert "Unable to locate package no-such-package" in report["text"]
    assert rooted.run(*options, "--only", "pkg", study="again")["progress"].count("is cached") == 2
    rooted.fpab("profile", "again", "--rounds", "4", "--instructions", "on")
    assert all(side["rebuilt_calls"] for side in rooted.report("again")["profiles"][0]["variants"])
    rooted.fpab("clean")
    assert not (rooted.path / "cache/fpab/roots").exists()


@pytest.mark.network
def test_a_real_command_on_the_distributions_own_packaging(rooted):
    rooted.sh("mkdir home; seq 1000000 >data")
    rooted.drop_privileges()
    rooted.fpab("measure", "-o", "study", *QUICK, "--", "mawk", "{ n[$1 % 999]++ }", "data")
    assert [(row["target"], row["proof"], row["layouts"]) for row in rooted.report()["comparisons"] if row["primary"]] == [("mawk", "proven", 4)]


def test_a_root_that_cannot_be_made_fails_its_targets_with_the_log(rooted):
    rooted.write("bin/mmdebstrap", '#!/bin/sh\necho "E: no mirror, as uid $(id -u)"; exit 25\n').chmod(0o755)
    rooted.suite({"name": "rooted", "root": "sid"}, {})
    rooted.drop_privileges()
    rooted.env["PATH"] = f"{rooted.path}/bin:/usr/bin:/bin"
    report = rooted.run("--layouts", "off", status=3)
    assert_proven(report)
    assert report["targets"][0]["failure_note"]["code"] == "root-failed" and "E: no mirror, as uid 0" in report["text"]
    assert f"log is in $CACHE/roots/{next(rooted.path.glob('cache/fpab/roots/*.log')).name}" in report["text"]
    assert not list(rooted.path.glob("cache/fpab/roots/*.new"))


def test_the_catalogue_needs_nothing_of_this_system(rooted):
    plan = rooted.fpab("run", ROOT / "suites/catalogue.yaml", "--dry-run").stdout
    assert plan.count("  root      native\n") == int(plan.split()[1].rstrip(".")) >= 50
    assert not (rooted.path / "cache").exists()


def test_the_options_reach_every_target_and_whoever_repeats_the_study(fake):
    fake.suite({"name": "a", "compiler": "gcc", "cxx": "g++"}, {"name": "b", "root": "sid"})
    plan = fake.run("--root", "trixie", "--compiler", "clang-19")["plan"]
    assert (plan["root"], plan["compiler"]) == ("trixie", "clang-19")
    assert "--root trixie --compiler clang-19" in flat(fake.fpab("report", "study", "--format", "html").stdout)
    assert "its plan has root" in fake.fpab("run", "suite.yaml", "-o", "study", "--resume", "--root", "sid", status=2).stderr
    shown = fake.fpab("replicate", "study", "-y", "-o", "again").stderr
    assert shown.count("root: trixie") == shown.count("compiler: clang-19") == 2 and "cxx" not in shown


def test_a_plan_cannot_name_any_program_as_the_compiler_unasked(fake):
    fake.fpab("run", ROOT / "suites/lua.yaml", "-o", "study", "--pairs", 2, "--compiler", "./anything")
    fake.binary = fake.path / "bin/fpab"
    fake.sh(f"mkdir bin; cp {SANITIZED.with_name('fpab-fake')} bin/fpab; cp -r {ROOT}/suites .")
    assert "nothing was run" in fake.fpab("replicate", "study", "-o", "again", status=2).stderr


@pytest.mark.one_layout
def test_the_compiler_is_taken_from_where_the_user_is(box):
    need("clang")
    box.write("home/cc", '#!/bin/sh\nexec clang "$@"\n').chmod(0o755)
    box.suite()
    report = box.run("--compiler", "home/cc")
    assert_proven(report)
    assert "clang" in report["targets"][0]["builds"][0]["compiler"] and report["plan"]["compiler"] == "~/cc"
