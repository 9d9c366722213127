"""The estimators over replicates against statsmodels. Each study's own estimate is taken from its own report."""

import numpy as np
import pytest
import statsmodels.api as sm
from conftest import primary
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects
from synthetic import write_replicates

# 40 pairs leave 24 after trimming, and the order effect takes one more degree of freedom.
DF = 22


def logs(figure):
    return np.log1p(np.array([figure[key] for key in ("low_pct", "high_pct")]) / 100)


def own_estimates(box, target="pkg"):
    ends = np.array([logs(primary(box.report(study), target)) for study in sorted((box.path / "all").iterdir(), key=lambda path: int(path.name[1:]))])
    return ends.mean(axis=1), ((ends[:, 1] - ends[:, 0]) / 2 / stats.t.ppf(0.975, DF)) ** 2


@pytest.mark.parametrize("costs", [(1, 3), (1, 3, 2.5), (0, 1, 5, 2, 2.2), tuple(range(12))], ids=len)
def test_the_mean_and_elsewhere_are_those_of_least_squares(fake, costs):
    write_replicates(fake.path / "all", [(model, {"pkg": cost}) for model, cost in enumerate(costs)])
    values, variances = own_estimates(fake)
    fit = sm.OLS(values, np.ones(len(costs))).fit()
    # A typical study errs a little more or less than these do on average, and only more is allowed for.
    extra = max(np.median(np.sqrt(variances)) ** 2 - variances.mean(), 0)
    predicted = fit.get_prediction([1], weights=fit.scale / (fit.scale + extra)).conf_int(obs=True, alpha=0.04)[0]
    pooled = primary(fake.report("all"))
    assert logs(pooled) == pytest.approx(fit.conf_int()[0], abs=1e-9)
    assert logs(pooled["elsewhere"]) == pytest.approx(predicted, abs=1e-9)


@pytest.mark.parametrize("costs", [(1, 2), (1, 1.5, 3, 2), (2, 2, 2, 2, 2, 2.3)], ids=len)
def test_a_processors_figure_is_paule_and_mandels(fake, costs):
    for seed, cost in enumerate(costs, 1):
        write_replicates(fake.path / "all", [(1, {"pkg": cost})], first_seed=seed, sd=0.3 * (1 + seed % 3))
    values, variances = own_estimates(fake)
    # In points, since its iteration ends at a fixed tolerance.
    expected = combine_effects(100 * values, 1e4 * variances, method_re="pm", atol=1e-10, maxiter=500)
    weights = expected.weights_rel_re
    parts = [*(weights ** 2 * 1e4 * variances), (weights ** 2).sum() * expected.tau2]
    df = sum(parts) ** 2 / sum(part ** 2 / own for part, own in zip(parts, [DF] * len(costs) + [len(costs) - 1]))
    interval = stats.t.interval(0.95, df, expected.mean_effect_re, expected.sd_eff_w_re)
    assert 100 * logs(primary(fake.report("all"))) == pytest.approx(interval, abs=1e-6)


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
        assert logs(primary(report, f"p{i}")) == pytest.approx([row.mean() - reach, row.mean() + reach], abs=1e-9)


def test_the_mean_as_a_sample_of_packages_is_students(fake):
    write_replicates(fake.path / "all", [(1, {f"p{i}": cost for i, cost in enumerate((0, 1, 3, 2, 0.5))})])
    *packages, overall = fake.report("all")["geometric_means"]
    values = np.log1p([package["change_pct"] / 100 for package in packages])
    assert logs(overall["as_sample"]) == pytest.approx(sm.stats.DescrStatsW(values).tconfint_mean(), abs=1e-9)
