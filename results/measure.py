"""Carries out the plan.

Without a name it adds a sitting of `distro` on this machine. With names it measures the pieces that results/ lacks of those
folders. Each is measured in a work folder, where it resumes after an interruption, and is then moved into results/.
"""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from plan import AUDIT, AUDITED_PACKAGES, AUDITED_RELEASE, EVERY_RUN, PIECES, SITTING, Piece

HERE = Path(__file__).resolve().parent


def call(*command: str | Path) -> None:
    """A target that failed (status 3) is a result too."""
    status = subprocess.run(command, check=False).returncode
    if status not in (0, 3):
        raise SystemExit(f"{command[1]} ended with status {status}. Repeat the command to go on, or remove its work folder to start anew.")


def measure(fpab: Path, folder: Path, piece: Piece, like: Path | None = None) -> None:
    """It takes the versions of its sources from the studies in `like`, since a result of a later version is no replicate."""
    measured = folder.with_suffix(".measured")
    started = (folder / "study.json").exists()
    if not (started and measured.exists()):
        measured.unlink(missing_ok=True)
        command = ["replicate", str(like)] if like and like.exists() else ["run"]
        call(fpab, *command, *piece.run.split(), *EVERY_RUN.split(), "-o", folder, *(["--resume"] if started else []))
        measured.touch()
    if piece.profile:
        call(fpab, "profile", folder, *piece.profile.split())


def publish(folder: Path, place: Path) -> None:
    shutil.rmtree(folder / "flames", ignore_errors=True)
    place.parent.mkdir(exist_ok=True)
    shutil.move(folder, place)


def audit(fpab: Path, place: Path) -> None:
    with tempfile.TemporaryDirectory() as packages:
        subprocess.run(["mmdebstrap", "--mode=chrootless", "--variant=extract", "--format=null", f"--include={AUDITED_PACKAGES}",
                        f"--extract-hook=cp \"$1\"/var/cache/apt/archives/*.deb {packages}", AUDITED_RELEASE], check=True, stdin=subprocess.DEVNULL)
        found = subprocess.run([fpab, "audit", ".", "--format", "json"], cwd=packages, check=True, stdout=subprocess.PIPE).stdout
    place.parent.mkdir(exist_ok=True)
    place.write_bytes(found)


def sitting_name(folder: Path) -> str:
    """As in 2026-01-31-0900-family-25-model-1."""
    header = json.loads((folder / "study.json").read_text())
    numbers = re.search(r"\b(family|implementer) .*", header["machine"]["cpu_model"] or "")
    when = header["started"][:16].replace("T", " ").replace(":", "")
    return re.sub(r"\W+", "-", f"{when} {numbers[0] if numbers else 'model unknown'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fpab", type=Path)
    parser.add_argument("work", type=Path)
    names = [*PIECES, AUDIT]
    parser.add_argument("--only", action="append", default=[], choices=sorted({*names, *(name.split("/")[0] for name in names)}))
    args = parser.parse_args()
    for wanted in args.only:
        for name in (name for name in names if wanted in (name, name.split("/")[0])):
            if (HERE / name).exists():
                print(f"results/{name} is there; remove it to measure it anew")
            elif name == AUDIT:
                audit(args.fpab.resolve(), HERE / name)
            else:
                measure(args.fpab.resolve(), args.work / name, PIECES[name])
                publish(args.work / name, HERE / name)
    if not args.only:
        measure(args.fpab.resolve(), args.work / "distro", SITTING, HERE / "distro")
        publish(args.work / "distro", HERE / "distro" / sitting_name(args.work / "distro"))


if __name__ == "__main__":
    main()
