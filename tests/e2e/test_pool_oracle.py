"""The estimators over replicates against statsmodels. Each study's own estimate is taken from its own report."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from conftest import primary
from scipy import optimize, stats
from statsmodels.stats.meta_analysis import combine_effects
from synthetic import write_replicates

# 40 pairs leave 24 after trimming, and the order effect takes one more degree of freedom.
DF = 22
TOP = Path(__file__).parents[2]


def published(name):
    return float(re.search(rf"#define PUBLISHED_{name}_SPREAD (\S+)", (TOP / "analysis/stats/pool.h").read_text())[1])


def processor_ceiling(variance):
    return (3 * published("PROCESSOR")) ** 2 + 2 * variance


def held_to(interval, ceiling, alpha):
    """The interval, but no wider than a normal one with the variance `ceiling`."""
    middle, reach = np.mean(interval), min(np.ptp(interval) / 2, stats.norm.isf(alpha / 2) * np.sqrt(ceiling))
    return pytest.approx([middle - reach, middle + reach], abs=1e-6)


def logs(figure):
    return np.log1p(np.array([figure[key] for key in ("low_pct", "high_pct")]) / 100)


def own_estimates(box, target="pkg"):
    ends = np.array([logs(primary(box.report(study), target)) for study in sorted((box.path / "all").iterdir(), key=lambda path: int(path.name[1:]))])
    return ends.mean(axis=1), ((ends[:, 1] - ends[:, 0]) / 2 / stats.t.ppf(0.975, DF)) ** 2


@pytest.mark.parametrize("costs", [(1, 1.6), (1, 3), (1, 3, 2.5), (0, 1, 5, 2, 2.2), tuple(range(12))], ids=len)
def test_the_mean_and_elsewhere_are_those_of_least_squares(fake, costs):
    write_replicates(fake.path / "all", [(model, {"pkg": cost}) for model, cost in enumerate(costs)])
    values, variances = own_estimates(fake)
    fit = sm.OLS(values, np.ones(len(costs))).fit()
    # A typical study errs a little more or less than these do on average, and only more is allowed for.
    extra = max(np.median(np.sqrt(variances)) ** 2 - variances.mean(), 0)
    predicted = fit.get_prediction([1], weights=fit.scale / (fit.scale + extra)).conf_int(obs=True, alpha=0.04)[0]
    ceiling = processor_ceiling(fit.scale)
    pooled = primary(fake.report("all"))
    assert logs(pooled) == held_to(fit.conf_int()[0], ceiling / len(costs), 0.05)
    assert logs(pooled["elsewhere"]) == held_to(predicted, ceiling * (1 + 1 / len(costs)) + 2 * extra, 0.04)


@pytest.mark.parametrize("costs", [(1, 2), (1, 1.5, 3, 2), (2, 2, 2, 2, 2, 2.8)], ids=len)
def test_studies_that_disagree_get_paule_and_mandels_spread_and_a_share_of_the_published(fake, costs):
    for seed, cost in enumerate(costs, 1):
        write_replicates(fake.path / "all", [(1, {"pkg": cost})], first_seed=seed, sd=0.3 * (1 + seed % 3))
    values, variances = own_estimates(fake)
    # In points, since its iteration ends at a fixed tolerance.
    expected = combine_effects(100 * values, 1e4 * variances, method_re="pm", atol=1e-10, maxiter=500)
    (best, second), own_df = np.sort(1e4 * variances)[:2], len(costs) - 1
    unseen = min(4 * best ** 2 / second / np.sqrt(own_df) + 4 * expected.tau2 / own_df ** 2, (300 * published("STUDY")) ** 2 / own_df)
    widened = combine_effects(100 * values, 1e4 * variances + expected.tau2 + unseen)
    weights = widened.weights_rel_fe
    parts = [*(weights ** 2 * 1e4 * variances), (weights ** 2).sum() * expected.tau2]
    df = widened.sd_eff_w_fe ** 4 / sum(part ** 2 / own for part, own in zip(parts, [DF] * len(costs) + [own_df + 15]))
    interval = stats.t.interval(0.95, df, widened.mean_effect_fe, widened.sd_eff_w_fe)
    assert 100 * logs(primary(fake.report("all"))) == pytest.approx(interval, abs=1e-6)


@pytest.mark.slow
def test_the_published_spreads_are_those_of_the_published_studies(fake):
    """After adding a study to results/distro, set the constants in pool.h to what this finds."""
    folder = TOP / "results/distro"
    whole = fake.report(folder)
    apart = {(row["study"], row["target"], row["workload"]) for row in whole["apart"]}
    groups = defaultdict(list)
    for study in whole["studies"]:
        for row in fake.report(folder / study["study"])["comparisons"]:
            if row["primary"] and (study["study"], row["target"], row["workload"]) not in apart:
                # A study's interval reaches about two standard errors each way.
                groups[row["target"], row["workload"], study["processor"]].append((logs(row).mean(), np.ptp(logs(row)) / 4))

    def excess(spread, group):
        values, errors = np.transpose(group)
        weights = 1 / (errors ** 2 + spread ** 2)
        return weights @ (values - np.average(values, weights=weights)) ** 2 - (len(group) - 1)

    studies = optimize.brentq(lambda spread: sum(excess(spread, group) for group in groups.values()), 0, 1)
    processors = np.median([np.std([logs(each).mean() for each in row["processors"]], ddof=1) for row in whole["comparisons"] if row["primary"]])
    assert (studies, processors) == pytest.approx((published("STUDY"), published("PROCESSOR")), rel=0.03)


def test_what_workloads_lend_each_other_follows_the_analysis_of_variance(fake):
    table = np.random.default_rng(1).normal(2, 1, (2, 8))
    write_replicates(fake.path / "all", [(model, {f"p{i}": cost for i, cost in enumerate(row)}) for model, row in enumerate(table)], sd=0.01)
    values = np.array([own_estimates(fake, f"p{i}")[0] for i in range(8)])
    workloads, processors = np.kron(np.eye(8), np.ones((2, 1))), np.kron(np.ones((8, 1)), np.eye(2))
    without, both = (sm.OLS(values.ravel(), design).fit() for design in (workloads, np.hstack([workloads, processors[:, 1:]])))
    common, report = (without.ssr - both.ssr) / 8, fake.report("all")
    for i, row in enumerate(values):
        variance = max(row.var(ddof=1), (2 * without.scale + row.var(ddof=1)) / 3)
        reach = np.sqrt((stats.t.ppf(0.975, 1) ** 2 * common + stats.t.ppf(0.975, 3) ** 2 * (variance - common)) / 2)
        assert logs(primary(report, f"p{i}")) == held_to([row.mean() - reach, row.mean() + reach], processor_ceiling(variance) / 2, 0.05)


def test_the_mean_as_a_sample_of_packages_is_students(fake):
    write_replicates(fake.path / "all", [(1, {f"p{i}": cost for i, cost in enumerate((0, 1, 3, 2, 0.5))})])
    *packages, overall = fake.report("all")["geometric_means"]
    values = np.log1p([package["change_pct"] / 100 for package in packages])
    assert logs(overall["as_sample"]) == pytest.approx(sm.stats.DescrStatsW(values).tconfint_mean(), abs=1e-9)
