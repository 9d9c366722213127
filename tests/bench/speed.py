"""How soon does the product have its answer?"""

import json
import math
import os
import random
import re
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from honesty import command, size_up
from lab import RECIPES, ROOT, Json, Lab, Row, half_width, run

PEER_S = 3.0
PROGRAMS = {
    "lua": f"$BUILD/src/lua {ROOT}/suites/lua/calls.lua",
    "sqlite": "$BUILD/speedtest1 --memdb --size 5 --testset main",
    "bzip2": "$BUILD/bzip2 -9 -c $BUILD/corpus",
}


def cached_tree(key: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "fpab/builds"
    trees = [m.parent / "src" for m in cache.glob("*/build.json") if json.loads(m.read_text())["record"]["key"] == key]
    return max(trees, key=lambda path: path.stat().st_ctime)


def built_command(lab: Lab, recipe: str) -> Json:
    """The command for the recipe's `omit` build in the cache, and the time that it takes."""
    study = lab.study("run", RECIPES[recipe], "--pairs", 2, "--layouts", "off", "--schedule", "sequential")
    tree = cached_tree(study.report["targets"][0]["builds"][0]["key"])
    return {"command": PROGRAMS[recipe].replace("$BUILD", str(tree)), "run_s": study.result["baseline_median"] / 1e9}


def perf_mean(lab: Lab, program: str, runs: int) -> float:
    errors = run("taskset", "-c", lab.cpu, "perf", "stat", "-r", runs, *program.split()).stderr
    return float(re.findall(r"([\d.]+) \+- [\d.]+ seconds time elapsed", errors)[0])


def one_contest(lab: Lab, recipe: str) -> Json:
    built = lab.once(f"built-{recipe}", built_command, recipe)
    program = built["command"]
    ours = lab.study("compare", program, program, "--precision", "0.001", "--time-limit", PEER_S)
    # The peers spend on samples what fpab spent in all, on its warm-up and pilot too.
    runs = max(2, math.ceil(ours.elapsed_s / 2 / (ours.result["baseline_median"] / 1e9)))
    export = lab.folder / "hyperfine.out"
    run("taskset", "-c", lab.cpu, "hyperfine", "-N", "--warmup", 1, "--runs", runs, "--export-json", export, program, program)
    first, second = (r["mean"] for r in json.loads(export.read_text())["results"])
    before, after = perf_mean(lab, program, runs), perf_mean(lab, program, runs)
    return {"fpab": ours.result["change_pct"], "hyperfine": 100 * (second / first - 1), "perf": 100 * (after / before - 1)}


def against_peers(lab: Lab) -> list[Row]:
    """One binary against itself, so every point read is error. `fpab compare` with a limit of
    3 s, hyperfine and `perf stat -r` take turns on the same CPU, 16 times for each package. The
    peers get as many runs as fill the wall time that fpab took, and their means are compared."""
    results: dict[str, list[Json]] = {recipe: [] for recipe in RECIPES}
    for number in lab.repeats(16):
        for recipe in RECIPES:
            results[recipe].append(lab.once(f"peers-{recipe}-{number}", one_contest, recipe))
    rows = []
    for recipe, contests in results.items():
        rms = {tool: math.sqrt(statistics.mean(c[tool] ** 2 for c in contests)) for tool in contests[0]}
        ratio = min(rms["hyperfine"], rms["perf"]) / rms["fpab"]
        rows.append(Row(f"RMS error of A/A against the better peer, {recipe}", "5 times smaller; aim 30",
                        f"{ratio:.1f} times (fpab {rms['fpab']:.2f}, hyperfine {rms['hyperfine']:.2f}, perf {rms['perf']:.2f} points)", ratio >= 5))
    return rows


def sqlite_to_precision(lab: Lab, schedule: str) -> Json:
    study = lab.study("run", RECIPES["sqlite"], "--precision", 0.25, "--time-limit", 90, "--schedule", schedule)
    return {**study.result, "spent_s": study.spent_s, "reached": study.workload["stopped_by"] == "precision"}


def time_to_precision(lab: Lab) -> list[Row]:
    """`fpab run suites/sqlite.yaml --precision 0.25`, three times, each followed by the same in
    sequential pairs. The time includes the pilot, the default link's pairs and the relinks. A
    study that is not done in 90 s is projected from its width."""
    times: dict[str, list[float]] = {"auto": [], "sequential": []}
    projected = 0
    for number in lab.repeats(3):
        for schedule, values in times.items():
            result = lab.once(f"precision-{schedule}-{number}", sqlite_to_precision, schedule)
            values.append(result["spent_s"] * max(1, (half_width(result) / 0.25) ** 2))
            projected += half_width(result) > 0.25
    ours, apart = (", ".join(f"{value:.0f}" for value in values) for values in times.values())
    ratio = sum(times["sequential"]) / sum(times["auto"])
    return [Row("SQLite to ±0.25 points over layouts", "60 s", f"{ours} s; sequential {apart} s ({projected} projected), "
                f"{ratio:.1f} times as long", max(times["auto"]) <= 60)]


def one_overhead(lab: Lab) -> Json:
    program = command(lab, "compute", lab.once("size-compute", size_up, "compute")["steps"])
    study = lab.study("compare", program, program, "--pairs", 100, "--schedule", "lockstep")
    runs_s = [value / 1e9 for sample in study.samples for value in sample["values"]["cpu_time"]]
    warm_up_s = 2 * statistics.mean(runs_s)
    return {"share": 1 - (sum(runs_s) + warm_up_s) / study.elapsed_s}


def harness_time(lab: Lab) -> list[Row]:
    """The share of `fpab compare`'s whole wall time, over 100 lockstep pairs, that is not the
    workloads' CPU time. Time that the host steals counts against fpab."""
    share = 100 * lab.once("overhead", one_overhead)["share"]
    return [Row("harness time, 100 ms workloads", "under 5%", f"{share:.1f}%", share < 5)]


def one_report(lab: Lab, count: int) -> Json:
    sample = lab.study("compare", "true", "true", "--pairs", 2, "--schedule", "lockstep").samples[0]
    folder, draws = lab.folder / "study", random.Random(1)
    with (folder / "targets/compare/samples.jsonl").open("w") as file:
        for number in range(count):
            values = {metric: [round(value * (1 + draws.random() / 10)) + 1 for value in sides]
                      for metric, sides in sample["values"].items()}
            line = {**sample, "round": number, "order": [number % 2, 1 - number % 2], "values": values}
            file.write(json.dumps(line, separators=(",", ":")) + "\n")
    start = time.monotonic()
    with subprocess.Popen([lab.fpab, "report", folder, "--format", "json"], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - start
    if status:
        raise SystemExit("fpab report failed")
    shutil.rmtree(folder)
    return {"seconds": seconds, "mb": usage.ru_maxrss * 1024 / 1e6, "metrics": len(sample["values"])}


def reporting(lab: Lab) -> list[Row]:
    """`fpab report --format json` on a generated study of one workload. A sample is a pair with
    every metric that this machine counts."""
    small, large = (lab.once(f"report-{count}", one_report, count) for count in (100_000, 1_000_000))
    growth = large["seconds"] / small["seconds"]
    return [Row("report on a million samples", "under 5 s and 300 MB",
                f"{large['seconds']:.1f} s, {large['mb']:.0f} MB ({large['metrics']} metrics)", large["seconds"] < 5 and large["mb"] < 300),
            Row("time for ten times the samples", "linear: about 10 times", f"{growth:.1f} times ({small['seconds']:.2f} s for 100,000)", growth < 13)]
