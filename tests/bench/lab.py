"""What the benchmarks share: running fpab, and keeping results so that a run can be resumed."""

import json
import os
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

ROOT = Path(__file__).resolve().parents[2]
RECIPES = {name: str(ROOT / f"suites/{name}.yaml") for name in ("lua", "sqlite", "bzip2", "redis")}
Json = dict[str, Any]


@dataclass
class Row:
    """One line of the page's table."""

    measure: str
    target: str
    result: str
    met: bool
    release: str = ""


@dataclass
class Study:
    report: Json
    samples: list[Json]
    elapsed_s: float

    @property
    def primaries(self) -> list[Json]:
        return [c for c in self.report["comparisons"] if c["primary"]]

    @property
    def result(self) -> Json:
        return self.primaries[0]

    @property
    def workload(self) -> Json:
        workload: Json = self.report["targets"][0]["workloads"][0]
        return workload

    @property
    def spent_s(self) -> float:
        return float(self.samples[-1]["spent_ms"]) / 1e3


@dataclass
class Lab:
    fpab: str
    release: str
    planted: str
    folder: Path
    scale: float

    @property
    def cpu(self) -> str:
        return str(max(os.sched_getaffinity(0)))

    @property
    def two_cpus(self) -> str:
        return ",".join(map(str, sorted(os.sched_getaffinity(0))[-2:]))

    def repeats(self, full: int) -> range:
        return range(max(2, round(full * self.scale)))

    def study(self, *args: object, cpus: str | None = None, released: bool = False, name: str = "study") -> Study:
        """Runs `fpab run` or `fpab compare`, on the benchmarks' CPU unless `cpus` has others or is empty."""
        folder, program = self.folder / name, self.release if released else self.fpab
        shutil.rmtree(folder, ignore_errors=True)
        pinned = ["--cpus", cpus or self.cpu] if cpus != "" else []
        # The release keeps its builds in another way.
        cache = {"XDG_CACHE_HOME": str(Path(self.release).parent / "cache")} if released else {}
        start = time.monotonic()
        run(program, *args, *pinned, "-o", folder, **cache)
        elapsed_s = time.monotonic() - start
        samples = [json.loads(line) for path in sorted(folder.glob("targets/*/samples.jsonl"))
                   for line in path.read_text().splitlines()]
        return Study(json.loads(run(program, "report", folder, "--format", "json").stdout), samples, elapsed_s)

    def once(self, name: str, measure: Callable[..., Json], *args: object) -> Json:
        """Each measurement is taken once: a second call returns the stored one."""
        path = self.folder / f"{name}.json"
        if not path.exists():
            draft = path.with_suffix(".new")
            draft.write_text(json.dumps(measure(self, *args)))
            draft.rename(path)
        result: Json = json.loads(path.read_text())
        return result


def run(*argv: object, **env: str) -> "subprocess.CompletedProcess[str]":
    done = subprocess.run([str(word) for word in argv], capture_output=True, text=True, errors="replace",
                          env={**os.environ, "LC_ALL": "C", **env}, check=False)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, argv))} failed:\n{done.stderr}")
    return done


def cost_of(*argv: object) -> Json:
    """A command's wall time and peak memory."""
    start = time.monotonic()
    with subprocess.Popen([str(word) for word in argv], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(map(str, argv))} failed")
    return {"seconds": time.monotonic() - start, "mb": usage.ru_maxrss * 1024 / 1e6}


def half_width(result: Json) -> float:
    return float(result["high_pct"] - result["low_pct"]) / 2


def show(result: Json) -> str:
    return f"{result['change_pct']:+.2f} ± {half_width(result):.2f}"


def covers(result: Json, value: float) -> bool:
    return bool(result["low_pct"] <= value <= result["high_pct"])
