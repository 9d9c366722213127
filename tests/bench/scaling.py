"""Does a report's time grow in step with the study?"""

import json
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from lab import ROOT, Json, Lab, Row

COUNTS = (100, 1000)
FORMATS = ("text", "json", "md", "html", "svg", "csv", "junit")
COMMANDS: list[tuple[str, ...]] = [*(("report", "--format", form) for form in FORMATS), ("report", "--details"), ("decide",)]


def multiply(study: Path, folder: Path, targets: int, workloads: int) -> None:
    """Writes a study in which every workload is a copy of the only one in `study`."""
    header = json.loads((study / "study.json").read_text())
    (source,) = (study / "targets").iterdir()
    target, samples = json.loads((source / "target.json").read_text()), (source / "samples.jsonl").read_text()
    header["plan"]["targets"] = [f"p{t}" for t in range(targets)]
    names = [f"w{w}" for w in range(workloads)]
    shutil.rmtree(folder, ignore_errors=True)
    for name in header["plan"]["targets"]:
        (folder / "targets" / name).mkdir(parents=True)
        copy = {**target, "name": name, "workloads": [{**target["workloads"][0], "name": each} for each in names]}
        (folder / "targets" / name / "target.json").write_text(json.dumps(copy))
        (folder / "targets" / name / "samples.jsonl").write_text("".join(samples.replace('"main"', f'"{each}"') for each in names))
    (folder / "study.json").write_text(json.dumps(header))


def seconds(runs: int, *argv: object) -> float:
    start = time.monotonic()
    for _ in range(runs):
        subprocess.run([str(word) for word in argv], stdout=subprocess.DEVNULL, check=True)
    return (time.monotonic() - start) / runs


def time_reports(lab: Lab) -> Json:
    suite = lab.folder / "one.yaml"
    suite.write_text(json.dumps({"targets": [{"name": "pkg", "source": {"path": str(ROOT / "tests/e2e/fixtures/package")},
                                              "build": "make -s", "workloads": [{"name": "main", "run": "./prog"}]}]}))
    lab.study("run", suite, "--pairs", 40, "--schedule", "lockstep")
    times: Json = {}
    for shape, apart in (("a target each", True), ("in one target", False)):
        for count in COUNTS:
            multiply(lab.folder / "study", lab.folder / f"copies-{count}", *((count, 1) if apart else (1, count)))
        for name, *flags in COMMANDS:
            turns = [[seconds(max(COUNTS) // count, lab.fpab, name, lab.folder / f"copies-{count}", *flags) for count in COUNTS]
                     for _ in range(5)]
            times.setdefault(shape, {})[" ".join([name, *flags])] = [statistics.median(each) for each in zip(*turns)]
    return times


def many_workloads(lab: Lab) -> list[Row]:
    """Seven formats, `--details` and `decide`, on 100 and 1,000 copies of a real workload of 40 pairs. Ten
    runs on the small study take turns with one on the large, and the medians of five turns are compared."""
    rows = []
    for shape, times in lab.once("workloads", time_reports).items():
        growth = [large / small for small, large in times.values()]
        large = [pair[1] for pair in times.values()]
        rows.append(Row(f"time for ten times the workloads, {shape}", "linear: about 10 times",
                        f"{min(growth):.1f} to {max(growth):.1f} times ({min(large):.2f} to {max(large):.2f} s for 1,000)", max(growth) < 13))
    return rows
