"""A server under test, driven by a client."""

import os
import signal

import pytest
from conftest import QUICK, assert_failed, assert_proven, log, primary, rebuilt, record, two_cpus, wait_until

BUILD = "cc -D_GNU_SOURCE -o server echo.c work.c; cp server client"
CPUS = sorted(os.sched_getaffinity(0))
pytestmark = two_cpus


def serve(box, run="./client ask $SOCKET", server="./server serve $SOCKET", **keys):
    box.workload(run, BUILD, server=server, **keys)


@pytest.mark.parametrize("address,schedule,metric", [("$SOCKET", "sequential", "wall_time"), ("$PORT", "lockstep", "cpu_time")])
@pytest.mark.sanitized
def test_a_server_is_started_driven_and_stopped_cleanly(box, address, schedule, metric):
    serve(box, f"./client ask {address}", f"ln -sf {log('stopped')} stopped; echo >>{log('started')}; sleep 0.05; exec ./server serve {address}")
    box.drop_privileges()
    report = box.run("--schedule", schedule)
    assert_proven(report)
    assert (primary(report)["schedule"], primary(report)["metric"]) == (schedule, metric)
    assert list(rebuilt(report, 1)) == ["$BUILD/server"]
    # The proof's runs, and four pairs.
    runs = len(box.logs("started")[0])
    assert runs >= 6
    assert box.logs("stopped") == [["cleanly"] * runs] * 2


def test_a_suite_may_ask_for_a_server_in_lockstep(box):
    serve(box, schedule="lockstep")
    box.fpab("run", "suite.yaml", "-o", "study", "--pairs", "2", "--layouts", "off")
    assert record(box.report())["schedule"] == "lockstep"
    assert record(box.report())["schedule_reason_note"]["code"] == "asked-for"


@pytest.mark.one_layout
def test_in_lockstep_each_client_has_its_own_server_and_is_stopped_with_it(box):
    serve(box, "trap 'echo $SOCKET >>$BOX/continued' CONT; ./client ask $SOCKET; sleep 0.05; test $(cat $SOCKET.by) = $PORT",
          "echo $PORT >$SOCKET.by; exec ./server serve $SOCKET")
    report = box.run("--pairs", "2")
    assert primary(report)["schedule"] == "lockstep"
    assert len(set((box.path / "continued").read_text().split())) == 2


@pytest.mark.one_layout
@pytest.mark.parametrize("address", ["$PORT", "$SOCKET"])
@pytest.mark.slow
def test_a_server_whose_address_the_setup_fixed_runs_in_sequential_pairs(box, address):
    serve(box, "./client ask $(cat address)", "exec ./server serve $(cat address)", setup=f"echo {address} >address", timeout=4)
    report = box.run()
    assert_proven(report)
    assert (primary(report)["schedule"], record(report)["schedule_reason_note"]["code"]) == ("sequential", "breaks-together")


@pytest.mark.one_layout
@pytest.mark.slow
def test_clients_that_all_find_one_server_do_not_pass_for_a_result(box):
    box.write("package/work.sh", 'mkfifo $1 $1.done; touch $1.up; while read -r _ <$1; do for i in $(seq 40); do ./prog; done >/dev/null; echo >$1.done; done\n')
    box.workload("flock $(cat address).lock sh -c 'echo >$0; cat $0.done' $(cat address)", server="rm -f $SOCKET.done; exec sh work.sh $SOCKET",
                 ready="rm $SOCKET.up", setup="echo $SOCKET >address")
    assert record(box.run("--pairs", "1"))["schedule_reason_note"]["code"] == "breaks-together"


def test_the_client_is_the_same_for_both_pinned_elsewhere_and_not_counted(box):
    where = "grep Cpus_allowed_list /proc/self/status | cut -f2"
    serve(box, f"./client ask $SOCKET; echo $PWD $({where}) >>{box.path}/clients; "
               "dd if=/dev/zero of=/dev/null bs=200M count=1 iflag=fullblock")
    report = box.run("--pairs", "1")
    clients = set((box.path / "clients").read_text().splitlines())
    assert len(clients) == 1
    assert clients.pop().split()[1] != record(report)["cpus"]
    assert max(box.samples()[0]["values"]["max_rss"]) < 100_000


@pytest.mark.sanitized
def test_a_ready_command_and_a_result_from_the_client(box):
    serve(box, "test -e $SUITE/ready; rm $SUITE/ready; ./client ask $SOCKET",
          "./server serve $SOCKET & sleep 0.05; touch $SUITE/ready; wait",
          ready="test -e $SUITE/ready && test -S $SOCKET", report={"regex": "answer ([0-9]+)", "unit": "x", "better": "higher"})
    result = primary(box.run())
    assert (result["metric"], result["change_pct"]) == ("reported", 0)


@pytest.mark.parametrize("keys,causes,details", [
    ({"server": "echo no config >&2; exit 4"}, "bad-exit", {"status": "status 4", "output": "no config"}),
    ({"server": "./server serve $PORT &"}, "server-ended-early", {}),
    ({"server": "sleep 999", "timeout": 1}, "server-not-ready", {"seconds": "0.5"}),
    ({"run": "echo refused >&2; false"}, "client-failed bad-exit", {"status": "status 1", "output": "refused"}),
    ({"run": "sleep 999", "timeout": 1}, "timed-out", {"seconds": "1"}),
    ({"server": "trap '' TERM; sleep 999", "ready": "true", "run": "sleep 0.2", "timeout": 1}, "timed-out", {"seconds": "1"}),
], ids=["crash", "daemon", "never ready", "client fails", "client hangs", "ignores SIGTERM"])
@pytest.mark.sweep
def test_whatever_goes_wrong_nothing_is_left(box, keys, causes, details):
    serve(box, **keys)
    assert_failed(box.run(status=3), f"run-failed {causes}", **details)


def test_a_killed_harness_takes_server_and_client_along(box):
    serve(box, f"touch {box.path}/driving; sleep 999")
    process = box.start("run", "suite.yaml", *QUICK)
    wait_until((box.path / "driving").exists, "the client")
    process.send_signal(signal.SIGKILL)
    process.communicate(timeout=60)
    wait_until(lambda: not box.survivors(), "both to be killed")


def test_one_cpu_is_too_few(box):
    serve(box)
    assert "one more CPU for its client" in box.fpab("run", "suite.yaml", "--cpus", CPUS[0], status=2).stderr


@pytest.mark.sanitized
def test_a_client_whose_crash_is_hidden(box):
    serve(box, f"./client ask $SOCKET; sh -c 'test $(cat {box.path}/served) = $BUILD || kill -SEGV $$' | cat",
          f"echo $BUILD >{box.path}/served; exec ./server serve $SOCKET")
    assert_failed(box.run(status=3), "run-failed crashed", side="fp", status="signal 11")
