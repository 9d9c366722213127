"""Estimates with their 95% intervals, and how they are written."""

import math
import statistics
from typing import Callable, Sequence

from lab import Json, T
from scipy import stats  # type: ignore


def student(df: float) -> float:
    return float(stats.t.ppf(0.975, df))


def figure(value: float, reach: float) -> Json:
    return {"change_pct": value, "low_pct": value - reach, "high_pct": value + reach}


def mean_of(values: Sequence[float]) -> Json:
    return figure(statistics.mean(values), student(len(values) - 1) * stats.sem(values))


def trimmed_mean_of(values: Sequence[float]) -> Json:
    """The 20% trimmed mean, with Yuen's interval."""
    middle = stats.trimboth(sorted(values), 0.2)
    kept, low, high = len(middle), min(middle), max(middle)
    squares = len(values) * statistics.pvariance(min(max(value, low), high) for value in values)
    return figure(float(middle.mean()),
                  student(kept - 1) * math.sqrt(squares / (kept * (kept - 1))))


def half_width(result: Json) -> float:
    """Infinite if there is no interval."""
    if result["low_pct"] is None:
        return math.inf
    return float(result["high_pct"] - result["low_pct"]) / 2


def covers(result: Json, value: float) -> bool:
    return bool(result["low_pct"] <= value <= result["high_pct"])


def show(result: Json) -> str:
    if result["low_pct"] is None:
        return "no interval"
    return f"{result['change_pct']:+.2f} ± {half_width(result):.2f}"


def divide(above: float, below: float) -> float:
    return above / below if below else math.inf


def ratio_over(turns: Sequence[T], ratio: Callable[[Sequence[T]], float]) -> tuple[float, str]:
    """A ratio that is computed from all turns together, and its text. Its interval comes from
    leaving out each turn once (the jackknife), so it includes the host's changes between turns."""
    value, count = ratio(turns), len(turns)
    without = [ratio([*turns[:i], *turns[i + 1:]]) for i in range(count)]
    if not all(0 < each < math.inf for each in (value, *without)):
        return value, f"{value:.1f} times (too few samples for an interval)"
    error = math.sqrt((count - 1) * statistics.pvariance(map(math.log, without)))
    factor = math.exp(student(count - 1) * error)
    return value, f"{value:.1f} times ({value / factor:.1f} to {value * factor:.1f})"


def sooner_than_release(turns: Sequence[Json], key: str) -> tuple[float, str]:
    """How many times smaller the product's total of `key` is than the release's."""
    return ratio_over(turns, lambda some: divide(sum(turn["release"][key] for turn in some),
                                                 sum(turn["product"][key] for turn in some)))


def average(turns: Sequence[Json], tool: str, key: str) -> float:
    return float(statistics.mean(turn[tool][key] for turn in turns))
