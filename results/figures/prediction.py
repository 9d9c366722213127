"""The statistics of the catalogue, on plain numbers. plan.py says which were fixed beforehand."""

import math
import statistics
from typing import NamedTuple


class Errors(NamedTuple):
    missed: list[int]  # the costly packages that the rule would not have measured
    spared: int        # the others that it would not have measured


def median_interval(values: list[float]) -> tuple[float, float]:
    """The narrowest pair of order statistics that holds the population's median 95 times in 100."""
    count = len(values)
    safe = [rank for rank in range(count // 2) if sum(math.comb(count, below) for below in range(rank + 1)) <= 0.025 * 2 ** count]
    return (sorted(values)[safe[-1]], sorted(values)[-1 - safe[-1]]) if safe else (-math.inf, math.inf)


def rank_correlation(first: list[float], second: list[float]) -> float:
    """Spearman's, or NaN if either never varies."""
    def ranks(values: list[float]) -> list[float]:
        return [sum(other < value for other in values) + values.count(value) / 2 for value in values]
    return statistics.correlation(ranks(first), ranks(second)) if len(set(first)) > 1 and len(set(second)) > 1 else math.nan


def threshold(facts: list[float], costly: list[bool]) -> float:
    """The highest that lets every costly package through."""
    return min((fact for fact, is_costly in zip(facts, costly) if is_costly), default=math.inf)


def held_out_errors(facts: list[float], costly: list[bool]) -> Errors:
    """Judges each package by the threshold of all the others."""
    skipped = [i for i, fact in enumerate(facts) if fact < threshold(facts[:i] + facts[i + 1:], costly[:i] + costly[i + 1:])]
    return Errors([i for i in skipped if costly[i]], sum(not costly[i] for i in skipped))
