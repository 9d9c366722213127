"""Workloads that report their own result."""

import pytest
from conftest import assert_failed, flat, primary

pytestmark = pytest.mark.one_layout

# 110 under `fp` and 100 under `omit`.
BUILD = "make -s; if cc -### -c main.c 2>&1 | grep -q no-omit; then echo 110; else echo 100; fi >n"
RATE = {"regex": "rate: ([0-9.]+)", "unit": "MB/s"}


def measure(box, run, report, *flags, status=0):
    box.workload(f"./prog >/dev/null; N=$(cat n); {run}", BUILD, report=report)
    return box.run("--pairs", "6", *flags, status=status)


@pytest.mark.parametrize("better,change,verdict", [("lower", 10, "slower"), ("higher", -100 / 11, "faster")])
@pytest.mark.sanitized
def test_positive_always_means_worse(box, better, change, verdict):
    report = measure(box, "echo rate: $N at $$", {**RATE, "name": "rate", "better": better}, "--layouts", "auto")
    result = primary(report)
    assert (result["metric"], result["schedule"], result["verdict"]) == ("rate", "sequential", verdict)
    assert (result["baseline_median"], result["variant_median"]) == (100, 110)
    for figure in (result, *report["geometric_means"]):
        assert figure["change_pct"] == pytest.approx(change)
    assert "110.000 MB/s" in box.fpab("report", "study", "--details").stdout


def test_a_json_path_in_a_file_that_each_run_must_write_anew(box):
    report = {"json": "runs.0.t", "file": "out.json", "unit": "s", "better": "lower"}
    write = """echo '{"runs": [{"t": '$N'}]}' >out.json"""
    assert primary(measure(box, write, report))["change_pct"] == pytest.approx(10)
    box.sh("rm -r study")
    assert_failed(measure(box, f"test -e once || {write}; touch once", report, status=3), "result-unreadable", message="cannot read")


def test_a_format_gives_each_benchmark_and_their_geometric_mean(box):
    report = measure(box, "echo BenchmarkA 5 $N ns/op; echo BenchmarkB 5 7 ns/op", {"format": "go"})
    changes = {c["metric"]: c["change_pct"] for c in report["comparisons"]}
    assert primary(report)["change_pct"] == pytest.approx(100 * (1.1 ** 0.5 - 1))
    assert (changes["reported/A"], changes["reported/B"]) == (pytest.approx(10), 0)


@pytest.mark.parametrize("run,report,message", [
    ("echo nothing here", {**RATE, "better": "higher"}, "nothing matches 'rate: ([0-9.]+)' | nothing here"),
    ("echo rate: 0", {**RATE, "better": "higher"}, "needs a positive number"),
    ("echo BenchmarkA 1 1 ns/op; echo Benchmark$N 1 1 ns/op", {"format": "go"}, "was not in the first run"),
])
def test_a_result_that_cannot_be_used_fails_the_workload(box, run, report, message):
    outcome = measure(box, run, report, status=3)
    assert_failed(outcome, "result-unreadable")
    assert message in flat(primary(outcome)["reason"])


@pytest.mark.parametrize("report,message", [
    (RATE, "needs 'unit' and 'better'"),
    ({**RATE, "better": "higher", "json": "x"}, "exactly one of"),
    ({**RATE, "better": "higher", "regex": r"(\d+)"}, "as in ([0-9.]+)"),
    ({"format": "pyprf"}, "did you mean 'pyperf'?"),
    ({"format": "go", "name": "cycles"}, "a metric 'cycles' of its own"),
])
def test_a_mistake_in_a_report_is_caught_before_building(box, report, message):
    box.workload("./prog", report=report)
    assert message in flat(box.fpab("run", "suite.yaml", status=2).stderr)
