"""Does the product find what is there, and nothing else?"""

import json
import math
import shutil
import statistics
from collections import Counter, defaultdict
from typing import Iterable

from estimates import covers, mean_of, show, trimmed_mean_of
from lab import ROOT, Json, Lab, Row, Study, Tool, cost_of, for_seconds, rotated

A_A = ("--variants", "omit,omit")
# Ten studies. The workloads that soonest reach the default precision come twice.
A_A_WORKLOADS = ("lua/calls", "lua/allocation", "sqlite/speedtest1", "bzip2/decompress",
                 "redis/scripts", "lua/calls", "lua/allocation", "sqlite/speedtest1",
                 "bzip2/compress", "redis/cache")
SCHEDULE_WORKLOADS = ("lua/calls", "sqlite/speedtest1", "bzip2/decompress", "cpython/calls",
                      "redis/cache")
SCHEDULE_PAIRS = 48

# planted.c does this many equal units of work, unless it is built to do more.
UNITS = 200
PLANTED: dict[str, Json] = {
    "a server": {"server": "./planted serve $SOCKET", "run": "./planted ask $SOCKET",
                 "metric": "cpu_time"},
    "two threads on two CPUs": {"run": "./planted pair", "cpus": 2},
    "lanes": {"run": "./planted compute"},
}
HARD: dict[str, Json] = {
    "a random walk over 8 MiB": {"run": "./planted memory"},
    "three threads on one CPU": {"run": "./planted threads"},
    "a pipeline of three": {"run": " | ".join(["./planted filter"] * 3), "check_output": False},
}
PLANTED_PCT, PLANTED_S, CONTROL_PCT = 2, 5, 50


def result_of(study: Study) -> Json:
    """The primary figure, with the turn that each pair took."""
    return {**study.result, "turns_us": [sample.get("turn_us", study.workload["turn_us"])
                                         for sample in study.samples]}


def schedules_of(results: list[Json]) -> str:
    turns = Counter(turn for result in results for turn in result["turns_us"])
    shares = [f"{count / turns.total():.0%} " + (f"at {turn / 1000:g} ms" if turn else "whole runs")
              for turn, count in turns.most_common()]
    return (f"pairs: {', '.join(shares)}; "
            f"studies in lanes: {sum(result['lanes'] > 1 for result in results)}")


def one_a_a(lab: Lab, tool: Tool, label: str) -> Json:
    recipe, workload = label.split("/")
    lab.build(tool, recipe, *A_A)
    study = lab.study("run", lab.recipe(recipe), "--only", workload, *A_A, tool=tool, may_fail=True)
    return {**study.result, "seconds": study.elapsed_s}


def count_alarms(results: list[Json]) -> tuple[bool, str]:
    bounded = [result for result in results
               if result["low_pct"] is not None and result["verdict"] != "invalid"]
    alarms, failed = sum(not covers(result, 0) for result in bounded), len(results) - len(bounded)
    return alarms + failed <= 0.09 * len(results), (
        f"{alarms} of {len(bounded)}" + (f", and {failed} more had no result" if failed else "") +
        f"; the median study took {statistics.median(each['seconds'] for each in results):.1f} s")


def false_alarms(lab: Lab) -> list[Row]:
    labels, results = lab.chosen(A_A_WORKLOADS), defaultdict(list)
    for number in lab.repeats(100):
        cycle, place = divmod(number, len(labels))
        for tool in lab.tools if cycle % 5 == place % 5 else [lab.product]:
            results[tool].append(lab.once(f"{tool.name}-{number}", one_a_a, tool, labels[place]))
    met, text = count_alarms(results[lab.product])
    return [Row("intervals that exclude zero in real A/A studies", "at most 9 of 100", text, met,
                count_alarms(results[lab.release])[1])]


def startup_seconds(lab: Lab, workload: Json) -> float:
    """The CPU time that a run takes without any units. A server's start is not timed."""
    if "server" in workload:
        return 0
    command = workload["run"].replace(" |", " idle |") + " idle"
    argv = ["sh", "-c", command] if "|" in command else command.split()
    return float(statistics.median(cost_of(*argv, cwd=lab.planted.parent)["cpu_s"]
                                   for _ in range(21)))


def plant(lab: Lab, tool: Tool, kind: str, effect_pct: float = PLANTED_PCT) -> Json:
    """The cache is empty, so each repeat has files of its own, in other memory."""
    source, suite = lab.folder / "source", lab.folder / "suite.yaml"
    workload = (PLANTED | HARD)[kind]
    source.mkdir(exist_ok=True)
    shutil.copy(ROOT / "tests/bench/planted.c", source)
    suite.write_text(json.dumps({
        "variants": {"more": {"flags": f"-DUNITS={UNITS + round(UNITS * effect_pct / 100)}"}},
        "targets": [{"name": "planted", "source": {"path": source.name},
                     "build": "$CC -pthread -o planted planted.c",
                     "workloads": [{"name": "main", **workload}]}]}))
    # The release has one lane unless it is asked for more.
    lanes = ("--lanes", 2) if kind == "lanes" and tool == lab.release else ()
    study = lab.study("run", suite, "--variants", "omit,omit+more", *for_seconds(PLANTED_S), *lanes,
                      tool=lab.with_empty_cache(tool))
    run_s = statistics.median(sample["values"]["cpu_time"][0] for sample in study.samples) / 1e9
    startup_share = startup_seconds(lab, workload) / run_s
    return {**result_of(study), "true_pct": effect_pct * (1 - startup_share)}


def bias_of(results: list[Json]) -> tuple[float, str]:
    bias = mean_of([result["change_pct"] - result["true_pct"] for result in results])
    covered = sum(result["low_pct"] is not None and covers(result, result["true_pct"])
                  for result in results)
    return bias["change_pct"], (f"{show(bias)}; covered in {covered} of {len(results)} "
                                f"({schedules_of(results)})")


def planted_rows(lab: Lab, kinds: Iterable[str]) -> list[Row]:
    rows = []
    for kind, turns in lab.take_turns(6, kinds, plant).items():
        ours, theirs = ([turn[tool.name] for turn in turns] for tool in lab.tools)
        bias, text = bias_of(ours)
        as_meant = kind != "lanes" or statistics.median(result["lanes"] for result in ours) > 1
        control = lab.once(f"{kind}-control", plant, lab.product, kind, CONTROL_PCT)
        rows.append(Row(f"bias at a planted +{PLANTED_PCT}% in {kind}", "under 0.15",
                        f"{text}; +{control['true_pct']:.1f}% reads {show(control)}",
                        abs(bias) < 0.15 and as_meant, bias_of(theirs)[1]))
    return rows


def planted_effects(lab: Lab) -> list[Row]:
    return planted_rows(lab, PLANTED)


def hard_cases(lab: Lab) -> list[Row]:
    return planted_rows(lab, HARD)


def by_layout(lab: Lab, tool: Tool, label: str, turn: int, schedule: str) -> Json:
    recipe, workload = label.split("/")
    lab.build(tool, recipe)
    study = lab.study("run", lab.recipe(recipe), "--only", workload, "--schedule", schedule,
                      "--pairs", max(8, round(SCHEDULE_PAIRS * lab.scale)), "--seed", 1 + turn,
                      tool=tool)
    ratios = defaultdict(list)
    for sample in (sample for sample in study.samples if sample["layout"]):
        omit, fp = sample["values"][study.result["metric"]]
        ratios[sample["layout"]].append(100 * math.log(fp / omit))
    return {**result_of(study),
            "ratios": {layout: statistics.mean(own) for layout, own in ratios.items()}}


def schedule_gap(turns: list[Json]) -> tuple[Json, str]:
    gap = trimmed_mean_of([ratio - turn["sequential"]["ratios"][layout] for turn in turns
                           for layout, ratio in turn["auto"]["ratios"].items()
                           if layout in turn["sequential"]["ratios"]])
    return gap, f"{show(gap)} ({schedules_of([turn['auto'] for turn in turns])})"


def schedules_agree(lab: Lab) -> list[Row]:
    results = defaultdict(list)
    for turn in lab.repeats(4):
        for label in lab.chosen(SCHEDULE_WORKLOADS):
            # The release takes part in the first and the last of four turns, so in either order.
            for tool in lab.tools if turn % 3 == 0 else [lab.product]:
                results[label, tool].append({
                    schedule: lab.once(f"{label}-{tool.name}-{schedule}-{turn}", by_layout, tool,
                                       label, turn, schedule)
                    for schedule in rotated(("auto", "sequential"), turn)})
    rows = []
    for label in lab.chosen(SCHEDULE_WORKLOADS):
        gap, text = schedule_gap(results[label, lab.product])
        rows.append(Row(f"default schedule less sequential pairs, {label}",
                        "within 0.15, or covers zero", text,
                        abs(gap["change_pct"]) <= 0.15 or covers(gap, 0),
                        schedule_gap(results[label, lab.release])[1]))
    return rows
