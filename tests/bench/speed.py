"""How far do other timing tools err, and how quick is a report?"""

import json
import math
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from honesty import A_A
from lab import ROOT, Json, Lab, Row, cost_of, for_seconds, pinned, rotated, run
from script import sides_of

PEER_S = 3.0
PROGRAMS = {
    "lua": f"src/lua {ROOT}/suites/lua/calls.lua",
    "sqlite": "speedtest1 --memdb --size 5 --testset main",
    "bzip2": "bzip2 -9 -c $BUILD/corpus",
    "redis": "src/redis-benchmark -q -c 8 -P 64 -n 100000 -d 64 -t set,get",
}


def built_tree(lab: Lab, recipe: str) -> Json:
    """A copy of the release's `omit` build, and the time that its first workload takes."""
    study, tree = lab.build(lab.release, recipe), sides_of(lab, recipe)[0]
    if recipe == "bzip2":
        run("sh", "-c", lab.workloads(recipe)["compress"]["setup"], cwd=tree)
    wall = next(c for c in study.report["comparisons"] if c["metric"] == "wall_time")
    return {"tree": str(tree), "run_s": wall["baseline_median"] / 1e9}


def perf_mean(cpu: int, program: str, runs: int) -> float:
    errors = run(*pinned(cpu), "perf", "stat", "-r", runs, *program.split()).stderr
    return float(re.findall(r"([\d.]+) \+- [\d.]+ seconds time elapsed", errors)[0])


def peers(lab: Lab, cpu: int, program: str, runs: int) -> Json:
    export = lab.folder / "hyperfine.out"
    run(*pinned(cpu), "hyperfine", "-N", "--warmup", 1, "--runs", runs, "--export-json", export,
        program, program)
    first, second = (r["mean"] for r in json.loads(export.read_text())["results"])
    before, after = perf_mean(cpu, program, runs), perf_mean(cpu, program, runs)
    return {"hyperfine": 100 * (second / first - 1), "perf": 100 * (after / before - 1)}


def redis_peers(lab: Lab, tree: str, runs: int) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        with subprocess.Popen([*pinned(lab.cpus[-1]), f"{tree}/src/redis-server", "--port", "0",
                               "--unixsocket", socket, "--save", ""],
                              stdout=subprocess.DEVNULL) as server:
            try:
                while not socket.exists() and server.poll() is None:
                    time.sleep(0.01)
                return peers(lab, lab.cpus[0], f"{tree}/{PROGRAMS['redis']} -s {socket}", runs)
            finally:
                server.terminate()


def one_contest(lab: Lab, recipe: str, turn: int) -> Json:
    built, served = lab.once(f"built-{recipe}", built_tree, recipe), recipe == "redis"
    program = f"{built['tree']}/{PROGRAMS[recipe]}".replace("$BUILD", built["tree"])
    studies = {}
    for tool in rotated(lab.tools, turn):
        if served:
            lab.build(tool, recipe, *A_A)
            studies[tool.name] = lab.study("run", lab.recipe(recipe), "--only", "cache", *A_A,
                                           "--layouts", "off", *for_seconds(PEER_S), tool=tool)
        else:
            studies[tool.name] = lab.study("compare", program, program, "--cpus", lab.cpus[-1],
                                           *for_seconds(PEER_S), tool=tool)
    # The peers spend on samples what fpab spent in all, on its warm-up and pilot too.
    runs = max(2, math.ceil(studies["product"].elapsed_s / 2 / built["run_s"]))
    return {**{name: study.result["change_pct"] for name, study in studies.items()},
            **(redis_peers(lab, built["tree"], runs) if served
               else peers(lab, lab.cpus[-1], program, runs))}


def against_peers(lab: Lab) -> list[Row]:
    results: dict[str, list[Json]] = {recipe: [] for recipe in lab.chosen(PROGRAMS)}
    for turn in lab.repeats(8):
        for recipe, contests in results.items():
            contests.append(lab.once(f"peers-{recipe}-{turn}", one_contest, recipe, turn))
    rows = []
    for recipe, contests in results.items():
        rms = {who: math.sqrt(statistics.mean(c[who] ** 2 for c in contests))
               for who in contests[0]}
        best = min(rms["hyperfine"], rms["perf"])
        ours, theirs = (f"{best / rms[tool.name]:.1f} times; {rms[tool.name]:.2f}"
                        for tool in lab.tools)
        rows.append(Row(f"{recipe}, RMS error of A/A against the better of hyperfine "
                        f"({rms['hyperfine']:.2f}) and perf ({rms['perf']:.2f})",
                        "30 times smaller", ours, best / rms["product"] >= 30, theirs))
    return rows


def one_report(lab: Lab, count: int) -> Json:
    sample = lab.study("compare", "true", "true", "--pairs", 2, "--schedule", "lockstep").samples[0]
    folder, draws = lab.folder / "study", random.Random(1)
    with (folder / "targets/compare/samples.jsonl").open("w") as file:
        for number in range(count):
            values = {metric: [round(value * (1 + draws.random() / 10)) + 1 for value in sides]
                      for metric, sides in sample["values"].items()}
            line = {**sample, "round": number, "order": [number % 2, 1 - number % 2],
                    "values": values}
            file.write(json.dumps(line, separators=(",", ":")) + "\n")
    cost = cost_of(lab.fpab, "report", folder, "--format", "json")
    shutil.rmtree(folder)
    return {**cost, "metrics": len(sample["values"])}


def reporting(lab: Lab) -> list[Row]:
    small, large = (lab.once(f"report-{count}", one_report, count)
                    for count in (100_000, 1_000_000))
    growth = large["seconds"] / small["seconds"]
    return [Row("report on a million samples", "under 5 s and 300 MB",
                f"{large['seconds']:.1f} s, {large['mb']:.0f} MB ({large['metrics']} metrics)",
                large["seconds"] < 5 and large["mb"] < 300),
            Row("time for ten times the samples", "linear: about 10 times",
                f"{growth:.1f} times ({small['seconds']:.2f} s for 100,000)", growth < 13)]
