"""How noisy was the host? Before each measurement, one fixed program is timed. During the
measurement, the time that the host steals is counted."""

import json
import statistics
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

LOG = "host.jsonl"


def ticks() -> tuple[int, int]:
    """The time that the CPUs have wanted to run, and the part of it that the host has stolen."""
    user, nice, system, _, _, irq, softirq, steal = map(
        int, Path("/proc/stat").read_text().split()[1:9])
    return user + nice + system + irq + softirq + steal, steal


@contextmanager
def noting(folder: Path, program: Path) -> Iterator[None]:
    start = time.monotonic()
    subprocess.run([program, "compute"], check=True)
    fixed_s, before = time.monotonic() - start, ticks()
    yield
    busy, stolen = (now - then for now, then in zip(ticks(), before))
    with (folder / LOG).open("a") as log:
        print(json.dumps({"date": time.strftime("%F", time.gmtime()), "fixed_s": fixed_s,
                          "busy": busy, "stolen": stolen}), file=log)


def summary(folder: Path) -> list[str]:
    """Three cells: the dates, the spread of the fixed program's time, and the stolen time."""
    notes = [json.loads(line) for line in (folder / LOG).read_text().splitlines()]
    times = [note["fixed_s"] for note in notes]
    spread = "timed once"
    if len(times) > 1:
        spread = (f"sd {statistics.stdev(times) / statistics.mean(times):.1%}, "
                  f"{1e3 * min(times):.0f} to {1e3 * max(times):.0f} ms, {len(times)} runs")
    stolen = sum(note["stolen"] for note in notes) / max(1, sum(note["busy"] for note in notes))
    return [", ".join(sorted({note["date"] for note in notes})), spread, f"{stolen:.1%}"]
