"""Does the product find what is there, and nothing else?"""

import math
import shutil
import statistics

from lab import RECIPES, ROOT, Json, Lab, Row, Study, covers, show
from scipy import stats  # type: ignore

UNTIL_TIME_IS_UP = ("--precision", "0.001", "--time-limit")
RUN_S = 0.1
A_A_WORKLOADS = [("lua", "calls"), ("lua", "allocation"), ("sqlite", "speedtest1"), ("bzip2", "decompress"), ("redis", "cache")]
SERVER_SUITE = """\
variants:
  more: {{env: {{STEPS: "{more:012.0f}"}}}}
targets:
  - name: planted
    source: {{path: planted}}
    build: |
      $CC -D_GNU_SOURCE -I. -pthread -o planted tests/bench/planted.c harness/exec/spin.c
      echo ${{STEPS:-{steps:012.0f}}} >steps
    workloads: [{{name: server, server: ./planted serve $SOCKET, run: ./planted ask $SOCKET, metric: cpu_time}}]
"""


def one_a_a(lab: Lab, number: int) -> Json:
    recipe, workload = A_A_WORKLOADS[number % len(A_A_WORKLOADS)]
    return lab.study("run", RECIPES[recipe], "--only", workload, "--variants", "omit,omit", "--lanes", "auto",
                     "--until-decided" if number % 2 else "--precision-of=packages", "--time-limit", 6, "--seed", 1000 + number, cpus="").result


def false_alarms(lab: Lab) -> list[Row]:
    """Two builds of `omit`, each with its own layouts, with `--lanes auto` and a limit of 6 s: half
    `--until-decided`, and half `--precision-of packages`. Lua's two workloads, SQLite, bzip2's decompression
    and Redis's cache take turns. A hundred studies tell the coverage only to within four points."""
    results = [lab.once(f"a-a-{number}", one_a_a, number) for number in lab.repeats(100)]
    bounded = [r for r in results if r["low_pct"] is not None]
    alarms = sum(not covers(r, 0) for r in bounded)
    adjusted = sum(r["low_pct"] != r["unadjusted"]["low_pct"] for r in bounded)
    coverage = 100 * (1 - alarms / len(bounded))
    return [Row("intervals that exclude zero in real A/A studies", "at most 9 of 100",
                f"{alarms} of {len(bounded)} (median {statistics.median(r['n'] for r in results):.0f} pairs; "
                f"{sum(r['lanes'] > 1 for r in bounded)} in lanes, {adjusted} adjusted for offsets)", alarms <= 0.09 * len(bounded)),
            Row("their coverage", "93.5% to 97.5%", f"{coverage:.0f}%", 93.5 <= coverage <= 97.5)]


def command(lab: Lab, kind: str, steps: float) -> str:
    stage = f"{lab.planted} {kind} {steps:012.0f}"
    return " | ".join([stage] * 3) if kind == "filter" else stage


def compare(lab: Lab, kind: str, steps: float, more: float, *flags: object, released: bool = False) -> Study:
    if kind == "server":
        for name in ("tests/bench/planted.c", "harness/exec/spin.c", "harness/exec/spin.h"):
            (lab.folder / "planted" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, lab.folder / "planted" / name)
        suite = lab.folder / "server.yaml"
        suite.write_text(SERVER_SUITE.format(steps=steps, more=more))
        return lab.study("run", suite, "--variants", "omit,omit+more", "--layouts", "off", *flags, cpus="", released=released)
    return lab.study("compare", command(lab, kind, steps), command(lab, kind, more), *flags,
                     *(("--lanes", 2) if kind == "lanes" else ()), cpus=lab.two_cpus if kind in ("pair", "lanes") else None, released=released)


def size_up(lab: Lab, kind: str) -> Json:
    """The steps that take 100 ms, and the steps that the program's start-up is worth."""
    trial = 2e7
    study = compare(lab, kind, 0, trial, "--pairs", 10, "--schedule", "sequential")
    result = next(c for c in study.report["comparisons"] if c["metric"] == "cpu_time")
    step_ns = (result["variant_median"] - result["baseline_median"]) / trial
    return {"steps": RUN_S * 1e9 / step_ns, "startup": result["baseline_median"] / step_ns}


def plant(lab: Lab, kind: str, effect_pct: float, seconds: float, released: bool = False) -> Json:
    size = lab.once(f"size-{kind}", size_up, kind)
    more = effect_pct / 100 * (size["steps"] + size["startup"])
    study = compare(lab, kind, size["steps"], size["steps"] + more, *UNTIL_TIME_IS_UP, seconds, released=released)
    return {**study.result, "turn_us": study.workload["turn_us"]}


def bias_of(results: list[Json], effect: float) -> tuple[float, str]:
    misses = [r["change_pct"] - effect for r in results]
    bias, reach = statistics.mean(misses), stats.t.ppf(0.975, len(misses) - 1) * stats.sem(misses)
    return bias, f"{bias:+.3f} ± {reach:.3f}"


def schedule_of(result: Json) -> str:
    return f"lockstep, {result['turn_us'] / 1000:g} ms" if result["turn_us"] else "sequential"


def planted_effects(lab: Lab) -> list[Row]:
    """`fpab compare` for 10 s, pilot included, on a 100 ms program against itself with more steps
    of the same work. The extra steps are a share of the whole run, start-up included."""
    ours, theirs = zip(*([lab.once(f"planted-{released}-{i}", plant, "compute", 0.5, 10, released) for released in (False, True)]
                         for i in lab.repeats(10)))
    (bias, text), found = bias_of(list(ours), 0.5), sum(r["low_pct"] > 0 for r in ours)
    return [Row("bias at a planted +0.5%", "under 0.1 points", text, abs(bias) < 0.1, bias_of(list(theirs), 0.5)[1]),
            Row("+0.5% found within 10 s", "9 in 10", f"{found} of {len(ours)}", found >= 0.9 * len(ours),
                f"{sum(r['low_pct'] > 0 for r in theirs)} of {len(theirs)}")]


def planted_groups(lab: Lab) -> list[Row]:
    """The same, six times each, and the release twice: in a server that answers 200 requests of a client on
    another CPU, in two threads on two CPUs, and with `--lanes 2`. The interval must cover it in all but one."""
    rows = []
    for kind, name in (("server", "a server"), ("pair", "two threads on two CPUs"), ("lanes", "two lanes")):
        results = [lab.once(f"planted-{kind}-{i}", plant, kind, 2, 10) for i in lab.repeats(6)]
        theirs = [lab.once(f"planted-{kind}-release-{i}", plant, kind, 2, 10, True) for i in range(0 if kind == "lanes" else 2)]
        (bias, text), covered = bias_of(results, 2), sum(covers(r, 2) for r in results)
        as_meant = sum(r["lanes"] == 2 if kind == "lanes" else r["schedule"] == "lockstep" for r in results)
        rows.append(Row(f"bias at a planted +2% in {name}", "under 0.15 points, and covered",
                        f"{text}; covered in {covered} of {len(results)} ({as_meant} in {'lanes' if kind == 'lanes' else 'lockstep'})",
                        abs(bias) < 0.15 and covered >= len(results) - 1, ", ".join(map(show, theirs))))
    return rows


def hard_cases(lab: Lab) -> list[Row]:
    """The same for 15 s with `--schedule auto`: a random walk, three threads, and a pipeline of
    three processes, each on one CPU."""
    rows = []
    for kind, name in (("memory", "over 8 MiB"), ("threads", "in threads"), ("filter", "in a pipeline")):
        result = lab.once(f"hard-{kind}", plant, kind, 2, 15)
        rows.append(Row(f"planted +2% {name}", "the interval covers it", f"{show(result)} ({schedule_of(result)})", covers(result, 2)))
    return rows


def by_layout(lab: Lab, recipe: str, schedule: str) -> Json:
    study = lab.study("run", RECIPES[recipe], "--pairs", max(10, round(60 * lab.scale)), "--schedule", schedule, "--seed", 7, cpus="")
    turns = {w["name"]: w["turn_us"] for w in study.report["targets"][0]["workloads"]}
    return {c["workload"]: {**c, "turn_us": turns[c["workload"]], "ratios": [
        100 * math.log(s["values"][c["metric"]][1] / s["values"][c["metric"]][0])
        for s in study.samples if s["workload"] == c["workload"] and s["layout"]]} for c in study.primaries}


def schedules_agree(lab: Lab) -> list[Row]:
    """`fp` against `omit` on the same 60 layouts, once with `auto` and once in sequential pairs.
    The difference is the 20% trimmed mean of the layouts' differences, by SciPy."""
    rows = []
    for recipe in RECIPES:
        auto, apart = (lab.once(f"layouts-{recipe}-{s}", by_layout, recipe, s) for s in ("auto", "sequential"))
        for name, result in auto.items():
            differences = [a - b for a, b in zip(result["ratios"], apart[name]["ratios"])]
            low, high = stats.mstats.trimmed_mean_ci(differences)
            gap = {"change_pct": (low + high) / 2, "low_pct": low, "high_pct": high}
            rows.append(Row(f"lockstep less sequential, {recipe}/{name}", "covers zero, or declined",
                            f"{show(gap)} ({schedule_of(result)}: {show(result)}; sequential: {show(apart[name])})",
                            covers(gap, 0) or not result["turn_us"]))
    return rows
