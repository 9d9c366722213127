"""Reports say where the time went."""

import json

import pytest
from conftest import QUICK

RUN = ("run", "suite.yaml", *QUICK, "--pairs", 12)
KEYS = ["fetch", "root", "build", "wait", "probe", "layouts", "pairs"]


def phases(fake, *studies):
    return json.loads(fake.fpab("report", *studies, "--format", "json").stdout)["phases"]


def logged(fake):
    """The seconds that the fake machine has spent on each kind of work."""
    spent = {}
    for line in (fake.path / "log").read_text().splitlines():
        kind, start, end = line.split()[:3]
        spent[kind] = spent.get(kind, 0) + float(end) - float(start)
    return spent


@pytest.fixture(autouse=True)
def suite(fake):
    fake.env["FPAB_FAKE_LOG"] = str(fake.path / "log")
    fake.suite(*({"name": name, "build": "build_s=50 relink_s=0.25",
                  "workloads": [{"name": "main", "run": "cost=1"}]} for name in ("a", "b")))


def test_phases_add_up_to_the_machines_time_over_all_sittings(fake):
    for sitting, more in enumerate([(), ("--extend", 2)], 1):
        fake.fpab(*RUN, "--lanes", 1, "-o", "study", *more)
        own, spent = phases(fake, "study"), logged(fake)
        assert list(own) == KEYS
        assert [own[key] for key in KEYS[:4]] == [0, 0, 100 * sitting, 0]
        assert own["layouts"] == pytest.approx(spent.pop("link"), abs=0.01)
        assert own["probe"] + own["pairs"] == pytest.approx(sum(spent.values()), abs=0.01)
        assert own["probe"] > 0 and own["pairs"] > 0
    assert f"{own['layouts']:.1f}" in fake.fpab("report", "study", "--details").stdout
    fake.fpab("verify", "study")


def test_a_kill_keeps_the_time_so_far(fake):
    fake.killed(8, *RUN, "-o", "study")
    assert phases(fake, "study")["build"] == 100
    fake.fpab(*RUN, "-o", "study", "--resume")
    assert phases(fake, "study")["build"] == 200


def test_several_studies_have_the_sum_unless_one_is_unknown(fake):
    for shard in (1, 2):
        fake.fpab(*RUN, "--seed", 1, "--shard", f"{shard}/2", "-o", f"shards/{shard}")
    parts = [phases(fake, f"shards/{shard}") for shard in (1, 2)]
    fake.fpab("merge", "shards/1", "shards/2", "-o", "whole")
    total = pytest.approx({key: parts[0][key] + parts[1][key] for key in KEYS})
    assert phases(fake, "whole") == total and phases(fake, "shards") == total
    fake.sh("rm shards/2/phases.json")
    fake.fpab("merge", "shards/1", "shards/2", "-o", "partly")
    assert phases(fake, "partly") is None and phases(fake, "shards") is None


@pytest.mark.parametrize("damage", ["rm", "truncate -s 0", "sed -i s/100/-1/"])
def test_time_that_was_not_counted_stays_unknown(fake, damage):
    fake.fpab(*RUN, "-o", "study")
    fake.sh(f"{damage} study/phases.json")
    fake.fpab(*RUN, "-o", "study", "--extend", 2)
    assert phases(fake, "study") is None
    fake.fpab("verify", "study")
