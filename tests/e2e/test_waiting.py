"""Time off the CPU is a cost, and a server is measured only while it serves."""

import json

import pytest
from conftest import codes, decided, primary, record, two_cpus
from known import BUILD, package
from synthetic import write_replicates


def test_a_side_that_waits_much_is_measured_by_the_wall_clock(fake):
    fake.workload("prog naps=15 layout=0.2")
    result = primary(fake.run("--schedule", "auto", "--pairs", "16"))
    assert (result["metric"], result["verdict"], round(result["change_pct"])) == ("wall_time", "slower", 15)


@pytest.mark.parametrize("orders,keys", [("naps=4", {}), ("naps=4 cost=-2", {}), ("naps=60", {"metric": "cpu_time"}),
                                         ("naps=100 naps_every=11", {}), ("naps=100 naps_every=7", {}), ("naps=20 naps_every=3", {})])
def test_nothing_is_negligible_or_kept_while_the_waits_differ(fake, orders, keys):
    fake.workload(f"prog layout=0.2 {orders}", **keys)
    result = primary(fake.run("--pairs", "80"))
    assert (result["metric"], result["verdict"], result["reason_code"]) == ("cpu_time", "inconclusive", "waits-differ")
    assert (decided(fake)["pkg"]["decision"], decided(fake)["pkg"]["reason_code"]) == ("undecided", "waits-differ")


@pytest.mark.parametrize("orders", ["waits=0.5", "waits=0.5 paced cost=0.8", "rivals=2"])
def test_waits_that_both_sides_have_withhold_nothing(fake, orders):
    fake.workload(f"prog layout=0.1 {orders}", metric="cpu_time")
    assert primary(fake.run("--pairs", "40"))["verdict"] == "negligible"


SERVER = """
#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>
/* It takes a known CPU time on any machine, by a clock that fpab does not take for a workload's. */
static long used_ns(void) { long ns; FILE *own = fopen("/proc/self/schedstat", "r"); sched_yield(); if (fscanf(own, "%ld", &ns) != 1) abort(); fclose(own); return ns; }
static void burn(int ms) { for (long end = used_ns() + ms * 1000000L; used_ns() < end;) plain(1); }
static void stop(int signal) { burn(60); _exit(0); }
"""
MAIN = """
struct sockaddr_un address = {AF_UNIX};
strcpy(address.sun_path, getenv("SOCKET"));
int own = socket(AF_UNIX, SOCK_STREAM, 0);
char byte;
if (argc == 1)
    return connect(own, (void *)&address, sizeof address) || write(own, "x", 1) != 1;
signal(SIGTERM, stop);
%s;
if (bind(own, (void *)&address, sizeof address) || listen(own, 5)) return 1;
%s;
for (int peer; (peer = accept(own, 0, 0)) >= 0; close(peer))
    if (read(peer, &byte, 1) == 1) { plain(is_framed()); %s; }
"""
CHILD = "if (!fork()) { burn(%d); _exit(0); } wait(0)"


@two_cpus
@pytest.mark.one_layout
@pytest.mark.parametrize("parts,schedule", [
    (("burn(60)", "", "burn(10)"), "lockstep"), (("", "burn(60)", "burn(10)"), "sequential"), ((CHILD % 60, "", CHILD % 10), "lockstep")],
    ids=["loads, then listens", "listens, then loads", "in children"])
@pytest.mark.slow
def test_a_server_is_measured_from_ready_until_it_has_done_what_its_client_asked(box, parts, schedule):
    package(box, MAIN % parts, SERVER)
    box.workload("./prog", BUILD, server="./prog serve", metric="cpu_time")
    box.drop_privileges()
    report = box.run("--schedule", schedule, "--pairs", "2")
    assert all(10e6 <= value < 60e6 for sample in box.samples() for value in sample["values"]["cpu_time"])
    assert len(box.samples()) == 2
    assert record(report)["serving_only"]
    assert "start-up-left-out" in codes(report)


@pytest.mark.parametrize("warnings,replicates", [([], 3), ([{"code": "start-up-left-out"}], 1)])
def test_older_results_stay_replicates_unless_the_start_up_is_long(box, warnings, replicates):
    new = {"effects": {"main": 1}, "workloads": {"serving_only": True, "warnings_note": warnings}}
    write_replicates(box.path / "studies", [(1, {"pkg": 1}), (2, {"pkg": 1}), (3, {"pkg": new})])
    report = json.loads(box.fpab("report", "studies", "--format", "json").stdout)
    assert primary(report)["replicates"] == replicates
    assert [each["reason_code"] for each in report["apart"]] == ["other-span"] * (3 - replicates)
