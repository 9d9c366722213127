"""Where a command's wall time went: how many samples each workload got, and how fast they came.

A pace has the wall time `seconds`, and the `pairs`, `layouts` and `cpu_s` of the samples in it. It
has them twice: for the `whole` command, and for its `late` part, in which the last two thirds of
the samples were stored. All that is spent only once is over by then.
"""

from typing import Iterable, Sequence

from estimates import divide
from lab import Json, Study


def tally(seconds: float, samples: list[Json]) -> Json:
    return {"seconds": seconds, "pairs": len(samples),
            "layouts": len({sample["layout"] for sample in samples}),
            "cpu_s": sum(sum(sample["values"]["cpu_time"]) for sample in samples) / 1e9}


def paces_of(study: Study, drawn: bool = True) -> Json:
    """The pace of each workload of a study of one target. It counts the samples on drawn layouts,
    or else those on the default link. The wall time is observed from outside. The study's own
    `spent_ms` only divides it among the workloads, so that each pays its share of the links."""
    counted: dict[str, list[Json]] = {sample["workload"]: [] for sample in study.samples}
    for sample in study.samples:
        if bool(sample["layout"]) == drawn:
            counted[sample["workload"]].append(sample)
    spent_ms = dict.fromkeys(counted, 0)
    late_ms = dict.fromkeys(counted, 0)
    late_s = 0.0
    late_after: dict[str, int] = {}  # the round after which a workload's samples are late
    for (then, first), (now, end) in zip([(0.0, 0), *study.progress], study.progress):
        latest = {sample["workload"]: sample for sample in study.samples[first:end]}
        grown = {name: sample["spent_ms"] - spent_ms[name] or 1 for name, sample in latest.items()}
        for name, sample in latest.items():
            own = counted[name]
            if name in late_after:
                late_ms[name] += grown[name]
                late_s += (now - then) * grown[name] / sum(grown.values())
            elif own and sample["round"] >= own[(len(own) - 1) // 3]["round"]:
                late_after[name] = sample["round"]
            spent_ms[name] = sample["spent_ms"]
    return {name: {
        "whole": tally(study.elapsed_s * spent_ms[name] / sum(spent_ms.values()), own),
        "late": tally(late_s * late_ms[name] / (sum(late_ms.values()) or 1),
                      [each for each in own if each["round"] > late_after[name]]),
    } for name, own in counted.items()}


def per_second(paces: Iterable[Json], part: str, key: str) -> float:
    parts = [pace[part] for pace in paces]
    seconds = sum(each["seconds"] for each in parts)
    return float(sum(each[key] for each in parts) / seconds) if seconds else 0


def layout_seconds(paces: Sequence[Json]) -> float:
    """The wall time that one more layout takes, with its runs."""
    return divide(1, per_second(paces, "late", "layouts"))


def fixed_seconds(paces: Sequence[Json]) -> float:
    """What a command takes beyond its layouts."""
    each_s = layout_seconds(paces)
    rest = sum(pace["whole"]["seconds"] - pace["whole"]["layouts"] * each_s for pace in paces)
    return float(max(0, rest / len(paces)))
