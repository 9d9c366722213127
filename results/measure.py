"""The plan of the published studies, and what carries it out.

Without a name it adds a sitting of `distro` on this machine. With names it replaces those studies. Each is
measured in a work folder, where it resumes after an interruption, and is then moved beside this file
whatever it shows.
"""

import argparse
import json
import re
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
    "control": Study("quick --variants omit,omit --time-limit 50 --seed 3"),
    "gcc": Study("gcc --time-limit 100 --seed 4", (BRIEF,)),
    "qemu": Study("qemu --time-limit 30 --seed 5", (BRIEF,)),
    "stacks": Study("glibc --variants omit,fp-package,fp --time-limit 35 --seed 6", (BRIEF,)),
    "pgo": Study("lua sqlite redis --variants omit,fp,omit+pgo,fp+pgo --time-limit 35 --seed 7"),
}
# Each sitting draws a seed of its own.
SITTING = Study("distro --time-limit 30", ("--only lua,cpython --time-limit 16 --instructions on", BRIEF))


def call(*command: str | Path) -> None:
    """A target that failed (status 3) is a result too."""
    status = subprocess.run(command, check=False).returncode
    if status not in (0, 3):
        raise SystemExit(f"{command[1]} ended with status {status}. Repeat the command to go on, or remove its work folder to start anew.")


def measure(fpab: Path, folder: Path, study: Study) -> None:
    measured = folder.with_suffix(".measured")
    started = (folder / "study.json").exists()
    if not (started and measured.exists()):
        measured.unlink(missing_ok=True)
        call(fpab, "run", *study.run.split(), "--precision", "0.3", "-o", folder, *(["--resume"] if started else []))
        measured.touch()
    for options in study.profiles:
        call(fpab, "profile", folder, *options.split())


def publish(folder: Path, place: Path) -> None:
    shutil.rmtree(folder / "flames", ignore_errors=True)
    shutil.rmtree(place, ignore_errors=True)
    shutil.move(folder, place)


def sitting_name(folder: Path) -> str:
    """As in 2026-01-31-0900-family-25-model-1."""
    header = json.loads((folder / "study.json").read_text())
    numbers = re.search(r"\b(family|implementer) .*", header["machine"]["cpu_model"] or "")
    when = header["started"][:16].replace("T", " ").replace(":", "")
    return re.sub(r"\W+", "-", f"{when} {numbers[0] if numbers else 'model unknown'}")


def add_sitting(fpab: Path, work: Path) -> None:
    """Stacks do not depend on the processor, so one sitting's profiles serve all."""
    profiled = any(HERE.glob("distro/*/targets/*/profile-*.json"))
    measure(fpab, work / "distro", Study(SITTING.run) if profiled else SITTING)
    publish(work / "distro", HERE / "distro" / sitting_name(work / "distro"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fpab", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", action="append", choices=PLAN)
    args = parser.parse_args()
    for name in args.only or ():
        measure(args.fpab.resolve(), args.work / name, PLAN[name])
        publish(args.work / name, HERE / name)
    if not args.only:
        add_sitting(args.fpab.resolve(), args.work)


if __name__ == "__main__":
    main()
