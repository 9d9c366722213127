"""Writes the reports beside the published studies, and the figures in the pages that quote them.

Every estimate is fpab's own, from the stored samples. With --check nothing is written, and the exit
status tells whether the committed files are what would have been.
"""

import argparse
import functools
import json
import math
import re
import statistics
import subprocess
from pathlib import Path
from typing import Any

from measure import HERE, PLAN

Json = dict[str, Any]
Row = list[str]
PAGES = [HERE / "README.md", HERE.parent / "README.md", HERE.parent / "docs/cluster.md"]
# `distro` on other processors. Each needs another machine, so they are no part of the plan.
ELSEWHERE = {"other-cpu": "EPYC family 26", "xeon-106": "Xeon model 106", "epyc-25": "EPYC family 25, model 17",
             "epyc-25-1": "EPYC family 25, model 1"}


class Studies:
    def __init__(self, program: Path) -> None:
        self.program = program

    def fpab(self, *args: str) -> str:
        return subprocess.run([self.program, *args], cwd=HERE.parent, check=True, text=True, stdout=subprocess.PIPE).stdout

    @functools.cache
    def report(self, name: str, *options: str) -> Any:
        return json.loads(self.fpab("report", f"results/{name}", "--format", "json", *options))

    def workloads(self, name: str) -> dict[str, Json]:
        return {f"{row['target']}/{row['workload']}": row for row in self.report(name)["comparisons"] if row["primary"]}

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
    return f"{figure['change_pct']:+.2f}% ({figure['low_pct']:+.2f} to {figure['high_pct']:+.2f})"


def samples(name: str, target: str) -> str:
    return f"[{target}]({name}/targets/{target}/samples.jsonl)"


def table(head: str, rows: list[Row]) -> str:
    columns = head.split(" | ")
    return "\n".join([f"| {head} |", "|---" * len(columns) + "|", *(f"| {' | '.join(row)} |" for row in rows)])


def worst(studies: Studies, name: str, target: str) -> Json:
    return max((row for row in studies.workloads(name).values() if row["target"] == target), key=lambda row: float(row["change_pct"]))


def ten_percent(studies: Studies, name: str, target: str) -> str:
    rows = [row for row in studies.workloads(name).values() if row["target"] == target]
    word = "No" if all(row["high_pct"] < 10 for row in rows) else "Yes" if studies.mean(name, target)["low_pct"] > 10 else "Only in part"
    top = worst(studies, name, target)
    return f"{word}: {full(studies.mean(name, target))}; `{top['workload']}` is worst, at {full(top)}"


def answers(studies: Studies, folder: str) -> str:
    by_decision: dict[str, list[str]] = {"opt-out": [], "undecided": [], "keep": []}
    for target, row in studies.decisions().items():
        by_decision[row["decision"]].append(target)
    before, after = studies.whole("distro")
    stack = studies.whole("stacks")
    rows = [
        ("What do frame pointers cost?", f"**{full(studies.mean('distro'))}** over {studies.mean('distro')['parts']} packages, on the system's libc", "distro"),
        ("Does GCC get 10% slower?", ten_percent(studies, "gcc", "gcc"), "gcc"),
        ("Does CPython?", ten_percent(studies, "distro", "cpython"), "distro"),
        ("What does rebuilding glibc add?", f"{full(studies.mean('stacks', None, 'fp', '--baseline', 'fp-package'))}, with PCRE2 for GLib", "stacks"),
        ("Who would opt out at 2%?", f"{', '.join(by_decision['opt-out']) or 'Nobody'}. {len(by_decision['keep'])} keep them, and {len(by_decision['undecided'])} are undecided", "distro"),
        ("What do profiles gain?", f"{after:.0f}% of stacks are whole, up from {before:.0f}%. Rebuilding glibc takes four packages from {stack[1]:.0f}% to {stack[2]:.0f}%", "distro"),
        ("Does PGO pay the cost back?", "`fp+pgo` against plain `omit`: " + ", ".join(
            f"{target} {brief(studies.mean('pgo', target, 'fp+pgo'))}" for target in studies.report("pgo")["plan"]["targets"]), "pgo"),
    ]
    return table("question | answer | study", [[question, answer, f"[{name}]({folder}{name}.txt)"] for question, answer, name in rows])


def packages(studies: Studies) -> str:
    decisions, rows = studies.decisions(), []
    for name in ("distro", "gcc", "qemu"):
        for target in studies.report(name)["plan"]["targets"]:
            top = worst(studies, name, target)
            rows.append([samples(name, target), brief(studies.mean(name, target)), f"{top['workload']} {brief(top)}",
                         decisions[target]["decision"] if name == "distro" else "", "{:.0f} → {:.0f}".format(*studies.whole(name, target))])
    precise = sum(reach(studies.mean("distro", target)) <= 0.3 for target in decisions)
    return (table("raw samples | geometric mean | worst workload | at 2% | whole stacks, %", rows)
            + f"\n\nOf the {len(decisions)} packages of `distro`, {precise} reached the aim of ±0.3 points.")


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


def checks(studies: Studies) -> str:
    first, second, control = (studies.workloads(name) for name in ("distro", "repeat", "control"))
    agree = {label: abs(first[label]["change_pct"] - row["change_pct"]) <= math.hypot(reach(first[label]), reach(row)) for label, row in second.items()}
    quiet = sum(row["low_pct"] <= 0 <= row["high_pct"] for row in control.values())
    rows = [[label, brief(first[label]), brief(row), "yes" if agree[label] else "**no**", brief(control[label])] for label, row in second.items()]
    return (table("workload | [distro](distro/targets) | [repeat](repeat/targets) | agree | [A/A control](control/targets)", rows)
            + f"\n\n{sum(agree.values())} of {len(agree)} results agree, and {quiet} of the control's {len(control)} intervals cover zero.")


def processors(studies: Studies) -> str:
    def cell(name: str, target: str | None) -> str:
        if target is None:
            return "" if studies.mean(name)["left_out"] else brief(studies.mean(name))
        measured = any(row["n"] for row in studies.workloads(name).values() if row["target"] == target)
        return f"[{brief(studies.mean(name, target))}]({name}/targets/{target}/samples.jsonl)" if measured else ""

    return table(" | ".join(["package", "`distro`", *ELSEWHERE.values()]), [
        [target or "all", *(cell(name, target) for name in ("distro", *ELSEWHERE))] for target in [*studies.report("distro")["plan"]["targets"], None]])


def costs(studies: Studies) -> str:
    targets = list((HERE / "distro/targets").iterdir())
    seconds = 0.0
    for target in targets:
        spent = {line["workload"]: line["spent_ms"] for line in map(json.loads, (target / "samples.jsonl").read_text().splitlines())}
        seconds += sum(spent.values()) / 1000 / len(targets)
    size = statistics.mean(sum(file.stat().st_size for file in target.iterdir()) for target in targets)
    return table("cost | a package | 10,000 packages", [
        [f"measuring {len(studies.workloads('distro')) / len(targets):.1f} workloads", f"{seconds:.0f} s", f"{seconds * 1e4 / 3600:.0f} machine-hours"],
        ["the study, with logs and profiles", f"{size / 1e6:.2f} MB", f"{size * 1e4 / 1e9:.1f} GB"]])


def excerpt(studies: Studies) -> str:
    lines = studies.fpab("report", "results/distro").splitlines()
    return "\n".join(["```", *(line for line in lines if re.match(r"workload |(lua|sqlite|zlib)[/ ].* proven", line)), "```"])


def publication(studies: Studies) -> dict[Path, str]:
    files = {HERE / f"{name}.txt": studies.fpab("report", f"results/{name}", "--details") for name in [*PLAN, *ELSEWHERE]}
    files[HERE / "decisions.txt"] = studies.fpab("decide", "results/distro")
    files[HERE / "forest.svg"] = studies.fpab("report", "results/distro", "--format", "svg")
    files[HERE / "distro.html"] = studies.fpab("report", "results/distro", "--format", "html")
    blocks = {make.__name__: make(studies) for make in (packages, stacks, pgo, checks, processors, costs, excerpt)}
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
