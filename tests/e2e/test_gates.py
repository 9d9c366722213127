"""A gate fails when it could not look, and while a part of a regression is left."""

import json
import os

import pytest
from conftest import codes, need
from test_audit_files import FLAGS, functions
from test_bisect import history
from test_trend import events, night, package

pytestmark = pytest.mark.sanitized


@pytest.mark.parametrize("last,status", [(4.5, "new"), (1.5, "new"), (0.2, "undone"), (-2, "undone")])
def test_a_regression_is_undone_only_when_nothing_is_left_of_it(box, last, status):
    box.write("policy.yaml", "budget: 50%\nworst_budget: 50%\n")
    for day in range(1, 19):
        night(box, day, {"pkg": package([0, 10, last][(day - 1) // 6])})
    assert ("pkg", "regression", status, "07", []) in events(box, "--policy", "policy.yaml", status=int(status == "new"))


@pytest.mark.parametrize("harm,code", [("mv repo moved", "source-stale"), ("mv repo moved; rm -r cache", "source-failed")])
def test_a_source_that_could_not_be_fetched_is_recorded_and_fails_the_gate(fake, harm, code):
    history(fake, "")
    fake.fpab("run", "suite.yaml", "--into", "nights")
    fake.fpab("trend", "nights", "--gate", "--strict")
    fake.sh(harm + "; sleep 1")
    fake.fpab("run", "suite.yaml", "-o", "nights/later", status=0 if code == "source-stale" else 3)
    assert code in codes(fake.report("nights/later"))
    lapses = json.loads(fake.fpab("trend", "nights", "--gate", "--format", "json", status=1).stdout)["lapses"]
    assert "unfetched" in [lapse["kind"] for lapse in lapses]
    fake.write("policy.yaml", "acknowledged: [{workload: pkg, until: 2999-01-01, reason: It has moved.}]")
    fake.fpab("trend", "nights", "--gate", "--policy", "policy.yaml")


def test_so_is_one_for_which_another_has_stood_in(fake):
    need("git")
    fake.env["FPAB_FAKE"] = "fetches"
    fake.suite({"source": [{"git": "gone"}, {"path": "package"}]})
    assert "source-stale" in codes(fake.run())


def test_the_strict_gate_fails_on_a_figure_that_may_hide_a_cost(fake):
    fake.workload("prog naps=5 layout=0.2")
    fake.run("--pairs", "16", study="nights/1")
    lapses = json.loads(fake.fpab("trend", "nights", "--gate", "--strict", "--format", "json", status=1).stdout)["lapses"]
    assert [lapse["kind"] for lapse in lapses] == ["doubted"]


@pytest.mark.parametrize("harm", [
    "head -c 2000 good.so >pool/libbad.so", ": >pool/libbad.so.1", "mkdir pool/bin; head -c 9000 /dev/zero >pool/bin/prog; chmod +x pool/bin/prog",
    "echo 'Not found' >pool/bad_1_all.deb", "cc -O2 -shared -fPIC -fno-asynchronous-unwind-tables -fno-unwind-tables -s -o pool/libbad.so calls.c"],
    ids=["cut short", "empty", "zeroed", "no package", "no tables"])
def test_an_audit_that_could_not_judge_a_file_fails_its_gate_unless_that_is_permitted(box, harm):
    box.write("f.c", functions("f"))
    box.write("calls.c", "int puts(const char *);" + "".join(f'int c{i}(void) {{ return puts("a") + puts("{i}"); }}' for i in range(30)))
    box.sh(f"mkdir pool; cc -O2 -shared -fPIC {FLAGS['yes']} -o good.so f.c; cp good.so pool")
    box.fpab("audit", "pool", "--gate")
    box.sh(harm)
    unjudged = json.loads(box.fpab("audit", "pool", "--gate", "--format", "json", status=1).stdout)["unjudged"]
    assert len(unjudged) == 1
    box.write("policy.yaml", json.dumps({"opted_out": [os.path.basename(unjudged[0])]}))
    box.fpab("audit", "pool", "--gate", "--policy", "policy.yaml")


def test_an_audit_of_nothing_fails_its_gate(box):
    box.sh("mkdir empty; echo text >notes")
    for path in "empty", "notes":
        box.fpab("audit", path)
        box.fpab("audit", path, "--gate", status=1)
