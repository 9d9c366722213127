"""What each way to walk a stack gives and costs, and whom to rebuild first."""

import json
from typing import NamedTuple

from plan import AUDIT

from .cells import Row, full, listed, samples, table
from .studies import RESULTS, Json, Studies

STUDY = "unwinders/distro"
FIRST_TO_REBUILD = 8


class Way(NamedTuple):
    name: str
    variant: str
    unwinder: str
    copies_stack: bool


WAYS = (Way("frame pointers, if omitted", "omit", "fp", False), Way("frame pointers", "fp", "fp", False),
        Way("SFrame", "omit+sframe", "sframe", True), Way("DWARF", "omit", "dwarf", True))


def side(profile: Json, variant: str) -> Json:
    return next(each for each in profile["variants"] if each["variant"] == variant)


def walk(profile: Json, way: Way) -> Json:
    return next(each for each in side(profile, way.variant)["unwinders"] if each["name"] == way.unwinder)


def share(studies: Studies, way: Way, kind: str, target: str | None = None) -> str:
    return f"{studies.profile_mean(STUDY, lambda profile: walk(profile, way)[kind]['pct'], target):.0f}"


def unwinders(studies: Studies) -> str:
    def row(way: Way) -> Row:
        def sampling(profile: Json) -> Json:
            return next(each for each in profile["sampling"] if bool(each["stack_bytes"]) == way.copies_stack)
        run_time = studies.mean(STUDY, None, way.variant)
        walk_us = f"{studies.profile_mean(STUDY, lambda profile: walk(profile, way)['unwind_us']):.0f} µs" if way.copies_stack else "in the kernel"
        return [way.name, f"{share(studies, way, 'whole')}%", f"{share(studies, way, 'exact')}%", full(run_time) if run_time else "none",
                f"{studies.profile_mean(STUDY, lambda profile: sampling(profile)['bytes_per_sample']):,.0f} B", walk_us,
                f"{studies.profile_mean(STUDY, lambda profile: sampling(profile)['slowdown']['pct']):+.1f}%"]
    return table("walked by | whole | exact | cost, always | a sample | its walk | cost, while sampled", list(map(row, WAYS)))


def whole_stacks(studies: Studies) -> str:
    return table(" | ".join(["samples", *(way.name for way in WAYS)]), [
        [samples(STUDY, target), *(share(studies, way, "whole", target) for way in WAYS)] for target in studies.report(STUDY)["plan"]["targets"]])


def rebuild_first(studies: Studies) -> str:
    packages = json.loads((RESULTS / AUDIT).read_text())["packages"]
    sources = list(dict.fromkeys(package["source"] for package in packages))

    def having(key: str) -> int:
        return sum(package[key] == "yes" for package in packages)

    return (f"Of the {len(packages)} packages with code in a [standard installation]({AUDIT}) of Debian 13, frame pointers are in {having('frames')}, "
            f"SFrame in {having('sframe')} and DWARF's tables in {having('unwind_tables')}. "
            f"**Rebuild these first**, by how many functions break a stack and how many files load them: {listed(sources[:FIRST_TO_REBUILD])}.")
