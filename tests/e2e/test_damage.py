"""Damage to a study loses only what it hit."""

import random

import pytest
from conftest import assert_noted, codes, flat, primary

SAMPLES = "study/targets/pkg/samples.jsonl"
RUN = ("run", "suite.yaml", "-o", "study", "--resume")


@pytest.fixture
def study(fake):
    fake.suite({"workloads": [{"name": name, "run": "cost=3"} for name in ("main", "other")]}, {"name": "second"})
    fake.run("--pairs", "12")
    return fake


def overwrite(path, start, block):
    content = path.read_bytes()
    path.write_bytes(content[:start] + block[:len(content) - start] + content[start + len(block):])


def pairs(report):
    return sum(c["n"] for c in report["comparisons"] if c["primary"] and c["target"] == "pkg")


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.sweep
def test_any_block_loses_its_lines_and_resuming_replaces_them(study, seed):
    draws, path = random.Random(seed), study.path / SAMPLES
    whole, before = path.read_bytes(), study.samples()
    size = draws.choice([1, 200, 512, 4096])
    start = [0, len(whole) - size, whole.index(b"\n", 999) + 1][seed] if seed < 3 else draws.randrange(len(whole) - size)
    overwrite(path, start, bytes(size) if seed % 4 != 3 else b"\0" + draws.randbytes(size - 1))
    intact = sum(line in path.read_bytes() for line in whole.splitlines())

    report = study.report()
    assert intact - 1 <= pairs(report) <= intact
    lost = sum(int(note["text"].split()[4]) for note in report["notes"] if note["code"] == "pairs-lost")
    assert lost == 24 - pairs(report)
    assert "samples.jsonl is damaged" in flat(study.fpab("verify", "study", status=1).stdout)

    study.fpab(*RUN)
    plan = [sorted((s["workload"], s["round"], s["layout"], s["order"], s["values"]["cpu_time"]) for s in samples) for samples in (before, study.samples())]
    assert plan[0] == plan[1]
    assert pairs(study.report()) == 24


def test_a_power_cut_before_the_checksums_leaves_nothing_on_record(study):
    overwrite(study.path / SAMPLES, 3000, bytes(500))
    (study.path / "study/SHA256SUMS").unlink()
    study.fpab(*RUN)
    study.fpab("verify", "study")
    assert "measured-again" in codes(study.report())


@pytest.mark.parametrize("content", [b"", bytes(4096)], ids=["empty", "zeros"])
def test_a_damaged_record_loses_one_target(study, content):
    (study.path / "study/targets/pkg/target.json").write_bytes(content)
    report = study.report()
    assert (primary(report)["reason_code"], primary(report, "second")["n"]) == ("file-damaged", 12)
    study.fpab("verify", "study", status=1)
    study.fpab(*RUN)
    assert pairs(study.report()) == 24


def test_a_damaged_profile_loses_no_pair(study):
    (study.path / "study/targets/pkg/profile-main.json").write_bytes(bytes(100))
    assert pairs(study.report()) == 24
    assert_noted(study.report(), "file-damaged", naming="profile-main.json")
