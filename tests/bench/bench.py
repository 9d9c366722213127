"""Measures the product against its targets, and writes the figures into a page of the manual.

Every measurement is stored as it is taken, so an interrupted run goes on where it was. Each build
of fpab has measurements of its own. docs/benchmarks.md says what each part measures, and how.
"""

import argparse
import hashlib
import json
import os
import shutil
import time
import traceback
from pathlib import Path
from typing import Callable

import audits
import commands
import culprit
import history
import honesty
import host
import page
import pull_requests
import replicates
import scaling
import sooner
import speed
import stacks
import throughput
from lab import ROOT, Lab, Row, Tool, git, run

Part = Callable[[Lab], list[Row]]

# The parts of each of the page's tables.
TABLES: dict[str, dict[str, Part]] = {
    "targets": {
        "Layout": throughput.one_layout,
        "Distro": throughput.distro,
        "Large": throughput.large_links,
        "Script": sooner.against_script,
        "Long": commands.long_command,
        "Schedules": honesty.schedules_agree,
        "Rebuild": commands.after_commit,
        "Cold": commands.cold_cache,
        "Alarms": honesty.false_alarms,
        "Planted": honesty.planted_effects,
    },
    "others": {
        "Hard": honesty.hard_cases,
        "Peers": speed.against_peers,
        "Decided": sooner.until_decided,
        "Reporting": speed.reporting,
        "Workloads": scaling.many_workloads,
        "Replicates": replicates.many_replicates,
    },
}
ON_PAGE = TABLES["targets"] | TABLES["others"]


def fill_caches(lab: Lab) -> list[Row]:
    """Makes the builds that the other parts would otherwise make when they first need them."""
    for tool in lab.tools:
        for recipe in lab.chosen([*throughput.DISTRO, *throughput.LARGE]):
            lab.build(tool, recipe)
        for label in lab.chosen(honesty.A_A_WORKLOADS):
            lab.build(tool, label.split("/")[0], *honesty.A_A)
        if lab.chosen(["bzip2"]):
            commands.build_bzip2_package(lab, tool)
    return []


# Only on request. Other pages hold their figures, and their docstrings say how they are measured.
EXTRAS: dict[str, Part] = {
    "Caches": fill_caches,
    "Stacks": stacks.against_perf,
    "Trend": history.trend_speed,
    "Nights": culprit.real_nights,
    "Bisect": culprit.real_bisections,
    "Classes": audits.right_classes,
    "Installed": audits.installed_speed,
    "Gains": audits.predicted_gains,
    "Check": pull_requests.rates,
}


def circumstances(lab: Lab) -> list[str]:
    """The commit and the machine, as they were when the part began."""
    path = lab.folder / "circumstances.txt"
    if not path.exists():
        machine = json.loads(run(lab.fpab, "doctor", "--json").stdout)
        facts = {condition["name"]: condition["value"] for condition in machine["conditions"]}
        changed = git(ROOT, "status", "--porcelain", "analysis", "harness")
        path.write_text(
            f"{git(ROOT, 'rev-parse', '--short', 'HEAD')}{' with changes' if changed else ''}\n"
            f"{'virtual ' if facts['virtual machine'] == 'yes' else ''}{machine['cpu_model']}, "
            f"Linux {machine['kernel'].split('-')[0]}, "
            f"cc {run('cc', '-dumpfullversion').stdout.strip()}\n")
    return path.read_text().splitlines()


def measure(lab: Lab, part: str, page_path: Path | None) -> None:
    start, cells = time.monotonic(), circumstances(lab)
    rows = [[row.measure, row.target, row.result, row.release, "yes" if row.met else "**no**"]
            for row in (ON_PAGE | EXTRAS)[part](lab)]
    heads = [[*cells, *host.summary(lab.folder)]] if rows else []
    for row in heads + rows:
        print(page.line_of([part, *row]))
    print(f"{part} took {(time.monotonic() - start) / 60:.1f} minutes.", flush=True)
    for table, parts in TABLES.items():
        if page_path and part in parts:
            text = page.with_rows(page_path.read_text(), table, list(parts), part, rows)
            page_path.write_text(page.with_rows(text, "runs", list(ON_PAGE), part, heads))


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda name: Path(name).resolve(),
                        help="the folder in which `make bench` has put the programs")
    parser.add_argument("--page", type=Path, help="the page in which a part rewrites its rows, "
                        "unless --scale or --package has cut it short")
    parser.add_argument("--only", action="append", choices=[*TABLES, *ON_PAGE, *EXTRAS],
                        help="a part, or all parts of a table")
    parser.add_argument("--again", action="store_true",
                        help="drop what these parts have stored for this build of fpab")
    parser.add_argument("--scale", type=float, default=1, help="the share of the repeats to run")
    parser.add_argument("--package", action="append", default=[], help="only this recipe")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    shared, released = args.build / "bench", (args.build / "release").resolve()
    product = Tool("product", args.build / "fpab", shared / "cache")
    release = Tool("release", released / "fpab", released / "cache")
    # Git stops at this file. The release's builds would otherwise depend on the checkout around it.
    release.cache.mkdir(exist_ok=True)
    (release.cache / ".git").touch()
    os.environ["XDG_CACHE_HOME"] = str(product.cache)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-2:])
    digest = hashlib.sha256(product.program.read_bytes()).hexdigest()[:12]
    results = shared / "-".join([digest, f"{args.scale:g}", *args.package])
    failed = []
    for part in (part for name in args.only or TABLES for part in TABLES.get(name, [name])):
        lab = Lab(product, release, released / "source/suites", args.build / "planted",
                  args.build / "lld/bin/ld.lld", results / part, shared, args.scale, args.package)
        if args.again and lab.folder.exists():
            shutil.rmtree(lab.folder)
        lab.folder.mkdir(parents=True, exist_ok=True)
        try:
            measure(lab, part, args.page if args.scale == 1 and not args.package else None)
        except Exception:  # nobody watches a run of hours, so the other parts go on
            traceback.print_exc()
            failed.append(part)
    if failed:
        raise SystemExit(f"These parts failed, and their rows are as before: {', '.join(failed)}")


if __name__ == "__main__":
    main()
