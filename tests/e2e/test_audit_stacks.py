"""Live audits of programs whose call stacks are known."""

import contextlib
import csv
import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import FIXTURES, flat, need, need_namespaces, need_sampling, on_x86, samples_stacks, wait_until

pytestmark = [samples_stacks, pytest.mark.sanitized, on_x86]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    path = tmp_path_factory.mktemp("built")
    subprocess.run(["sh", "-ec", f"""c="cc -O2 -fno-omit-frame-pointer"; s={FIXTURES}/stacks
        $c -pthread -Wa,--gsframe -o stacks $s/stacks.c -ldl; $c -o generated $s/generated.c; $c -shared -fPIC -o framed.so $s/relay.c
        cc -O2 -fomit-frame-pointer -shared -fPIC -s -o librelay.so $s/relay.c"""], cwd=path, check=True)
    return path


@pytest.fixture
def live(box, built):
    need_sampling(box)
    shutil.copytree(built, box.path, dirs_exist_ok=True)
    return box


def audit(box, *args, **options):
    report = json.loads(box.fpab("audit", *args, "--format", "json", **options).stdout)
    return {**report, "whole": {unwinder["name"]: unwinder["whole_pct"] for unwinder in report["unwinders"]},
            "through": {entry["class"]: entry["through_pct"] for entry in report["classes"]}}


def repeated(command):
    return "--command", f"for i in 1 2 3 4 5 6; do {command}; done", "--frequency", "3001"


def first(report):
    culprit = report["culprits"][0]
    return Path(culprit["object"]).name, culprit["class"], culprit["package"]


@contextlib.contextmanager
def running(box, *argv):
    with subprocess.Popen(argv, cwd=box.path, **box.user) as process:
        try:
            wait_until(lambda: "librelay" in Path(f"/proc/{process.pid}/maps").read_text(), "the library")
            yield process
        finally:
            process.kill()


def audit_process(box, process):
    return audit(box, "--pid", process.pid, "--time-limit", "0.5")


def test_a_planted_library_is_the_first_culprit_and_its_rebuild_gains_what_was_predicted(live):
    live.drop_privileges()
    before = audit(live, *repeated("./stacks library"))
    assert first(before) == ("librelay.so", "file", None)
    assert before["culprits"][0]["broken_pct"] > 70
    assert before["whole"]["fp"] < 20
    assert before["whole"]["sframe"] < 20
    assert before["whole"]["dwarf"] > 90
    step = before["rebuilds"][0]
    assert step["source"] == str(live.path / "librelay.so")
    assert step["whole_pct"] > 70
    live.sh("cp framed.so librelay.so")
    assert audit(live, *repeated("./stacks library"))["whole"]["fp"] > 70


@pytest.mark.parametrize("release, crosses", [("bookworm", False), ("trixie", False), ("sid", True)])
def test_sframe_of_each_version_is_walked_as_far_as_it_has_rules(live, release, crosses):
    """Only version 3 can describe the library's realigned frame."""
    live.sh(f"cp {FIXTURES}/sframe/{release}-x86_64.so librelay.so")
    report = audit(live, *repeated("./stacks library"))
    sframe = next(unwinder for unwinder in report["unwinders"] if unwinder["name"] == "sframe")
    stopped = sum(stop["broken_pct"] for stop in sframe["stops"] if stop["object"].endswith("librelay.so"))
    assert (sframe["exact_pct"] > 70, stopped > 70) == (crosses, not crosses)


def test_stacks_beyond_the_copy_are_unsure_unless_frame_pointers_lead_to_the_start(live):
    live.sh(f"cc -O2 -s -fomit-frame-pointer -pthread -o bare {FIXTURES}/stacks/stacks.c -ldl; strip stacks")
    small = ("--stack-sample-size", "4096", "--frequency", "3001")
    before = audit(live, "--command", "exec ./bare large", *small)
    assert before["unsure_pct"] > 70
    assert before["whole"]["fp"] < 20
    assert audit(live, "--command", "exec ./stacks large", *small)["whole"]["fp"] > 70


def test_a_library_that_leaves_the_register_alone_hides_a_caller(live):
    live.write("thin.c", "unsigned relay(unsigned (*inner)(void)) { return inner() + 1; }")
    live.sh("cc -O2 -fomit-frame-pointer -shared -fPIC -o librelay.so thin.c")
    report = audit(live, *repeated("./stacks library"))
    thin = next(culprit for culprit in report["culprits"] if culprit["object"].endswith("librelay.so"))
    assert report["whole"]["fp"] > 70
    assert thin["hiding_pct"] > 70
    assert thin["rebuild_helps"]


def test_a_running_process_is_left_as_it_is_and_a_deleted_file_is_its_own_class(live):
    live.drop_privileges()
    with running(live, "./stacks", "endless") as process:
        assert first(audit_process(live, process)) == ("librelay.so", "file", None)
        live.sh("cp librelay.so new.so; mv new.so librelay.so")
        report = audit_process(live, process)
        assert first(report) == ("librelay.so", "deleted", None)
        assert report["through"]["deleted"] > 70
        assert not any(step["source"].endswith("librelay.so") for step in report["rebuilds"])
        status = Path(f"/proc/{process.pid}/status").read_text()
        assert process.poll() is None
        assert "TracerPid:\t0\n" in status
        assert "(stopped)" not in status


def test_a_file_of_another_namespace_is_not_taken_for_ours(live):
    need_namespaces()
    live.sh("mv librelay.so theirs.so; cp framed.so librelay.so")
    with running(live, "unshare", "--map-root-user", "--mount", "sh", "-c", "mount --bind theirs.so librelay.so; exec ./stacks endless") as process:
        report = audit_process(live, process)
    assert first(report) == ("librelay.so", "other-namespace", None)
    assert report["culprits"][0]["broken_pct"] > 70


def test_generated_code_and_the_vdso_have_their_classes(live):
    report = audit(live, *repeated("./generated"))
    assert first(report) == ("[generated code]", "jit", None)
    assert report["culprits"][0]["broken_pct"] > 70 > report["whole"]["fp"]
    report = audit(live, *repeated("./generated clock"))
    assert report["through"]["vdso"] > 0
    assert report["whole"]["dwarf"] > 90


def test_culprits_of_the_system_name_their_package_and_the_command_that_gives_the_cost(live):
    need("dpkg-query")
    script = "i=0; while [ $i -lt 60000 ]; do i=$((i + 1)); done; echo 'dropped'"
    rows = list(csv.DictReader(io.StringIO(live.fpab("audit", "--command", script, "--format", "csv").stdout)))
    shell = next(row for row in rows if row["object"] == os.path.realpath("/bin/sh"))
    assert shell["package"] in ("dash", "bash")
    assert float(shell["through_pct"]) > 70
    text = live.fpab("audit", "--command", script, "--rebuild", f"{shell['package']},zebra").stdout
    command = next(line for line in text.splitlines() if "fpab measure --rebuild" in line)
    assert live.sh("fpab() { printf %s \"$5\"; }; " + command) == script
    assert "no stack passes through 'zebra'" in flat(text)


def test_a_command_that_fails_or_never_ends_or_does_nothing(live):
    assert audit(live, "--command", "./stacks plain; exit 7", status=3)["command_failure"] == "exited with status 7"
    assert audit(live, "--command", "./stacks endless & yes", "--time-limit", "0.2")["cut_off"]
    assert not live.survivors()
    with subprocess.Popen(["sleep", "60"]) as sleeper:
        wait_until(lambda: "(sleep) S" in Path(f"/proc/{sleeper.pid}/stat").read_text(), "sleep")
        report = audit(live, "--pid", sleeper.pid, "--time-limit", "0.05")
        sleeper.kill()
    assert report["samples"] > 0 or (report["whole"]["fp"], report["culprits"]) == (None, [])


def test_samples_that_overflow_the_rings_lose_no_mapping(live):
    """The command stops the audit while it works, so most samples find no room."""
    script = "kill -STOP $PPID; for i in $(seq 30); do ./stacks plain; done; ./stacks endless & " \
             "until grep -q librelay /proc/$!/maps; do :; done; kill -CONT $PPID; sleep 0.5; kill $!; wait"
    report = audit(live, "--command", script, "--frequency", "3001")
    assert report["lost_pct"] > 0
    assert report["through"]["unreadable"] < 5
    assert first(report)[0] == "librelay.so"


def test_the_whole_system_is_sampled_with_the_permission(live):
    if os.geteuid() and int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 0:
        pytest.skip("it needs root")
    with running(live, "./stacks", "endless"):
        report = audit(live, "--system", "--time-limit", "1", "--frequency", "199")
    assert str(live.path / "librelay.so") in [culprit["object"] for culprit in report["culprits"]]


def test_the_lacking_permission_is_named(live):
    live.drop_privileges()
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 0:
        assert "CAP_PERFMON, or kernel.perf_event_paranoid at 0" in live.fpab("audit", "--system", status=2).stderr
    if Path("/proc/1").stat().st_uid != live.user.get("user", os.geteuid()):
        assert "CAP_SYS_PTRACE" in live.fpab("audit", "--pid", 1, status=2).stderr
    refused = live.fpab("audit", "--command", "touch ran", status=2, prefix=live.refusing("perf_event_open"))
    assert "perf_event_paranoid" in refused.stderr
    assert not (live.path / "ran").exists()


WORK = """
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#define KEEP __attribute__((noinline, noclone))
KEEP long spin(long n) { volatile long x = 0; while (n--) x = x + 1; return x; }
KEEP long inner(long n, long k) { return spin(n) * n + k; }
KEEP long outer(long n, long k) { return inner(n, k + 1) * n + k; }
KEEP void work(void) { exit(!outer(60000000, 3)); }
void *for_ever(void *unused) { for (;;) outer(1000000, 3); }
static char stack[1 << 18] __attribute__((aligned(16)));
"""
FIBERS = {"makecontext": "static ucontext_t fiber; getcontext(&fiber); fiber.uc_stack = (stack_t){stack, 0, sizeof stack}; makecontext(&fiber, work, 0); setcontext(&fiber);",
          "a zero": '__asm__ volatile("mov %0, %%rsp; push $0; jmp work" : : "r"(stack + sizeof stack - 64));'}


@pytest.mark.parametrize("maker", FIBERS)
def test_stacks_end_cleanly_at_the_entry_of_a_fiber(live, maker):
    live.write("fiber.c", f"{WORK} int main(void) {{ {FIBERS[maker]} }}")
    live.sh("cc -O2 -fomit-frame-pointer -o bare fiber.c; cc -O2 -fno-omit-frame-pointer -o framed fiber.c")
    bare, framed = (audit(live, *repeated(f"./{name}")) for name in ("bare", "framed"))
    assert bare["whole"]["dwarf"] > 90
    assert bare["whole"]["fp"] < 10
    assert bare["rebuilds"][0]["whole_pct"] > 90
    assert framed["whole"]["fp"] > 90


def test_a_process_whose_main_thread_has_exited_is_judged(live):
    live.write("gone.c", f"{WORK} int main(void) {{ pthread_t thread; pthread_create(&thread, 0, for_ever, 0); pthread_exit(0); }}")
    live.sh("cc -O2 -fno-omit-frame-pointer -pthread -o gone gone.c")
    with subprocess.Popen([live.path / "gone"]) as process:
        try:
            wait_until(lambda: ") Z " in Path(f"/proc/{process.pid}/stat").read_text(), "its main thread to exit")
            assert audit(live, "--pid", process.pid, "--time-limit", "0.3")["whole"]["fp"] > 90
        finally:
            process.kill()
