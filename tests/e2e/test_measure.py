"""What a workload is given, what is counted, and what happens when it misbehaves."""

import json
import os
import pty
import resource

import pytest
from conftest import QUICK, ROUND, assert_failed, assert_noted, assert_proven, primary, record, wait_until

pytestmark = pytest.mark.one_layout

CPUS = sorted(os.sched_getaffinity(0))


def test_setup_env_and_stdin(box):
    box.write("expected", "hello\n")
    box.workload('./prog; cmp - "$FILE"', setup="echo hello >input", stdin="input", env={"FILE": "$SUITE/expected"})
    assert_proven(box.run())


def test_a_plain_command_is_run_without_a_shell(box):
    def programs(report):
        return [o["path"] for o in record(report)["sides"][0]["objects"] if ".so" not in o["path"]]
    box.workload("./prog /dev/null '$x' $SUITE")
    assert programs(box.run()) == ["$BUILD/prog"]
    box.workload("./prog >out")
    assert len(programs(box.run(study="shell"))) == 2


def test_both_sides_are_pinned_with_equal_environments(box):
    box.workload(f"./prog; grep -x 'Cpus_allowed_list:.{CPUS[0]}' /proc/self/status; env | wc -c")
    assert record(box.run("--cpus", CPUS[0]))["cpus"] == str(CPUS[0])


def test_a_cpu_that_cannot_be_had_is_refused(box):
    box.suite()
    assert "cannot pin" in box.fpab("run", "suite.yaml", "--cpus", f"{CPUS[0]},1023", status=2).stderr


def test_lockstep_stops_the_whole_tree_of_the_other_side(box):
    # Each side's grandchild looks at the other's a fixed number of times, so that it also ends when it runs alone.
    box.write("watch.sh", """echo $$ >pid.$1
        for look in $(seq 50); do grep -s ^State: /proc/$(cat pid.$2 2>/dev/null)/status >>saw.$1; done""")
    box.write("side.sh", "sh watch.sh $1 $2; true")
    box.fpab("compare", "sh side.sh a b", "sh side.sh b a", "--pairs", "2", "--schedule", "lockstep")
    for side in "ab":
        # A shell that nobody stops sleeps while it waits for its child.
        states = [line.split()[1] for line in (box.path / f"saw.{side}").read_text().splitlines()]
        assert sum(state in "Tt" for state in states) > 3 * states.count("S")


def test_childrens_memory_is_counted_and_the_harness_is_not(box):
    box.fpab("compare", "true", "dd if=/dev/zero of=/dev/null bs=200M count=1 iflag=fullblock; true", *QUICK, "-o", "study")
    small, large = box.samples("compare")[0]["values"]["max_rss"]
    assert small < 100_000
    assert large > 200 * 1024


def test_a_missing_counter_is_absent_and_never_zero(box):
    box.suite()
    box.drop_privileges()
    report = box.run()
    absent = {a["metric"] for a in record(report)["absent"]}
    counted = {c["metric"] for c in report["comparisons"]}
    assert absent.isdisjoint(counted)
    assert {"instructions", "task_clock"} <= absent | counted
    assert all(0 not in s["values"].get("instructions", []) for s in box.samples())


def test_with_perf_refused_it_still_measures_unless_strict(box):
    box.suite()
    refusing = box.refusing("perf_event_open")
    report = box.run(prefix=refusing)
    assert_proven(report)
    assert set(box.samples()[0]["values"]) == {"cpu_time", "wall_time", "max_rss", "context_switches"}
    assert [note["cause_code"] for note in report["notes"] if note["code"] == "not-counted"] == ["counter-forbidden"]
    assert_noted(report, "not-counted")
    done = box.fpab("run", "suite.yaml", "--strict-counters", "-o", "strict", prefix=refusing, status=2)
    assert "cannot count cycles" in done.stderr
    assert not (box.path / "strict").exists()


def test_events_take_perfs_spellings_and_raw_codes(box):
    box.suite()
    assert box.run("--events", "faults,Branch-Misses,r01c2")["plan"]["events"] == ["page_faults", "branch_misses", "r01c2"]


LATER = f"./prog; test {ROUND} -lt 2 || "


@pytest.mark.parametrize("keys,chain,details", [
    ({"run": "./absent"}, "run-failed not-started", {"program": "./absent", "message": "No such file"}),
    ({"run": "echo oops >&2; exit 7"}, "run-failed bad-exit", {"status": "status 7", "output": "oops"}),
    ({"run": "./prog", "setup": "false"}, "setup-failed bad-exit", {"side": "omit"}),
    ({"run": "./prog", "stdin": "absent"}, "run-failed not-started", {"stdin": "absent"}),
    ({"run": "setsid sleep 999 & sleep 999", "timeout": "0.5s"}, "run-failed timed-out", {"seconds": "0.5"}),
    ({"run": "yes"}, "run-failed too-much-output", {"mib": "256"}),
    ({"run": LATER + "kill -SEGV $$"}, "run-failed bad-exit", {"round": "2", "status": "signal 11"}),
    ({"run": LATER + "{ setsid sleep 999 & sleep 999; }", "timeout": 2}, "run-failed timed-out", {"round": "2"}),
    ({"run": LATER + "yes >&2"}, "run-failed too-much-output", {"round": "2"}),
], ids=["missing", "status", "setup", "stdin", "hang", "flood", "later crash", "later hang", "later flood"])
@pytest.mark.sweep
def test_a_bad_workload_is_named_and_the_others_still_run(box, keys, chain, details):
    box.suite({"name": "bad", "workloads": [{"name": "w", **keys}]}, {})
    report = box.run(status=3)
    assert "- bad/w: " in report["text"]
    assert_failed(report, chain, "bad", **details)
    assert_proven(report)


def test_a_daemon_does_not_outlive_its_run(box):
    box.workload("./prog; test ! -e pid || test ! -e /proc/$(cat pid); setsid sleep 999 & echo $! >pid")
    assert_proven(box.run())


def test_a_workload_keeps_its_signals_and_gets_no_descriptors(box):
    box.workload("./prog; grep -c 'SigBlk:.0*$' /proc/self/status; test $(ls /proc/self/fd | wc -l) = 4; yes | head -1")
    assert_proven(box.run())


def test_compare_is_unproven_and_single_layout(box):
    done = box.fpab("compare", "echo a", "echo b", *QUICK, "-o", "study")
    result = primary(box.report(), "compare")
    assert (result["proof"], result["single_layout"], result["n"]) == ("unproven", True, 4)
    assert_noted(box.outcome(done), "outputs-unchecked")
    box.fpab("compare", "echo a", "echo b", "--check-output", "-o", "checked", status=3)
    assert primary(box.report("checked"), "compare")["reason_code"] == "outputs-differ"


def test_a_process_that_leaves_its_group_is_seen(box):
    box.fpab("compare", "setsid true; true", "setsid true; true", "--pairs", "2", "-o", "study")
    assert (record(box.report())["schedule"], record(box.report())["schedule_reason_note"]["code"]) == ("sequential", "leaves-group")


def test_auto_records_the_pilots_choice_and_keeps_its_runs_out_of_the_samples(box):
    box.suite()
    report = box.run("--schedule", "auto")
    chosen = record(report)
    assert chosen["schedule_reason_note"]["code"] != "asked-for"
    assert len(box.samples()) == 4
    assert chosen["primary"] == {"lockstep": "cpu_time", "sequential": "wall_time"}[chosen["schedule"]]


def test_calibrate_reports_on_every_planted_effect(box, fake):
    args = ("calibrate", "--repeats", "2", "--pairs", "3", "--schedule", "lockstep")
    result = json.loads(box.fpab(*args, "--json").stdout)
    assert [(e["planted_pct"], e["studies"]) for e in result["effects"]] == [(0, 2), (0.5, 2), (1, 2), (2, 2)]
    assert result["effects"][0]["covered"] + result["effects"][0]["excluded_zero"] == 2
    seconds = [t["seconds"] for t in result["time_to_resolve"]]
    assert seconds[0] >= seconds[1] >= seconds[2] > 0
    assert "False-alarm rate" in fake.fpab(*args).stdout


def test_two_runs_never_share_a_cpu(box):
    first = box.start("compare", "touch started; until [ -e go ]; do sleep 0.01; done", "true", *QUICK, "--cpus", CPUS[-1])
    wait_until((box.path / "started").exists, "the first run")
    conditions = json.loads(box.fpab("doctor", "--json").stdout)["conditions"]
    assert next(c for c in conditions if c["name"] == "other fpab runs")["remedy"]
    second = box.start("compare", "touch second", "true", *QUICK, "--cpus", CPUS[-1])
    assert f"another fpab is using CPU {CPUS[-1]}" in second.stderr.readline()
    assert not (box.path / "second").exists()
    box.write("go", "")
    for process in (first, second):
        process.communicate(timeout=120)
        assert process.returncode == 0


def test_progress_is_live_on_a_terminal_and_plain_elsewhere(box):
    box.suite()
    box.env["TERM"] = "xterm"
    plain = box.fpab("run", "suite.yaml", *QUICK)
    assert "\033" not in plain.stderr
    assert "\r" not in plain.stderr
    assert "pkg/main: done" in plain.stderr
    ours, theirs = pty.openpty()
    process = box.start("run", "suite.yaml", *QUICK, stderr=theirs)
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):
        while True:
            shown += os.read(ours, 4096)
    os.close(ours)
    process.communicate()
    assert b"\rpkg/main: 0 pairs; about " in shown
    assert b" left\033[K" in shown


@pytest.mark.slow
def test_a_long_run_leaks_no_descriptors(box):
    box.suite()
    report = box.run("--pairs", "60", "--layouts", "auto", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (56, 56)))
    assert primary(report)["n"] == 60
