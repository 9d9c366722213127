"""Is the history quick to read?"""

import json
import math
import random
import shutil
import time
from datetime import date, timedelta

from lab import ROOT, Json, Lab, Row, run


def time_trend(lab: Lab) -> Json:
    suite = lab.folder / "fifty.yaml"
    suite.write_text(json.dumps({"targets": [
        {"name": f"p{i}", "source": {"path": str(ROOT / "tests/e2e/fixtures/package")}, "build": "make -s",
         "workloads": [{"name": "main", "run": "./prog"}]} for i in range(50)]}))
    lab.study("run", suite, "--pairs", 4, "--schedule", "lockstep")
    study, nights, draws = lab.folder / "study", lab.folder / "nights", random.Random(1)
    summary = json.loads((study / "summary.json").read_text())
    shutil.rmtree(nights, ignore_errors=True)
    nights.mkdir()
    for night in range(1000):
        folder = nights / str(night)
        run("cp", "-al", study, folder)
        summary["started"] = f"{date(2024, 1, 1) + timedelta(night)}T01:00:00Z"
        for i, target in enumerate(summary["targets"]):
            target["results"][0].update(value=math.log(1.01) + 0.015 * (i == 7 and night > 600) + draws.gauss(0, 0.003), error=0.0025)
        (folder / "summary.json").unlink()
        (folder / "summary.json").write_text(json.dumps(summary, separators=(",", ":")))
    times = {}
    for form in ("text", "md", "html", "json"):
        start = time.monotonic()
        (lab.folder / f"history.{form}").write_text(run(lab.fpab, "trend", nights, "--format", form).stdout)
        times[form] = time.monotonic() - start
    shutil.rmtree(nights)
    return times


def trend_speed(lab: Lab) -> list[Row]:
    """`fpab trend` on 1,000 linked copies of a real study of 50 targets, each with generated results
    in its summary, from the page cache."""
    return [Row(f"1,000 nights of 50 workloads, as {form}", "under 2 s", f"{seconds:.2f} s", seconds < 2)
            for form, seconds in lab.once("trend", time_trend).items()]
