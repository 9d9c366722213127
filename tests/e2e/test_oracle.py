"""Every estimator against SciPy, on studies whose samples are made up."""

import json

import numpy as np
import pytest
from conftest import assert_noted, flat, primary
from scipy import stats
from scipy.stats import mstats

pytestmark = pytest.mark.sanitized


def write_study(box, targets, **plan):
    """targets: {target: {workload: [(layout, variant_first, log_ratio), ...]}}"""
    box.write("study/study.json", json.dumps({"format": 1, "plan": {
        "variants": ["omit", "fp"], "targets": list(targets), "margin_pct": 1, **plan}}))
    for target, workloads in targets.items():
        box.write(f"study/targets/{target}/target.json", json.dumps({"name": target, "workloads": [
            {"name": name, "state": "done", "proof": "proven", "primary": "cpu_time", "pairs_per_layout": 1,
             "sides": [{"command": "x"}] * 2} for name in workloads]}))
        box.write(f"study/targets/{target}/samples.jsonl", "".join(
            json.dumps({"workload": name, "round": i, "layout": layout, "order": [1, 0] if first else [0, 1],
                        "values": {"cpu_time": [1e8 + i, (1e8 + i) * np.exp(ratio)], "context_switches": [i % 3, 1]}}) + "\n"
            for name, rows in workloads.items() for i, (layout, first, ratio) in enumerate(rows)))
    return box.report()


def noise(count, seed):
    return 0.02 + 0.01 * np.random.default_rng(seed).standard_t(3, count)


def one_order(values):
    return [(i + 1, False, value) for i, value in enumerate(values)]


def assert_interval(result, value, error, df):
    expected = [value, *stats.t.interval(0.95, df, value, error)]
    assert [result[key] for key in ("change_pct", "low_pct", "high_pct")] == pytest.approx(100 * np.expm1(expected), abs=1e-7)


def yuen(values):
    """The trimmed mean, with the standard error and degrees of freedom of SciPy's Yuen test
    against a constant sample."""
    value = stats.trim_mean(values, 0.2)
    statistic = stats.ttest_ind(values, np.zeros(len(values)), equal_var=False, trim=0.2).statistic
    return value, value / statistic, len(values) - 2 * (len(values) // 5) - 1


@pytest.mark.parametrize("count", [3, 4, 5, 9, 10, 33, 500])
def test_the_trimmed_mean_and_its_interval(box, count):
    values = noise(count, count)
    result = primary(write_study(box, {"pkg": {"w": one_order(values)}}))
    assert_interval(result, *yuen(values))
    assert result["variant_median"] == pytest.approx(np.median((1e8 + np.arange(count)) * np.exp(values)))


def test_a_run_to_a_precision_is_widened_for_its_stopping_rule(box):
    values = noise(40, 9)
    value, error, df = yuen(values)
    report = write_study(box, {"pkg": {"w": one_order(values)}}, precision_pct=0.5)
    for result in (primary(report), *report["geometric_means"]):
        assert_interval(result, value, error * (1 + 0.55 / np.sqrt(max(df, 25))), df)


def test_the_order_effect_is_removed_at_the_cost_of_a_degree_of_freedom(box):
    first = np.arange(40) % 2 == 0
    values = noise(40, 1) + 0.05 * np.where(first, 1, -1)
    effect = (stats.trim_mean(values[first], 0.2) - stats.trim_mean(values[~first], 0.2)) / 2
    value, error, df = yuen(values - effect * np.where(first, 1, -1))
    report = write_study(box, {"pkg": {"w": [(i + 1, bool(first[i]), values[i]) for i in range(40)]}})
    assert_interval(primary(report), value, error * np.sqrt(df / (df - 1)), df - 1)


def test_reused_layouts_are_the_units_and_the_default_link_stands_apart(box):
    default, drawn = noise(8, 2) + 0.1, noise(60, 3).reshape(20, 3)
    rows = [(0, False, v) for v in default] + [(i + 1, False, v) for i in range(20) for v in drawn[i]]
    result = primary(write_study(box, {"pkg": {"w": rows}}))
    assert_interval(result, *yuen(np.median(drawn, axis=1)))
    assert_interval(result["default_link"], *yuen(default))


def test_the_variance_split_agrees_with_analysis_of_variance(box):
    rng = np.random.default_rng(4)
    values = 0.02 * rng.standard_normal((3000, 1)) + 0.01 * rng.standard_normal((3000, 3))
    result = primary(write_study(box, {"pkg": {"w": [(i + 1, False, v) for i, row in enumerate(values) for v in row]}}))
    within = values.var(axis=1, ddof=1).mean()
    between = within * (stats.f_oneway(*values).statistic - 1) / 3
    assert result["run_sd_pct"] == pytest.approx(100 * np.sqrt(within), rel=0.03)
    assert result["layout_sd_pct"] == pytest.approx(100 * np.sqrt(between), rel=0.03)


def test_geometric_means(box):
    shared = noise(30, 5)
    x, y, z = shared + noise(30, 6), shared + noise(30, 7), noise(12, 8)
    report = write_study(box, {"a": {"x": one_order(x), "y": one_order(y)}, "b": {"z": one_order(z)}})
    a, b, suite = report["geometric_means"]
    # Yuen's test for paired samples: the winsorized covariance counts.
    covariance = np.cov([mstats.winsorize(v, (0.2, 0.2)) for v in (x, y)])
    mean_a = ((yuen(x)[0] + yuen(y)[0]) / 2, np.sqrt(covariance.sum() * 29 / (18 * 17)) / 2, 17)
    assert_interval(a, *mean_a)
    assert_interval(b, *yuen(z))
    values, errors, dfs = np.array([mean_a, yuen(z)]).T
    welch = (errors ** 2).sum() ** 2 / (errors ** 4 / dfs).sum()
    assert_interval(suite, values.mean(), np.hypot(*errors) / 2, welch)
    assert 1 + suite["change_pct"] / 100 == pytest.approx(stats.gmean([1 + m["change_pct"] / 100 for m in (a, b)]))


def test_every_verdict_is_drawn_and_nothing_is_nan(box):
    wobble = np.tile([-1, -0.5, 0, 0.5, 1], 4)
    report = write_study(box, {"pkg": {
        "slower": one_order(0.03 + 0.01 * wobble), "faster": one_order(-0.03 + 0.01 * wobble),
        "negligible": one_order(np.zeros(20)), "inconclusive": one_order(0.05 * wobble), "tiny": one_order([0.5])}})
    assert [c["verdict"] for c in report["comparisons"] if c["primary"]] == [
        "slower", "faster", "negligible", "inconclusive", "inconclusive"]
    assert report["comparisons"][1]["reason_code"] == "has-zeros"
    assert report["geometric_means"][0]["low_pct"] is None
    text = box.fpab("report", "study").stdout
    assert "nan" not in text.lower()
    assert_noted({**report, "text": flat(text)}, "more-pairs")
    rows = {line.split()[0]: line for line in text.splitlines() if line.startswith("pkg/")}
    zero = rows["pkg/slower"].index("|")
    assert rows["pkg/faster"].index("*") < zero == rows["pkg/negligible"].index("*") < rows["pkg/slower"].index("*")
    assert "negligible" in box.fpab("report", "study", "--margin", "10").stdout.split("pkg/slower")[1].split("\n")[0]
