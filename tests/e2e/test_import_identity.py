"""An import compares a benchmark with itself alone, and takes only runs for runs."""

import json
import random

import pytest
from conftest import assert_noted, codes, flat

pytestmark = pytest.mark.sanitized

WOBBLE = (1, 1.002, 0.998, 1.001, 0.999)


def compare(box, a, b=None, *flags, status=0):
    files = [box.write(name, text if isinstance(text, str) else json.dumps(text)).name for name, text in (("a", a), ("b", b)) if text]
    box.sh("rm -rf study")
    done = box.fpab("import", *files, *flags, "-o", "study", status=status)
    if status:
        return flat(done.stderr)
    report = box.outcome(done)
    found = {(c["workload"], c["metric"]): c for c in report["comparisons"] if c["n"]}
    return {key: (round(c["change_pct"]), c["n"]) for key, c in found.items()}, report, found


def only_in(report, file):
    """The names that were left out because only that file has them."""
    (names,) = {note["text"].split(": ", 1)[1] for note in report["notes"]
                if note["code"] == "only-in-one-file" and f" only {file} " in note["text"]}
    return names


def go(*parts):
    """Each part is a line, or a name with its time."""
    return "".join(part + "\n" if isinstance(part, str) else "".join(f"Benchmark{part[0]} 100 {part[1] * w:.2f} ns/op\n" for w in WOBBLE) for part in parts)


@pytest.mark.sweep
@pytest.mark.parametrize("key", ["pkg", "cpu", "my-own"])
def test_go_configuration_lines_tell_benchmarks_apart_in_any_order(box, key):
    changes, report, _ = compare(box, go("goos: linux", f"{key}: x", ("Sum", 100), f"{key}: y", ("Sum", 900), f"{key}:", ("Sum", 50)),
                               go("goos: linux", f"{key}: y", ("Sum", 900), "Not: a setting", f"{key}: x", ("Sum", 130), f"{key}: z", ("Sum", 7)))
    assert changes == {(f"Sum ({key}=x)", "wall_time"): (30, 5), (f"Sum ({key}=y)", "wall_time"): (0, 5)}
    assert (only_in(report, "a"), only_in(report, "b")) == ("Sum", f"Sum ({key}=z)")


def test_a_difference_that_is_meant_can_be_ignored_as_the_error_says(box):
    files = go("commit: 1", ("Sum", 100)), go("commit: 2", ("Sum", 110))
    advice = compare(box, *files, status=2).split(", add ")[1].split()
    assert advice == ["--ignore", "commit"]
    assert compare(box, *files, *advice)[0] == {("Sum", "wall_time"): (10, 5)}
    assert "fpab import a b --ignore commit" in box.fpab("report", "study", "--format", "md").stdout


def test_a_line_of_gos_log_is_no_run(box):
    text = go(("Sum", 100)) + "BenchmarkSum took 900 ns/op\n"
    assert compare(box, text, text)[0] == {("Sum", "wall_time"): (0, 5)}


def ticks(*values):
    return "".join(f"BenchmarkTick 1 {value} ns/op\n" for value in values)


def test_the_last_digit_bounds_the_interval_of_ties(box):
    _, report, found = compare(box, ticks(*["12"] * 4), ticks(*["8"] * 4))
    coarse = found["Tick", "wall_time"]
    assert coarse["verdict"] == "faster"
    assert_noted(report, "rounded")
    assert -42 < coarse["low_pct"] <= 100 * (7.5 / 12.5 - 1)
    assert 100 * (8.5 / 11.5 - 1) - 1e-9 <= coarse["high_pct"] < -25
    fine = compare(box, ticks(*["12.00"] * 4), ticks(*["8.000"] * 4))[2]["Tick", "wall_time"]
    assert 0.05 < fine["high_pct"] - fine["low_pct"] < 0.1


def test_a_spike_among_ties_is_trimmed_and_more_runs_are_not_asked_for(box):
    changes, report, found = compare(box, ticks(*[30] * 9, 55), ticks(*[30] * 10))
    assert changes == {("Tick", "wall_time"): (0, 10)}
    assert found["Tick", "wall_time"]["verdict"] == "inconclusive"
    assert "more-pairs" not in codes(report)


def hyperfine(version, *results):
    """Each is a command, its seconds and its parameters."""
    def one(command, seconds, parameters):
        times = [seconds * w for w in WOBBLE]
        if version == 1:
            return {"command": command, "times": times, "exit_codes": [0] * 5, "parameters": parameters}
        return {"command": command, "parameters": {key: {"value": value} for key, value in parameters.items()},
                "measurements": [{"time_wall_clock": {"value": t, "unit": "second"}, "time_user": {"value": 9}, "exit_code": 0} for t in times]}
    return {**({"schema_version": 2} if version == 2 else {}), "results": [one(*result) for result in results]}


@pytest.mark.sweep
@pytest.mark.parametrize("versions", [(1, 1), (2, 2), (1, 2)])
def test_hyperfine_is_matched_by_command_and_parameters_and_never_by_place(box, versions):
    results = [("zip", 1 + n, {"n": str(n), "level": "9"}) for n in range(4)] + [("cat", 1, {}), ("cat", 2, {})]
    shuffled = random.Random(1).sample(results, len(results))
    changes, report, _ = compare(box, hyperfine(versions[0], *results), hyperfine(versions[1], *shuffled))
    assert changes == {(f"zip (n={n})", "wall_time"): (0, 5) for n in range(4)}
    assert_noted(report, "same-name", naming="cat #5, cat #6")


def test_single_commands_go_together_aloud_unless_their_parameters_differ(box):
    changes, report, _ = compare(box, hyperfine(1, ("old", 1, {})), hyperfine(1, ("new", 1.1, {})))
    assert changes == {("old", "wall_time"): (10, 5)}
    assert_noted(report, "commands-differ", naming="'old' and 'new'")
    assert "--ignore n" in compare(box, hyperfine(1, ("zip", 1, {"n": "1"})), hyperfine(1, ("zip", 1, {"n": "4"})), status=2)
    assert compare(box, hyperfine(2, ("zip", 1, {}), ("zip", 1.2, {})))[0] == {("zip", "wall_time"): (20, 5)}


@pytest.mark.sweep
@pytest.mark.parametrize("old,new,message", [('"exit_code": 0', '"exit_code": null', "failed in some runs"), ('"second"', '"tick"', "are in 'tick'"),
                                             ('"schema_version": 2', '"schema_version": 3', "knows those up to 2")])
def test_what_hyperfine_2_cannot_mean(box, old, new, message):
    assert message in compare(box, json.dumps(hyperfine(2, ("x", 1, {}), ("y", 1, {}))).replace(old, new), status=2)


def gbench(*rows):
    return {"benchmarks": [{"name": name, "real_time": time, "time_unit": "ns", **keys} for name, time, keys in rows]}


def test_old_aggregates_are_known_by_their_names_and_benchmarks_with_such_names_stay(box):
    def repeated(name):
        return [(name, 100 * w, {}) for w in WOBBLE] + [(f"{name}_{each}", 3, {}) for each in ("mean", "median", "stddev", "max")]
    file = gbench(*repeated("sum"), *repeated("sum_fast"), *repeated("running_mean"), ("sum_BigO", None, {"big_o": "N"}))
    assert compare(box, file, file)[0] == {(name, "wall_time"): (0, 5) for name in ("sum", "sum_fast", "running_mean")}
    only = gbench(*repeated("sum")[5:])
    assert "aggregates, which are not runs" in compare(box, only, only, status=2)


def test_two_families_of_one_name_are_not_pooled(box):
    file = gbench(*((name, 100 * w * (1 + i), {"family_index": i, "per_family_instance_index": 0}) for w in WOBBLE for i, name in enumerate("xxy")))
    changes, report, _ = compare(box, file, file)
    assert changes == {("y", "wall_time"): (0, 5)}
    assert_noted(report, "same-name", naming="x #1, x #2")


def perf_plain(*commands):
    return "".join(f"4 files read\n Performance counter stats for '{command}':\n\n {ms * w:.2f} msec task-clock # 1 CPUs\n {ms * w:.2f} msec task-clock\n"
                   f" {ms * w / 1000:.9f} seconds time elapsed\n" for w in WOBBLE for command, ms in commands)


def test_perf_keeps_commands_apart_and_counts_an_event_once_a_run(box):
    changes, report, _ = compare(box, perf_plain(("sh -c x\ny", 100), ("sh -c x\nz", 900), ("old", 5)), perf_plain(("sh -c x\nz", 900), ("sh -c x\ny", 120)))
    assert changes == {(name, metric): (change, 5) for name, change in (("sh -c x_y", 20), ("sh -c x_z", 0)) for metric in ("task_clock", "wall_time")}
    assert only_in(report, "a") == "old"


def perf_csv(*events, start="# started on Monday\n"):
    return "".join(start + "".join(f"{round(count * w)},,{event},1000,100.00,,\n" for event, count in events) for w in WOBBLE)


@pytest.mark.parametrize("start", ["# started on Monday\n", ""])
def test_perf_keeps_modifiers_terms_and_cgroups_apart(box, start):
    same = [("cs", 10000), ("cpu/event=1,umask=1/", 10000), ("cpu/event=1,umask=2/", 90000), ("cs", 10000), ("faults,web", 10000), ("faults,db", 50000)]
    changes, report, _ = compare(box, perf_csv(*same, ("cycles", 30000), start=start), perf_csv(("cycles:u", 20000), *same, start=start))
    assert changes == {("command", metric): (0, 5) for metric in ("cs", "cpu/event=1,umask=1/", "cpu/event=1,umask=2/", "faults web", "faults db")}
    assert (only_in(report, "a"), only_in(report, "b")) == ("cycles", "cycles:u")


@pytest.mark.sweep
@pytest.mark.parametrize("line", ["99.500000,,task-clock,1,100.00", "99500000,,task-clock,1,100.00"])
def test_a_clock_without_a_unit_is_the_same_time(box, line):
    assert compare(box, line, "99.50,msec,task-clock,1,100.00")[0] == {("command", "task_clock"): (0, 1)}


@pytest.mark.parametrize("save", ['"{}"', " {}"])
def test_perfs_table_as_a_spreadsheet_saves_it(box, save):
    plain = perf_csv(("cycles", 10000), ("cs", 70000))
    saved = "".join(",".join(map(save.format, line.split(","))) + "\n" for line in plain.splitlines())
    assert compare(box, saved, plain)[0] == {("command", "cycles"): (0, 5), ("command", "cs"): (0, 5)}


def test_an_ordinary_users_events_keep_their_plain_names(box):
    assert compare(box, perf_csv(("cycles:u", 10000)), perf_csv(("cycles:u", 11000)))[0] == {("command", "cycles"): (10, 5)}


@pytest.mark.sweep
@pytest.mark.parametrize("line", [
    '{"interval" : 0.N, "counter-value" : "9.5", "unit" : "msec", "event" : "task-clock"}', '{"cpu" : "N", "counter-value" : "9.5", "unit" : "msec", "event" : "task-clock"}',
    '{"thread" : "sh-N", "counter-value" : "9.5", "unit" : "msec", "event" : "task-clock"}', "0.N00000000,9.50,msec,task-clock,1,100.00,,",
    "     0.N00000000     9.50 msec task-clock  # 1 CPUs", "CPUN,9.50,msec,task-clock,1,100.00,,", "S0-D0-CN,1,9.50,msec,task-clock,1,100.00,,"])
def test_slices_of_a_run_are_refused(box, line):
    text = "".join(line.replace("N", str(n)) + "\n" for n in range(1, 7))
    assert "are not runs" in compare(box, text, text, status=2)


@pytest.mark.parametrize("printed", ["Opened the store\nport: 4711\n", "no newline", "\n"])
def test_a_go_benchmark_that_prints_is_read(box, printed):
    def side(ns):
        return "".join(f"BenchmarkStore-2 \t{printed}    4000\t {ns * w:.1f} ns/op\n" for w in WOBBLE)
    assert compare(box, side(2000), side(3000))[0] == {("Store-2", "wall_time"): (50, 5)}


def gbench_rows(*more):
    return {"benchmarks": [*({"name": "Sum", "run_name": "Sum", "run_type": "iteration", "real_time": w, "time_unit": "ns"} for w in WOBBLE), *more]}


@pytest.mark.parametrize("text,name", [
    (go(("Sum", 100), "BenchmarkOdd-2 \t 100\t 5.0 MB/s"), "Odd-2"),
    (go(("Sum", 100), "BenchmarkOdd-2 \tpanic: gone"), "Odd-2"),
    (go(("Sum", 100), "BenchmarkOdd-2 \t--- FAIL: BenchmarkOdd-2"), "Odd-2"),
    (go(("Sum", 100), "  4000  77 ns/op"), "77 ns/op"),
    (gbench_rows({"name": "Odd", "run_type": "iteration", "skipped": True}), "Odd"),
    (gbench_rows({"name": "Odd_mean", "run_name": "Odd", "run_type": "aggregate", "real_time": 1}), "Odd"),
    ({"results": [{"command": "Sum", "times": WOBBLE}, {"command": "Odd", "mean": 1}]}, "Odd"),
    ({"benchmarks": [{"metadata": {"name": "Sum"}, "runs": [{"values": WOBBLE}]}, {"metadata": {"name": "Odd"}, "runs": [{"warmups": []}]}]}, "Odd"),
    ("100,,cycles,1,100.00\n<not counted>,,odd,0,0.00\n", "odd")])
def test_nothing_that_looks_like_a_result_is_skipped_in_silence(box, text, name):
    compare(box, text, text)
    assert_noted(box.report(), "results-skipped", naming=name)


@pytest.mark.parametrize("content,reason", [
    ({"benchmarks": [{"name": "test_sort", "stats": {"mean": 0.002, "data": [0.002]}}]}, "a format that fpab does not know"),
    ([{"benchmark": "sort", "primaryMetric": {"score": 2, "scoreUnit": "ns/op"}}], "a format that fpab does not know"),
    ({"results": [{"name": "sort", "mean": 2}]}, "a format that fpab does not know"),
    ('{"Action":"output","Output":"BenchmarkSum 1 2 ns/op"}\n{"Action":"pass"}', "without -json"),
    ({"benchmarks": [{"name": "Sum", "real_time": 2, "time_unit": "min"}]}, "time_unit of 'Sum'"),
    ("goos: linux\nBenchmarkSum \t 100\t 5 MB/s\n", "Sum (it has no ns/op)")])
def test_a_refusal_gives_the_true_reason(box, content, reason):
    assert reason in compare(box, content, content, status=2)
