"""Every process of a run counts: its CPU time, and how it ends."""

import subprocess

import pytest
from conftest import FIXTURES, ROUND, assert_failed, assert_note, assert_noted, assert_proven, codes, primary, record
from known import BUILD, package

pytestmark = pytest.mark.one_layout
AWAIT = "close(ends[1]); if (read(ends[0], ends, 1)) return 1;"


def measure(box, body, run="./prog", *args, before="", **options):
    package(box, body, before)
    box.workload(run, BUILD)
    return box.run(*args, **options)


@pytest.mark.parametrize("refused", [None, "ptrace", "perf_event_open"])
@pytest.mark.parametrize("start, end, schedule", [
    ("signal(SIGCHLD, SIG_IGN); if (!fork())", AWAIT, "lockstep"),
    ("if (!fork() && (fork() ? (_exit(0), 0) : setsid()))", AWAIT, "sequential"),
    ("if (!fork())", "", "lockstep"),
    ("if (!fork() && !usleep(30000))", "", "sequential"),
], ids=["ignored", "daemon", "outlives", "sleeps first"])
@pytest.mark.sweep
def test_children_that_nobody_waits_for(box, start, end, schedule, refused):
    box.env["ASAN_OPTIONS"] = "detect_leaks=0"
    body = f"int ends[2]; if (pipe(ends)) return 1; plain(5); {start} {{ plain(12); _exit(0); }} {end}"
    body = body.replace("plain(12)", 'FILE *own = fopen("/proc/self/schedstat", "r"); plain(12); long ns; '
                        'sched_yield(); if (fscanf(own, "%ld", &ns) == 1) dprintf(open(argv[1], O_WRONLY | O_APPEND | O_CREAT, 0666), "%ld\\n", ns)')
    report = measure(box, body, f"./prog {box.path}/own", "--schedule", schedule, "--pairs", "2", prefix=box.refusing(refused) if refused else ())
    own = sorted(map(int, (box.path / "own").read_text().split()[-4:]))
    counted = sorted(value for sample in box.samples() for value in sample["values"]["cpu_time"])
    assert len(counted) == 4
    assert all(whole > part for whole, part in zip(counted, own))
    assert refused or ("unwaited-children" in codes(report)) == ("SIG_IGN" in start)


@pytest.mark.slow
def test_a_worker_that_never_ends_rules_negligible_out(box):
    report = measure(box, "if (!fork()) for (;;) plain(1); plain(3);", "./prog", "--margin", "1000")
    assert primary(report)["verdict"] != "negligible"
    assert "left-busy" in codes(report)


CRASH = "plain(2); if (is_framed()) { %s; } plain(2);"


@pytest.mark.sanitized
@pytest.mark.parametrize("body, run, cause, details", [
    (CRASH % "*(volatile int *)0 = 0", "./prog | cat", "crashed", {"status": "signal 11"}),
    (CRASH % "abort()", "./prog || true", "crashed", {"status": "signal 6"}),
    ("if (!fork()) { %s _exit(0); } wait(0);" % (CRASH % "raise(SIGBUS)"), "./prog", "crashed", {"status": "signal 7"}),
    ("signal(SIGSEGV, _exit);" + CRASH % "*(volatile int *)0 = 0", "./prog | cat", "part-failed", {"status": "status 11"}),
    ("signal(SIGSEGV, leave);" + CRASH % "*(volatile int *)0 = 0", "./prog", "ended-at-fault", {}),
    (CRASH % "raise(SIGKILL)", "./prog | cat", "crashed", {"status": "signal 9"}),
    (CRASH % "ualarm(1, 0); pause()", "./prog | cat", "crashed", {"status": "signal 14"}),
    (CRASH % "exit(101)", "./prog | cat", "part-failed", {"status": "status 101"}),
    (CRASH % "if (atoi(argv[1]) == 2) abort()", f"./prog {ROUND} | cat", "crashed", {"round": "2"}),
], ids=["pipeline", "shell", "parent", "handler", "silent handler", "killed", "watchdog", "status", "later"])
@pytest.mark.sweep
def test_a_hidden_crash_on_one_side_fails_the_run(box, body, run, cause, details):
    report = measure(box, body, run, before="void leave(int signal) { _exit(0); }", status=3)
    assert_failed(report, f"run-failed {cause}", side="fp", program="prog", **details)


@pytest.mark.parametrize("body, run, noted", [
    ("if (is_framed()) for (;;) puts(\"y\"); puts(\"y\");", "./prog | head -1", False),
    ("signal(SIGPIPE, SIG_IGN); while (is_framed() && puts(\"y\") >= 0) {} puts(\"y\"); return is_framed();", "./prog | head -1", False),
    ("int child = fork(); if (!child) pause(); kill(child, is_framed() ? SIGABRT : SIGTERM); wait(0);", "./prog", False),
    ("int child = fork(); if (!child) pause(); kill(child, is_framed() ? SIGKILL : SIGTERM); wait(0);", "./prog", False),
    ("if (!fork()) abort(); wait(0);", "./prog", True),
], ids=["closed pipe", "closed pipe, handled", "sent on purpose", "killed on purpose", "on both sides"])
def test_ordinary_ends(box, body, run, noted):
    report = measure(box, body, run)
    assert_proven(report)
    assert ("crashes-alike" in codes(report)) == noted


NOW = "double now(clockid_t clock) { struct timespec t; clock_gettime(clock, &t); return t.tv_sec + t.tv_nsec / 1e9; }"
STOP = "volatile int stop; void ring(int signal) { stop = 1; }"
CLOCKS = {
    "wall": ("for (double end = now(CLOCK_MONOTONIC) + 0.3; now(CLOCK_MONOTONIC) < end;) costly(1);", "follows-wall-clock"),
    "thread's CPU": ("while (now(CLOCK_THREAD_CPUTIME_ID) < 0.06) costly(1);", "follows-cpu-clock"),
    "calibrated": ("clock_t start = clock(); costly(4); for (long n = 80000 / (clock() - start); n--;) costly(4);", "follows-cpu-clock"),
    "times": ("for (struct tms t; times(&t), t.tms_utime < 8;) costly(1);", "follows-cpu-clock"),
    "rusage": ("for (struct rusage r; !getrusage(RUSAGE_SELF, &r) && r.ru_utime.tv_usec < 60000;) costly(1);", "follows-cpu-clock"),
    "timer": ("signal(SIGVTALRM, ring); setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 60000}, 0); "
              "while (!stop) plain(0);", "ends-by-timer"),
}


@pytest.mark.parametrize("body, cause", CLOCKS.values(), ids=CLOCKS)
@pytest.mark.slow
def test_work_by_the_clock_gets_no_figure(box, body, cause):
    report = measure(box, body, before=NOW + STOP, status=3)
    result = primary(report)
    assert (result["change_pct"], result["reason_code"]) == (None, "runs-by-clock")
    assert cause in codes(report)


@pytest.mark.parametrize("schedule", ["auto", "lockstep", "sequential"])
@pytest.mark.slow
def test_rivals_that_come_and_go_neither_hide_work_by_the_clock_nor_feign_it(fake, schedule):
    fake.suite({"workloads": [{"name": f"{kind}{seed}", "run": f"{kind} noise=5 rivals=5 draws={seed}"}
                              for kind in ("timed", "fixed") for seed in range(40)]})
    report = fake.run("--schedule", schedule, "--pairs", "2", status=3)
    refused = {c["workload"] for c in report["comparisons"] if c["reason_code"] == "runs-by-clock"}
    assert refused == {f"timed{seed}" for seed in range(40)}


def test_work_by_the_clock_is_judged_by_its_rate(box):
    package(box, 'int units = 0; for (; clock() < 50000; units++) costly(1); printf("%d units\\n", units);')
    box.workload("./prog", BUILD, report={"regex": "([0-9]+) units", "unit": "units", "better": "higher"})
    report = box.run("--pairs", "2")
    assert {c["metric"] for c in report["comparisons"] if c["change_pct"] is not None} == {"reported"}
    assert {c["reason_code"] for c in report["comparisons"] if not c["primary"]} == {"only-rate-counts"}


def test_fixed_work_may_look_at_the_clock(box):
    report = measure(box, "for (int i = 0; i < 20; i++) { clock(); now(CLOCK_MONOTONIC); plain(1); }", before=NOW)
    assert_proven(report)


@pytest.mark.parametrize("body", ["plain(120);", "pthread_t t; pthread_create(&t, 0, work, 0); pthread_join(t, 0);"], ids=["process", "thread"])
@pytest.mark.slow
def test_a_shared_cpu_is_no_waiting(box, body):
    package(box, body, "void *work(void *unused) { plain(120); return unused; }")
    box.workload("./prog", BUILD)
    cpu = box.sh("taskset -pc $$").split()[-1].replace(",", "-").split("-")[0]
    with subprocess.Popen(["taskset", "-c", cpu, "sh", "-c", "while :; do :; done"]) as rival:
        try:
            report = box.run("--schedule", "auto", "--cpus", cpu, "--pairs", "2")
        finally:
            rival.kill()
    assert record(report)["schedule_reason_note"]["code"] != "waits"
    assert "cpu-shared" in codes(report)


@pytest.mark.parametrize("cpus, server, client, noted", [("0-3", "3", None, False), ("2-3", "3", "2", True)])
def test_a_client_keeps_off_its_servers_core_or_says_so(fake, cpus, server, client, noted):
    fake.env["FPAB_FAKE"] = "threads=2"
    fake.workload("client", server="server", cpus=1)
    report = fake.run("--cpus", cpus)
    assert record(report)["cpus"] == server
    assert ("sibling-threads" in codes(report)) == noted
    if noted:
        assert_noted(report, "sibling-threads", naming=f"CPU {client},")


def test_a_reported_duration_is_no_rate(box):
    package(box, 'while (clock() < 50000) costly(1); printf("%ld ms\\n", clock() / 1000);')
    box.workload("./prog", BUILD, report={"regex": "([0-9]+) ms", "unit": "ms", "better": "lower"})
    assert primary(box.run("--pairs", "6", "--margin", "1000"))["reason_code"] == "may-run-by-clock"


def test_work_that_stops_once_the_proof_is_over(box):
    package(box, "if (argc < 2) costly(100);")
    box.workload("./prog $(ls $BOX/study/targets/pkg | grep samples)", BUILD)
    assert "work-changed" in codes(box.run("--margin", "1000"))


def test_a_hidden_crash_in_a_setup(box):
    package(box, 'if (argc > 1) for (int i = 0; i < 4; i++) { plain(5); if (i == 2 && is_framed()) abort(); dprintf(1, "%999d", i); } '
                 "while (argc == 1 && getchar() != EOF) {}")
    box.workload("./prog", BUILD, setup="./prog generate | cat >input", stdin="input")
    report = box.run(status=3)
    assert primary(report)["reason_code"] == "inputs-differ"
    assert_note(record(report)["mismatch_note"], "inputs-differ", least="1998", most="3996")


@pytest.mark.parametrize("call", ["CLOCK_GETTIME", "CLOCK_GETTIME64", "GETRUSAGE", "TIMES"])
def test_a_32_bit_programs_clock_is_hurried_and_its_memory_left_alone(box, call):
    built = subprocess.run(["cc", "-m32", "-O1", "-static", "-nostdlib", "-fno-pie", "-fno-stack-protector", f"-DCALL={call}",
                            "-o", box.path / "prog", FIXTURES / "clock32.c"], capture_output=True)
    if built.returncode or subprocess.run(["sh", "-c", box.path / "prog"], capture_output=True).returncode == 126:
        pytest.skip("this machine runs no 32-bit x86 programs")
    box.fpab("compare", "./prog", "./prog", "--pairs", 2, "--schedule", "sequential", "-o", "study", status=3)
    assert "follows-cpu-clock" in codes(box.report())
