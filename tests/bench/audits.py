"""Is an audit right, is it fast, and does a rebuild gain what it predicts?"""

import collections
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import corpus
from lab import ROOT, Json, Lab, Row, run

RIGHT = {"omit": "no", "fp": "yes"}
# The audit must not accuse these, so `unknown` is their right class.
EXCUSED = ("too-few-functions", "assembly")


def classes(fpab: str, folder: Path) -> Json:
    """For each toolchain: its packages, and each file's outcome."""
    found: Json = {}
    for toolchain in ("gcc", "clang", "aarch64"):
        packages, outcomes = set(), collections.defaultdict(list)
        for build in sorted(folder.glob(f"{toolchain}/*/*/")):
            audit = json.loads(run(fpab, "audit", build, "--format", "json").stdout) if build.name in RIGHT else {"packages": []}
            for file in (file for package in audit["packages"] for file in package["files"]):
                packages.add(build.parent.name)
                outcome = ("right" if file["frames"] == RIGHT[build.name] else "tiny" if file["unknown_code"] in EXCUSED
                           else "unknown" if file["frames"] == "unknown" else "wrong")
                outcomes[outcome].append(f"{build.parent.name} {build.name} {Path(file['path']).name}: {file['unknown_code'] or file['frames']}")
        found[toolchain] = {"packages": sorted(packages), "outcomes": outcomes}
    return found


def filled_corpus(lab: Lab) -> Path:
    folder = lab.shared / "corpus"
    corpus.fill(lab.fpab, folder, os.environ.get("CORPUS", "").split() or corpus.PACKAGES)
    return folder


def catalogue_classes(lab: Lab) -> Json:
    return classes(lab.fpab, filled_corpus(lab))


def right_classes(lab: Lab) -> list[Row]:
    """The catalogue's packages in C and C++ are built as `omit` and as `fp`, and stripped. A file's class is right if it is
    `no` for the first and `yes` for the second. Files that are `unknown` as tiny or as assembly are counted apart."""
    rows = []
    for toolchain, found in lab.once("classes", catalogue_classes).items():
        count = {name: len(found["outcomes"].get(name, [])) for name in ("right", "wrong", "unknown", "tiny")}
        judged = count["right"] + count["wrong"] + count["unknown"]
        rows.append(Row(f"right class, {toolchain}, {len(found['packages'])} packages", "99%",
                        f"{100 * count['right'] / judged:.1f}% of {judged} files ({count['wrong']} wrong, {count['unknown']} unknown), "
                        f"beside {count['tiny']} tiny", count["right"] >= 0.99 * judged))
    return rows


def memory_of_tree(root: int) -> int:
    try:
        children = Path(f"/proc/{root}/task/{root}/children").read_text().split()
        pages = int(Path(f"/proc/{root}/statm").read_text().split()[1])
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGESIZE") + sum(memory_of_tree(int(child)) for child in children)


def installed_cost(lab: Lab) -> Json:
    output, runs, peak = lab.folder / "installed.json", [], 0
    for _ in range(4):
        start = time.monotonic()
        with output.open("w") as file, subprocess.Popen([lab.fpab, "audit", "--format", "json"], stdout=file) as audit:
            while audit.poll() is None:
                peak = max(peak, memory_of_tree(audit.pid))
                time.sleep(0.02)
        runs.append(time.monotonic() - start)
    return {"seconds": sorted(runs[1:])[1], "mb": peak / 1e6, "elf_mb": json.loads(output.read_text())["bytes"] / 1e6}


def installed_speed(lab: Lab) -> list[Row]:
    """`fpab audit` of all that is installed, on two CPUs: the median of three runs after one that fills the page cache.
    Memory is the peak of all its processes together, with the pages of mapped files."""
    cost = lab.once("installed", installed_cost)
    speed = cost["elf_mb"] / cost["seconds"]
    return [Row("audit of an installation", "200 MB of ELF a second, in under 300 MB",
                f"{cost['elf_mb']:.0f} MB in {cost['seconds']:.1f} s: {speed:.0f} MB a second, in {cost['mb']:.0f} MB", speed >= 200 and cost["mb"] < 300)]


def catalogue_commands() -> dict[str, dict[str, str]]:
    """The workloads that need no server, and whose keys are a line each."""
    entries = re.split(r"  - package: ", (ROOT / "suites/catalogue.yaml").read_text())[1:]
    keys = {entry.split()[0]: dict(re.findall(r"^ {8}(\w+): (.*)", entry, re.M)) for entry in entries}
    return {name: found for name, found in keys.items() if "server" not in found and "|" not in found.values()}


def audit_build(fpab: str, debs: Path, work: Path, keys: dict[str, str]) -> Json:
    """The share that is whole now, and the one predicted for a rebuild of the files in these packages."""
    tree = work / debs.name
    for deb in debs.glob("*.deb"):
        run("dpkg-deb", "--extract", deb, tree)
    own = [file["path"] for package in json.loads(run(fpab, "audit", tree, "--format", "json").stdout)["packages"] for file in package["files"]]
    script = (f"export SUITE={ROOT}/suites PATH={tree}/usr/bin:{tree}/bin:$PATH LD_LIBRARY_PATH=$(echo {tree}/usr/lib/*-linux-gnu):$(echo {tree}/lib/*-linux-gnu)\n"
              f"cd {work}\n")
    once = f"{{ {keys['run']}\n}} <{keys.get('stdin', '/dev/null')}"
    if subprocess.run(["sh", "-c", f"{script}({keys.get('setup', ':')}\n) && {once}"], capture_output=True, check=False).returncode != int(keys.get("status", 0)):
        return {}
    audit = json.loads(run(fpab, "audit", "--command", f"{script}while :; do {once}; done", "--time-limit", 5, "--rebuild", ",".join(own), "--format", "json").stdout)
    now = next(unwinder["whole_pct"] for unwinder in audit["unwinders"] if unwinder["name"] == "fp")
    steps = [step["whole_pct"] for step in audit["rebuilds"] if step["source"] in own]
    return {"now": now, "predicted": steps[-1], "unsure": audit["unsure_pct"]} if steps else {}


def predictions(fpab: str, folder: Path) -> Json:
    found = {}
    for package, keys in catalogue_commands().items():
        builds = [folder / "gcc" / package / variant for variant in RIGHT]
        if all(build.exists() for build in builds):
            with tempfile.TemporaryDirectory() as work:
                before, after = (audit_build(fpab, build, Path(work), keys) for build in builds)
            found[package] = {**before, "measured": after["now"]} if before and after else None
    return found


def catalogue_predictions(lab: Lab) -> Json:
    return predictions(lab.fpab, filled_corpus(lab))


def predicted_gains(lab: Lab) -> list[Row]:
    """Each of those packages' workloads is audited for 5 s on its `omit` build by GCC, with `--rebuild` naming its files, and then on its
    `fp` build. The system's libraries stay as they are. A workload whose other programs are not installed is left out."""
    errors: dict[str, float] = {name: abs(case["predicted"] - case["measured"]) for name, case in lab.once("predictions", catalogue_predictions).items() if case}
    worst = max(errors, key=lambda name: errors[name])
    return [Row("predicted share of whole stacks", "within 3 points of the measured one",
                f"{sum(error <= 3 for error in errors.values())} of {len(errors)} packages; median {statistics.median(errors.values()):.1f}, "
                f"worst {errors[worst]:.1f} ({worst})", errors[worst] <= 3)]
