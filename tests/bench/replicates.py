"""Does a report on many replicates stay quick and small?"""

import json
import shutil
from pathlib import Path

from lab import ROOT, Json, Lab, Row, cost_of, run

COUNT, PROCESSORS = 200, 12
COMMANDS = (("report",), ("report", "--format", "json"), ("report", "--format", "html"), ("decide",))


def multiply(study: Path, folder: Path) -> None:
    """Each copy has a seed of its own, and so counts."""
    header = json.loads((study / "study.json").read_text())
    shutil.rmtree(folder, ignore_errors=True)
    for number in range(COUNT):
        copy = folder / f"{number:03}"
        shutil.copytree(study, copy)
        header["plan"]["seed"] = str(number)
        header["machine"]["cpu_model"] = f"Copy family 1 model {number % PROCESSORS}"
        (copy / "study.json").write_text(json.dumps(header))


def measure(lab: Lab) -> Json:
    folder = lab.folder / "replicates"
    multiply(max((ROOT / "results/distro").iterdir(), key=lambda study: sum(path.stat().st_size for path in study.rglob("*"))), folder)
    assert len(json.loads(run(lab.fpab, "decide", folder, "--format", "json").stdout)["studies"]) == COUNT
    costs = [cost_of(lab.fpab, *command, folder) for command in COMMANDS]
    shutil.rmtree(folder)
    return {key: max(cost[key] for cost in costs) for key in ("seconds", "mb")}


def many_replicates(lab: Lab) -> list[Row]:
    cost = lab.once("replicates", measure)
    return [Row(f"report on {COUNT} replicates of `distro`", "under 10 s and 500 MB", f"{cost['seconds']:.1f} s, {cost['mb']:.0f} MB",
                cost["seconds"] < 10 and cost["mb"] < 500)]
