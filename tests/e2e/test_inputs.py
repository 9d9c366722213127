"""No side keeps one copy of an input to itself, and the workload cannot tell but by its inode."""

from collections import Counter

import pytest
from conftest import log, primary, warnings
from test_stacks import LIBRARY, USER, targets

LARGE = "head -c 2000000 /dev/zero"


def seen(box, name="seen", rounds=4):
    """For each build, what it logged in the measured rounds."""
    return [lines[-rounds:] for lines in box.logs(name)]


def assert_traded(logs):
    first, second = logs
    assert sorted(Counter(first).values()) == [2, 2]
    assert Counter(first) == Counter(second)
    assert all(a != b for a, b in zip(first, second)), "both sides had the same copy at once"


@pytest.mark.parametrize("file, read, keys", [
    ("input", "cat input", {"setup": "echo text >input"}),
    ("input", "cat", {"setup": "echo text >input", "stdin": "input"}),
    ("input", "cat input", {"build": "make -s; echo text >input"}),
    ("work.c", "cat work.c", {}),
    ("input", "cat link", {"setup": "echo text >input; ln -sf input link"}),
    ("input", "cat <>input", {"setup": "echo text >input"}),
    ("$TMPDIR/input", "cat $TMPDIR/input", {"setup": "echo text >$TMPDIR/input"}),
], ids=["set-up", "stdin", "build", "source", "symbolic link", "open to write", "temporary"])
@pytest.mark.sweep
def test_equal_copies_change_sides(box, file, read, keys):
    box.workload(f"./prog; {read}; stat -c %i {file} >>{log('seen')}", **keys)
    box.drop_privileges()
    assert not warnings(box.run())
    assert_traded(seen(box))


def test_each_path_keeps_its_time(box):
    box.workload(f"./prog; cat input; stat -c %i input >>{log('seen')}; stat -c %y input >>{log('times')}",
                 setup=f"echo text >input; echo >>{box.path}/turn; touch -d @$(wc -l <{box.path}/turn) input")
    box.run("--schedule", "sequential", "--layouts", "off")
    assert_traded(seen(box))
    first, second = map(set, seen(box, "times", 5))
    assert len(first) == len(second) == 1
    assert first != second


@pytest.mark.sanitized
def test_workloads_that_read_the_same_file(box):
    box.suite({"workloads": [{"name": name, "setup": "echo text >input", "run": f"./prog; cat input; stat -c %i input >>{log(name)}"}
                             for name in ("one", "two")]})
    box.run()
    assert_traded(seen(box, "one"))
    assert_traded(seen(box, "two"))


@pytest.mark.slow
def test_three_variants_and_the_files_of_a_library(box):
    run = f"./prog; cat main.c $(cat place); stat -c %i main.c >>{log('seen')}; stat -c %i $(cat place) >>{log('library')}"
    library = {**LIBRARY, "build": f"{LIBRARY['build']}; mkdir $PREFIX/include; cp work.c $PREFIX/include/data"}
    targets(box, {**USER, "build": f"{USER['build']}; echo $CPATH/data >place", "workloads": [{"name": "main", "run": run}]}, library)
    box.run("--variants", "omit,fp-package,fp", "--pairs", "16")
    rounds = seen(box, rounds=16)
    assert [len(set(log)) for log in rounds] == [3, 3, 3]
    assert all(len(set(each)) == 3 for each in zip(*rounds))
    assert [sorted(Counter(log).values()) for log in seen(box, "library", 16)] == [[8, 8]] * 3


@pytest.mark.parametrize("setup, run", [
    (f"{LARGE} >input; echo $BUILD >>input", ""),
    (f"{LARGE} >input", "echo >>input"),
    (f"{LARGE} >input; ln -f input other", ""),
], ids=["different", "written", "linked"])
@pytest.mark.sweep
def test_a_large_file_that_must_stay_does(box, setup, run):
    box.workload(f"./prog; cat input >/dev/null; stat -c %i input >>{log('seen')}; {run}", setup=setup)
    assert primary(box.run())["proof"] == "proven"
    assert [len(set(log)) for log in seen(box)] == [1, 1]


def test_a_file_system_that_cannot_exchange_files(box):
    box.workload(f"./prog; cat input >/dev/null; stat -c %i input >>{log('seen')}", setup=f"{LARGE} >input")
    assert primary(box.run(prefix=box.refusing("renameat2")))["proof"] == "proven"
    assert [len(set(log)) for log in seen(box)] == [1, 1]
