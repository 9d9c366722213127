"""Shards, and joining them."""

import json

from conftest import BINARY, QUICK, ROOT, flat, need, primary

NAMES = ["a", "b", "c"]


def shard(box, number, *flags, count=2, study=None):
    box.suite(*({"name": name} for name in NAMES))
    return box.run("--shard", f"{number}/{count}", "--seed", number, *flags, study=study or f"s{number}")


def test_shards_merge_into_one_study_in_which_each_target_keeps_its_machine(box):
    parts = [shard(box, 1), shard(box, 2)]
    assert [part["plan"]["targets"] for part in parts] == [["a", "c"], ["b"]]
    header = json.loads((box.path / "s2/study.json").read_text())
    header["machine"].update(id="elsewhere", cpu_model="Other")
    box.write("s2/study.json", json.dumps(header))
    box.sh("rm s2/SHA256SUMS")
    box.fpab("merge", "s2", "s1", "-o", "study")
    whole = box.report()
    assert whole["plan"]["targets"] == NAMES and primary(whole, "b") == primary(parts[1], "b")
    assert [t["machine"]["cpu_model"] == "Other" for t in whole["targets"]] == [False, True, False]
    assert "Their processors differ" in box.fpab("report", "study", "--format", "md").stdout
    box.fpab("verify", "study")
    assert "was merged" in box.fpab("run", "suite.yaml", "-o", "study", "--resume", status=2).stderr


def test_missing_duplicate_and_incompatible_shards_are_named(box):
    shard(box, 1)
    shard(box, 1, study="twin")
    shard(box, 2, "--pairs", "5")
    assert "duplicate: both s1 and twin have the target 'a'" in box.fpab("merge", "s1", "twin", "-o", "study", status=2).stderr
    assert "s2 is incompatible with s1: its pairs is 5, not 4" in box.fpab("merge", "s1", "s2", "-o", "study", status=2).stderr
    assert not (box.path / "study").exists()
    done = box.fpab("merge", "s1", "-o", "study", status=3)
    assert "b: shard 2 of 2 is missing" in done.stderr and "geomean (partial)" in done.stdout
    assert len(json.loads(box.fpab("decide", "study", "--format", "json").stdout)["decisions"]) == 3


def test_merging_does_not_launder_an_edit(box):
    shard(box, 1, count=1)
    box.sh("sed -i '6s/\"cpu_time\":\\[/&1/' s1/targets/a/samples.jsonl")
    box.fpab("merge", "s1", "-o", "study")
    assert "altered.txt" in box.fpab("verify", "study", status=1).stdout


def test_a_shard_can_be_resumed_or_empty_but_not_out_of_range(box):
    shard(box, 2)
    box.fpab("run", "suite.yaml", "-o", "s2", "--resume")
    assert "no targets" in shard(box, 4, count=4)["progress"]
    assert "I from 1 to N" in box.fpab("run", "suite.yaml", "--shard", "0/2", status=2).stderr


def test_the_gnu_parallel_example(box):
    need("parallel")
    box.suite(*({"name": name} for name in NAMES))
    text = box.sh(f"PATH={BINARY.parent}:$PATH HOME=$PWD XDG_CACHE_HOME=$PWD/cache "
                  f"{ROOT}/docs/examples/parallel.sh : 2 'my out' suite.yaml {' '.join(QUICK)}")
    assert "suite geomean" in flat(text) and box.report("my out/study")["plan"]["targets"] == NAMES
