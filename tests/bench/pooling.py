"""Joins the short studies of one workload into one long study, which fpab can then report on.

fpab narrows an interval by what the hot functions' offsets explain, and needs many layouts for
that. So the widths of short studies would not tell how wide a long one is.
"""

import json
import shutil
from pathlib import Path
from typing import Sequence

from lab import Json


def load(study: Path) -> tuple[Json, list[Json]]:
    (folder,) = (study / "targets").iterdir()
    lines = (folder / "samples.jsonl").read_text().splitlines()
    return json.loads((folder / "target.json").read_text()), [json.loads(line) for line in lines]


def hot_functions(target: Json) -> list[list[tuple[str, str]]]:
    return [[(function["path"], function["address"]) for function in side["hot"]]
            for side in target["workloads"][0]["sides"]]


def pick_digits(offsets: int, ranks: list[int]) -> int:
    return sum((offsets >> 2 * rank & 3) << 2 * place for place, rank in enumerate(ranks))


def pool(studies: Sequence[Path], into: Path) -> None:
    """Writes a study with all samples on drawn layouts. It keeps the hot functions that every
    study has. Each sample counts by the metric that was primary in its own study."""
    loaded = [load(study) for study in studies]
    first = loaded[0][0]
    workload = first["workloads"][0]
    shared = [[function for function in lists[0] if all(function in other for other in lists)]
              for lists in zip(*(hot_functions(target) for target, _ in loaded))]
    pooled: list[Json] = []
    for target, samples in loaded:
        ranks = [[own.index(function) for function in common]
                 for own, common in zip(hot_functions(target), shared)]
        last_layout = max((sample["layout"] for sample in pooled), default=0)
        for sample in (sample for sample in samples if sample["layout"]):
            values = sample["values"]
            pooled.append({**sample, "round": len(pooled), "layout": last_layout + sample["layout"],
                           "values": {**values, workload["primary"]:
                                      values[target["workloads"][0]["primary"]]}})
            if "offsets" in sample:
                pooled[-1]["offsets"] = list(map(pick_digits, sample["offsets"], ranks))
    for side, own, common in zip(workload["sides"], hot_functions(first), shared):
        side["hot"] = [side["hot"][own.index(function)] for function in common]
    workload["first_pairs"] = len(pooled)
    shutil.rmtree(into, ignore_errors=True)
    folder = into / "targets" / first["name"]
    folder.mkdir(parents=True)
    shutil.copy(studies[0] / "study.json", into)
    (folder / "target.json").write_text(json.dumps(first))
    (folder / "samples.jsonl").write_text("".join(json.dumps(each) + "\n" for each in pooled))
