"""Mistakes in suites and on the command line are explained before anything is built."""

import json
import re

import pytest
from conftest import QUICK, ROOT, assert_proven_over_layouts, flat, matching

pytestmark = pytest.mark.sanitized

SUITE = """name: example
targets:
  - name: pkg
    source:
      path: package
    build: make -s
    workloads:
      - name: main
        run: ./prog
"""
RUN = "        run: ./prog\n"
BUILD = "    build: make -s\n"


@pytest.mark.parametrize("old,new,line,message", [
    ("workloads", "worklods", 7, "did you mean 'workloads'?"),
    (BUILD, "", 3, "a target needs 'build'"),
    (BUILD, BUILD * 2, 7, "duplicate key 'build'"),
    (BUILD, "\tbuild: make\n", 6, "indented with a tab"),
    (BUILD, "    build: [make, all]\n", 6, "must be text, not a list"),
    (BUILD, BUILD + "    flags: [-O2, -Wl,-z,now]\n", 7, "quote the flag"),
    (BUILD, BUILD + "    flags: -fomit-frame-pointer\n", 7, "the variants set"),
    (BUILD, BUILD + "    flags: -fno-such-flag\n", 3, "the compiler refuses"),
    (BUILD, BUILD + "    compiler: gcc-1\n", 3, "'gcc-1' is not installed"),
    ("path: package", "path: pakage", 5, "there is no folder"),
    ("path: package", "archive: x.tar", 5, "needs 'sha256'"),
    ("path: package", "path: package\n      git: x", 6, "either 'path' or 'git'"),
    ("name: pkg", "name: ../pkg", 3, "cannot be a name"),
    (RUN, RUN + "        timeout: 1,5\n", 10, "not '1,5'"),
    (RUN, RUN + "        check_output: flase\n", 10, "did you mean 'false'?"),
    (RUN, RUN + "        env: [A=1]\n", 10, "must be a map"),
    (RUN, RUN + "        metric: cpu_tim\n", 8, "did you mean 'cpu_time'?"),
    (RUN, RUN + "        cpus: 5000\n", 8, "more CPUs than"),
    (RUN, RUN + "      - {name: main, run: x}\n", 10, "line 8 has a workload 'main' already"),
    (RUN, RUN + "---\nname: other\n", 11, "a second document"),
    (RUN, "        run: &a [*a]\n", 9, "no finished anchor"),
    (RUN, '        run: "a\\0b"\n', 9, "NUL"),
    (RUN, "        run: " + "[" * 999 + "\n", 9, "nested more than"),
    (SUITE, f"```yaml\n{SUITE}```\n", 1, "Markdown fence"),
    ("build: ", "build:\u00a0", 7, "no-break spaces"),
    (SUITE, "", 1, "the file is empty"),
], ids=lambda value: str(value)[:20])
def test_a_mistake_in_a_suite(box, old, new, line, message):
    box.write("suite.yaml", SUITE.replace(old, new))
    errors = flat(box.fpab("run", "suite.yaml", "-o", "study", status=2).stderr)
    assert errors.startswith(f"fpab: suite.yaml:{line}: ")
    assert message in errors
    assert not (box.path / "study").exists()
    assert not (box.path / "cache").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_suite_as_windows_saves_it_with_anchors(box, encoding):
    text = "---\nx-common: &common {run: ./prog, timeout: 2m}\n" + SUITE.replace(RUN, "        <<: *common  \n")
    (box.path / "suite.yaml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert_proven_over_layouts(box.run())


def test_a_target_named_in_two_suites(box):
    box.write("a.yaml", SUITE)
    box.write("b.yaml", SUITE)
    assert "b.yaml:3: a.yaml:3 has a target 'pkg'" in box.fpab("run", "a.yaml", "b.yaml", status=2).stderr


def test_only_picks_targets_and_workloads(box):
    two = [{"name": "x", "run": "./prog"}, {"name": "y", "run": "./prog"}]
    box.suite({"workloads": two}, {"name": "other", "build": "false"})
    report = box.run("--only", "p*/y")
    assert [(c["target"], c["workload"]) for c in report["comparisons"] if c["primary"]] == [("pkg", "y")]


@pytest.mark.parametrize("args,message", [
    ("rnu", "did you mean 'run'?"),
    ("run", "needs SUITE"),
    ("run absent.yaml", "cannot read absent.yaml"),
    ("run suite.yaml --pair 3", "did you mean '--pairs'?"),
    ("run suite.yaml --pairs", "needs a value"),
    ("run suite.yaml --pairs=0", "whole number"),
    ("run suite.yaml --pairs 3 --precision 1", "exclude each other"),
    ("run suite.yaml --variants omit", "takes 2 to"),
    ("run suite.yaml --variants omit,pf", "unknown variant 'pf'"),
    ("run suite.yaml --schedule lockstop", "did you mean 'lockstep'?"),
    ("run suite.yaml --cpus 3-1", "takes a list"),
    ("run suite.yaml --seed -1", "whole number"),
    ("run suite.yaml --events cycels", "did you mean 'cycles'?"),
    ("run suite.yaml --only zebra", "matches no target"),
    ("run suite.yaml --resume", "needs -o DIR"),
    ("compare true", "needs 'CMD A' 'CMD B'"),
    ("report . --format jsno", "did you mean 'json'?"),
    ("clean all", "does not expect 'all'"),
])
def test_a_mistake_on_the_command_line(box, args, message):
    box.suite()
    done = box.fpab(*args.split(), status=2)
    assert message in done.stderr
    assert done.stdout == ""
    assert not (box.path / "results").exists()


def test_every_command_has_help_with_an_example(box):
    commands = re.findall(r"^  (\w+)  ", box.fpab("--help").stdout, re.M)
    assert {"run", "compare", "report", "inspect", "clean"} <= set(commands)
    for command in commands:
        assert f"Example:\n  fpab {command}" in box.fpab(command, "--help").stdout


def test_help_lists_every_key_that_a_file_can_have(box):
    tables = re.findall(r"struct key \w+\[\] = \{(.*?)\{0\},", "".join(path.read_text() for path in matching("harness/suite/*.c")), re.S)
    listed = re.findall(r"^  (\w+)  +\S", box.fpab("help", "suite").stdout + box.fpab("help", "policy").stdout, re.M)
    assert "pairs_per_layout" in listed
    assert sorted(listed) == sorted(re.findall(r'\{"(\w+)",', "".join(tables)))


def test_the_demo_is_proven(box):
    box.fpab("run", ROOT / "suites/demo.yaml", *QUICK, "-o", "study")
    assert [c["proof"] for c in box.report()["comparisons"] if c["primary"]] == ["proven"] * 3


def test_the_shipped_recipes_load(box):
    assert "matches no target" in box.fpab("run", ROOT / "suites", "--only", "none", status=2).stderr


def test_doctor_changes_nothing_and_studies_record_its_facts(box):
    before = box.sh("find . | sort")
    assert "governor" in box.fpab("doctor").stdout
    facts = json.loads(box.fpab("doctor", "--json").stdout)
    assert box.sh("find . | sort") == before
    box.fpab("compare", "true", "true", *QUICK, "-o", "study")
    recorded = box.report()["machine"]
    assert [c["name"] for c in recorded["conditions"]] == [c["name"] for c in facts["conditions"]]
    refused = box.fpab("doctor", prefix=box.refusing("perf_event_open")).stdout
    assert re.search(r"warn +perf access +refused", refused)
    assert "perf_event_paranoid=2" in refused
