"""Does the product find what is there, and nothing else?"""

import math
import statistics

from lab import RECIPES, Json, Lab, Row, covers, show
from scipy import stats  # type: ignore

UNTIL_TIME_IS_UP = ("--precision", "0.001", "--time-limit")
RUN_S = 0.1


def one_a_a(lab: Lab, number: int) -> Json:
    recipe, workload = [("lua", "calls"), ("lua", "allocation"), ("sqlite", "speedtest1"), ("bzip2", "decompress")][number % 4]
    return lab.study("run", RECIPES[recipe], "--only", workload, "--variants", "omit,omit",
                     "--time-limit", 4, "--seed", 1000 + number).result


def false_alarms(lab: Lab) -> list[Row]:
    """Two builds of `omit`, each with its own layouts, at the default precision with a limit of
    4 s. Lua's two workloads, SQLite and bzip2's decompression take turns."""
    results = [lab.once(f"a-a-{number}", one_a_a, number) for number in lab.repeats(100)]
    bounded = [r for r in results if r["low_pct"] is not None]
    alarms = sum(not covers(r, 0) for r in bounded)
    return [Row("intervals that exclude zero in real A/A studies", "at most 9 of 100",
                f"{alarms} of {len(bounded)} (median {statistics.median(r['n'] for r in results):.0f} pairs)",
                alarms <= 0.09 * len(bounded))]


def command(lab: Lab, kind: str, steps: float) -> str:
    stage = f"{lab.planted} {kind} {steps:012.0f}"
    return " | ".join([stage] * 3) if kind == "filter" else stage


def size_up(lab: Lab, kind: str) -> Json:
    """The steps that take 100 ms, and the steps that the program's start-up is worth."""
    trial = 2e6
    result = lab.study("compare", command(lab, kind, 0), command(lab, kind, trial), "--pairs", 10,
                       "--schedule", "sequential", "--metric", "cpu_time").result
    step_ns = (result["variant_median"] - result["baseline_median"]) / trial
    return {"steps": RUN_S * 1e9 / step_ns, "startup": result["baseline_median"] / step_ns}


def plant(lab: Lab, kind: str, effect_pct: float, seconds: float) -> Json:
    size = lab.once(f"size-{kind}", size_up, kind)
    more = effect_pct / 100 * (size["steps"] + size["startup"])
    study = lab.study("compare", command(lab, kind, size["steps"]), command(lab, kind, size["steps"] + more),
                      *UNTIL_TIME_IS_UP, seconds)
    return {**study.result, "turn_us": study.workload["turn_us"]}


def schedule_of(result: Json) -> str:
    return f"lockstep, {result['turn_us'] / 1000:g} ms" if result["turn_us"] else "sequential"


def planted_effects(lab: Lab) -> list[Row]:
    """`fpab compare` for 10 s, pilot included, on a 100 ms program against itself with more steps
    of the same work. The extra steps are a share of the whole run, start-up included."""
    rows = []
    for effect, count in ((0.5, 10), (1, 8), (2, 8)):
        results = [lab.once(f"planted-{effect}-{i}", plant, "compute", effect, 10) for i in lab.repeats(count)]
        misses = [r["change_pct"] - effect for r in results]
        bias, reach = statistics.mean(misses), stats.t.ppf(0.975, len(misses) - 1) * stats.sem(misses)
        rows.append(Row(f"bias at a planted +{effect}%", "under 0.1 points",
                        f"{bias:+.3f} ± {reach:.3f} ({len(results)} studies)", abs(bias) < 0.1))
        if effect == 0.5:
            found = sum(r["low_pct"] > 0 for r in results)
            rows.append(Row("+0.5% found within 10 s", "9 in 10", f"{found} of {len(results)}", found >= 0.9 * len(results)))
    return rows


def hard_cases(lab: Lab) -> list[Row]:
    """The same for 15 s with `--schedule auto`: a random walk, three threads, and a pipeline of
    three processes, each on one CPU."""
    rows = []
    for kind, name in (("memory", "over 8 MiB"), ("threads", "in threads"), ("filter", "in a pipeline")):
        result = lab.once(f"hard-{kind}", plant, kind, 2, 15)
        rows.append(Row(f"planted +2% {name}", "the interval covers it", f"{show(result)} ({schedule_of(result)})", covers(result, 2)))
    return rows


def by_layout(lab: Lab, recipe: str, schedule: str) -> Json:
    study = lab.study("run", RECIPES[recipe], "--pairs", max(10, round(80 * lab.scale)), "--schedule", schedule, "--seed", 7)
    turns = {w["name"]: w["turn_us"] for w in study.report["targets"][0]["workloads"]}
    return {c["workload"]: {**c, "turn_us": turns[c["workload"]], "ratios": [
        100 * math.log(s["values"][c["metric"]][1] / s["values"][c["metric"]][0])
        for s in study.samples if s["workload"] == c["workload"] and s["layout"]]} for c in study.primaries}


def schedules_agree(lab: Lab) -> list[Row]:
    """`fp` against `omit` on the same 80 layouts, once with `auto` and once in sequential pairs.
    The difference is the 20% trimmed mean of the layouts' differences, by SciPy."""
    rows = []
    for recipe in RECIPES:
        auto, apart = (lab.once(f"layouts-{recipe}-{s}", by_layout, recipe, s) for s in ("auto", "sequential"))
        for name, result in auto.items():
            differences = [a - b for a, b in zip(result["ratios"], apart[name]["ratios"])]
            low, high = stats.mstats.trimmed_mean_ci(differences)
            gap = {"change_pct": (low + high) / 2, "low_pct": low, "high_pct": high}
            rows.append(Row(f"lockstep less sequential, {recipe}/{name}", "covers zero, or declined",
                            f"{show(gap)} ({schedule_of(result)}: {show(result)}; sequential: {show(apart[name])})",
                            covers(gap, 0) or not result["turn_us"]))
    return rows
