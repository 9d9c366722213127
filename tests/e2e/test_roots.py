"""Clean roots, and --compiler. Making a root takes the distribution's mirror and most of a minute."""

import itertools
import math
import signal
import statistics

import pytest
from conftest import (QUICK, ROOT, SANITIZED, assert_failed, assert_proven,
                      assert_proven_over_layouts, decided, flat, log_ratios, need, need_namespaces,
                      need_sampling, primary, rebuilt, record, wait_until)
from scipy import stats


@pytest.fixture
def rooted(box):
    need("mmdebstrap", "apt-get")
    need_namespaces()
    return box


# A build can reach the cache's folder of roots by its own path, and under /.host.
ROOTS_ARE_READ_ONLY = 'for top in "" /.host; do mkdir $top${BUILD%/builds/*}/roots/new 2>&1 | grep Read-only; done'


@pytest.mark.network
def test_an_ordinary_user_builds_and_runs_in_another_release(rooted):
    rooted.debianise(depends="nasm")
    rooted.suite({"packaging": "debian", "installed": True, "build": f"nasm -v; {ROOTS_ARE_READ_ONLY}; ! command -v mmdebstrap",
                  "workloads": [{"name": "main", "run": "grep -q trixie /etc/os-release; test -e $SUITE/suite.yaml; /usr/bin/shipped"}]},
                 {"name": "needy", "needs": "no-such-package"})
    rooted.drop_privileges()
    options = ("--root", "trixie")
    first = rooted.start("run", "suite.yaml", "-o", "study", *QUICK, *options)
    wait_until(lambda: any(rooted.path.glob("cache/fpab/roots/*.new/usr")), "the root")
    first.send_signal(signal.SIGINT)
    assert "--resume" in first.communicate()[1]
    assert not rooted.survivors()

    report = rooted.run(*options, "--resume", status=3)
    assert_proven_over_layouts(report)
    target = report["targets"][0]
    assert " 14." in target["builds"][0]["compiler"]
    assert (target["root"]["release"], target["root"]["runs"]) == ("trixie", True)
    assert any(package.startswith("nasm=") for package in target["root"]["packages"])
    assert any(each["path"].startswith("$ROOT/usr/lib/") for each in record(report)["sides"][0]["objects"])
    assert_failed(report, "root-failed", "needy", message="Unable to locate package no-such-package")
    assert rooted.run(*options, "--only", "pkg", study="again")["progress"].count("is cached") == 2
    rooted.write("more.yaml", (rooted.path / "suite.yaml").read_text().replace('"installed"', '"run_needs": "bc", "installed"'))
    more = rooted.outcome(rooted.fpab("run", "more.yaml", "-o", "more", "--only", "pkg", *QUICK, *options), "more")
    assert more["progress"].count("is cached") == 2
    assert any(package.startswith("bc=") for package in more["targets"][0]["root"]["run_packages"])
    roots = rooted.path / "cache/fpab/roots"
    assert len({each.stat().st_ino for each in roots.glob("*/var/lib/dpkg/info/make.md5sums")}) == 1
    assert not list(roots.glob("*.apt/scratch*"))
    rooted.fpab("profile", "again", "--rounds", "4", "--instructions", "on")
    assert all(side["rebuilt_calls"] for side in rooted.report("again")["profiles"][0]["variants"])
    rooted.fpab("clean")
    assert not (rooted.path / "cache/fpab/roots").exists()


def trimmed_mean_pct(pairs):
    """The estimate of docs/method.md, where each layout has one pair or two: the order effect is removed first."""
    first, second = ([value for _, order, value in pairs if order[0] == side] for side in (1, 0))
    effect = (stats.trim_mean(first, 0.2) - stats.trim_mean(second, 0.2)) / 2 if min(len(first), len(second)) >= 4 else 0
    layouts = [statistics.median(value - effect * (1 if order[0] else -1) for _, order, value in group)
               for _, group in itertools.groupby(pairs, lambda pair: pair[0])]
    return 100 * math.expm1(stats.trim_mean(layouts, 0.2))


@pytest.mark.network
def test_the_readmes_measure_gives_an_ordinary_user_a_proven_figure_and_a_decision(rooted):
    """It measures mawk, which Debian always has and builds in seconds. Every option but the seed is the default."""
    need_sampling(rooted)
    assert "\nfpab measure -- " in (ROOT / "README.md").read_text()
    rooted.sh("mkdir home; seq 1000000 >data")
    rooted.drop_privileges()
    done = rooted.fpab("measure", "--seed", 1, "--", "mawk", "{ n[$1 % 999]++ } END { print n[1] }", "data", timeout=900)
    (study,) = rooted.path.glob("results/run-*")
    assert study.stat().st_uid != 0
    rooted.fpab("verify", study)

    report = rooted.outcome(done, study)
    (target,) = report["targets"]
    assert (target["name"], target["source"]["kind"]) == ("mawk", "debian")
    assert any(package.startswith("debhelper=") for package in target["root"]["packages"])
    omit, fp = (rebuilt(report, side)["$BUILD/_packages/mawk/usr/bin/mawk"] for side in (0, 1))
    assert fp["framed"] > 100 > 5 * omit["framed"]

    result = primary(report, "mawk")
    assert (result["proof"], result["single_layout"]) == ("proven", False), report["text"]
    assert result["rebuilt_pct"] > 25
    assert (result["unadjusted"] or result)["change_pct"] == pytest.approx(trimmed_mean_pct(log_ratios(report, result)), abs=1e-6)
    assert f"{result['low_pct']:+.2f} to {result['high_pct']:+.2f}" in report["text"]

    # The cost is a real timing, so the decision must only follow from its bounds, whatever those are.
    # A noisy machine can also put the figure in doubt, and then nothing may be kept.
    assert result["reason_code"] in (None, "total-differs", "waits-differ", "work-changed")
    decision = decided(rooted, study=study)["mawk"]
    assert (decision["change_pct"], decision["budget_pct"]) == (pytest.approx(result["change_pct"], abs=0.01), 2)
    kept = ("undecided", result["reason_code"]) if result["reason_code"] else ("keep", "within-budget")
    fits_the_zone = {"opt-out": decision["low_pct"] >= 1.5, "keep": decision["high_pct"] <= 2.5}
    fits_the_zone["undecided"] = not any(fits_the_zone.values())
    assert fits_the_zone[decision["decision"]] or result["reason_code"], decision
    lenient = decided(rooted, "--policy", rooted.write("lenient.yaml", "budget: 900\nworst_budget: 900\n"), study=study)["mawk"]
    assert (lenient["decision"], lenient["reason_code"]) == kept


def test_a_root_that_cannot_be_made_fails_its_targets_with_the_log(rooted):
    rooted.write("bin/mmdebstrap", '#!/bin/sh\necho "E: no mirror, as uid $(id -u)"; exit 25\n').chmod(0o755)
    rooted.suite({"name": "rooted", "root": "sid"}, {})
    rooted.drop_privileges()
    rooted.env["PATH"] = f"{rooted.path}/bin:/usr/bin:/bin"
    report = rooted.run("--layouts", "off", status=3)
    assert_proven(report)
    assert_failed(report, "root-failed", "rooted", message="E: no mirror, as uid 0")
    assert f"log is in $CACHE/roots/{next(rooted.path.glob('cache/fpab/roots/*.log')).name}" in report["text"]
    assert not list(rooted.path.glob("cache/fpab/roots/*.new"))


def call_root_function(box, new, call):
    box.sh(f"set -- $PWD/{new} $PWD/base.apt 0:0; . {ROOT}/harness/distro/root_functions.sh; {call}")


def test_a_copy_of_a_root_shares_no_file_that_an_installation_may_change_in_place(box):
    own = ["usr/lib/generated", "usr/bin/setuid", "usr/bin/setgid", "etc/setting", "var/lib/database"]
    for name in ["usr/bin/packaged", "etc/fpab-base-made", *own]:
        box.write(f"base/{name}", name)
    box.sh("cd base; touch -d 2020-01-01 usr/bin/* etc/* var/lib/*; chmod u+s usr/bin/setuid; chmod g+s usr/bin/setgid;"
           "touch -d '2021-01-01 10:00' usr/lib/generated; touch -d '2021-01-01 11:00' etc/fpab-base-made")
    call_root_function(box, "child", "copy_root $PWD/base")
    assert box.sh("cd child; find . -type f -links +1") == "./usr/bin/packaged"
    assert [(box.path / "child" / name).read_text() for name in own] == own


def test_a_base_root_loses_only_what_no_build_reads(box):
    kept = ["bin/gcc", "share/doc/gcc/copyright", "share/locale/locale.alias", "share/licenses/gcc/COPYING", "share/autoconf/INSTALL"]
    gone = ["bin/x86_64-linux-gnu-lto-dump-12", "share/doc/gcc/README", "share/locale/de/LC_MESSAGES/gcc.mo",
            "share/man/man1/gcc.1", "share/man/de/man1/gcc.1", "share/info/gcc.info"]
    for name in kept + gone:
        box.write(f"base/usr/{name}", "")
    box.write("base/etc/passwd", "")
    call_root_function(box, "base", "finish_base_root")
    assert set(box.sh("find base/usr -type f -printf '%P\\n'").split()) == set(kept)
    assert box.sh("ls base/usr/share/man") == "man1"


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
    assert shown.count("root: trixie") == shown.count("compiler: clang-19") == 2
    assert "cxx" not in shown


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
    assert "clang" in report["targets"][0]["builds"][0]["compiler"]
    assert report["plan"]["compiler"] == "~/cc"
