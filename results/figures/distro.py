"""The core packages over all sittings, and how far one processor's result carries to another."""

import itertools
import re
import statistics
from typing import NamedTuple

from .cells import Row, brief, reach, short, span, table
from .studies import Json, Studies, label


class HeldOut(NamedTuple):
    held: int
    reaches: list[float]  # of the range for each result that was tried


def by_processor(studies: Studies) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for study in studies.report("distro")["studies"]:
        found.setdefault(study["processor"], []).append(f"distro/{study['study']}")
    return dict(sorted(found.items()))


def replicates(studies: Studies, sitting: str) -> dict[str, Json]:
    """Its workloads that count in the pooled figures."""
    apart = {label(row) for row in studies.report("distro")["apart"] if f"distro/{row['study']}" == sitting}
    return {name: row for name, row in studies.workloads(sitting).items() if name not in apart}


def mean_by_other_definitions(studies: Studies) -> Json | None:
    """Of the sittings that define some workload in another way than the pooled figures do."""
    names = sorted({f"distro/{row['study']}" for row in studies.report("distro")["apart"] if row["reason_code"] == "other-definition"})
    return studies.mean(names[0], None, "fp", *(f"results/{name}" for name in names[1:])) if names else None


def reaches(studies: Studies) -> list[float]:
    """Of each package's interval in each sitting."""
    return [reach(row) for sitting in studies.pieces("distro") for row in studies.report(sitting)["geometric_means"] if row["target"]]


def leave_out(studies: Studies, sittings: list[str]) -> HeldOut:
    others = studies.workloads(*(name for name in studies.pieces("distro") if name not in sittings))
    cases = [(row["change_pct"], others[name]["elsewhere"]) for sitting in sittings for name, row in replicates(studies, sitting).items()
             if others.get(name, {}).get("elsewhere")]
    return HeldOut(sum(ends["low_pct"] <= value <= ends["high_pct"] for value, ends in cases), [reach(ends) for _, ends in cases])


def leave_each_out(studies: Studies) -> HeldOut:
    each = [leave_out(studies, sittings) for sittings in by_processor(studies).values()]
    return HeldOut(sum(result.held for result in each), [value for result in each for value in result.reaches])


def agreements(studies: Studies, same_processor: bool) -> list[bool]:
    """For each workload of each two sittings, whether the interval of their difference covers zero."""
    processor = {name: each for each, sittings in by_processor(studies).items() for name in sittings}
    return [row["low_pct"] <= 0 <= row["high_pct"]
            for first, second in itertools.combinations(studies.pieces("distro"), 2) if (processor[first] == processor[second]) == same_processor
            for row in studies.changes(first, second) if row["workload"] and row["low_pct"] is not None and not row["differences"]]


def control_agreements(studies: Studies) -> list[bool]:
    return [row["low_pct"] <= 0 <= row["high_pct"] for row in studies.workloads("control").values()]


def packages(studies: Studies) -> str:
    decisions, names, rows = studies.decisions("distro"), list(by_processor(studies)), []
    for target in [*decisions, None]:
        mean = studies.mean("distro", target)
        each = {row["processor"]: brief(row) for row in mean["processors"]}
        rows.append([target or "all", *(each.get(name, "") for name in names), brief(mean), span(mean["elsewhere"]),
                     decisions[target]["decision"] if target else ""])
    return table(" | ".join(["package", *map(short, names), "mean", "elsewhere", "at 2%"]), rows)


def held_out(studies: Studies) -> str:
    def cells(result: HeldOut) -> Row:
        return [f"{result.held} of {len(result.reaches)}", f"±{statistics.median(result.reaches):.1f}" if result.reaches else ""]
    rows = [[short(processor), ", ".join(f"[{name[7:22]}]({name}/targets)" for name in sittings), *cells(leave_out(studies, sittings))]
            for processor, sittings in by_processor(studies).items()]
    return table("left out | its sittings' samples | results within `elsewhere` | the median range", [*rows, ["all", "", *cells(leave_each_out(studies))]])


def checks(studies: Studies) -> str:
    return table("two results for one workload | agree", [[name, f"{sum(cases)} of {len(cases)}"] for name, cases in (
        ("from two sittings on one processor", agreements(studies, True)), ("from two processors", agreements(studies, False)),
        ("of two builds of `omit`, in the [A/A control](control.txt)", control_agreements(studies)))])


def excerpt(studies: Studies) -> str:
    lines = studies.fpab("report", "results/distro").splitlines()
    return "\n".join(["```", *(line for line in lines if re.match(r"workload .* proof|(lua geomean|sqlite/\w+|zlib geomean) .* proven", line)), "```"])
