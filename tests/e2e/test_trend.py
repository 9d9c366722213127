"""Histories, the gate, and what a nightly job relies on."""

import json
import subprocess

import pytest
from conftest import QUICK, ROOT, flat, need, primary, wait_until
from synthetic import write_study

pytestmark = pytest.mark.sanitized

EXAMPLES = ROOT / "docs/examples"


def night(box, day, packages, **options):
    write_study(box.path / f"nights/{day}", packages, sd=1, seed=day, started=f"2026-01-{day:02}T01:00:00Z", **options)


def package(effect, source="a", compiler="gcc 12", flags="-O2", own=(), **workloads):
    build = {"variant": "fp", "key": "k", "compiler": compiler, "base_flags": [flags], "own_frame_flags": own}
    return {"effects": {"main": effect}, "target": {"source": {"sha256": source}, "builds": [build]}, "workloads": workloads}


def events(box, *flags, status=0):
    result = json.loads(box.fpab("trend", "nights", "--gate", "--format", "json", *flags, status=status).stdout)
    return [(e["target"], e["kind"], e["status"], e["started"][8:10], e["causes"]) for e in result["events"]]


def test_a_workload_without_an_interval_is_no_blank_row(box):
    night(box, 1, {"pkg": 1}, pairs=2)
    assert "pkg/main - - none yet - 0" in flat(box.fpab("trend", "nights").stdout)


@pytest.mark.parametrize("cause,keys,machine", [
    ("source", {"source": "b"}, {}), ("compiler", {"compiler": "gcc 13"}, {}), ("flags", {"flags": "-O3"}, {}),
    ("kernel", {}, {"kernel": "7.0"}), ("machine", {}, {"id": "other"})])
def test_a_change_point_is_found_with_its_cause(box, cause, keys, machine):
    for day in range(1, 13):
        late = day > 9
        night(box, day, {"pkg": package(1.5, **keys) if late else package(-0.5), "calm": package(1)}, machine=machine if late else {})
        if day == 9:
            assert events(box) == []
    assert events(box, status=1) == [("pkg", "regression", "new", "10", [cause])]
    box.fpab("trend", "nights")


def test_an_alarm_lasts_until_it_is_acknowledged_or_undone(box):
    for day in range(1, 11):
        night(box, day, {"pkg": 4 if day > 6 else 1})
    assert [e[1:3] for e in events(box, status=1)] == [("regression", "new"), ("over-budget", "new")]
    advice = box.fpab("trend", "nights").stdout.split("add to the policy:\n")[1]
    box.write("policy.yaml", advice.replace("...", "a new release"))
    assert {e[2] for e in events(box, "--policy", "policy.yaml")} == {"acknowledged"}
    for day in range(11, 15):
        night(box, day, {"pkg": 7})
    assert events(box, "--policy", "policy.yaml", status=1)[0] == ("pkg", "regression", "new", "11", [])
    for day in range(15, 19):
        night(box, day, {"pkg": 1})
    assert [e[1:3] for e in events(box)] == [("improvement", "noted"), ("regression", "undone"), ("regression", "undone")]


def test_one_wild_night_and_an_old_excess_raise_no_alarm(box):
    for day in range(1, 11):
        night(box, day, {"wild": 9 if day in (4, 10) else 1, "dear": 6})
    assert events(box) == []


def test_unlike_machines_are_followed_apart(box):
    for day in range(1, 13):
        other = day > 6 and day % 3
        night(box, day, {"pkg": 4 if other else 1}, machine={"cpu_model": "Other"} if other else {})
    assert events(box) == []
    text = flat(box.fpab("trend", "nights").stdout)
    assert "unlike" in text and "pkg/main, on Other" in text and "pkg/main, on Model" in text


def test_lost_frame_pointers_and_failing_or_vanished_workloads_are_noticed(box):
    missed = {"proof": "invalid", "proof_reason": "invalid: the builds do not differ as the variants say"}
    for day in range(1, 7):
        well = {name: package(1) for name in ("own", "missed", "fails", "gone")}
        night(box, day, well if day < 5 else {"own": package(1, own=["-fomit-frame-pointer x.c"]), "missed": package(1, **missed),
                                              "fails": package(1, state="failed")})
    assert {(e[0], e[1], e[3]) for e in events(box)} == {
        ("own", "frames-lost", "05"), ("missed", "frames-lost", "05"), ("fails", "failing", "05"), ("gone", "vanished", "05")}


def test_the_other_formats_escape_names_and_draw_bands(box):
    for day in range(1, 9):
        night(box, day, {"<b>|x": 5 if day > 5 else 1})
    page = box.fpab("trend", "nights", "--format", "html").stdout
    assert page.count('<polygon class="band') == 1 and "<b>|x" not in page and "&#60;b&#62;|x" in page
    assert "\\<b\\>\\|x/main" in box.fpab("trend", "nights", "--format", "md").stdout
    assert "neither a study nor" in box.fpab("trend", "package", status=2).stderr


def test_nights_reuse_builds_draw_new_layouts_and_are_read_through_their_summaries(box):
    box.suite()
    runs = [box.fpab("run", "suite.yaml", "--into", "nights", "--pairs", "4", "--schedule", "lockstep") for _ in range(2)]
    first, second = sorted((box.path / "nights").iterdir())
    assert "is cached" in runs[1].stderr and box.report(first)["plan"]["seed"] != box.report(second)["plan"]["seed"]

    def points(*dirs):
        return [p["change_pct"] for p in json.loads(box.fpab("trend", *dirs, "--format", "json").stdout)["series"][0]["points"]]
    assert points("nights", first) == pytest.approx([primary(box.report(study))["change_pct"] for study in (first, second)])
    box.sh(f"sleep 0.05; sed -i 's/\"cpu_time\":\\[[0-9,]*/\"cpu_time\":[100,150/' {second}/targets/pkg/samples.jsonl; "
           f"sed -i '$s/150/151/' {second}/targets/pkg/samples.jsonl")
    assert points(second) == pytest.approx([50], abs=0.5), "a summary that is out of date is not believed"


def test_a_night_does_not_start_beside_the_last(box):
    box.workload("touch $SUITE/started; until [ -e $SUITE/go ]; do sleep 0.01; done; ./prog")
    first = box.start("run", "suite.yaml", "--into", "nights", *QUICK)
    wait_until((box.path / "started").exists, "the first night")
    assert "has not ended" in box.fpab("run", "suite.yaml", "--into", "nights", status=2).stderr
    box.write("go", "")
    first.communicate(timeout=120)
    assert first.returncode == 0 and len(list((box.path / "nights").iterdir())) == 1


def test_systemd_accepts_the_units():
    need("systemd-analyze")
    done = subprocess.run(["systemd-analyze", "verify", *sorted(EXAMPLES.glob("fpab-nightly.*"))], capture_output=True, text=True)
    assert done.returncode == 0 and "fpab-nightly" not in done.stderr, done.stderr


def test_actionlint_accepts_the_workflow():
    need("actionlint")
    subprocess.run(["actionlint", EXAMPLES / "github-nightly.yml"], check=True)
