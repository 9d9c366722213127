"""What fpab says about the studies in results/, each named by its folder there."""

import functools
import json
import statistics
import subprocess
from pathlib import Path
from typing import Any, Callable

Json = dict[str, Any]
RESULTS = Path(__file__).resolve().parent.parent


def label(row: Json) -> str:
    return f"{row['target']}/{row['workload']}"


class Studies:
    def __init__(self, program: Path) -> None:
        self.program = program

    def fpab(self, *args: str) -> str:
        return subprocess.run([self.program, *args], cwd=RESULTS.parent, check=True, text=True, stdout=subprocess.PIPE).stdout

    @functools.cache
    def report(self, name: str, *options: str) -> Any:
        return json.loads(self.fpab("report", f"results/{name}", "--format", "json", *options))

    @functools.cache
    def decisions(self, name: str) -> dict[str, Json]:
        return {row["target"]: row for row in json.loads(self.fpab("decide", f"results/{name}", "--format", "json"))["decisions"]}

    @functools.cache
    def changes(self, before: str, after: str) -> Any:
        return json.loads(self.fpab("diff", f"results/{before}", f"results/{after}", "--format", "json"))["changes"]

    def pieces(self, folder: str) -> list[str]:
        return [f"{folder}/{path.parent.name}" for path in sorted((RESULTS / folder).glob("*/study.json"))]

    def workloads(self, name: str, *more: str) -> dict[str, Json]:
        report = self.report(name, *(f"results/{each}" for each in more))
        return {label(row): row for row in report["comparisons"] if row["primary"]}

    def workloads_of(self, name: str, target: str) -> list[Json]:
        return [row for row in self.workloads(name).values() if row["target"] == target]

    def worst(self, name: str, target: str) -> Json:
        return max(self.workloads_of(name, target), key=lambda row: float(row["change_pct"]))

    def mean(self, name: str, target: str | None = None, variant: str = "fp", *options: str) -> Any:
        """None for a target that has no figure."""
        return next((row for row in self.report(name, *options)["geometric_means"] if (row["target"], row["variant"]) == (target, variant)), None)

    def why_no_figure(self, name: str, target: str) -> str:
        """Of a failure's text, the end of the build's log is left to the full report."""
        stored = next(each for each in self.report(name)["targets"] if each["name"] == target)
        failures = [stored["failure"], *(workload["failure"] for workload in stored["workloads"])]
        reasons: list[str | None] = [row["reason"] for row in self.workloads_of(name, target)]
        return next(text for text in [*(f"failed: {failure}" for failure in failures if failure), *reasons] if text).splitlines()[0]

    def profile_mean(self, name: str, value: Callable[[Json], Any], target: str | None = None) -> float:
        """Of a value of each profile: over each package's workloads, and then over packages."""
        profiles = self.report(name)["profiles"]
        targets = [target] if target else sorted({profile["target"] for profile in profiles})
        return float(statistics.mean(statistics.mean(value(profile) for profile in profiles if profile["target"] == each) for each in targets))

    def whole(self, name: str, target: str | None = None) -> list[float]:
        """For each variant, the share of whole stacks."""
        return [self.profile_mean(name, lambda profile: profile["variants"][side]["whole"]["pct"], target)
                for side in range(len(self.report(name)["plan"]["variants"]))]
