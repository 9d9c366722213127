"""How soon does the product have its answer?"""

import json
import math
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from honesty import command, size_up
from lab import RECIPES, ROOT, Json, Lab, Row, cost_of, run

PEER_S = 3.0
PROGRAMS = {
    "lua": f"src/lua {ROOT}/suites/lua/calls.lua",
    "sqlite": "speedtest1 --memdb --size 5 --testset main",
    "bzip2": "bzip2 -9 -c $BUILD/corpus",
    "redis": "src/redis-benchmark -q -c 8 -P 64 -n 100000 -d 64 -t set,get",
}
REDIS_TWICE = ("--only", "cache", "--variants", "omit,omit", "--layouts", "off")


def cached_tree(key: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "fpab/builds"
    manifests = [m for m in cache.glob("*.kept/build.json") if json.loads(m.read_text())["record"]["key"] == key]
    return max(manifests, key=lambda path: path.stat().st_ctime).parent.with_suffix("") / "src"


def built_tree(lab: Lab, recipe: str) -> Json:
    """A copy of the recipe's `omit` build, and the time that its first workload takes."""
    once = ("run", RECIPES[recipe], *(REDIS_TWICE if recipe == "redis" else ()), "--pairs", 2, "--layouts", "off", "--schedule", "sequential")
    study = lab.study(*once, cpus="")
    if recipe == "redis":
        lab.study(*once, cpus="", released=True)
    tree = shutil.copytree(cached_tree(study.report["targets"][0]["builds"][0]["key"]), lab.folder / f"tree-{recipe}",
                           symlinks=True, dirs_exist_ok=True)
    if recipe == "bzip2":
        run("sh", "-c", 'cd "$0" && cat sample?.ref *.c manual.xml manual.html >corpus', tree)
    wall = next(c for c in study.report["comparisons"] if c["metric"] == "wall_time")
    return {"tree": str(tree), "run_s": wall["baseline_median"] / 1e9}


def perf_mean(cpu: str, program: str, runs: int) -> float:
    errors = run("taskset", "-c", cpu, "perf", "stat", "-r", runs, *program.split()).stderr
    return float(re.findall(r"([\d.]+) \+- [\d.]+ seconds time elapsed", errors)[0])


def peers(lab: Lab, cpu: str, program: str, runs: int) -> Json:
    export = lab.folder / "hyperfine.out"
    run("taskset", "-c", cpu, "hyperfine", "-N", "--warmup", 1, "--runs", runs, "--export-json", export, program, program)
    first, second = (r["mean"] for r in json.loads(export.read_text())["results"])
    before, after = perf_mean(cpu, program, runs), perf_mean(cpu, program, runs)
    return {"hyperfine": 100 * (second / first - 1), "perf": 100 * (after / before - 1)}


def redis_peers(lab: Lab, tree: str, runs: int) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        with subprocess.Popen(["taskset", "-c", lab.cpu, f"{tree}/src/redis-server", "--port", "0", "--unixsocket", socket, "--save", ""],
                              stdout=subprocess.DEVNULL) as server:
            try:
                while not socket.exists() and server.poll() is None:
                    time.sleep(0.01)
                return peers(lab, lab.two_cpus.split(",")[0], f"{tree}/{PROGRAMS['redis']} -s {socket}", runs)
            finally:
                server.terminate()


def one_contest(lab: Lab, recipe: str) -> Json:
    built = lab.once(f"built-{recipe}", built_tree, recipe)
    program, served = f"{built['tree']}/{PROGRAMS[recipe]}".replace("$BUILD", built["tree"]), recipe == "redis"
    args = ("run", RECIPES[recipe], *REDIS_TWICE) if served else ("compare", program, program)
    ours, theirs = (lab.study(*args, "--precision", "0.001", "--time-limit", PEER_S, cpus="" if served else None, released=released)
                    for released in (False, True))
    # The peers spend on samples what fpab spent in all, on its warm-up and pilot too.
    runs = max(2, math.ceil(ours.elapsed_s / 2 / built["run_s"]))
    return {"fpab": ours.result["change_pct"], "release": theirs.result["change_pct"],
            **(redis_peers(lab, built["tree"], runs) if served else peers(lab, lab.cpu, program, runs))}


def against_peers(lab: Lab) -> list[Row]:
    """One binary against itself, so every point read is error. `fpab compare` with a limit of
    3 s, the release, hyperfine and `perf stat -r` take turns on the same CPU, 8 times for each package. The
    peers get as many runs as fill the wall time that fpab took, and their means are compared. For Redis, fpab
    runs two builds of `omit` on one layout, and the peers time the client of a server that is already up."""
    results: dict[str, list[Json]] = {recipe: [] for recipe in RECIPES}
    for number in lab.repeats(8):
        for recipe in RECIPES:
            results[recipe].append(lab.once(f"peers-{recipe}-{number}", one_contest, recipe))
    rows = []
    for recipe, contests in results.items():
        rms = {tool: math.sqrt(statistics.mean(c[tool] ** 2 for c in contests)) for tool in contests[0]}
        best = min(rms["hyperfine"], rms["perf"])
        rows.append(Row(f"RMS error of A/A against the better peer, {recipe}", "30 times smaller",
                        f"{best / rms['fpab']:.1f} times (fpab {rms['fpab']:.2f}, hyperfine {rms['hyperfine']:.2f}, perf {rms['perf']:.2f} points)",
                        best / rms["fpab"] >= 30, f"{best / rms['release']:.1f} times"))
    return rows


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
    cost = cost_of(lab.fpab, "report", folder, "--format", "json")
    shutil.rmtree(folder)
    return {**cost, "metrics": len(sample["values"])}


def reporting(lab: Lab) -> list[Row]:
    """`fpab report --format json` on a generated study of one workload. A sample is a pair with
    every metric that this machine counts."""
    small, large = (lab.once(f"report-{count}", one_report, count) for count in (100_000, 1_000_000))
    growth = large["seconds"] / small["seconds"]
    return [Row("report on a million samples", "under 5 s and 300 MB",
                f"{large['seconds']:.1f} s, {large['mb']:.0f} MB ({large['metrics']} metrics)", large["seconds"] < 5 and large["mb"] < 300),
            Row("time for ten times the samples", "linear: about 10 times", f"{growth:.1f} times ({small['seconds']:.2f} s for 100,000)", growth < 13)]
