"""How much sooner than the release does the product have its answer?"""

import json
import statistics
from collections import Counter

from lab import ROOT, Json, Lab, Row, Study, half_width, run

DISTRO = ("lua", "sqlite", "bzip2", "zlib", "cpython", "redis", "xz", "zstd", "pcre2", "openssl", "glib", "jq", "ninja")
WAYS = {"release": (), "one lane": (), "two lanes": ("--lanes", 2)}
PRECISION = 0.25
LIMIT_S = 20
XZ_THREADS = """\
      - name: threads
        setup: head -c 1000000 corpus >part
        run: src/xz/xz -6 -T2 --block-size=250KiB
        stdin: part
        cpus: 2
"""


def seconds_to_precision(study: Study, result: Json) -> float:
    """What comes before the first drawn layout is spent once, and the rest grows with the square of the width."""
    own = [sample for sample in study.samples if sample["workload"] == result["workload"]]
    fixed_s = float(max(sample["spent_ms"] for sample in own if not sample["layout"])) / 1e3
    return fixed_s + (float(own[-1]["spent_ms"]) / 1e3 - fixed_s) * max(1, (half_width(result) / PRECISION) ** 2)


def one_way(lab: Lab, recipe: str, way: str) -> Json:
    suite = ROOT / f"suites/{recipe}.yaml"
    only: tuple[str, ...] = ()
    if recipe == "xz-threads":
        suite, only = lab.folder / "xz.yaml", ("--only", "threads")
        suite.write_text((ROOT / "suites/xz.yaml").read_text() + XZ_THREADS)
    study = lab.study("run", suite, *only, "--precision", PRECISION, "--time-limit", LIMIT_S * lab.scale, *WAYS[way],
                      cpus="", released=way == "release", name=f"{recipe}-{way.replace(' ', '-')}")
    return {f"{c['target']}/{c['workload']}": {**c, "seconds": seconds_to_precision(study, c)} for c in study.primaries}


def times_sooner(results: dict[str, Json], way: str, labels: list[str]) -> float:
    return float(sum(results["release"][label]["seconds"] for label in labels) / sum(results[way][label]["seconds"] for label in labels))


def total(results: Json, labels: list[str]) -> str:
    return f"{sum(results[label]['seconds'] for label in labels):,.0f} s"


def against_release(lab: Lab) -> list[Row]:
    """Each recipe of `distro` with `--precision 0.25 --time-limit 20`, by release 0.1.0, in one lane and in
    two, in turn. All three get today's recipes. A workload's time includes its pilot, the default link and its
    share of relinks and of copying for lanes. Where the limit came first, the part after the default link is
    projected from the width, which makes one workload's ratio uncertain by about a third. "Lockstep
    workloads" are those that the release measured so. `xz -T2` packs 1 MB in four blocks."""
    results: dict[str, Json] = {way: {} for way in WAYS}
    for number, recipe in enumerate((*DISTRO, "xz-threads")):
        ways = [way for way in WAYS if way != "two lanes" or recipe not in ("redis", "xz-threads")]
        for way in ways[::1 if number % 2 else -1]:
            results[way] |= lab.once(f"sooner-{recipe}-{way.replace(' ', '-')}", one_way, recipe, way)
    # On two CPUs, a server has room for one lane only.
    results["two lanes"] = results["one lane"] | results["two lanes"]
    distro = [label for label in results["release"] if label != "xz/threads"]
    lockstep = [label for label in distro if results["release"][label]["schedule"] == "lockstep"]
    rows = []
    for way, target in (("one lane", 2), ("two lanes", 3.5)):
        ratios = {label: times_sooner(results, way, [label]) for label in lockstep}
        median, slower = statistics.median(ratios.values()), {label: ratio for label, ratio in ratios.items() if ratio < 1}
        ours, theirs = (statistics.median(results[w][label]["seconds"] for label in lockstep) for w in (way, "release"))
        rows.append(Row(f"sooner to ±0.25, median of {len(lockstep)} lockstep workloads, {way}", f"{target} times",
                        f"{median:.2f} times (median {ours:.0f} s)", median >= target, f"{theirs:.0f} s"))
        rows.append(Row(f"those that are slower, {way}", "none",
                        ", ".join(f"{label} {ratio:.2f}" for label, ratio in slower.items()) or "none", not slower))
    for name, labels, way, target in (("Redis", [label for label in distro if label.startswith("redis/")], "one lane", 30),
                                      ("`xz -T2`", ["xz/threads"], "one lane", 10),
                                      ("all of `distro`, one lane", distro, "one lane", 10),
                                      ("all of `distro`, two lanes", distro, "two lanes", 10)):
        ratio = times_sooner(results, way, labels)
        rows.append(Row(f"sooner to ±0.25, {name}", f"{target} times", f"{ratio:.1f} times ({total(results[way], labels)})",
                        ratio >= target, total(results["release"], labels)))
    return rows


def decide_distro(lab: Lab) -> Json:
    lab.study("run", ROOT / "suites/distro.yaml", "--pairs", 1, "--schedule", "sequential", "--layouts", "off", cpus="")
    study = lab.study("run", ROOT / "suites/distro.yaml", "--until-decided", "--lanes", "auto", cpus="", name="decided")
    decisions = json.loads(run(lab.fpab, "decide", lab.folder / "decided", "--format", "json").stdout)["decisions"]
    return {"seconds": study.elapsed_s, "decisions": [d["decision"] for d in decisions]}


def until_decided(lab: Lab) -> list[Row]:
    """The whole wall time of `fpab run distro --until-decided --lanes auto`, after a run that fills the cache."""
    result = lab.once("decided", decide_distro)
    kinds: Counter[str] = Counter(result["decisions"])
    tally = ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items()))
    return [Row("`distro` until decided", "every package, in 20 minutes", f"{tally}, in {result['seconds'] / 60:.1f} minutes",
                "undecided" not in result["decisions"] and result["seconds"] <= 1200)]
