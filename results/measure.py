"""The plan of the published studies, and what carries it out.

Each study is measured in a work folder, where it resumes after an interruption, and is then copied
beside this file whatever it shows. Remove the work folder to measure anew.
"""

import argparse
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
BRIEF = "--time-limit 6 --instructions off"


class Study(NamedTuple):
    run: str
    profiles: tuple[str, ...] = ()


# A package's mean is at least as precise as its workloads, so each of those aims at 0.3 points.
PLAN = {
    "distro": Study("distro --time-limit 50 --seed 1", ("--only lua,cpython --time-limit 16 --instructions on", BRIEF)),
    "repeat": Study("quick --time-limit 50 --seed 2"),
    "control": Study("quick --variants omit,omit --time-limit 50 --seed 3"),
    "gcc": Study("gcc --time-limit 100 --seed 4", (BRIEF,)),
    "qemu": Study("qemu --time-limit 30 --seed 5", (BRIEF,)),
    "stacks": Study("glibc --variants omit,fp-package,fp --time-limit 35 --seed 6", (BRIEF,)),
    "pgo": Study("lua sqlite redis --variants omit,fp,omit+pgo,fp+pgo --time-limit 35 --seed 7"),
}


def call(*command: str | Path) -> None:
    """A target that failed (status 3) is a result too."""
    status = subprocess.run(command, check=False).returncode
    if status not in (0, 3):
        raise SystemExit(f"{command[1]} ended with status {status}")


def measure(fpab: Path, work: Path, name: str) -> None:
    folder, done = work / name, work / f"{name}.done"
    if not done.exists():
        resume = ["--resume"] if (folder / "study.json").exists() else []
        call(fpab, "run", *PLAN[name].run.split(), "--precision", "0.3", "-o", folder, *resume)
        for options in PLAN[name].profiles:
            call(fpab, "profile", folder, *options.split())
        done.touch()
    shutil.rmtree(HERE / name, ignore_errors=True)
    shutil.copytree(folder, HERE / name, ignore=shutil.ignore_patterns("flames"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fpab", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", action="append", choices=PLAN)
    args = parser.parse_args()
    for name in args.only or PLAN:
        measure(args.fpab.resolve(), args.work, name)


if __name__ == "__main__":
    main()
