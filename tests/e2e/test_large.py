"""Studies of many packages. tests/bench/scaling.py measures their time and memory."""

import json
import subprocess

import pytest
from synthetic import write_study

NAMES = [f"p{i}" for i in range(150)]
JSON = ("--format", "json")


@pytest.fixture(autouse=True)
def study(box):
    write_study(box.path / "study", dict.fromkeys(NAMES, 2), pairs=12)


def test_a_report_that_is_printed_in_pieces_is_whole(box):
    printed = box.fpab("report", "study", *JSON).stdout
    assert len(printed) > 4 << 16
    report = json.loads(printed)
    assert [row["target"] for row in report["comparisons"]] == NAMES
    assert [target["name"] for target in report["targets"]] == NAMES
    rows = box.fpab("report", "study", "--format", "samples").stdout.splitlines()
    assert len(set(rows)) == len(rows) == 1 + len(NAMES) * 12 * 2


def test_a_full_disk_is_one_error_however_many_pieces_there_are(box):
    with open("/dev/full", "w", encoding="ascii") as full:
        done = subprocess.run([box.binary, "report", box.path / "study", *JSON],
                              stdout=full, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


def test_each_package_gets_its_own_terms_and_the_zone_of_the_whole_policy(box):
    box.write("policy.yaml", json.dumps({"opted_out": ["p9", "p3", "absent"], "packages": {
        "p7": {"budget": 9, "reason": "a"}, "p5": {"budget": 0.4, "reason": "b"}}}))
    output = json.loads(box.fpab("decide", "study", "--policy", "policy.yaml", *JSON).stdout)
    rows = {row["target"]: row for row in output["decisions"]}
    assert [name for name in NAMES if rows[name]["opted_out"]] == ["p3", "p9"]
    assert {name: row["budget_pct"] for name, row in rows.items()} == {
        **dict.fromkeys(NAMES, 2), "p7": 9, "p5": 0.4}
    box.write("narrow.yaml", f"zone: {output['zone_pct']}")
    plain = json.loads(box.fpab("decide", "study", "--policy", "narrow.yaml", *JSON).stdout)
    assert output["zone_pct"] == 0.1
    assert all(row["more_seconds"] == rows[row["target"]]["more_seconds"]
               for row in plain["decisions"] if row["target"] not in ("p5", "p7"))
