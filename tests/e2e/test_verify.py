"""Checking someone else's study."""

import json
import os
import pwd
import socket

import pytest
from conftest import flat

pytestmark = pytest.mark.sanitized

SAMPLES = "study/targets/pkg/samples.jsonl"
RESEAL = "; cd study; sha256sum study.json targets/*/* >SHA256SUMS"


@pytest.mark.parametrize("flags", [("--pairs", "4"), ("--precision", "500"), ("--precision", "1e-9", "--time-limit", "10"),
                                   ("--pairs", "3", "--layouts", "off")], ids=["pairs", "precision", "time", "one layout"])
def test_a_study_passes_anywhere_without_its_builds(fake, flags):
    fake.suite()
    fake.fpab("run", "suite.yaml", "-o", "study", "--schedule", "lockstep", *flags)
    fake.sh("cp -r study elsewhere; rm -rf cache package suite.yaml; cd study; sha256sum --check --quiet SHA256SUMS")
    text = fake.fpab("verify", "elsewhere").stdout
    assert text.startswith("OK")
    assert "no signature" in text
    for form in ("text", "json", "md", "html", "svg", "csv", "samples"):
        assert fake.fpab("report", "study", "--format", form).stdout == fake.fpab("report", "elsewhere", "--format", form).stdout


def test_damage_edits_and_dropped_samples_show(box):
    box.suite()
    box.run()
    box.sh("mv study good")
    for damage, message in [
        (f"sed -i '3s/\"cpu_time\":\\[/&1/' {SAMPLES}", "samples.jsonl differs from its checksum"),
        ("rm study/targets/pkg/build-0-omit.log", "build-0-omit.log is missing"),
        ("touch study/targets/pkg/more", "has no recorded checksum"),
        ("rm study/SHA256SUMS", "SHA256SUMS is missing"),
        ("echo '{' >study/study.json", "not valid JSON"),
        (f"sed -i 2d {SAMPLES}" + RESEAL, "a line is missing or repeated"),
        (f"sed -i '$d' {SAMPLES}" + RESEAL, "it has 3 pairs, but ended with 4"),
        (f"sed -i '$d' {SAMPLES}; sed -i 's/\"first_pairs\":.*/\"first_pairs\": 3,/' study/targets/pkg/target.json" + RESEAL, "not where its plan stops"),
        (f"sed -i '3s/\\[0,1\\]/[1,0]/; t; 3s/\\[1,0\\]/[0,1]/' {SAMPLES}" + RESEAL, "order that the seed gives"),
        (f"sed -i '$s/\"layout\":4/\"layout\":9/' {SAMPLES}" + RESEAL, "not on the layout"),
        (f"sed -i '3s/\"cpu_time\":\\[[0-9]*/\"cpu_time\":[null/' {SAMPLES}" + RESEAL, "lacks a value of cpu_time"),
    ]:
        box.sh(f"rm -rf study; cp -r good study; {damage}")
        assert message in flat(box.fpab("verify", "study", status=1).stdout)
    assert "is not a study" in box.fpab("verify", "package", status=2).stderr


@pytest.mark.parametrize("change", [f"mv {SAMPLES} outside; ln -s $PWD/outside {SAMPLES}", f"rm {SAMPLES}; mkfifo {SAMPLES}",
                                    "mv study/targets outside; ln -s ../outside study/targets", "ln -s ../package study/flames"])
def test_a_study_cannot_lead_outside_its_folder(fake, change):
    fake.suite()
    fake.run()
    fake.sh(change)
    for command in ("report", "decide", "profile"):
        assert "is a link or a special file" in fake.fpab(command, "study", status=2).stderr
    assert "is a link or a special file" in flat(fake.fpab("verify", "study", status=1).stdout)


def test_adding_to_a_study_does_not_launder_an_edit(fake):
    fake.suite()
    fake.run()
    fake.sh(f"sed -i '3s/\"cpu_time\":\\[/&1/' {SAMPLES}")
    fake.fpab("run", "suite.yaml", "-o", "study", "--extend", "2")
    assert "altered.txt" in fake.fpab("verify", "study", status=1).stdout


def test_a_study_is_fit_to_publish(box):
    box.drop_privileges()
    user = pwd.getpwuid(box.user.get("user", os.getuid())).pw_name
    box.env["SECRET_TOKEN"] = "hunter2"
    box.suite({"flags": f"-I{box.path}/home/include -I/home/alice/include", "build": "id -un; uname -n; echo $HOME $PWD; env; make -s"},
              {"name": "broken", "workloads": [{"name": "main", "run": "echo $HOME/x $PWD $(id -un) >&2; false"}]})
    box.run(status=3)
    recipes = box.sh("cat study/targets/*/recipe.json; rm study/targets/*/recipe.json")
    assert "/home/alice/include" in recipes
    assert f"{box.path}/home" not in recipes
    stored = box.sh("cat study/study.json study/targets/*/*")
    words = stored.replace('"', " ").split()
    assert user not in words
    assert "USER" in words
    assert "-I~/include" in json.dumps(box.report())
    assert socket.gethostname() not in set(words) - {"localhost"}
    for private in ("hunter2", "alice", f"{box.path}/home", f"{box.path}/cache"):
        assert private not in stored
