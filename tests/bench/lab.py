"""What the benchmarks share: the two versions of fpab, and results that are stored at once."""

import json
import os
import select
import shutil
import subprocess
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Callable, Iterable, Sequence, TypeVar

import host
import yaml  # type: ignore

ROOT = Path(__file__).resolve().parents[2]
Json = dict[str, Any]
T = TypeVar("T")

# The options that make a command build, and measure next to nothing.
ONLY_BUILD = ("--pairs", 2, "--layouts", "off", "--schedule", "sequential")
# fpab's exit status when it has stored a study that failed, or is too short for an interval.
STUDY_FAILED = 3


class Failure(Exception):
    """A command that a benchmark needs has failed."""


@dataclass
class Row:
    """One line of the page's tables."""

    measure: str
    target: str
    result: str
    met: bool
    release: str = ""


@dataclass(frozen=True)
class Tool:
    """A version of fpab, and the folder that is its XDG_CACHE_HOME."""

    name: str
    program: Path
    cache: Path

    def report(self, study: Path) -> Json:
        report: Json = json.loads(run(self.program, "report", study, "--format", "json").stdout)
        return report

    def tree_of(self, build: Json) -> Path:
        """The folder in which one of a report's builds was made."""
        manifests = [path for path in self.cache.glob("fpab/builds/*.kept/build.json")
                     if json.loads(path.read_text())["record"]["key"] == build["key"]]
        return max(manifests, key=lambda path: path.stat().st_ctime).parent.with_suffix("") / "src"


@dataclass
class Study:
    report: Json
    samples: list[Json]
    elapsed_s: float
    # For a study of one target: seconds since the command started, and the samples stored by then.
    progress: list[tuple[float, int]]

    @property
    def result(self) -> Json:
        return primary_of(self.report)

    @property
    def workload(self) -> Json:
        workload: Json = self.report["targets"][0]["workloads"][0]
        return workload

    @property
    def builds(self) -> list[Json]:
        builds: list[Json] = self.report["targets"][0]["builds"]
        return builds


@dataclass
class Lab:
    product: Tool
    release: Tool
    suites: Path  # the release's recipes, which both tools can read
    planted: Path
    lld: Path
    folder: Path  # holds the results of one part, for one build of the product
    shared: Path  # holds what all parts and builds share
    scale: float
    packages: list[str]  # if not empty, the only recipes to measure
    built: dict[object, Study] = field(default_factory=dict)

    @property
    def fpab(self) -> str:
        return str(self.product.program)

    @property
    def tools(self) -> list[Tool]:
        return [self.product, self.release]

    @property
    def cpus(self) -> list[int]:
        """The two CPUs that the benchmarks run on."""
        return sorted(os.sched_getaffinity(0))[-2:]

    def repeats(self, full: int) -> range:
        return range(max(2, round(full * self.scale)))

    def chosen(self, labels: Iterable[str]) -> list[str]:
        """Those of `labels`, each a recipe or RECIPE/WORKLOAD, that are to be measured."""
        return [label for label in labels
                if not self.packages or label.split("/")[0] in self.packages]

    def recipe(self, name: str) -> Path:
        return self.suites / f"{name}.yaml"

    def workloads(self, recipe: str) -> dict[str, Json]:
        (target,) = yaml.safe_load(self.recipe(recipe).read_text())["targets"]
        return {workload["name"]: workload for workload in target["workloads"]}

    def suite_like(self, recipe: str, **keys: object) -> Path:
        """Writes a suite that is `recipe` with other keys."""
        path = self.folder / f"{recipe}.yaml"
        target: Json = {"name": recipe, "like": str(self.recipe(recipe)), **keys}
        path.write_text(json.dumps({"targets": [target]}))
        return path

    def study(self, command: str, *args: object, tool: Tool | None = None, name: str = "study",
              cwd: Path | None = None, cpu: int | None = None, may_fail: bool = False) -> Study:
        """Runs a command that makes a study, in the folder `name`. `cpu` confines all of fpab."""
        tool, folder = tool or self.product, self.folder / name
        shutil.rmtree(folder, ignore_errors=True)
        argv = [str(word) for word in (*pinned(cpu), tool.program, command, "-o", folder, *args)]
        log = self.folder / f"{name}.log"
        env = dict(os.environ, XDG_CACHE_HOME=str(tool.cache))
        with log.open("w") as file:
            start = time.time()
            with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=file, stderr=file, cwd=cwd,
                                  env=env) as process:
                sizes = watch_samples(process.pid, folder)
            elapsed_s = time.time() - start
        report = tool.report(folder) if process.returncode in (0, STUDY_FAILED) else None
        if not report or not (may_fail or is_valid(report)):
            raise Failure(f"{' '.join(argv)} failed:\n{log.read_text(errors='replace')}")
        lines = b"".join(path.read_bytes() for path in sorted(folder.glob(SAMPLES)))
        return Study(report, [json.loads(line) for line in lines.splitlines()],
                     elapsed_s, [(at - start, lines.count(b"\n", 0, size))
                                 for size, at in sorted(sizes.items())])

    def only_build(self, recipe: str) -> tuple[object, ...]:
        return (*ONLY_BUILD, "--only", next(iter(self.workloads(recipe))))

    def build(self, tool: Tool, recipe: str, *flags: str) -> Study:
        """Makes sure that the recipe's builds are in the tool's cache."""
        key = (tool, recipe, flags)
        if key not in self.built:
            self.built[key] = self.study("run", self.recipe(recipe), *self.only_build(recipe),
                                         *flags, tool=tool, name="build")
        return self.built[key]

    def with_empty_cache(self, tool: Tool) -> Tool:
        fresh = replace(tool, cache=self.folder / f"cache-{tool.name}")
        if fresh.cache.exists():
            run(tool.program, "clean", XDG_CACHE_HOME=str(fresh.cache))
        return fresh

    def once(self, name: str, measure: Callable[..., Json], *args: object) -> Json:
        """Each measurement is taken once: a second call returns the stored one."""
        path = self.folder / f"{name.replace('/', '-')}.json"
        if not path.exists():
            with host.noting(self.folder, self.planted):
                result = measure(self, *args)
            draft = path.with_suffix(".new")
            draft.write_text(json.dumps(result))
            draft.rename(path)
        stored: Json = json.loads(path.read_text())
        return stored

    def take_turns(self, turns: int, labels: Iterable[str],
                   measure: Callable[["Lab", Tool, str], Json]) -> dict[str, list[Json]]:
        """Measures each label with both tools, again and again, in alternating order. Returns each
        label's turns. A turn has a result under each tool's name."""
        results: dict[str, list[Json]] = {label: [] for label in self.chosen(labels)}
        for turn in self.repeats(turns):
            for number, label in enumerate(results):
                results[label].append({
                    tool.name: self.once(f"{label}-{tool.name}-{turn}", measure, tool, label)
                    for tool in rotated(self.tools, turn + number)})
        return results


SAMPLES = "targets/*/samples.jsonl"


def watch_samples(pid: int, study: Path) -> dict[int, float]:
    """Waits for a process to end. Returns sizes that its file of samples had, and since when."""
    sizes: dict[int, float] = {}
    with open(os.pidfd_open(pid), "rb") as process:
        ended = False
        while not ended:
            ended = bool(select.select([process], [], [], 0.1)[0])
            for status in (path.stat() for path in study.glob(SAMPLES)):
                if status.st_size:
                    sizes.setdefault(status.st_size, status.st_mtime)
    return sizes


def pinned(cpu: int | None) -> list[str]:
    return [] if cpu is None else ["taskset", "-c", str(cpu)]


def for_seconds(seconds: float) -> tuple[object, ...]:
    """The options that make a study use all of this time for each workload."""
    return ("--precision", "0.001", "--time-limit", seconds)


def rotated(items: Sequence[T], steps: int) -> list[T]:
    return [items[(i + steps) % len(items)] for i in range(len(items))]


def run(*argv: object, cwd: Path | None = None, **env: str) -> "subprocess.CompletedProcess[str]":
    done = subprocess.run([str(word) for word in argv], capture_output=True, text=True, cwd=cwd,
                          errors="replace", env={**os.environ, "LC_ALL": "C", **env}, check=False)
    if done.returncode:
        raise Failure(f"{' '.join(map(str, argv))} failed:\n{done.stderr}")
    return done


def git(repository: Path, *words: str) -> str:
    return run("git", "-C", repository, "-c", "user.name=bench", "-c",
               "user.email=bench@example.org", *words).stdout.strip()


def cost_of(*argv: object, cwd: Path | None = None) -> Json:
    """A command's wall time, CPU time and peak memory."""
    start = time.monotonic()
    with subprocess.Popen([str(word) for word in argv], stdin=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL, cwd=cwd) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise Failure(f"{' '.join(map(str, argv))} failed")
    return {"seconds": time.monotonic() - start, "cpu_s": usage.ru_utime + usage.ru_stime,
            "mb": usage.ru_maxrss * 1024 / 1e6}


def is_valid(report: Json) -> bool:
    verdicts = {comparison["verdict"] for comparison in report["comparisons"]}
    return bool(verdicts) and "invalid" not in verdicts


def primary_of(report: Json) -> Json:
    return next(comparison for comparison in report["comparisons"] if comparison["primary"])
