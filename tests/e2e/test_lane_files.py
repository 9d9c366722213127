"""What further lanes copy, borrow and share."""

import pytest
from conftest import assert_noted, codes, need_namespaces, primary
from test_lanes import lanes, two_cores

# The pilot judges lanes by the primary metric, and this one does not depend on the machine's load.
STEADY = {"report": {"regex": "(7)", "unit": "x", "better": "lower"}}
CPU = "$(grep Cpus_allowed_list /proc/self/status | cut -f2)"


@pytest.mark.sanitized
@two_cores
def test_a_lane_borrows_what_is_unused_until_a_run_writes_to_it(box):
    need_namespaces()
    build = "make -s; for d in unused late; do mkdir $d; (cd $d; touch $(seq 50)); done; head -c 2000000 /dev/zero >large; echo in >input"
    writable = "$(for f in unused/1 late/1 large input; do test -w $f && echo y || echo n; done)"
    box.workload("./prog >/dev/null; cat input >/dev/null; echo >>runs; test $(wc -l <runs) -lt 9 || touch late/new 2>/dev/null || :; "
                 f"echo {CPU} $(stat -c %i input) $(stat -c %s large) {writable} >>$BOX/log; echo 7", build=build, **STEADY)
    box.drop_privileges()
    report = box.run("--lanes", "2", "--pairs", "40")
    assert lanes(report) == (2, "lanes-sound")
    assert (primary(report)["proof"], primary(report)["layouts"]) == ("proven", 40)
    runs = [line.split(maxsplit=3) for line in (box.path / "log").read_text().splitlines()]
    first, second = ([run for run in runs if (run[0] == runs[0][0]) == is_first] for is_first in (True, False))
    assert {run[2] for run in runs} == {"2000000"}
    assert {run[3] for run in first} == {"y y y y"}
    assert (second[0][3], second[-1][3]) == ("n n n y", "n y n y")
    assert not {run[1] for run in first} & {run[1] for run in second}
    assert not list(box.path.glob("cache/fpab/builds/*/**/late/new"))


@pytest.mark.parametrize("namespaces", [True, False])
@two_cores
def test_lanes_in_a_sandbox_each_run_their_own_installed_files(box, namespaces):
    if namespaces:
        need_namespaces()
    own = "usr/share/fpab-test/own"
    build = f'make -s; install -D prog "$PREFIX/bin/sum"; install -D main.c "$PREFIX/{own}"; mkdir unused; cd unused; touch $(seq 50)'
    workload = {"name": "main", "run": f"sum >/dev/null; stat -c 1000.%i1 /{own}", "report": {**STEADY["report"], "name": "inode", "regex": "(.+)"}}
    box.suite({"build": build, "installed": True, "workdir": ".", "workloads": [workload]})
    prefix = [] if namespaces else box.refusing("unshare")
    box.drop_privileges()
    report = box.run("--lanes", "2", "--pairs", "8", prefix=prefix)
    assert lanes(report) == (2, "lanes-sound")
    assert (primary(report)["proof"], primary(report)["layouts"]) == ("proven", 8)
    assert len({inode for sample in box.samples() for inode in sample["values"]["inode"]}) == 4


@pytest.mark.one_layout
@two_cores
def test_lanes_take_only_a_share_of_the_free_disk(box):
    need_namespaces()
    box.workload("./prog >/dev/null; cat input >/dev/null; echo 7", setup="head -c 3000000 /dev/zero >input", **STEADY)
    script = 'mkdir cache; mount -t tmpfs -o size=40m none cache; exec "$@"'
    report = box.run("--lanes", "2", prefix=["unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh"])
    assert_noted(report, "one-lane", "lanes-failed", "of the disk")
    assert primary(report)["n"] == 4


@pytest.mark.parametrize("orders,code,naming", [("shares", "lanes-share-path", "/data/out"), ("temporary=2", "lanes-share-path", "/fake/tmp/0"),
                                                ("untraced", "lanes-untraced", "")])
def test_what_copies_would_share_keeps_to_one_lane_unless_lanes_are_asked_for(fake, orders, code, naming):
    fake.workload(f"fake {orders}")
    assert_noted(fake.run("--lanes", "auto"), "one-lane", code, naming)
    assert lanes(fake.run("--lanes", "2", study="asked")) == (2, "lanes-sound")


def test_temporary_files_with_new_names_are_not_shared(fake):
    fake.workload("fake temporary=1")
    assert primary(fake.run("--lanes", "auto"))["lanes"] > 1


def test_automatic_lanes_do_without_a_namespace_in_silence(fake):
    fake.workload("fake", build="fake no_mounts")
    report = fake.run("--lanes", "auto")
    assert primary(report)["lanes"] == 1
    assert "one-lane" not in codes(report)
