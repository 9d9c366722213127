"""Other tools' files, in and out. The fixtures were written by those tools."""

import gzip
import json
import math
import re
import shutil
import statistics

import pytest
from conftest import FIXTURES, assert_noted, decided, flat, primary
from scipy import stats
from synthetic import write_study

pytestmark = pytest.mark.sanitized

FILES = FIXTURES / "imports"


def imported(box, *files):
    shutil.rmtree(box.path / "study", ignore_errors=True)
    text = flat(box.fpab("import", *files, "-o", "study").stdout)
    report = box.report()
    return {**report, "text": text, "primaries": {c["workload"]: c for c in report["comparisons"] if c["primary"]}}


def test_one_file_of_hyperfine_gets_yuens_interval_and_is_marked_for_what_it_is(box):
    report = imported(box, FILES / "hyperfine.json")
    a, b = ([math.log(t) for t in r["times"]] for r in json.loads((FILES / "hyperfine.json").read_text())["results"])
    result = primary(report, "hyperfine")
    value, oracle = math.log1p(result["change_pct"] / 100), stats.ttest_ind(b, a, equal_var=False, trim=0.2)
    assert value == pytest.approx(stats.trim_mean(b, 0.2) - stats.trim_mean(a, 0.2))
    at_the_end = stats.ttest_ind([x - math.log1p(result["high_pct"] / 100) for x in b], a, equal_var=False, trim=0.2)
    assert len(a) != len(b)
    assert oracle.pvalue < 0.05
    assert at_the_end.pvalue == pytest.approx(0.05)
    assert (result["paired"], result["proof"], result["single_layout"]) == (False, "unproven", True)
    assert_noted(report, "unpaired")
    assert_noted(report, "unproven", "imported")
    assert_noted(report, "single-layout", "layout-imported")
    assert decided(box)["hyperfine"]["decision"] == "undecided"
    assert "unpaired" in box.fpab("report", "study", "--format", "html").stdout
    box.fpab("verify", "study")


@pytest.mark.parametrize("pattern,tool,names,runs", [
    ("pyperf-{}.json", "pyperf", {"timeit"}, 4), ("gbench-{}.json", "gbench", {"sum:8", "sum:64"}, 4),
    ("go-{}.txt", "go", {"Sum:n=8-2", "Sum:n=64-2"}, 4), ("perf-plain-{}.txt", "perf", {"command"}, 4),
    ("perf-table-{}.txt", "perf", {"command"}, 4), ("perf-csv-{}.txt", "perf", {"command"}, 4), ("perf-json-{}.txt", "perf", {"command"}, 4)])
def test_each_tools_files_show_that_b_does_more_work(box, pattern, tool, names, runs):
    report = imported(box, *(FILES / pattern.format(side) for side in "ab"))
    assert report["plan"]["targets"] == [tool]
    assert set(report["primaries"]) == names
    for result in report["primaries"].values():
        assert result["n"] == runs
        assert 50 < result["change_pct"] < 900
        assert result["low_pct"] is not None


@pytest.mark.parametrize("save", [gzip.compress, lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
                                  lambda data: b"\xef\xbb\xbf" + data], ids=["gzip", "utf-16", "bom"])
@pytest.mark.parametrize("pattern", ["pyperf-{}.json", "go-{}.txt"])
def test_files_as_people_save_them(box, save, pattern):
    plain = imported(box, *(FILES / pattern.format(side) for side in "ab"))
    for side in "ab":
        (box.path / side).write_bytes(save((FILES / pattern.format(side)).read_bytes()))
    assert imported(box, "a", "b")["comparisons"] == plain["comparisons"]


@pytest.mark.parametrize("form", ["plain", "csv", "json"])
def test_perf_under_a_decimal_comma_and_without_counters(box, form):
    plain = imported(box, *(FILES / f"perf-{form}-{side}.txt" for side in "ab"))
    assert "cycles" not in {c["metric"] for c in plain["comparisons"]}
    for side in "ab":
        box.write(side, re.sub(r"(\d)\.(\d)", r"\1,\2", (FILES / f"perf-{form}-{side}.txt").read_text()))
    assert imported(box, "a", "b")["comparisons"] == plain["comparisons"]


def test_only_what_both_files_have_is_compared_and_one_run_has_no_interval(box):
    box.write("a", "BenchmarkBoth 1 10 ns/op\nBenchmarkOld 1 10 ns/op\n")
    box.write("b", "BenchmarkBoth 1 20 ns/op\n")
    report = imported(box, "a", "b")
    assert (list(report["primaries"]), primary(report, "go")["verdict"]) == (["Both"], "inconclusive")
    assert_noted(report, "only-in-one-file", naming="Old")
    assert_noted(report, "too-few-runs")


@pytest.mark.parametrize("files,message", [
    (["go-a.txt"], "give a second file"), (["go-a.txt", "gbench-a.json"], "results of one tool"),
    (["README", "README"], "fpab reads the JSON of hyperfine"), (["absent", "go-a.txt"], "cannot read")])
def test_what_cannot_be_imported(box, files, message):
    assert message in box.fpab("import", *(FILES / name for name in files), "-o", "study", status=2).stderr
    assert not (box.path / "study").exists()


def known_study(box):
    write_study(box.path / "study", {"dear <&>": 5, "cheap": 0, "broken": {"effects": {"main": 0}, "workloads": {"state": "failed", "failure": "no\x1b luck"}},
                                     "open": {"effects": {"main": 0}, "workloads": {"single_layout": "gold"}}})


def test_junitparser_reads_the_junit_report(box):
    junit = pytest.importorskip("junitparser")
    known_study(box)
    path = box.write("junit.xml", box.fpab("report", "study", "--format", "junit").stdout)
    (suite,) = junit.JUnitXml.fromfile(str(path))
    assert {case.classname: [type(r).__name__ for r in case.result] for case in suite} == {
        "dear <&>": ["Failure"], "cheap": [], "broken": ["Error"], "open": ["Skipped"]}
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (4, 1, 1, 1)


def test_bencher_gets_the_overhead_with_its_interval(box):
    known_study(box)
    result, metrics = primary(box.report(), "cheap"), json.loads(box.fpab("report", "study", "--format", "bencher").stdout)
    assert metrics["cheap/main/fp"] == {"overhead": {"value": result["change_pct"], "lower_value": result["low_pct"], "upper_value": result["high_pct"]}}
    assert len(metrics) == 3


def test_go_text_holds_every_run_on_a_drawn_layout(fake):
    fake.suite({"name": "my pkg"})
    result = primary(fake.run(), "my pkg")
    lines = fake.fpab("report", "study", "--format", "go").stdout.splitlines()[1:]
    assert len(lines) == 8
    assert all(re.fullmatch(r"Benchmark[A-Z]\S*\t1(\t[\d.]+ \S+)+", line) and "rss-KiB/op" in line for line in lines)
    times = [float(re.search(r"\t(\d+) ns/op", line)[1]) for line in lines if "/my_pkg/main/variant=fp-1" in line]
    assert statistics.median(times) == result["variant_median"]
