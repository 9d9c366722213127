"""Shards, and joining them."""

import json

from conftest import BINARY, QUICK, ROOT, assert_note, flat, need, primary

NAMES = ["a", "b", "c"]


def shard(fake, number, *flags, count=2, study=None):
    fake.suite(*({"name": name} for name in NAMES))
    return fake.run("--shard", f"{number}/{count}", "--seed", number, *flags, study=study or f"s{number}")


def test_shards_merge_into_one_study_in_which_each_target_keeps_its_machine(fake):
    parts = [shard(fake, 1), shard(fake, 2)]
    assert [part["plan"]["targets"] for part in parts] == [["a", "c"], ["b"]]
    header = json.loads((fake.path / "s2/study.json").read_text())
    header["machine"].update(id="elsewhere", cpu_model="Other")
    fake.write("s2/study.json", json.dumps(header))
    fake.sh("rm s2/SHA256SUMS")
    fake.fpab("merge", "s2", "s1", "-o", "study")
    whole = fake.report()
    assert whole["plan"]["targets"] == NAMES
    assert primary(whole, "b") == primary(parts[1], "b")
    assert [t["machine"]["cpu_model"] == "Other" for t in whole["targets"]] == [False, True, False]
    assert "several-processors" in [threat["code"] for threat in whole["threats"]]
    fake.fpab("verify", "study")
    assert "was merged" in fake.fpab("run", "suite.yaml", "-o", "study", "--resume", status=2).stderr


def test_missing_duplicate_and_incompatible_shards_are_named(fake):
    shard(fake, 1)
    shard(fake, 1, study="twin")
    shard(fake, 2, "--pairs", "5")
    assert "duplicate: both s1 and twin have the target 'a'" in fake.fpab("merge", "s1", "twin", "-o", "study", status=2).stderr
    assert "s2 is incompatible with s1: its pairs is 5, not 4" in fake.fpab("merge", "s1", "s2", "-o", "study", status=2).stderr
    assert not (fake.path / "study").exists()
    done = fake.fpab("merge", "s1", "-o", "study", status=3)
    assert_note(fake.report()["targets"][1]["failure_note"], "shard-missing", shard="2", shards="2")
    assert "b: shard 2" in done.stderr
    assert "geomean (partial)" in done.stdout
    assert len(json.loads(fake.fpab("decide", "study", "--format", "json").stdout)["decisions"]) == 3


def test_merging_does_not_launder_an_edit(fake):
    shard(fake, 1, count=1)
    fake.sh("sed -i '3s/\"cpu_time\":\\[/&1/' s1/targets/a/samples.jsonl")
    fake.fpab("merge", "s1", "-o", "study")
    assert "altered.txt" in fake.fpab("verify", "study", status=1).stdout


def test_a_shard_can_be_resumed_or_empty_but_not_out_of_range(fake):
    shard(fake, 2)
    fake.fpab("run", "suite.yaml", "-o", "s2", "--resume")
    assert "no targets" in shard(fake, 4, count=4)["progress"]
    assert "I from 1 to N" in fake.fpab("run", "suite.yaml", "--shard", "0/2", status=2).stderr


def test_the_gnu_parallel_example(box):
    need("parallel")
    box.suite(*({"name": name} for name in NAMES))
    text = box.sh(f"PATH={BINARY.parent}:$PATH HOME=$PWD XDG_CACHE_HOME=$PWD/cache "
                  f"{ROOT}/docs/examples/parallel.sh : 2 'my out' suite.yaml {' '.join(QUICK)}")
    assert "suite geomean" in flat(text)
    assert box.report("my out/study")["plan"]["targets"] == NAMES
