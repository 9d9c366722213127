"""How often does `fpab check` fail a slowdown of 3%, and pass a harmless change?"""

import json
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from estimates import half_width, show
from lab import ROOT, Failure, Json, Lab, Row, git

PLANTED_PCT, FIRST_STEPS = 3, 2_000_000
PARTS = ("calls", "registers")

MAIN = """int calls(void), registers(void);
void audit(void);

int main(void)
{{
    {audit}
    return calls() + registers();
}}
"""
AUDIT = """static volatile unsigned long seed = 1;

void audit(void)
{{
    unsigned long x = seed;
    for (long i = 0; i < {steps}; i++)
        x = x * x + 1;
    seed = x;
}}
"""


class Project:
    """A repository whose program runs the demo's interpreter, and then its code that needs every register."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if self.folder.exists() and self.has("harmless"):
            return
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")
        sources = {f"{part}.c": (ROOT / f"suites/demo/{part}.c").read_text().replace("int main(", f"int {part}(") for part in PARTS}
        suite = {"targets": [{"name": "app", "source": {"git": "."}, "build": "cc -o app *.c", "workloads": [{"name": "main", "run": "./app"}]}]}
        self.commit({**sources, "main.c": MAIN.format(audit=""), "suite.yaml": json.dumps(suite)})
        # Every hot function gets another address and another place in its cache line, and the files change order.
        self.git("checkout", "-qb", "draft")
        self.git("mv", "calls.c", "tree.c")
        unused = "int unused_{0}(int x) {{ return x * x * {1} + x / 7; }}\n"
        self.commit({"tree.c": unused.format("a", 3) + sources["calls.c"].replace("compose", "chain"),
                     "registers.c": unused.format("b", 5) + sources["registers.c"],
                     "extra.c": "".join(unused.format(n, n) for n in range(37))})
        self.git("branch", "-m", "harmless")

    def git(self, *words: str) -> str:
        return git(self.folder, *words)

    def has(self, branch: str) -> bool:
        return (self.folder / ".git").exists() and bool(self.git("branch", "--list", branch))

    def commit(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).write_text(text)
        self.git("add", ".")
        self.git("commit", "-qm", "Change")

    def planted(self, steps: int) -> str:
        branch = f"planted-{steps}"
        if not self.has(branch):
            self.git("checkout", "-qfB", "draft", "main")
            self.commit({"main.c": MAIN.format(audit="audit();"), "audit.c": AUDIT.format(steps=steps)})
            self.git("branch", "-m", branch)
        return branch


def check(lab: Lab, project: Project, head: str, seed: int, *flags: object) -> Json:
    argv = [lab.fpab, "check", "suite.yaml", "--base", "main", "--head", head, "--seed", seed, "--cpus", ",".join(map(str, lab.cpus)), "--format", "json", *flags]
    start = time.monotonic()
    done = subprocess.run([str(word) for word in argv], cwd=project.folder, capture_output=True, text=True, check=False)
    if done.returncode > 1:
        raise Failure(f"fpab check failed:\n{done.stdout}{done.stderr}")
    return {**json.loads(done.stdout), "elapsed_s": time.monotonic() - start}


def true_size(lab: Lab, project: Project, head: str, pairs: int) -> Json:
    result = lab.once(f"check-size-{head}-{pairs}", check, project, head, 0, "--pairs", pairs)
    figure: Json = result["checks"][0]["time"]
    return figure


def describe_seconds(results: list[Json]) -> str:
    seconds = [result["measuring_s"] for result in results]
    return f"measuring took a median of {statistics.median(seconds):.0f} s, and {max(seconds):.0f} s at most"


def rates(lab: Lab) -> list[Row]:
    """`fpab check` with its defaults on two cores, and another seed for each run. The program is a tree
    interpreter followed by code that needs every register. The planted commit adds a function whose work
    is first scaled to 3% of the time, and whose true size is then taken from 500 pairs. The harmless
    commit renames a file and a hot function, and adds unused functions in front of the hot ones."""
    project = Project(lab.folder / "pull-requests")
    pairs = max(40, round(500 * lab.scale))
    # A slowdown of ten times the size tells what a step costs, with a tenth of the error.
    large = true_size(lab, project, project.planted(10 * FIRST_STEPS), pairs // 5)
    head = project.planted(int(round(10 * FIRST_STEPS * PLANTED_PCT / large["change_pct"], -3)))
    size = true_size(lab, project, head, pairs)
    slow = [lab.once(f"check-planted-{n}", check, project, head, 1000 + n) for n in lab.repeats(20)]
    harmless = [lab.once(f"check-harmless-{n}", check, project, "harmless", 2000 + n) for n in lab.repeats(50)]
    failed, passed = sum(not result["passed"] for result in slow), sum(result["passed"] for result in harmless)
    named = sum([function["name"] for function in result["checks"][0]["functions"]][:1] == ["audit"] for result in slow)
    certain = sum(result["result"] == "passed" for result in harmless)
    return [Row("the planted slowdown of a pull request", "3 ± 0.3", show(size),
                abs(size["change_pct"] - PLANTED_PCT) <= 0.3 and half_width(size) <= 0.3),
            Row("checks that fail it", "19 in 20, within 120 s", f"{failed} of {len(slow)}, and {named} name its function first; {describe_seconds(slow)}",
                failed >= 0.95 * len(slow) and max(result["measuring_s"] for result in slow) <= 120),
            Row("checks that pass a harmless change", "49 in 50, within 120 s", f"{passed} of {len(harmless)}, {certain} for certain; {describe_seconds(harmless)}",
                passed >= 0.98 * len(harmless) and max(result["measuring_s"] for result in harmless) <= 120)]
