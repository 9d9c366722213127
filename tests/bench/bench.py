"""Measures the product against its targets, and writes the figures into a page of the manual.

Every measurement is stored as it is taken, so an interrupted run goes on where it was.
"""

import argparse
import hashlib
import inspect
import json
import re
import sys
from pathlib import Path

import audits
import culprit
import history
import honesty
import pull_requests
import replicates
import scaling
import sooner
import speed
import stacks
from lab import Lab, run

MEASURES = {
    "Sooner": sooner.against_release,
    "Decided": sooner.until_decided,
    "Peers": speed.against_peers,
    "False alarms": honesty.false_alarms,
    "Planted effects": honesty.planted_effects,
    "Planted in groups": honesty.planted_groups,
    "Hard cases": honesty.hard_cases,
    "Schedules": honesty.schedules_agree,
    "Harness time": speed.harness_time,
    "Reporting": speed.reporting,
    "Workloads": scaling.many_workloads,
    "Replicates": replicates.many_replicates,
}
# Only on request, since other pages or sections hold their figures.
EXTRAS = {"Stacks": stacks.against_perf, "Trend": history.trend_speed, "Nights": culprit.real_nights, "Bisect": culprit.real_bisections,
          "Classes": audits.right_classes, "Installed": audits.installed_speed, "Gains": audits.predicted_gains,
          "Check": pull_requests.rates}
MARKS = ("<!-- make bench: start -->", "<!-- make bench: end -->")


def measure(lab: Lab, names: list[str]) -> str:
    machine = json.loads(run(lab.fpab, "doctor", "--json").stdout)
    facts = {c["name"]: c["value"] for c in machine["conditions"]}
    lines = [f"Machine: {machine['cpu_model']}, {machine['cpu_count']} CPUs (virtual: {facts['virtual machine']}; "
             f"hardware counters: {facts['hardware counters']}), {machine['os']}, Linux {machine['kernel'].split('-')[0]}, "
             f"{run('cc', '--version').stdout.splitlines()[0]}, {run('hyperfine', '--version').stdout.strip()}. "
             "Changes are in percentage points, and ± is a 95% interval.",
             "", "| measure | target | result | release 0.1.0 | met |", "|---|---|---|---|---|"]
    for name in names:
        for row in (MEASURES | EXTRAS)[name](lab):
            lines.append(f"| {row.measure} | {row.target} | {row.result} | {row.release} | {'yes' if row.met else '**no**'} |")
            print(lines[-1], file=sys.stderr, flush=True)
    lines += ["", "## How each is measured", ""]
    lines += [f"- **{name}.** " + (inspect.getdoc((MEASURES | EXTRAS)[name]) or "").replace("\n", "\n  ") for name in names]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fpab", type=Path)
    parser.add_argument("release", type=Path)
    parser.add_argument("planted", type=Path)
    parser.add_argument("folder", type=Path, help="keeps the measurements, apart for each build of fpab")
    parser.add_argument("--page", type=Path, help="the page to update after a full run")
    parser.add_argument("--scale", type=float, default=1, help="the share of the repeats to run")
    parser.add_argument("--only", action="append", choices=MEASURES | EXTRAS)
    args = parser.parse_args()
    build = hashlib.sha256(args.fpab.read_bytes()).hexdigest()[:12]
    lab = Lab(str(args.fpab.resolve()), str(args.release.resolve()), str(args.planted.resolve()), args.folder.resolve() / f"{build}-{args.scale:g}", args.scale)
    lab.folder.mkdir(parents=True, exist_ok=True)
    text = measure(lab, args.only or list(MEASURES))
    if args.page and not args.only and args.scale == 1:
        args.page.write_text(re.sub(".*".join(MARKS), lambda _: f"\n{text}\n".join(MARKS), args.page.read_text(), flags=re.S))


if __name__ == "__main__":
    main()
