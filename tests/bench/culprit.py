"""Does a real alarm lead to its commit, and how soon?"""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from lab import ROOT, Json, Lab, Row, git

COMMITS, PLANTED, BROKEN = 24, 17, 12


class Project:
    """A repository whose program runs the demo's tight loop twice. From one commit on it runs the
    demo's interpreter twice in place of the second, and one commit does not build."""

    def __init__(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        self.folder, self.repository = folder, folder / "app"
        self.hashes: list[str] = []
        self.repository.mkdir(parents=True)
        for name in ("loop.c", "calls.c"):
            shutil.copy(ROOT / "suites/demo" / name, self.repository)
        self.git("init", "-q")
        (folder / "suite.yaml").write_text(json.dumps({"targets": [{
            "name": "app", "source": {"git": "app"}, "workloads": [{"name": "main", "run": "./app"}],
            "build": "cc -Dmain=loop -c loop.c && cc -Dmain=calls -c calls.c && cc -o app app.c loop.o calls.o"}]}))

    def git(self, *words: str) -> str:
        return git(self.repository, *words)

    def grow(self, count: int) -> None:
        for number in range(len(self.hashes), len(self.hashes) + count):
            second = "broken()" if number == BROKEN else "calls() + calls()" if number >= PLANTED else "loop()"
            (self.repository / "app.c").write_text(
                f'int loop(void), calls(void);\nconst char version[] = "{number}";\nint main(void) {{ return loop() + {second}; }}\n')
            self.git("add", ".")
            self.git("commit", "-qm", f"Change {number}")
            self.hashes.append(self.git("rev-parse", "HEAD"))

    def shell(self, lab: Lab, command: str) -> "subprocess.CompletedProcess[str]":
        env = {**os.environ, "PATH": f"{Path(lab.fpab).parent}:{os.environ['PATH']}", "XDG_CACHE_HOME": str(self.folder / "cache")}
        return subprocess.run(command, shell=True, cwd=self.folder, env=env, capture_output=True, text=True, check=False)


def bisect_all(lab: Lab, number: int) -> Json:
    project = Project(lab.folder / f"project-{number}")
    project.grow(COMMITS + 1)
    start = time.monotonic()
    result = json.loads(project.shell(lab, f"fpab bisect suite.yaml --good {project.hashes[0]} --bad HEAD --format json").stdout)
    return {**result, "seconds": time.monotonic() - start, "right": result["first_bad"] == project.hashes[PLANTED]}


def real_bisections(lab: Lab) -> list[Row]:
    """`fpab bisect` over 24 commits of a program that runs for 60 to 90 ms, from an empty cache, with the
    builds and the profiles. From one commit on, two thirds of that is an interpreter and no tight loop, and one commit does not build."""
    results = [lab.once(f"bisect-{number}", bisect_all, number) for number in lab.repeats(5)]
    return [Row("a real step among 24 commits", "found in under 3 minutes",
                f"{'found' if r['right'] else r['outcome']} in {r['seconds']:.0f} s and {len(r['steps'])} studies; the step is "
                f"{r['ends']['change_pct']:+.1f}, and {', '.join(f['name'] for f in r['functions'] if f['beyond_chance']) or 'nothing'} pays",
                r["right"] and r["seconds"] < 180) for r in results]


def run_nights(lab: Lab) -> Json:
    project = Project(lab.folder / "nightly")
    gates, text = [], ""
    while len(project.hashes) <= COMMITS and "fpab bisect" not in text:
        project.grow(2)
        project.shell(lab, "fpab run suite.yaml --into nights --recheck --precision 0.5")
        gate = project.shell(lab, "fpab trend nights --gate --strict")
        gates.append(gate.returncode)
        text = gate.stdout
    found = project.shell(lab, next((line for line in text.splitlines() if "fpab bisect" in line), "false")).stdout
    return {"gates": gates, "alarm": text, "found": found, "right": f"\n  {project.hashes[PLANTED]} " in found}


def real_nights(lab: Lab) -> list[Row]:
    """The same project gains two commits a night, under `--recheck` and the strict gate. The planted
    commit comes on the ninth. Then the command that the alarm printed is run as it stands."""
    result = lab.once("nights", run_nights)
    return [Row("the gate, night by night", "0 for eight nights, then 1 within three", " ".join(map(str, result["gates"])),
                not any(result["gates"][:8]) and result["gates"][-1] == 1 and len(result["gates"]) <= 11),
            Row("the printed command", "finds the commit", "it does" if result["right"] else "it does not", result["right"])]
