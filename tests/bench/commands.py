"""How long does a user wait: for a long command, after a commit, and with an empty cache?"""

import shutil
import statistics
import time
from dataclasses import replace
from pathlib import Path

from estimates import average, half_width, show, sooner_than_release
from lab import ONLY_BUILD, Json, Lab, Row, Tool, cost_of, git, is_valid, run

LONG_S = 10
BZIP2 = ("bzip2", "-9", "-c", "corpus")
# Each project, and a file by which its source is known in the release's cache.
PROJECTS = {"lua": "src/lua.c", "redis": "src/redis-cli.c"}
MAWK = ("mawk", "{ n[$1 % 999]++ } END { print n[1] }", "numbers")


def folder_with(lab: Lab, name: str, content: bytes) -> Path:
    """A folder to run a command in, with one input file."""
    folder = lab.folder / "input"
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    return folder


def folder_with_corpus(lab: Lab, size: int) -> Path:
    """The corpus is the release's source code, over and over. That is longer than bzip2's block."""
    text = b"".join(path.read_bytes() for path in sorted(lab.suites.parent.rglob("*.[ch]")))
    return folder_with(lab, "corpus", (text * (size // len(text) + 1))[:size])


def build_bzip2_package(lab: Lab, tool: Tool) -> None:
    lab.study("measure", *ONLY_BUILD, "--", *BZIP2, tool=tool, name="build",
              cwd=folder_with_corpus(lab, 3_000_000))


def size_corpus(lab: Lab) -> Json:
    trial = 10_000_000
    trial_s = cost_of(*BZIP2, cwd=folder_with_corpus(lab, trial))["cpu_s"]
    return {"bytes": round(trial * LONG_S * lab.scale / trial_s)}


def measure_long(lab: Lab, tool: Tool, size: int) -> Json:
    build_bzip2_package(lab, tool)
    folder = folder_with_corpus(lab, size)
    study = lab.study("measure", "--precision", 1, "--", *BZIP2, tool=tool, name=tool.name,
                      cwd=folder, may_fail=True)
    shutil.rmtree(folder)
    if not is_valid(study.report):
        return {"seconds": study.elapsed_s, "result": None}
    return {"seconds": study.elapsed_s, "result": study.result, "first_s": study.progress[0][0],
            "run_s": statistics.median(s["values"]["cpu_time"][0] for s in study.samples) / 1e9}


def outcome(long: Json) -> str:
    if not long["result"]:
        return f"no valid result after {long['seconds']:.0f} s"
    return (f"{show(long['result'])} after {long['seconds']:.0f} s; pairs: {long['result']['n']}, "
            f"the first after {long['first_s']:.0f} s; a run takes {long['run_s']:.1f} s")


def long_command(lab: Lab) -> list[Row]:
    size = lab.once("size", size_corpus)["bytes"]
    ours, theirs = (lab.once(tool.name, measure_long, tool, size) for tool in lab.tools)
    met = bool(ours["result"]) and half_width(ours["result"]) <= 1 and ours["seconds"] <= 360
    return [Row(f"`fpab measure` on a command of {LONG_S * lab.scale:g} s, builds cached",
                "±1 point within 360 s", outcome(ours), met, outcome(theirs))]


def make_repository(lab: Lab, recipe: str) -> Json:
    """Commits the recipe's source, and chooses the file to change: the one of median size."""
    lab.build(lab.release, recipe)
    marker = next(lab.release.cache.glob(f"fpab/sources/*/{PROJECTS[recipe]}"))
    repository = lab.folder / recipe
    shutil.rmtree(repository, ignore_errors=True)
    shutil.copytree(marker.parents[1], repository, symlinks=True)
    for words in (("init", "-q"), ("add", "--force", "."), ("commit", "-qm", "Import")):
        git(repository, *words)
    files = sorted(repository.glob("src/*.c"), key=lambda path: (path.stat().st_size, path))
    return {"file": str(files[len(files) // 2].relative_to(repository))}


def rebuild(lab: Lab, tool: Tool, recipe: str) -> Json:
    """Each tool has a clone of its own, so that it has built the commit before the new one."""
    file = lab.once(recipe, make_repository, recipe)["file"]
    clone = lab.folder / f"{recipe}-{tool.name}"
    if not clone.exists():
        git(lab.folder, "clone", "-q", recipe, clone.name)
    tool = replace(tool, cache=lab.folder / f"cache-{tool.name}")
    command = (lab.suite_like(recipe, source={"git": str(clone)}), *lab.only_build(recipe))
    lab.study("run", *command, tool=tool)
    with (clone / file).open("a") as source:
        source.write(f"\nlong added_{time.time_ns()}(long x) {{ return x + 1; }}\n")
    git(clone, "commit", "-qam", "Add a function")
    changed, again = (lab.study("run", *command, tool=tool) for _ in range(2))
    return {"file": file, "seconds": changed.elapsed_s - again.elapsed_s}


def after_commit(lab: Lab) -> list[Row]:
    rows = []
    for recipe, turns in lab.take_turns(3, PROJECTS, rebuild).items():
        ratio, text = sooner_than_release(turns, "seconds")
        rows.append(Row(f"both builds of {recipe} after a commit to {turns[0]['product']['file']}",
                        "5 times sooner", f"{text}; {average(turns, 'product', 'seconds'):.1f} s",
                        ratio >= 5, f"{average(turns, 'release', 'seconds'):.1f} s"))
    for tool in lab.tools:
        lab.with_empty_cache(tool)
    return rows


def measure_cold(lab: Lab, tool: Tool, _: str) -> Json:
    folder = folder_with(lab, "numbers", run("seq", 1_000_000).stdout.encode())
    cold = lab.with_empty_cache(tool)
    study = lab.study("measure", "--", *MAWK, tool=cold, cwd=folder)
    size = int(run("du", "--summarize", "--block-size=1", cold.cache).stdout.split()[0])
    lab.with_empty_cache(tool)
    return {"seconds": study.elapsed_s, "first_s": study.progress[0][0], "mb": size / 1e6}


def cold_cache(lab: Lab) -> list[Row]:
    rows = []
    for package, turns in lab.take_turns(3, ["mawk"], measure_cold).items():
        ratio, text = sooner_than_release(turns, "seconds")
        ours, theirs = (f"{average(turns, tool.name, 'seconds'):.0f} s, the first pair after "
                        f"{average(turns, tool.name, 'first_s'):.0f} s" for tool in lab.tools)
        our_mb, their_mb = (average(turns, tool.name, "mb") for tool in lab.tools)
        rows += [Row(f"`fpab measure` on {package}, from an empty cache", "1.5 times sooner",
                     f"{text}; {ours}", ratio >= 1.5, theirs),
                 Row("the cache afterwards", "half the size", f"{our_mb / their_mb:.0%}; "
                     f"{our_mb:.0f} MB", our_mb <= their_mb / 2, f"{their_mb:.0f} MB")]
    return rows
