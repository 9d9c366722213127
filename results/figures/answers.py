"""The sentences of the two front pages."""

import collections
import statistics

from plan import COMPILERS, PRECISION_PCT

from . import builds, catalogue, distro
from .cells import brief, full, listed, processor_of, reach, short, span, table, where
from .prediction import median_interval
from .studies import Json, Studies


def median_cost(packages: list[catalogue.Package]) -> Json:
    costs = [catalogue.cost(package) for package in packages]
    return dict(zip(("change_pct", "low_pct", "high_pct"), (statistics.median(costs), *median_interval(costs))))


def over_budget(studies: Studies) -> list[catalogue.Package]:
    return [package for package in catalogue.measured(studies) if catalogue.is_costly(package)]


def decided(studies: Studies, name: str, decision: str) -> list[str]:
    return [target for target, row in studies.decisions(name).items() if row["decision"] == decision]


def headline(studies: Studies) -> str:
    mean, stacks = studies.mean("distro"), studies.whole("unwinders/distro")
    return (f"**Frame pointers cost {full(mean)}** in run time, as the mean of {mean['parts']} core packages {where(mean)}; another processor should see {span(mean['elsewhere'])}. "
            f"Of {len(catalogue.measured(studies))} more packages as Debian builds them, each on one processor, the median is {median_cost(catalogue.measured(studies))['change_pct']:+.2f}%, "
            f"and {len(over_budget(studies))} are over {catalogue.BUDGET_PCT}%. In return, {stacks[1]:.0f}% of a profiler's stacks are whole, up from {stacks[0]:.0f}%.")


def cost(studies: Studies) -> str:
    def processors(*figures: Json) -> str:
        return str(min(len(figure["processors"]) for figure in figures))

    core, python, gcc, qemu = studies.mean("distro"), studies.mean("distro", "cpython"), studies.mean("gcc", "gcc"), studies.mean("qemu", "qemu")
    libraries = studies.mean("stacks", None, "fp", "--baseline", "fp-package")
    packages = catalogue.measured(studies)
    tail = statistics.quantiles(map(catalogue.cost, packages), n=10, method="inclusive")[-1]
    by_compiler = {name: studies.mean(f"compilers/{name}") for name in COMPILERS}

    def optimised(effect: str) -> str:
        return listed(f"{target}{' by BOLT' if addition == 'BOLT' else ''} {row[effect]['change_pct']:+.1f}% ± {reach(row[effect]):.1f}"
                      + builds.layout_warning(studies, name, target) for name, target, addition, row in builds.optimised(studies) if row)

    return table("what | cost | processors", [
        [f"[{core['parts']} core packages](tables.md#core-packages)", f"**{full(core)}** on average", processors(core)],
        [f"[{len(packages)} packages as Debian builds them](tables.md#the-catalogue)",
         f"**{full(median_cost(packages))}** at the median. {len(over_budget(studies))} are [over {catalogue.BUDGET_PCT}%](#the-exceptions), and a tenth over {tail:.1f}%", "1 each"],
        ["CPython", full(python), processors(python)],
        ["[GCC; QEMU](tables.md#heavy-packages)", f"{full(gcc)}; {full(qemu)}", processors(gcc, qemu)],
        ["[glibc rebuilt as well](tables.md#over-a-rebuilt-glibc)", f"{full(libraries)} more", processors(libraries)],
        ["[Four packages by other compilers](tables.md#compilers)", ", ".join(f"{name} {mean['change_pct']:+.1f}%" for name, mean in by_compiler.items())
         + f". From GCC 12 to 16 the change is {brief(builds.compiler_change(studies))} points", processors(*by_compiler.values())],
        ["[With PGO or BOLT](tables.md#pgo-and-bolt) on both sides", optimised("cost_with_addition"), "1 each"],
        ["The same, against a plain build without frame pointers", optimised("against_baseline"), "1 each"]])


def scope(studies: Studies) -> str:
    processors, held, control = distro.by_processor(studies), distro.leave_each_out(studies), distro.control_agreements(studies)
    ranges = {target: [float(row["change_pct"]) for row in studies.mean("distro", target)["processors"]] for target in studies.decisions("distro")}
    target, costs = max(ranges.items(), key=lambda item: max(item[1]) - min(item[1]))
    own = catalogue.mostly_own(studies)
    hosts = collections.Counter(processor_of(package.figure) for package in catalogue.all_packages(studies) if package.figure)
    return "\n".join([
        f"- The core packages had {len(studies.pieces('distro'))} sittings on **{len(processors)} processors**, by family and model {listed(map(short, processors))}. "
        f"On another, their mean should fall in **{span(studies.mean('distro')['elsewhere'])}**.",
        f"- One processor's figure for a package says little about another's: {target} costs {min(costs):+.1f}% on one and {max(costs):+.1f}% on another.",
        f"- Each package of the catalogue had one processor: {listed(f'{count} had {name}' for name, count in hosts.most_common())}.",
        f"- With [each processor left out](tables.md#checks) in turn, the others' range for it held {held.held} of {len(held.reaches)} results "
        f"({100 * held.held / len(held.reaches):.0f}%), where 90% is promised. The ranges are wide: ±{statistics.median(held.reaches):.1f} points for the median workload.",
        f"- Time in libc, the kernel or other programs dilutes a cost. The {len(own)} packages of the catalogue that spend at least half of theirs in their own code "
        f"have a median of {full(median_cost(own))}.",
        f"- Two builds with the same flags showed no difference in {sum(control)} of {len(control)} workloads."])


def exceptions(studies: Studies) -> str:
    def with_costs(packages: list[catalogue.Package]) -> str:
        return listed(f"{package.name} {catalogue.cost(package):+.1f}%{catalogue.obstacle(studies, package)}" for package in packages)

    def in_catalogue(decision: str) -> str:
        return with_costs([package for package in catalogue.measured(studies) if package.name in decided(studies, "catalogue", decision)])

    failed = [package.name for package in catalogue.all_packages(studies) if not package.figure]
    kept = decided(studies, "distro", "keep")
    somewhere = [name for name in kept if studies.decisions("distro")[name]["over_budget_on"]]
    return "\n".join([
        f"- **Core packages** go by their average over the processors. These opt out: {listed(decided(studies, 'distro', 'opt-out'))}. "
        f"These keep frame pointers: {listed(kept)}. Of those, {listed(somewhere)} are over the budget on some processor. "
        f"Undecided: {listed(decided(studies, 'distro', 'undecided'))}.",
        f"- **In the catalogue**, each package had one processor, and {len(decided(studies, 'catalogue', 'keep'))} keep frame pointers. "
        f"These opt out: {in_catalogue('opt-out')}. Undecided: {in_catalogue('undecided')}. Failed or invalid: {listed(failed)}."])


def limits(studies: Studies) -> str:
    reaches, other = distro.reaches(studies), distro.mean_by_other_definitions(studies)
    return "\n".join([
        f"- Of the core packages' {len(reaches)} results, {sum(each <= PRECISION_PCT for each in reaches)} reached ±{PRECISION_PCT} points within their time limit. "
        f"The median is ±{statistics.median(reaches):.2f}, and the widest ±{max(reaches):.1f}.",
        f"- Results of another definition or source version are [listed apart](decisions.txt), so the mean of all core packages has "
        f"{len(studies.mean('distro')['processors'])} of the {len(distro.by_processor(studies))} processors."
        + (f" By the other definitions it is {full(other)} {where(other)}." if other else "")])


def gain(studies: Studies) -> str:
    _, alone, with_libraries = studies.whole("stacks")
    return f"Rebuilding glibc as well takes {len(studies.report('stacks')['targets'])} packages from {alone:.0f}% of whole stacks to {with_libraries:.0f}%."
