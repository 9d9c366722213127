"""How soon do the product, the release and a good script have their answer?"""

import bisect
import json
import math
import statistics
from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import Callable, Sequence

import pooling
from estimates import divide, figure, half_width, ratio_over, show, student, trimmed_mean_of
from lab import Json, Lab, Row, Tool, for_seconds, primary_of, rotated, run
from pace import fixed_seconds, layout_seconds, paces_of
from script import Script
from throughput import DISTRO

WORKLOADS = ("lua/calls", "lua/allocation", "sqlite/speedtest1", "bzip2/compress",
             "bzip2/decompress")
PRECISION, TURNS, TURN_S = 0.25, 6, 6
# No method is trusted with fewer layouts than fpab trusts itself with.
LEAST_LAYOUTS = 16


def mean_reach(count: int) -> float:
    """An interval's half-width after `count` layouts, but for a factor that is the spread."""
    return student(2 * count - 2) / math.sqrt(count)


def kept_by_trimming(count: int) -> int:
    return count - 2 * (count // 5)


def trimmed_reach(count: int) -> float:
    return student(kept_by_trimming(count) - 1) / math.sqrt(count)


def fpab_reach(count: int) -> float:
    """fpab widens an interval because it stops by its width. See "Stopping" in docs/method.md."""
    df = max(1, kept_by_trimming(count) - 2)
    widening = 1 + 0.55 / math.sqrt(max(df, 25)) if count >= LEAST_LAYOUTS else 1
    return student(df) * widening / math.sqrt(count)


@dataclass
class Answer:
    """What one method found in all its turns together."""

    result: Json
    paces: list[Json]
    reach: Callable[[int], float]

    @property
    def layouts(self) -> int:
        return sum(pace["whole"]["layouts"] for pace in self.paces)

    @property
    def seconds(self) -> float:
        """The time to PRECISION: the fixed part once, and the layouts that the spread needs."""
        if half_width(self.result) == math.inf:
            return math.inf
        spread = half_width(self.result) / self.reach(self.layouts)
        needed = bisect.bisect(range(10**7), False, lo=LEAST_LAYOUTS,
                               key=lambda count: spread * self.reach(count) <= PRECISION)
        return fixed_seconds(self.paces) + needed * layout_seconds(self.paces)

    def __str__(self) -> str:
        return (f"{self.seconds:.0f} s ({fixed_seconds(self.paces):.1f} s fixed; "
                f"{show(self.result)} from {self.layouts} layouts)")


def fpab_turn(lab: Lab, tool: Tool, label: str, turn: int) -> Json:
    recipe, workload = label.split("/")
    name = f"{recipe}-{workload}-{tool.name}-{turn}"
    lab.build(tool, recipe)
    study = lab.study("run", lab.recipe(recipe), "--only", workload, *for_seconds(TURN_S),
                      tool=tool, name=name)
    return {"study": name, "pace": paces_of(study)[workload]}


def unbroken_run(lab: Lab, label: str) -> Json:
    """What a user would run. It shows whether the projection is right."""
    recipe, workload = label.split("/")
    lab.build(lab.product, recipe)
    study = lab.study("run", lab.recipe(recipe), "--only", workload, "--precision", PRECISION)
    return {**study.result, "seconds": study.elapsed_s}


def script_turn(lab: Lab, copies: int, label: str, turn: int) -> Json:
    return Script(lab, label).measure(100_000 * (2 * turn + copies), copies, TURN_S)


def fpab_answer(lab: Lab, tool: Tool, turns: Sequence[Json]) -> Answer:
    pooling.pool([lab.folder / turn["study"] for turn in turns], lab.folder / "pooled")
    return Answer(primary_of(tool.report(lab.folder / "pooled")), [turn["pace"] for turn in turns],
                  fpab_reach)


def trimmed_answer(turns: Sequence[Json]) -> Answer:
    logs = trimmed_mean_of([math.log(fp / omit) for turn in turns for omit, fp in turn["pairs"]])
    return Answer({key: 100 * math.expm1(value) for key, value in logs.items()},
                  [turn["pace"] for turn in turns], trimmed_reach)


def t_test_answer(turns: Sequence[Json]) -> Answer:
    """Student's test of two means. Each turn is scaled to its own mean time, since one unbroken run
    of the script would not see the host's changes between turns."""
    omit, fp = zip(*([each / statistics.mean(map(sum, turn["pairs"])) for each in pair]
                     for turn in turns for pair in turn["pairs"]))
    base = statistics.mean(omit)
    spread = math.sqrt(statistics.variance(omit) + statistics.variance(fp)) / base
    result = figure(100 * (statistics.mean(fp) / base - 1), 100 * spread * mean_reach(len(omit)))
    return Answer(result, [turn["pace"] for turn in turns], mean_reach)


def rows_of(lab: Lab, label: str, turns: list[Json]) -> list[Row]:
    @cache
    def answer(who: str, numbers: tuple[int, ...]) -> Answer:
        own = [turns[number][who] for number in numbers]
        tools = {tool.name: tool for tool in lab.tools}
        return fpab_answer(lab, tools[who], own) if who in tools else trimmed_answer(own)

    def sooner(who: str, than: str) -> tuple[float, str]:
        return ratio_over(everything, lambda some: divide(answer(than, tuple(some)).seconds,
                                                          answer(who, tuple(some)).seconds))

    def script_text(who: str) -> str:
        t_test = t_test_answer([turn[who] for turn in turns])
        return (f"{answer(who, everything)}; "
                f"by t-test {t_test.seconds:.0f} s ({show(t_test.result)})")

    everything = tuple(range(len(turns)))
    ours, theirs = (answer(tool.name, everything) for tool in lab.tools)
    unbroken = lab.once(f"{label}-unbroken", unbroken_run, label)
    (one, one_text), (two, two_text) = sooner("product", "script-1"), sooner("product", "script-2")
    return [Row(f"{label}, sooner to ±0.25 than the script", "2.5 times",
                f"{one_text}<br>fpab: {ours}<br>one unbroken run: {show(unbroken)} in "
                f"{unbroken['seconds']:.0f} s<br>script: {script_text('script-1')}", one >= 2.5,
                f"{sooner('release', 'script-1')[1]}<br>{theirs}"),
            Row(f"{label}, sooner than two copies of the script", "2.5 times",
                f"{two_text}<br>script: {script_text('script-2')}", two >= 2.5,
                sooner("release", "script-2")[1])]


def against_script(lab: Lab) -> list[Row]:
    contestants: list[tuple[str, Callable[..., Json], object]] = [
        ("product", fpab_turn, lab.product), ("script-1", script_turn, 1),
        ("release", fpab_turn, lab.release), ("script-2", script_turn, 2)]
    results: dict[str, list[Json]] = {label: [] for label in lab.chosen(WORKLOADS)}
    for turn in lab.repeats(TURNS):
        for number, label in enumerate(results):
            results[label].append({
                name: lab.once(f"{label}-{name}-{turn}", measure, who, label, turn)
                for name, measure, who in rotated(contestants, turn + number)})
    return [row for label, turns in results.items() for row in rows_of(lab, label, turns)]


def decide_distro(lab: Lab) -> Json:
    for recipe in lab.chosen(DISTRO):
        lab.build(lab.product, recipe)
    study = lab.study("run", *map(lab.recipe, lab.chosen(DISTRO)), "--until-decided")
    decided = json.loads(run(lab.fpab, "decide", lab.folder / "study", "--format", "json").stdout)
    return {"seconds": study.elapsed_s, "decisions": [d["decision"] for d in decided["decisions"]]}


def until_decided(lab: Lab) -> list[Row]:
    result = lab.once("decided", decide_distro)
    kinds: Counter[str] = Counter(result["decisions"])
    tally = ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items()))
    return [Row("`distro` until decided", "every package, in 20 minutes",
                f"{tally}, in {result['seconds'] / 60:.1f} minutes",
                "undecided" not in result["decisions"] and result["seconds"] <= 1200)]
