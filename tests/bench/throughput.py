"""How fast do layouts come, and how much of the machine goes to timed runs?"""

import statistics
from typing import Sequence

from estimates import average, divide, ratio_over
from lab import Json, Lab, Row, Tool, cost_of, for_seconds, pinned
from pace import paces_of, per_second
from script import linker_arguments, sides_of

DISTRO = ("lua", "sqlite", "bzip2", "zlib", "cpython", "redis", "xz", "zstd", "pcre2", "openssl",
          "glib", "jq", "ninja")
# The workloads whose links are slow, and for each recipe the time limit of a turn.
LARGE = {"openssl": ["certificates"], "gcc": ["optimise", "debug"]}
LARGE_TURN_S = {"openssl": 12, "gcc": 20}
DISTRO_TURN_S, TURNS = 5, 3
PARTS = {"whole": "the whole command", "late": "the last two thirds of the samples"}
# Commands that end at once, so that making their layouts is most of the work.
IDLE_COMMANDS = {"sqlite": "./speedtest1 --help", "cpython": "./python -V"}


def single_threaded(lab: Lab, recipe: str) -> list[str]:
    return [name for name, workload in lab.workloads(recipe).items()
            if "server" not in workload and workload.get("cpus", 1) == 1]


def run_recipe(lab: Lab, tool: Tool, recipe: str, seconds: float) -> Json:
    """The workloads run in one study, as they do for a user, so they share its links."""
    lab.build(tool, recipe)
    only = [word for name in single_threaded(lab, recipe) for word in ("--only", name)]
    return paces_of(lab.study("run", lab.recipe(recipe), *only, *for_seconds(seconds), tool=tool))


def by_workload(results: dict[str, list[Json]]) -> list[Json]:
    """The turns of all recipes together. Each has a pace for each tool and RECIPE/WORKLOAD."""
    return [{tool: {f"{recipe}/{name}": pace for recipe, own in zip(results, turn)
                    for name, pace in own[tool].items()} for tool in turn[0]}
            for turn in zip(*results.values())]


def rate(turns: Sequence[Json], tool: str, label: str, part: str, key: str) -> float:
    return per_second((turn[tool][label] for turn in turns), part, key)


def layouts_row(name: str, turns: list[Json], labels: list[str], part: str, target: float) -> Row:
    """The median over `labels` of the ratio of the product's layouts a minute to the release's."""
    ratio, text = ratio_over(turns, lambda some: statistics.median(
        divide(*(rate(some, tool, label, part, "layouts") for tool in ("product", "release")))
        for label in labels))
    ours, theirs = (60 * statistics.median(rate(turns, tool, label, part, "layouts")
                                           for label in labels) for tool in ("product", "release"))
    return Row(f"layouts a minute, {name}, over {PARTS[part]}", f"{target} times the release's",
               f"{text}; {ours:.0f}", ratio >= target, f"{theirs:.0f}")


def share_of(turns: list[Json], tool: str, part: str) -> tuple[float, str]:
    shares = {label: rate(turns, tool, label, part, "cpu_s") / 2 for label in turns[0][tool]}
    median, least = statistics.median(shares.values()), min(shares, key=lambda label: shares[label])
    return median, f"{median:.0%} (least: {least}, {shares[least]:.0%})"


def distro(lab: Lab) -> list[Row]:
    recipes = [recipe for recipe in DISTRO if single_threaded(lab, recipe)]
    turns = by_workload(lab.take_turns(
        TURNS, recipes, lambda lab, tool, recipe: run_recipe(lab, tool, recipe, DISTRO_TURN_S)))
    labels = list(turns[0]["product"])
    name, rows = f"median of {len(labels)} workloads", []
    for part, time in PARTS.items():
        share, text = share_of(turns, "product", part)
        rows.append(Row(f"share of both cores in timed runs, {name}, over {time}", "85%", text,
                        share >= 0.85, share_of(turns, "release", part)[1]))
    return rows + [layouts_row(name, turns, labels, part, 2.5) for part in PARTS]


def large_links(lab: Lab) -> list[Row]:
    turns = by_workload(lab.take_turns(TURNS, LARGE, lambda lab, tool, recipe: run_recipe(
        lab, tool, recipe, LARGE_TURN_S[recipe])))
    labels = [f"{recipe}/{name}" for recipe in lab.chosen(LARGE) for name in LARGE[recipe]]
    return [layouts_row(label, turns, [label], part, 8) for label in labels for part in PARTS]


def seconds_between_runs(lab: Lab, tool: Tool, recipe: str, layouts: str) -> float:
    """The wall time of a pair, on one CPU, that is not its runs' CPU time."""
    suite = lab.suite_like(recipe, workloads=[{"name": "idle", "run": IDLE_COMMANDS[recipe],
                                               "check_output": False, "pairs_per_layout": 1}])
    study = lab.study("run", suite, "--layouts", layouts, "--schedule", "sequential",
                      "--pairs", 400, "--time-limit", 4, tool=tool, cpu=lab.cpus[-1])
    late = paces_of(study, drawn=layouts == "auto")["idle"]["late"]
    return divide(late["seconds"] - late["cpu_s"], late["pairs"])


def time_one_layout(lab: Lab, tool: Tool, recipe: str) -> Json:
    lab.build(tool, recipe)
    tree = sides_of(lab, recipe)[0]
    link = [*pinned(lab.cpus[-1]), "ld", *linker_arguments(recipe, tree), "-o", "linked"]
    linker_s = statistics.median(cost_of(*link, cwd=tree)["seconds"] for _ in range(5))
    drawn_s, default_s = (seconds_between_runs(lab, tool, recipe, mode) for mode in ("auto", "off"))
    return {"layout_s": (drawn_s - default_s) / 2, "linker_s": linker_s,
            "mb": (tree / "linked").stat().st_size / 1e6}


def against_linker(turns: list[Json], tool: str) -> tuple[float, str]:
    ratio, text = ratio_over(turns, lambda some: divide(average(some, tool, "linker_s"),
                                                        average(some, tool, "layout_s")))
    return ratio, f"{text}; {1e3 * average(turns, tool, 'layout_s'):.1f} ms"


def one_layout(lab: Lab) -> list[Row]:
    rows = []
    for recipe, turns in lab.take_turns(4, IDLE_COMMANDS, time_one_layout).items():
        ratio, text = against_linker(turns, "product")
        mb, linker_s = (average(turns, "product", key) for key in ("mb", "linker_s"))
        rows.append(Row(f"one layout of {recipe} ({mb:.1f} MB), sooner than the linker's "
                        f"{1e3 * linker_s:.0f} ms",
                        "50 times", text, ratio >= 50, against_linker(turns, "release")[1]))
    return rows
