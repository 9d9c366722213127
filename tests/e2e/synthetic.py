"""Writes studies whose true effects are known, without measuring anything."""

import json
import math
import random


def workload(name, sides, **keys):
    side = {"command": "./prog", "objects": [{"path": "$BUILD/prog", "rebuilt": True, "census": {"framed": 1}}]}
    return {"name": name, "state": "done", "proof": "proven", "sides": [side] * sides, "schedule": "lockstep",
            "primary": "cpu_time", "pairs_per_layout": 1, "stopped_by": "pairs", **keys}


def write_study(folder, packages, pairs=40, sd=0.5, seed=1, variants=("omit", "fp"), started="2026-01-01T00:00:00Z", machine=None):
    """Each package is its overhead in percent, or a dict of `effects` by workload, with other keys
    for its `workloads` and its `target`. With more than two variants, an effect is a tuple."""
    draws = random.Random(seed)
    folder.mkdir(parents=True)
    (folder / "study.json").write_text(json.dumps({
        "format": 1, "started": started, "machine": {"id": "m", "cpu_model": "Model", "arch": "x86_64", **(machine or {})},
        "plan": {"seed": str(seed), "suites": ["suite.yaml"], "variants": variants, "targets": list(packages), "pairs": pairs, "margin_pct": 1}}))
    for name, package in packages.items():
        package = package if isinstance(package, dict) else {"effects": {"main": package}}
        target = folder / "targets" / name
        target.mkdir(parents=True)
        records = [workload(each, len(variants), **package.get("workloads", {})) for each in package["effects"]]
        (target / "target.json").write_text(json.dumps({"name": name, "workloads": records, **package.get("target", {})}))
        drawn = not package.get("workloads", {}).get("single_layout")
        (target / "samples.jsonl").write_text("".join(json.dumps({
            "workload": each, "round": i, "layout": (i + 1) * drawn, "order": list(range(len(variants)))[::-1 if i % 2 else 1], "spent_ms": 500 * (i + 1),
            "values": {"cpu_time": [10 ** 8, *(round(1e8 * (1 + side / 100) * math.exp(draws.gauss(0, sd / 100)))
                                               for side in (effect if isinstance(effect, tuple) else [effect]))]}},
            separators=(",", ":")) + "\n" for each, effect in package["effects"].items() for i in range(pairs)))


def processor(model, arch="x86_64"):
    return {"cpu_model": f"Acme Chip family 1 model {model}", "arch": arch}


def write_replicates(folder, studies, first_seed=1, **options):
    """Each study is (model, packages), and gets the next seed and day."""
    for seed, (model, packages) in enumerate(studies, first_seed):
        write_study(folder / f"s{seed}", packages, seed=seed, started=f"2026-01-01T{seed // 60:02}:{seed % 60:02}:00Z", machine=processor(model), **options)


def built(compiler="cc (Acme) 12", sha256="a" * 64, version="1.0", flags=("-O2",), **keys):
    """The `target` keys of a package that has a source and builds."""
    return {"source": {"kind": "debian", "version": version, "sha256": sha256},
            "builds": [{"variant": name, "key": "k", "compiler": compiler, "base_flags": flags} for name in ("omit", "fp")], **keys}
