"""Other ways to build, and the heavy packages: studies of one sitting each."""

from plan import COMPILERS

from .cells import brief, processor_of, samples, table
from .studies import Json, Studies

OLDEST_GCC, NEWEST_GCC = "compilers/gcc-12", "compilers/gcc-16"


def compiler_change(studies: Studies, target: str | None = None) -> Json:
    # A target's last row is its mean, or its only workload.
    return dict([row for row in studies.changes(OLDEST_GCC, NEWEST_GCC) if row["target"] == target][-1])


def compilers(studies: Studies) -> str:
    names = [f"compilers/{name}" for name in COMPILERS]
    rows = [[target or "all", *(brief(studies.mean(name, target)) for name in names), brief(compiler_change(studies, target))]
            for target in [*studies.report(OLDEST_GCC)["plan"]["targets"], None]]
    versions = ["built by", *(studies.report(name)["targets"][0]["builds"][0]["compiler"] for name in names), ""]
    processors = ["processor", *(processor_of(studies.mean(name)) for name in names), ""]
    return table(" | ".join(["package", *(f"[{name}](compilers/{name}/targets)" for name in COMPILERS), "GCC 16 against 12"]), [*rows, versions, processors])


def heavy(studies: Studies) -> str:
    return table("samples | geometric mean | worst workload | whole stacks, % | processor", [
        [samples(name, name), brief(studies.mean(name, name)), f"{studies.worst(name, name)['workload']} {brief(studies.worst(name, name))}",
         "{:.0f} → {:.0f}".format(*studies.whole(name, name)), processor_of(studies.mean(name, name))] for name in ("gcc", "qemu")])


def stacks(studies: Studies) -> str:
    return table("samples | the package alone | with its libraries | the libraries' part | whole stacks, % | processor", [
        [samples("stacks", target), brief(studies.mean("stacks", target, "fp-package")), brief(studies.mean("stacks", target)),
         brief(studies.mean("stacks", target, "fp", "--baseline", "fp-package")), "{:.0f} → {:.0f} → {:.0f}".format(*studies.whole("stacks", target)),
         processor_of(studies.mean("stacks", target))] for target in studies.report("stacks")["plan"]["targets"]])


def optimised(studies: Studies) -> list[tuple[str, str, str, Json | None]]:
    """For each target of each piece: the piece, the target, the addition, and its two by two, if it did not fail."""
    found = []
    for name in studies.pieces("pgo"):
        report = studies.report(name)
        # A target's last row is its mean, or its only workload.
        last = {row["target"]: row for row in report["two_by_two"]}
        found += [(name, target, "BOLT" if report["plan"]["sides"][-1]["bolt"] else "PGO", last.get(target)) for target in report["plan"]["targets"]]
    return found


def layout_warning(studies: Studies, name: str, target: str) -> str:
    return " (single layout)" if any(row["single_layout"] for row in studies.workloads_of(name, target)) else ""


def pgo(studies: Studies) -> str:
    def rebuilt(name: str, target: str) -> str:
        return f"{min(row['rebuilt_pct'] for row in studies.workloads_of(name, target)):.0f}"

    keys = ("cost", "cost_with_addition", "difference", "against_baseline")
    return table("samples | addition | cost without it | cost with it | difference | it and `fp` against plain `omit` | rebuilt, % | processor", [
        [samples(name, target), addition + layout_warning(studies, name, target), *([*(brief(row[key]) for key in keys), rebuilt(name, target), processor_of(studies.mean(name, target))] if row else
                                            [studies.why_no_figure(name, target), "", "", "", "", ""])]
        for name, target, addition, row in optimised(studies)])
