"""Writes the reports beside the published studies, and the figures in the pages that quote them.

Every estimate is fpab's own, from the stored samples. With --check nothing is written, and the exit
status tells whether the committed files are what would have been.
"""

import argparse
import functools
import itertools
import json
import re
import statistics
import subprocess
from pathlib import Path
from typing import Any

from measure import HERE

Json = dict[str, Any]
Row = list[str]
PAGES = [HERE / "README.md", HERE.parent / "README.md", HERE.parent / "docs/cluster.md"]
SITTINGS = [f"distro/{path.name}" for path in sorted((HERE / "distro").iterdir())]
PROFILED = next(name for name in SITTINGS if any((HERE / name).glob("targets/*/profile-*.json")))


class Studies:
    def __init__(self, program: Path) -> None:
        self.program = program

    def fpab(self, *args: str) -> str:
        return subprocess.run([self.program, *args], cwd=HERE.parent, check=True, text=True, stdout=subprocess.PIPE).stdout

    @functools.cache
    def report(self, name: str, *options: str) -> Any:
        return json.loads(self.fpab("report", f"results/{name}", "--format", "json", *options))

    def workloads(self, name: str, *more: str) -> dict[str, Json]:
        report = self.report(name, *(f"results/{each}" for each in more))
        return {f"{row['target']}/{row['workload']}": row for row in report["comparisons"] if row["primary"]}

    def replicates(self, sitting: str) -> dict[str, Json]:
        """Its workloads that count among the replicates of `distro`."""
        apart = {f"{row['target']}/{row['workload']}" for row in self.report("distro")["apart"] if f"distro/{row['study']}" == sitting}
        return {label: row for label, row in self.workloads(sitting).items() if label not in apart}

    def by_processor(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for study in self.report("distro")["studies"]:
            found.setdefault(study["processor"], []).append(f"distro/{study['study']}")
        return dict(sorted(found.items()))

    def mean(self, name: str, target: str | None = None, variant: str = "fp", *options: str) -> Any:
        return next(row for row in self.report(name, *options)["geometric_means"] if (row["target"], row["variant"]) == (target, variant))

    def decisions(self) -> dict[str, Json]:
        return {row["target"]: row for row in json.loads(self.fpab("decide", "results/distro", "--format", "json"))["decisions"]}

    def whole(self, name: str, target: str | None = None) -> list[float]:
        """For each variant, the share of whole stacks: a mean over workloads, and then over packages."""
        profiles = self.report(name)["profiles"]
        targets = [target] if target else sorted({profile["target"] for profile in profiles})
        return [statistics.mean(statistics.mean(p["variants"][side]["whole"]["pct"] for p in profiles if p["target"] == each) for each in targets)
                for side in range(len(self.report(name)["plan"]["variants"]))]


def reach(figure: Json) -> float:
    return float(figure["high_pct"] - figure["low_pct"]) / 2


def brief(figure: Json) -> str:
    return f"{figure['change_pct']:+.2f} ± {reach(figure):.2f}"


def full(figure: Json) -> str:
    return f"{figure['change_pct']:+.2f}% ({span(figure)})"


def span(figure: Json | None) -> str:
    return f"{figure['low_pct']:+.2f} to {figure['high_pct']:+.2f}" if figure else ""


def short(processor: str) -> str:
    return processor.removeprefix("x86_64 ")


def samples(name: str, target: str) -> str:
    return f"[{target}]({name}/targets/{target}/samples.jsonl)"


def table(head: str, rows: list[Row]) -> str:
    columns = head.split(" | ")
    return "\n".join([f"| {head} |", "|---" * len(columns) + "|", *(f"| {' | '.join(row)} |" for row in rows)])


def worst(studies: Studies, name: str, target: str) -> Json:
    return max((row for row in studies.workloads(name).values() if row["target"] == target), key=lambda row: float(row["change_pct"]))


def where(figure: Json) -> str:
    return f"over {len(figure['processors'])} processors" if len(figure["processors"]) > 1 else "on one processor"


def ten_percent(studies: Studies, name: str, target: str) -> str:
    rows = [row for row in studies.workloads(name).values() if row["target"] == target]
    word = "No" if all(row["high_pct"] < 10 for row in rows) else "Yes" if studies.mean(name, target)["low_pct"] > 10 else "Only in part"
    top = worst(studies, name, target)
    return f"{word}: {full(studies.mean(name, target))} {where(studies.mean(name, target))}; `{top['workload']}` is worst, at {full(top)}"


def answers(studies: Studies, folder: str) -> str:
    by_decision: dict[str, list[str]] = {"opt-out": [], "undecided": [], "keep": []}
    for target, row in studies.decisions().items():
        by_decision[row["decision"]].append(target)
    before, after = studies.whole(PROFILED)
    stack, overall = studies.whole("stacks"), studies.mean("distro")
    rows = [
        ("What do frame pointers cost?", f"**{full(overall)}**, the mean of these {overall['parts']} packages {where(overall)}, on the system's libc", "distro"),
        ("And on another processor?", f"It should fall in {span(overall['elsewhere'])}", "distro"),
        ("And for other packages?", f"As a sample of packages, these give {span(overall['as_sample'])}", "distro"),
        ("Does GCC get 10% slower?", ten_percent(studies, "gcc", "gcc"), "gcc"),
        ("Does CPython?", ten_percent(studies, "distro", "cpython"), "distro"),
        ("What does rebuilding glibc add?", f"{full(studies.mean('stacks', None, 'fp', '--baseline', 'fp-package'))} on one processor, with PCRE2 for GLib", "stacks"),
        ("Who is over 2% on some processor?", f"{', '.join(by_decision['opt-out']) or 'Nobody'}. Within it on all: {', '.join(by_decision['keep']) or 'none'}. The other {len(by_decision['undecided'])} are undecided", "distro"),
        ("What do profiles gain?", f"{after:.0f}% of stacks are whole, up from {before:.0f}%. Rebuilding glibc takes four packages from {stack[1]:.0f}% to {stack[2]:.0f}%", "distro"),
        ("Does PGO pay the cost back?", "`fp+pgo` against plain `omit`, on one processor: " + ", ".join(
            f"{target} {brief(studies.mean('pgo', target, 'fp+pgo'))}" for target in studies.report("pgo")["plan"]["targets"]), "pgo"),
    ]
    return table("question | answer | study", [[question, answer, f"[{name}]({folder}{name}.txt)"] for question, answer, name in rows])


def packages(studies: Studies) -> str:
    decisions, names, rows = studies.decisions(), list(studies.by_processor()), []
    for target in [*decisions, None]:
        mean = studies.mean("distro", target)
        each = {row["processor"]: brief(row) for row in mean["processors"]}
        rows.append([target or "all", *(each.get(name, "") for name in names), brief(mean), span(mean["elsewhere"]),
                     decisions[target]["decision"] if target else "", "{:.0f} → {:.0f}".format(*studies.whole(PROFILED, target))])
    return table(" | ".join(["package", *map(short, names), "mean", "elsewhere", "at 2%", "whole stacks, %"]), rows)


def heavy(studies: Studies) -> str:
    return table("raw samples | geometric mean | worst workload | whole stacks, %", [
        [samples(name, name), brief(studies.mean(name, name)), f"{worst(studies, name, name)['workload']} {brief(worst(studies, name, name))}",
         "{:.0f} → {:.0f}".format(*studies.whole(name, name))] for name in ("gcc", "qemu")])


def stacks(studies: Studies) -> str:
    return table("raw samples | the package alone | with its libraries | the libraries' part | whole stacks, %", [
        [samples("stacks", target), brief(studies.mean("stacks", target, "fp-package")), brief(studies.mean("stacks", target)),
         brief(studies.mean("stacks", target, "fp", "--baseline", "fp-package")), "{:.0f} → {:.0f} → {:.0f}".format(*studies.whole("stacks", target))]
        for target in studies.report("stacks")["plan"]["targets"]])


def pgo(studies: Studies) -> str:
    # A target's last row is its mean, or its only workload.
    last = {row["target"]: row for row in studies.report("pgo")["two_by_two"]}
    return table("raw samples | cost without PGO | cost with PGO | difference | `fp+pgo` against `omit`", [
        [samples("pgo", target), *(brief(row[key]) for key in ("cost", "cost_with_addition", "difference", "against_baseline"))]
        for target, row in last.items()])


def held_out(studies: Studies) -> str:
    rows, all_held, all_tried = [], 0, 0
    for processor, sittings in studies.by_processor().items():
        others = studies.workloads(*(name for name in SITTINGS if name not in sittings))
        cases = [(row["change_pct"], others[label]["elsewhere"]) for name in sittings for label, row in studies.replicates(name).items()
                 if others.get(label, {}).get("elsewhere")]
        held = sum(ends["low_pct"] <= value <= ends["high_pct"] for value, ends in cases)
        rows.append([short(processor), ", ".join(f"[{name[7:22]}]({name}/targets)" for name in sittings), f"{held} of {len(cases)}",
                     f"±{statistics.median(reach(ends) for _, ends in cases):.1f}" if cases else ""])
        all_held, all_tried = all_held + held, all_tried + len(cases)
    return table("left out | its sittings' raw samples | results within `elsewhere` | the median range",
                 [*rows, ["all", "", f"{all_held} of {all_tried} ({100 * all_held / all_tried:.0f}%)", ""]])


def checks(studies: Studies) -> str:
    processor = {name: each for each, sittings in studies.by_processor().items() for name in sittings}
    agree: dict[bool, list[bool]] = {True: [], False: []}
    for first, second in itertools.combinations(SITTINGS, 2):
        changes = json.loads(studies.fpab("diff", f"results/{first}", f"results/{second}", "--format", "json"))["changes"]
        agree[processor[first] == processor[second]] += [
            row["low_pct"] <= 0 <= row["high_pct"] for row in changes if row["workload"] and row["low_pct"] is not None and not row["differences"]]
    control = [row["low_pct"] <= 0 <= row["high_pct"] for row in studies.workloads("control").values()]
    return table("two results for one workload | agree", [[name, f"{sum(cases)} of {len(cases)}"] for name, cases in (
        ("from two sittings on one processor", agree[True]), ("from two processors", agree[False]),
        ("of two builds of `omit`, in the [A/A control](control.txt)", control))])


def costs(studies: Studies) -> str:
    targets = list((HERE / PROFILED / "targets").iterdir())
    seconds = 0.0
    for target in targets:
        spent = {line["workload"]: line["spent_ms"] for line in map(json.loads, (target / "samples.jsonl").read_text().splitlines())}
        seconds += sum(spent.values()) / 1000 / len(targets)
    size = statistics.mean(sum(file.stat().st_size for file in target.iterdir()) for target in targets)
    return table("cost | a package | 10,000 packages", [
        [f"measuring {len(studies.workloads(PROFILED)) / len(targets):.1f} workloads", f"{seconds:.0f} s", f"{seconds * 1e4 / 3600:.0f} machine-hours"],
        ["the study, with logs and profiles", f"{size / 1e6:.2f} MB", f"{size * 1e4 / 1e9:.1f} GB"]])


def excerpt(studies: Studies) -> str:
    lines = studies.fpab("report", "results/distro").splitlines()
    return "\n".join(["```", *(line for line in lines if re.match(r"workload .* proof|(lua|sqlite|zlib)[/ ].* proven", line)), "```"])


def publication(studies: Studies) -> dict[Path, str]:
    files = {HERE / f"{name}.txt": studies.fpab("report", f"results/{name}", "--details") for name in ["distro", "control", "gcc", "qemu", "stacks", "pgo"]}
    files[HERE / "decisions.txt"] = studies.fpab("decide", "results/distro")
    files[HERE / "forest.svg"] = studies.fpab("report", "results/distro", "--format", "svg")
    files[HERE / "distro.html"] = studies.fpab("report", "results/distro", "--format", "html")
    blocks = {make.__name__: make(studies) for make in (packages, heavy, stacks, pgo, held_out, checks, costs, excerpt)}
    for page in PAGES:
        blocks["answers"] = answers(studies, "" if page.parent == HERE else "results/")
        files[page] = re.sub(r"(<!-- make reports: (\w+) -->\n).*?(<!-- end -->)",
                             lambda match: f"{match[1]}{blocks[match[2]]}\n{match[3]}", page.read_text(), flags=re.S)
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fpab", type=Path)
    parser.add_argument("--check", action="store_true")
    args = parser.parse_args()
    stale = {path: text for path, text in publication(Studies(args.fpab.resolve())).items() if not path.exists() or path.read_text() != text}
    if args.check and stale:
        raise SystemExit(f"These do not follow from the samples (run 'make reports'): {', '.join(path.name for path in stale)}")
    for path, text in stale.items():
        path.write_text(text)


if __name__ == "__main__":
    main()
