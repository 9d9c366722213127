"""Going on with a study, on the fake platform. test_store.py does it with real signals and builds."""

import signal

import pytest
from conftest import FIXTURES, QUICK, assert_noted, flat, primary, record

RUN = ("run", "suite.yaml", "-o", "study", *QUICK)
RESUME = ("run", "suite.yaml", "-o", "study", "--resume")


def pairs(fake, *where):
    return [(s["round"], s["layout"], s["order"], s["values"]) for s in fake.samples(*where)]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_wherever_a_run_is_stopped_it_ends_as_if_it_had_not_been(fake, number):
    fake.suite({}, {"name": "other"})
    whole = fake.run("--pairs", "2", study="whole")
    jobs = 2 + len(fake.samples("pkg", "whole") + fake.samples("other", "whole"))
    for job in range(1, jobs + 1):
        fake.sh("rm -rf study")
        fake.killed(job, *RUN, "--pairs", "2", signal=number)
        fake.fpab(*RESUME)
        assert [pairs(fake, name) for name in ("pkg", "other")] == [pairs(fake, name, "whole") for name in ("pkg", "other")]
    assert fake.report()["comparisons"] == whole["comparisons"]
    fake.fpab("verify", "study")


def test_a_resumed_run_stops_where_the_precision_would_have(fake):
    fake.suite()
    plan = ("--precision", "0.4", "--time-limit", "1h", "--seed", "1", "--schedule", "lockstep")
    fake.fpab("run", "suite.yaml", "-o", "whole", *plan)
    fake.killed(35, "run", "suite.yaml", "-o", "study", *plan)
    fake.fpab(*RESUME)
    assert pairs(fake) == pairs(fake, "pkg", "whole")
    assert len(pairs(fake)) > 35


def test_time_that_was_spent_counts_after_a_resume(fake):
    fake.workload("fake ms=500")
    fake.killed(40, "run", "suite.yaml", "-o", "study", "--precision", "1e-9", "--time-limit", "60", "--schedule", "lockstep", "--lanes", "1")
    fake.fpab(*RESUME)
    assert record(fake.report())["stopped_by"] == "time"
    assert 50 < len(fake.samples()) < 62


@pytest.mark.parametrize("change,flags,message", [
    (lambda fake: fake.sh("sed -i 's/make -s/make/' suite.yaml"), [], "builds of 'pkg' have changed (its build script"),
    (lambda fake: fake.sh("sed -i 's/prog/other/' suite.yaml"), [], "the workload pkg/main has changed"),
    (lambda fake: fake.sh("sed -i 's/pkg/other/' suite.yaml"), [], "the target 'pkg' has changed"),
    (lambda fake: fake.sh("sed -i 's/-fno-omit/-fomit/' suite.yaml"), [], "'mine' has changed"),
    (lambda fake: fake.env.update(FPAB_FAKE="kernel=7"), [], "the machine has changed (its kernel was '6'"),
    (lambda fake: None, ["--seed", "2"], "its plan has seed"),
], ids=["script", "workload", "target", "variant", "machine", "plan"])
def test_resume_refuses_what_has_changed(fake, change, flags, message):
    fake.suite(variants={"mine": {"flags": "-fno-omit-frame-pointer"}})
    fake.killed(5, *RUN, "--variants", "omit,mine")
    change(fake)
    before = fake.sh("cat study/study.json study/targets/*/*")
    assert message in flat(fake.fpab(*RESUME, *flags, status=2).stderr)
    assert fake.sh("cat study/study.json study/targets/*/*") == before


def test_resume_tries_a_failed_target_again_and_leaves_a_done_one(fake):
    fake.suite({"name": "good"}, {"build": "false"})
    fake.run(status=3)
    good = fake.samples("good")
    fake.suite({"name": "good"}, {})
    assert primary(fake.run("--resume"))["n"] == 4
    assert fake.samples("good") == good


def test_the_reader_is_told_of_a_failure_that_was_tried_again(fake):
    fake.suite()
    fake.env["FPAB_FAKE"] = "fails=7"
    fake.run(status=3)
    del fake.env["FPAB_FAKE"]
    report = fake.run("--resume")
    assert primary(report)["n"] == 4
    assert_noted(report, "resumed-after-failure", "run-failed")


def test_an_imported_study_cannot_be_added_to(fake):
    fake.fpab("import", FIXTURES / "imports/hyperfine.json", "-o", "study")
    assert "imported" in fake.fpab("compare", "a", "b", "-o", "study", "--resume", status=2).stderr


@pytest.mark.one_layout
def test_resume_refuses_a_result_that_is_read_from_another_file(box):
    report = {"regex": "([0-9]+)", "unit": "s", "better": "lower", "file": "first"}
    box.workload("./prog; echo 1 >first; echo 2 >second", report=report)
    box.run()
    box.fpab(*RESUME)
    box.sh('sed -i \'s/"file": "first"/"file": "second"/\' suite.yaml')
    assert "the workload pkg/main has changed" in flat(box.fpab(*RESUME, status=2).stderr)
