"""The packages as Debian builds them: how their costs are spread, and what predicts a cost."""

import functools
import json
import math
import statistics
from typing import NamedTuple

from .cells import Row, brief, processor_of, samples, table
from .prediction import Errors, held_out_errors, rank_correlation, threshold
from .studies import RESULTS, Json, Studies

BUDGET_PCT = 2


class Fact(NamedTuple):
    name: str
    sign: int  # 1 if more of it should cost more


class Package(NamedTuple):
    piece: str
    name: str
    version: str
    figure: Json | None
    facts: dict[Fact, float]  # those that are known


class Rule(NamedTuple):
    fact: Fact
    correlation: float
    limit: float
    errors: Errors
    packages: list[Package]  # that have a figure and the fact


CALLS = Fact("million calls a second", 1)
OWN = Fact("% of time in own code", 1)
PRESSURE = Fact("% of time in own functions that keep data in the frame register", 1)
ASSEMBLY = Fact("% of time in assembly", -1)
FACTS = (CALLS, OWN, PRESSURE, ASSEMBLY)


def time_shares(holders: list[Json]) -> dict[Fact, float]:
    total = sum(holder["samples"] for holder in holders)
    return {fact: 100 * sum(holder[count] for holder in holders if holder["provenance"] == provenance) / total
            for fact, provenance, count in ((OWN, "rebuilt", "samples"), (PRESSURE, "rebuilt", "reusing"), (ASSEMBLY, "assembly", "samples")) if total}


def facts_of(report: Json, target: Json) -> dict[Fact, float]:
    """A package of the catalogue has one workload. The use of the register is read from the same unwind tables as the proof."""
    facts = time_shares([holder for workload in target["workloads"] for side in workload["sides"][:1] for holder in (side["time"] or {}).get("holders", [])])
    if any(workload["proof"] != "proven" for workload in target["workloads"]):
        facts.pop(PRESSURE, None)
    calls = next((row["variants"][0]["rebuilt_calls"] for row in report["profiles"] if row["target"] == target["name"]), None)
    cpu_ns = next((row["baseline_median"] for row in report["comparisons"] if (row["target"], row["metric"]) == (target["name"], "cpu_time")), None)
    return {**facts, CALLS: 1e3 * calls / cpu_ns} if calls is not None and cpu_ns else facts


@functools.cache
def all_packages(studies: Studies) -> list[Package]:
    """The costliest first, and those without a figure last."""
    found = [Package(piece, target["name"], (target["source"] or {}).get("version") or "", studies.mean(piece, target["name"]), facts_of(studies.report(piece), target))
             for piece in studies.pieces("catalogue") for target in studies.report(piece)["targets"]]
    return sorted(found, key=lambda package: -cost(package))


def cost(package: Package) -> float:
    return float(package.figure["change_pct"]) if package.figure else -math.inf


def is_costly(package: Package) -> bool:
    return cost(package) > BUDGET_PCT


def measured(studies: Studies) -> list[Package]:
    return [package for package in all_packages(studies) if package.figure]


def mostly_own(studies: Studies) -> list[Package]:
    """Those whose workload has half or more of its time, the kernel's included, in rebuilt code."""
    return [package for package in measured(studies) if studies.worst(package.piece, package.name)["rebuilt_pct"] >= 50]


def rule(studies: Studies, fact: Fact) -> Rule:
    known = [package for package in measured(studies) if fact in package.facts]
    values = [package.facts[fact] for package in known]
    signed, costly = [fact.sign * value for value in values], [is_costly(package) for package in known]
    return Rule(fact, rank_correlation(values, [cost(package) for package in known]), fact.sign * threshold(signed, costly), held_out_errors(signed, costly), known)


def condition(fitted: Rule) -> str:
    return f"{'at least' if fitted.fact.sign > 0 else 'at most'} {fitted.limit:.1f} {fitted.fact.name}".replace(" %", "%")


def outcome(fitted: Rule) -> Row:
    """How many of the costly packages it would have missed, and how many of the others it would have spared."""
    costly = sum(map(is_costly, fitted.packages))
    missed = ", ".join(fitted.packages[i].name for i in fitted.errors.missed)
    return [f"{len(fitted.errors.missed)} of {costly}" + (f" ({missed})" if missed else ""), f"{fitted.errors.spared} of {len(fitted.packages) - costly}"]


def obstacle(studies: Studies, package: Package) -> str:
    """What keeps it from any decision, however long it is measured, as a suffix."""
    row = studies.decisions("catalogue")[package.name]
    return f" ({row['reason_code']})" if package.figure and row["decision"] == "undecided" and not row["settled_by"] else ""


def catalogue(studies: Studies) -> str:
    decisions = studies.decisions("catalogue")
    return table("samples | source | cost | at 2% | calls, million/s | own code, % | register reused, % | assembly, % | processor", [
        [samples(package.piece, package.name), package.version.replace("~", r"\~"), brief(package.figure) if package.figure else studies.why_no_figure(package.piece, package.name),
         decisions[package.name]["decision"] + obstacle(studies, package), *(f"{package.facts[fact]:.0f}" if fact in package.facts else "" for fact in FACTS),
         processor_of(package.figure) if package.figure else ""] for package in all_packages(studies)])


def spread(studies: Studies) -> str:
    edges = [0, 1, 2, 3, 4]
    names = [f"under {edges[0]}", *(f"{low} to {high}" for low, high in zip(edges, edges[1:])), f"over {edges[-1]}"]
    bins = [sum(cost(package) > edge for edge in edges) for package in measured(studies)]
    return table(" | ".join(["cost, %", *names, "no figure"]),
                 [["packages", *(str(bins.count(i)) for i in range(len(names))), str(len(all_packages(studies)) - len(bins))]])


def rules(studies: Studies) -> str:
    return table("measure a package that has | rank correlation with the cost | missed, of those over 2% | spared, of the others", [
        [condition(fitted), "" if math.isnan(fitted.correlation) else f"{fitted.correlation:+.2f}", *outcome(fitted)] for fitted in (rule(studies, fact) for fact in FACTS)])


def costs(studies: Studies) -> str:
    folders = [RESULTS / package.piece / "targets" / package.name for package in measured(studies)]
    seconds = statistics.mean(json.loads((folder / "samples.jsonl").read_text().splitlines()[-1])["spent_ms"] / 1000 for folder in folders)
    size = statistics.mean(sum(file.stat().st_size for file in folder.iterdir()) for folder in folders)
    return table("cost | a package | 10,000 packages", [
        ["measuring one workload", f"{seconds:.0f} s", f"{seconds * 1e4 / 3600:.0f} machine-hours"],
        ["the study, with logs and profiles", f"{size / 1e6:.2f} MB", f"{size * 1e4 / 1e9:.1f} GB"]])
