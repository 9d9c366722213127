"""Do the commands that read studies grow in step with them?"""

import json
import shutil
import statistics
from pathlib import Path

from lab import ROOT, Json, Lab, Row, Tool, cost_of, rotated

FORMATS = ("text", "json", "md", "html", "svg", "csv", "junit")
REPORTS = [*(f"report --format {form}" for form in FORMATS), "report --details", "decide"]
DECISIONS = ["decide", "decide --format json"]
JSON_REPORT = "report --format json"
MOST_GROWTH = 13
MOST_MB = 500


def multiply(study: Path, folder: Path, targets: int, workloads: int, seed: int) -> None:
    """Writes a study in which every workload is a copy of the only one in `study`."""
    header = json.loads((study / "study.json").read_text())
    (source,) = (study / "targets").iterdir()
    target = json.loads((source / "target.json").read_text())
    samples = (source / "samples.jsonl").read_text()
    header["plan"].update(targets=[f"p{t}" for t in range(targets)], seed=str(seed))
    names = [f"w{w}" for w in range(workloads)]
    target["workloads"] = [{**target["workloads"][0], "name": name} for name in names]
    lines = "".join(samples.replace('"main"', f'"{name}"') for name in names)
    for name in header["plan"]["targets"]:
        own = folder / "targets" / name
        own.mkdir(parents=True)
        (own / "target.json").write_text(json.dumps({**target, "name": name}))
        (own / "samples.jsonl").write_text(lines)
    (folder / "study.json").write_text(json.dumps(header))


def make_original(lab: Lab) -> Json:
    """The release makes it, so that both versions can read it."""
    suite = lab.folder / "one.yaml"
    suite.write_text(json.dumps({"targets": [{
        "name": "pkg", "source": {"path": str(ROOT / "tests/e2e/fixtures/package")},
        "build": "make -s", "workloads": [{"name": "main", "run": "./prog"}]}]}))
    lab.study("run", suite, "--pairs", 40, "--schedule", "lockstep", tool=lab.release)
    return {}


def mean_cost(tool: Tool, command: str, folder: Path, runs: int) -> Json:
    name, *flags = command.split()
    costs = [cost_of(tool.program, name, folder, *flags) for _ in range(runs)]
    return {key: statistics.mean(cost[key] for cost in costs) for key in costs[0]}


def grow(lab: Lab, commands: list[str], count: int, apart: bool, studies: int, turns: int) -> Json:
    """Reads `studies` studies of `count` workloads, and of ten times as many. Returns the median
    costs on the small and the large ones, by tool and by command."""
    lab.once("original", make_original)
    copies = lab.folder / "copies"
    shutil.rmtree(copies, ignore_errors=True)
    for size in (count, 10 * count):
        for seed in range(1, studies + 1):
            multiply(lab.folder / "study", copies / f"{size}/{seed}",
                     size if apart else 1, 1 if apart else size, seed)
    medians: Json = {tool.name: {} for tool in lab.tools}
    for command in commands:
        costs: dict[Tool, list[list[Json]]] = {tool: [] for tool in lab.tools}
        for turn in lab.repeats(turns):
            for tool in rotated(lab.tools, turn):
                costs[tool].append([mean_cost(tool, command, copies / str(count), 3),
                                    mean_cost(tool, command, copies / str(10 * count), 1)])
        for tool, own in costs.items():
            medians[tool.name][command] = [
                {key: statistics.median(cost[key] for cost in size) for key in size[0]}
                for size in zip(*own)]
    shutil.rmtree(copies)
    return medians


def span(values: list[float], digits: int) -> str:
    low, high = (f"{value:.{digits}f}" for value in (min(values), max(values)))
    return low if low == high else f"{low} to {high}"


def growth_row(lab: Lab, measure: str, medians: Json, commands: list[str]) -> Row:
    cells, most = [], []
    for tool in lab.tools:
        costs = [medians[tool.name][command] for command in commands]
        growth = [large["seconds"] / small["seconds"] for small, large in costs]
        seconds = [large["seconds"] for _, large in costs]
        cells.append(f"{span(growth, 1)} times ({span(seconds, 1)} s)")
        most.append(max(growth))
    return Row(measure, "linear: about 10 times", cells[0], most[0] < MOST_GROWTH, cells[1])


def many_workloads(lab: Lab) -> list[Row]:
    """The reports and `decide`, on copies of a real workload of 40 pairs."""
    rows = []
    for shape, apart in (("a target each", True), ("in one target", False)):
        medians = lab.once(f"reports-{apart}", grow, REPORTS, 100, apart, 1, 3)
        rows.append(growth_row(lab, f"reports of 1,000 workloads against 100, {shape}", medians,
                               REPORTS))
    one = lab.once("one-study", grow, [*DECISIONS, JSON_REPORT], 1000, True, 1, 2)
    two = lab.once("two-studies", grow, ["decide"], 1000, True, 2, 2)
    measure = "`decide` on 10,000 packages against 1,000"
    product, release = (one[tool.name][JSON_REPORT][1]["mb"] for tool in lab.tools)
    return [*rows, growth_row(lab, f"{measure}, one study", one, DECISIONS),
            growth_row(lab, f"{measure}, two studies", two, ["decide"]),
            Row("peak memory of a JSON report of 10,000 packages", f"under {MOST_MB} MB",
                f"{product:.0f} MB", product < MOST_MB, f"{release:.0f} MB")]
