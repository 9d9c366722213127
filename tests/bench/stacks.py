"""Does the profiler see what perf sees?"""

import json
import re

from lab import Json, Lab, Row, run
from speed import PROGRAMS


def perf_share(lab: Lab, program: str, mode: str) -> float:
    data = lab.folder / "perf.data"
    run("taskset", "-c", lab.cpus[-1], "perf", "record", "-q", "-e", "cpu-clock:u", "-F", 997, "--call-graph", mode,
        "-m", 1024, "-o", data, "sh", "-c", f"for i in $(seq 20); do {program}; done")
    stacks = run("perf", "script", "-i", data, "--no-inline", "-F", "ip,sym").stdout.strip().split("\n\n")
    data.unlink()
    return 100 * sum(bool(re.search(r" main$", stack, re.M)) for stack in stacks) / len(stacks)


def both_tools(lab: Lab) -> Json:
    study = lab.study("run", lab.recipe("sqlite"), "--pairs", 2)
    run(lab.fpab, "profile", lab.folder / "study", "--rounds", 20, "--instructions", "off")
    ours = json.loads(run(lab.fpab, "report", lab.folder / "study", "--format", "json").stdout)["profiles"][0]
    shares = {}
    for build, variant in zip(study.builds, ours["variants"]):
        program = f"{lab.product.tree_of(build)}/{PROGRAMS['sqlite']}"
        for mode, key in (("fp", "main_by_frames_pct"), ("dwarf,32000", "main_by_dwarf_pct")):
            shares[f"{build['variant']}, --call-graph {mode}"] = [variant[key], perf_share(lab, program, mode)]
    return shares


def against_perf(lab: Lab) -> list[Row]:
    """The share of SQLite's user-space samples whose stack holds `main`, over 20 runs at 997 Hz,
    by `fpab profile` and by `perf record` with `perf script`."""
    return [Row(f"stacks that reach main, {name}", "within 3 points of perf", f"fpab {ours:.1f}%, perf {theirs:.1f}%", abs(ours - theirs) <= 3)
            for name, (ours, theirs) in lab.once("stacks", both_tools).items()]
