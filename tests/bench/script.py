"""The best method outside fpab, after LLVM's: link each side with lld's random padding between
sections, time the sides in turn with hyperfine, and compare the times.

The script links the very objects that the release compiled, and runs the recipe's own workloads.
"""

import itertools
import json
import shlex
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterator

from lab import Json, Lab, pinned, run

# What each recipe's program is linked from.
INPUTS = {
    "lua": "src/lua.o src/liblua.a -lm -Wl,-E -ldl",
    "sqlite": "speedtest1.o sqlite3.o -lm",
    "bzip2": "bzip2.o libbz2.a",
    "cpython": "Programs/python.o libpython3.11.a -lm -Wl,-E -ldl",
}
# hyperfine is started once for this many layouts.
BATCH = 4


def sides_of(lab: Lab, recipe: str) -> list[Path]:
    """Copies of the release's two builds, in which the program can be linked."""
    trees = []
    for build in lab.build(lab.release, recipe).builds:
        tree, draft = lab.shared / f"{recipe}-{build['key'][:12]}", lab.folder / "draft"
        if not tree.exists():
            shutil.rmtree(draft, ignore_errors=True)
            shutil.copytree(lab.release.tree_of(build), draft, symlinks=True)
            if recipe == "sqlite":  # its recipe keeps no object of the main program
                run("cc", *build["base_flags"], *build["variant_flags"], "-ffunction-sections",
                    "-I.", "-c", "test/speedtest1.c", cwd=draft)
            draft.rename(tree)
        trees.append(tree)
    return trees


def linker_arguments(recipe: str, tree: Path) -> list[str]:
    """What the compiler would pass to the linker, but for the output. A link that goes round the
    compiler, and has no debug information or build id, is as quick as a link can be."""
    plan = run("cc", "-###", "-fno-use-linker-plugin", *INPUTS[recipe].split(), cwd=tree).stderr
    link = next(line for line in plan.splitlines() if "/collect2 " in line)
    return [*shlex.split(link)[1:], "--strip-debug", "--build-id=none"]


class Script:
    """One turn of the script on one workload."""

    def __init__(self, lab: Lab, label: str) -> None:
        recipe, name = label.split("/")
        self.lab, self.workload = lab, lab.workloads(recipe)[name]
        self.trees = sides_of(lab, recipe)
        self.link = [lab.lld, *linker_arguments(recipe, self.trees[0])]
        self.arguments = self.workload["run"].replace("$SUITE", str(lab.suites)).split()[1:]
        # hyperfine 1.15 cannot redirect standard input, so bzip2 is given the file's name.
        self.arguments += ["-c", self.workload["stdin"]] if "stdin" in self.workload else []

    def link_side(self, side: int, seeds: list[int], cpu: int | None) -> None:
        for seed in seeds:
            run(*pinned(cpu), *self.link, "--threads=1", f"--randomize-section-padding={seed}",
                "-o", self.program(side, seed), cwd=self.trees[side])

    def program(self, side: int, seed: int) -> Path:
        return self.lab.folder / f"program-{side}-{seed}"

    def time_batch(self, seeds: list[int], cpu: int, alone: bool) -> list[list[float]]:
        """Each seed's two wall times. A copy that is `alone` links on both CPUs."""
        with ThreadPoolExecutor(2 if alone else 1) as links:
            list(links.map(self.link_side, (0, 1), [seeds] * 2, [None if alone else cpu] * 2))
        runs = [(side, seed) for seed in seeds for side in ((0, 1), (1, 0))[seed % 2]]
        export = self.lab.folder / f"hyperfine-{cpu}.out"
        run(*pinned(cpu), "hyperfine", "-N", "--runs", 1, "--style", "none", "--export-json",
            export, *(shlex.join([str(self.program(*each)), *self.arguments]) for each in runs),
            cwd=self.trees[0])
        results = json.loads(export.read_text())["results"]
        times = {each: result["mean"] for each, result in zip(runs, results)}
        for each in runs:
            self.program(*each).unlink()
        return [[times[0, seed], times[1, seed]] for seed in seeds]

    def copy(self, seeds: Iterator[int], cpu: int, alone: bool, seconds: float) -> Json:
        start, pairs = time.monotonic(), []
        while time.monotonic() < start + seconds:
            pairs += self.time_batch(list(itertools.islice(seeds, BATCH)), cpu, alone)
        return {"pairs": pairs, "seconds": time.monotonic() - start}

    def measure(self, first_seed: int, copies: int, seconds: float) -> Json:
        """Runs one copy of the loop, or one on each CPU. Returns the pairs and a pace."""
        start = time.monotonic()
        subprocess.run(self.workload.get("setup", ""), shell=True, cwd=self.trees[0], check=True)
        setup_s = time.monotonic() - start
        with ThreadPoolExecutor(copies) as pool:
            done = list(pool.map(lambda i: self.copy(
                itertools.count(first_seed + 10_000 * i), self.lab.cpus[-1 - i], copies == 1,
                seconds), range(copies)))
        pairs = [pair for each in done for pair in each["pairs"]]
        # One copy may finish its last batch before the other. That wait is not held against them.
        loop_s = sum(each["seconds"] for each in done) / copies
        return {"pairs": pairs, "pace": {
            "whole": {"seconds": setup_s + loop_s, "layouts": len(pairs)},
            "late": {"seconds": loop_s, "layouts": len(pairs)}}}
