"""Writes the reports beside the published studies, and the figures in the pages that quote them.

Every estimate is fpab's own, from the stored samples. With --check nothing is written, and the exit
status tells whether the committed files are what would have been.
"""

import argparse
import re
from pathlib import Path
from typing import Callable

from figures import answers, builds, catalogue, distro, unwinders
from figures.studies import RESULTS, Studies

PAGES = [RESULTS / "README.md", RESULTS / "tables.md", RESULTS.parent / "README.md", RESULTS.parent / "docs/cluster.md"]
BLOCKS: dict[str, Callable[[Studies], str]] = {make.__name__: make for make in (
    answers.headline, answers.cost, answers.scope, answers.exceptions, answers.gain, answers.limits,
    distro.packages, distro.held_out, distro.checks, distro.excerpt,
    catalogue.catalogue, catalogue.spread, catalogue.rules, catalogue.costs,
    builds.compilers, builds.heavy, builds.stacks, builds.pgo,
    unwinders.unwinders, unwinders.whole_stacks, unwinders.rebuild_first)}


def reports(studies: Studies) -> dict[Path, str]:
    """The replicates of `distro` and the shards of `catalogue` are one report each. Other pieces differ in their variants."""
    files = {RESULTS / f"{name}.txt": studies.fpab("report", f"results/{name}", "--details") for name in ("distro", "catalogue", "control", "gcc", "qemu", "stacks")}
    for folder in ("compilers", "unwinders", "pgo"):
        files[RESULTS / f"{folder}.txt"] = "\n".join(f"{name}\n\n{studies.fpab('report', f'results/{name}', '--details')}" for name in studies.pieces(folder))
    for name in ("distro", "catalogue"):
        files[RESULTS / f"{name}.html"] = studies.fpab("report", f"results/{name}", "--format", "html")
    # The list of each package's reasons holds commands, and those depend on the reader's machine.
    parts = studies.fpab("decide", "results/distro").split("\n\n")
    files[RESULTS / "decisions.txt"] = "\n\n".join(part for part in parts if not part.startswith("- "))
    files[RESULTS / "forest.svg"] = studies.fpab("report", "results/distro", "--format", "svg")
    return files


def pages(studies: Studies) -> dict[Path, str]:
    def filled(block: re.Match[str]) -> str:
        return f"{block[1]}{BLOCKS[block[2]](studies)}\n{block[3]}"
    return {page: re.sub(r"(<!-- make reports: (\w+) -->\n).*?(<!-- end -->)", filled, page.read_text(), flags=re.S) for page in PAGES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fpab", type=Path)
    parser.add_argument("--check", action="store_true")
    args = parser.parse_args()
    studies = Studies(args.fpab.resolve())
    stale = {path: text for path, text in {**reports(studies), **pages(studies)}.items() if not path.exists() or path.read_text() != text}
    if args.check and stale:
        raise SystemExit(f"These do not follow from the samples (run 'make reports'): {', '.join(path.name for path in stale)}")
    for path, text in stale.items():
        path.write_text(text)


if __name__ == "__main__":
    main()
