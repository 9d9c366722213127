"""fpab diff."""

import json

import pytest
from conftest import flat
from synthetic import built, write_replicates


def diff(box, before, after, *flags):
    write_replicates(box.path / "a", before)
    write_replicates(box.path / "b", after, first_seed=50)
    return {(row["target"], row["workload"]): row for row in json.loads(box.fpab("diff", "a", "b", "--format", "json", *flags).stdout)["changes"]}


def test_another_compiler_and_another_release(fake):
    rows = diff(fake, [(1, {"pkg": {"effects": {"up": 1, "down": 4, "level": 2}, "target": built()}})],
                [(1, {"pkg": {"effects": {"up": 3, "down": 1, "level": 2}, "target": built("cc (Acme) 14", "b" * 64, "2.0")}})])
    assert [rows["pkg", each]["verdict"] for each in ("up", "down", "level")] == ["rose", "fell", "negligible"]
    for each, truth in (("up", 100 * (1.03 / 1.01 - 1)), ("level", 0), (None, 100 * ((1.03 / 1.04) ** (1 / 3) - 1))):
        assert rows["pkg", each]["low_pct"] < truth < rows["pkg", each]["high_pct"] < truth + 0.6
    assert [each["reason_code"] for each in rows["pkg", "up"]["differences"]] == ["other-source", "other-compiler"]
    text = flat(fake.fpab("diff", "a", "b").stdout)
    assert "the intervals leave out how sittings differ" in text
    assert "in B, its compiler is gcc (Acme) 14, not gcc (Acme) 12" in text
    assert "its source is 2.0 sha256:bbbbbbbb, not 1.0 sha256:aaaaaaaa" in text


def test_like_is_compared_with_like(fake):
    """The processors differ by far more than the step, and only B has the dearest."""
    costs = {1: 0, 2: 5, 3: -3, 4: 8}
    row = diff(fake, [(model, {"pkg": cost}) for model, cost in costs.items()],
               [(model, {"pkg": cost + 1.5}) for model, cost in {**costs, 5: 30}.items()])["pkg", "main"]
    assert (row["verdict"], len(row["processors"])) == ("rose", 4)
    assert 1 < row["low_pct"] < row["high_pct"] < 2
    assert row["after"]["change_pct"] - row["before"]["change_pct"] == pytest.approx(1.5, abs=0.2)


def test_a_difference_between_two_processors_is_no_verdict(fake):
    row = diff(fake, [(1, {"pkg": 0})], [(2, {"pkg": 5})])["pkg", "main"]
    assert (row["verdict"], row["reason_code"], round(row["change_pct"])) == ("inconclusive", "other-processor", 5)


def test_two_samples_of_processors_can_differ(fake):
    row = diff(fake, [(model, {"pkg": model / 4}) for model in range(4)], [(model, {"pkg": 4 + model / 4}) for model in range(4, 8)])["pkg", "main"]
    assert (row["verdict"], row["reason_code"]) == ("rose", None)
    assert row["high_pct"] - row["low_pct"] > 0.8


def test_what_only_one_has_is_named_and_in_no_mean(fake):
    rows = diff(fake, [(1, {"pkg": {"effects": {"a": 1, "b": 9}}, "gone": 1})], [(1, {"pkg": {"effects": {"a": 1, "c": 1}}, "new": 1})])
    assert {key: row["reason_code"] for key, row in rows.items()} == {
        ("pkg", "a"): None, **dict.fromkeys([("pkg", "b"), ("pkg", "c"), ("gone", "main"), ("new", "main")], "no-counterpart")}


def test_other_sides_are_compared_and_named(fake):
    fake.workload("prog cost=2")
    fake.run(study="a")
    fake.run("--variants", "omit+lto,fp+lto", study="b")
    (change,) = json.loads(fake.fpab("diff", "a", "b", "--format", "json").stdout)["changes"]
    assert "other-sides" in [each["reason_code"] for each in change["differences"]]
    assert "in B, it has other sides ('fp+lto' against 'omit+lto')" in flat(fake.fpab("diff", "a", "b").stdout)
