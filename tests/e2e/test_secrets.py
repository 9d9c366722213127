"""No secret leaves the machine, and what will be executed stays as it was written."""

import base64
import json
import os
import pty
import re
import socket

import pytest
from conftest import QUICK, flat, need, need_namespaces, need_sampling, primary, samples_stacks
from test_replicate import header, recipe, replicate, together

pytestmark = pytest.mark.one_layout


def leaks(box, *texts):
    """The planted secrets in the texts, in the study's files, and in the files that it packed."""
    stored = [path.read_text() for path in (box.path / "study").rglob("*") if path.is_file()]
    packed = [base64.b64decode(each).decode() for text in stored for each in re.findall(r'"base64":\s*"(.*?)"', text)]
    return set(re.findall(r"LEAK\w*", "\n".join([*texts, *stored, *packed])))


def test_no_secret_reaches_a_study_its_reports_or_the_log(box):
    box.env.update(OUTER_TOKEN="LEAK_inherited", DATABASE_URL="mysql://me:LEAK_in_url@db/x")
    box.write("login", "export SCRIPT_PASSWORD=LEAK_in_script\n")
    box.write("home/.config/app/settings", "API_KEY=LEAK_in_settings\n")
    box.write("home/token", "LEAK_in_file\n")
    box.write("home/.tok", "LEAK_in_file2\n")
    tell = ". ~/.config/app/settings; MADE_TOKEN=$(echo LE)AK_made sh -c 'echo $MADE_TOKEN >&2'; echo $API_KEY $(cat ~/token ~/.tok) $OUTER_TOKEN $DATABASE_URL ${DATABASE_URL#*me:} $DB_PASSWORD $SCRIPT_PASSWORD >&2"
    box.suite({"env": {"API_TOKEN": "LEAK_build", "MIRRORS": "https://a/x https://me:LEAK_mirror@b/x"}, "flags": "-DA_SECRET=LEAK_flag",
               "build": "env; echo $API_TOKEN; make",
               "workloads": [{"name": "works", "about": "It uses --token LEAK_about", "run": "A_PASS=LEAK_inline ./prog /dev/null --password LEAK_option"},
                             {"name": "header", "run": "./prog /dev/null 'Authorization: Bearer LEAK_header'"},
                             {"name": "fails", "env": {"DB_PASSWORD": "LEAK_workload two"}, "run": f". $SUITE/login; {tell}; exit 1"},
                             {"name": "cut", "run": "printf '%190s%s\\n' . $OUTER_TOKEN >&2; exit 1"}]},
              {"name": "unbuilt", "env": {"NPM_TOKEN": "LEAK_failed"}, "build": "echo error: bad $NPM_TOKEN; false"},
              {"name": "unfetched", "source": {"git": "file://me:LEAK_git@/nowhere?token=LEAK_query"}})
    said = box.fpab("run", "suite.yaml", "--dry-run").stdout
    done = box.fpab("run", "suite.yaml", "-o", "study", *box.quick, status=3)
    assert primary(box.report(), workload="works")["proof"] == "proven"
    assert "${DB_PASSWORD?hidden}" in done.stdout
    del box.env["OUTER_TOKEN"], box.env["DATABASE_URL"]
    shown = [box.fpab("report", "study", "--format", form).stdout for form in ("text", "md", "html", "json", "csv")]
    assert not leaks(box, said, done.stdout, done.stderr, *shown, box.fpab("decide", "study", "--format", "json").stdout)


def test_a_report_shows_no_secret_that_an_earlier_release_stored(fake):
    fake.suite()
    fake.run()
    fake.edit("study/targets/pkg/target.json", lambda target: target["workloads"][0]["sides"][0].update(command="x postgres://me:LEAK@db"))
    assert "LEAK" not in json.dumps(fake.report())
    assert "postgres://" in json.dumps(fake.report())


def test_an_import_keeps_none(box):
    box.write("times.json", json.dumps({"results": [{"command": f"curl -u me:LEAK{n} h", "times": [1, 2, 3]} for n in (1, 2)]}))
    done = box.fpab("import", "times.json", "-o", "study")
    assert not leaks(box, done.stdout, done.stderr)


@samples_stacks
def test_an_audit_keeps_none(box):
    need_sampling(box)
    text = box.fpab("audit", "--command", "A_TOKEN=LEAK1 seq 3000000 | sha1sum", "--format", "json").stdout
    assert "sha1sum" in json.loads(text)["command"]
    assert not leaks(box, text)


def test_a_study_lists_what_it_packs_and_packs_nothing_private(fake):
    for name, text in {"data/words": "plain", "data/.env": "LEAK1", "data/.ssh/config": "LEAK2", "data/site.pem": "LEAK3", "outside/file": "LEAK4",
                       "data/deploy": "-----BEGIN OPENSSH PRIVATE KEY-----\nLEAK5\n", "data/notes": "it is LEAK6", ".token": "LEAK7",
                       "data/password.txt": "LEAK8", "data/my.cnf": "[client]\npassword = LEAK9\n"}.items():
        fake.write(name if name.startswith("outside") else f"suite/{name}", text)
    fake.env["CI_TOKEN"] = "LEAK6"
    fake.sh("cd suite; ln -s ../outside/file link; ln -s ../outside folder; ln -s ../../outside/file data/out; ln -s words data/in; ln -s .token shown")
    fake.suite({"source": {"path": "../package"},
                "workloads": [{"name": "main", "run": "prog $SUITE/data $SUITE/link $SUITE/folder/file $SUITE/.token $SUITE/shown"}]})
    fake.sh("mv suite.yaml suite")
    said = fake.fpab("run", "suite/suite.yaml", "-o", "study", *QUICK).stderr
    assert "from beside the suite: data/in, data/words\n" in said
    assert not leaks(fake)
    left_out = "data/.env data/.ssh data/deploy data/my.cnf data/notes data/out data/password.txt data/site.pem link folder/file .token shown".split()
    assert recipe(fake, "study")["targets"][0]["x-files-left-out"].split() == [f"$SUITE/{name}" for name in left_out]


def test_names_of_the_user_and_the_host_stay_in_commands(fake):
    fake.env["USER"] = "bench"
    command = f"prog bench {socket.gethostname()}/rules /home/other/file"
    fake.workload(command, build=f"make {socket.gethostname()} bench")
    fake.run()
    fake.fpab("compare", f"sh {command}", "sh", "--pairs", 2, "-o", "compared")
    assert recipe(fake, "study")["targets"][0]["workloads"][0]["run"] == command
    assert fake.report("compared")["targets"][0]["workloads"][0]["sides"][0]["command"] == f"sh {command}"


@pytest.fixture
def shared(box):
    """A study whose build and workload write down the secrets and the home folder that they were given."""
    box.suite({"env": {"API_TOKEN": "theirs-1"}, "build": f"echo $API_TOKEN >{box.path}/built; make -s",
               "workloads": [{"name": "main", "run": f"echo --password 'theirs-2' {box.path}/home/x >$BOX/ran; ./prog"}]})
    box.run()
    box.env["HOME"] = str(box.path / "other")
    return box


def test_replicate_fills_in_the_secrets_from_the_environment(shared):
    assert "set API_TOKEN, PASSWORD in the environment" in flat(replicate(shared, "-y", status=2).stderr)
    shared.env.update(API_TOKEN="mine-1", PASSWORD="mine-2")
    replicate(shared, "-y")
    assert shared.sh("cat built ran") == f"mine-1\n--password mine-2 {shared.path}/other/x"
    assert shared.sh("grep -rl mine- again || :") == ""


def test_no_stored_hash_depends_on_a_password_and_a_build_with_another_is_made_again(shared):
    shared.env["HOME"] = str(shared.path / "home")
    shared.sh("sed -i s/theirs-/mine-/ suite.yaml")
    first, second = (report["targets"][0] for report in (shared.report(), shared.run(study="second")))
    assert shared.sh("cat built") == "mine-1"
    for hash_of in (lambda t: t["build_sha256"], lambda t: t["builds"][0]["key"], lambda t: t["workloads"][0]["definition_sha256"]):
        assert hash_of(first) == hash_of(second)


def test_two_targets_that_differ_only_in_a_secret_have_a_build_each(box):
    box.suite(*({"name": name, "env": {"API_TOKEN": f"token-{name}"}, "build": "echo $API_TOKEN >token; make -s",
                 "workloads": [{"name": "main", "run": f"grep -q '{name}$' token; ./prog"}]} for name in ("one", "two")))
    assert [c["proof"] for c in box.run()["comparisons"] if c["primary"]] == ["proven"] * 2


def test_replicate_asks_for_them_on_a_terminal(shared):
    shared.env["HOME"] = str(shared.path / "home")
    pid, terminal = pty.fork()
    if not pid:
        os.chdir(shared.path)
        os.execve(shared.binary, ["fpab", "replicate", "study", "-o", "again"], shared.env)
    shown = b""
    for question, answer in ((b"[y/N] ", b"y"), (b"API_TOKEN. Its value here: ", b"mine-1"), (b"PASSWORD. Its value here: ", b"mine-2")):
        while not shown.endswith(question):
            shown += os.read(terminal, 4096)
        os.write(terminal, answer + b"\n")
    with pytest.raises(OSError):
        while True:
            shown += os.read(terminal, 4096)
    assert os.waitpid(pid, 0)[1] == 0
    assert b"mine-" not in shown
    assert "mine-2" in shared.sh("cat ran")
    assert primary(together(shared))["replicates"] == 2


def test_replicate_keeps_a_comparisons_whole_plan(fake):
    fake.fpab("compare", "sh ms=100", "sh ms=110", "--pairs", 8, "--metric", "wall_time", "--check-output", "--timeout", 7, "--strict-counters",
              "--events", "none", "-o", "study")
    replicate(fake, "--yes")
    assert {**header(fake, "again")["plan"], "seed": None} == {**header(fake, "study")["plan"], "seed": None}
    assert (primary(together(fake), "compare")["replicates"], primary(together(fake), "compare")["metric"]) == (2, "wall_time")


def test_bytes_that_are_not_utf8_reach_the_command_and_its_replicate(box):
    name = os.fsdecode(b"caf\xe9")
    box.write(name, "text")
    box.env["ODD"] = name
    box.fpab("compare", f"cat {name}", "sh -c 'cat $ODD'", "--check-output", *QUICK, "-o", "study", errors="replace")
    replicate(box, "-y")
    assert primary(together(box), "compare")["replicates"] == 2


def test_measure_runs_the_real_words_and_stores_no_secret(box):
    """The rebuilt `sum` is our own program."""
    need("dpkg-query", "dpkg-source", "dpkg-scansources")
    need_namespaces()
    name = os.fsdecode(b"caf\xe9")
    box.debianise("coreutils", program="bin/sum")
    box.sh("dpkg-source -b package 2>&1; dpkg-scansources . >Sources 2>/dev/null; seq 2000000 >data")
    (box.path / "data").rename(box.path / name)
    box.use_repository(f"copy:{box.path}/")
    command = ("--", "PGPASSWORD=LEAK's own", "sh", "-ec", 'test ${#PGPASSWORD} = 10; test -s "$0"; exec sum "$0"', name)
    done = box.fpab("measure", "-o", "study", "--root", "none", *box.quick, *command)
    assert primary(box.report(), "coreutils")["proof"] == "proven"
    assert not leaks(box, done.stdout, done.stderr)
    assert box.sh("grep -rl LEAK cache/fpab/recipes || :") == ""
    box.fpab("measure", "-o", "study", "--resume", *command)
    assert "set PGPASSWORD" in flat(box.fpab("run", "study/suite.yaml", "--root", "none", "-o", "again", status=2).stderr)
