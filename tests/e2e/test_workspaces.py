"""What a workload does to its files reaches no other workload, no later study and no cached build."""

import pytest
from conftest import assert_proven, assert_proven_over_layouts, log, primary, wait_until
from test_stacks import LIBRARY, USER, targets

BUILD = "make -s; mkdir -p data/deep; echo built >data/deep/file; echo built >linked; ln linked data/twin"
STATE = ("find . $TMPDIR $HOME/ ../*.left -printf '%P %y %m\\n' 2>/dev/null | sort | cksum; "
         "cat data/deep/file data/twin 2>/dev/null || true")
MESSES = {
    "new files": "echo x >new; echo x >$TMPDIR/new; echo x >$HOME/new; echo x >$XDG_CACHE_HOME/new; echo x >../x.left",
    "written in place": "echo x >>data/deep/file; echo x >>linked",
    "same size and time": "cp -p data/deep/file old; printf B | dd of=data/deep/file conv=notrunc status=none; touch -r old data/deep/file",
    "through a new link": "ln -f data/deep/file mine; echo x >>mine",
    "removed": "rm -rf data *.o *.a",
    "replaced by a folder": "rm -rf linked; mkdir -p linked/inner; chmod 555 linked/inner; chmod 500 data",
}


def cached(box):
    return box.sh("cd cache/fpab/builds; find . -type f ! -name '*.clean' -exec cksum {} + | sort; "
                  "find *.kept -printf '%p %m %T@ %C@\\n' | sort")


@pytest.mark.sanitized
@pytest.mark.parametrize("when", ["setup", "run"])
@pytest.mark.slow
def test_a_mess_stays_with_its_workload(box, when):
    watcher = {"name": "watcher", "run": f"./prog; ({STATE}) | cksum >>{log('state')}"}
    box.suite({"build": BUILD, "workloads": [watcher]})
    box.drop_privileges()
    box.run("--pairs", "1", study="clean")
    (clean,) = {line for lines in box.logs("state") for line in lines}
    before = cached(box)
    messes = [{"name": f"mess{i}", "run": "./prog", "setup": mess} if when == "setup" else {"name": f"mess{i}", "run": f"./prog; {mess}"}
              for i, mess in enumerate(MESSES.values())]
    box.suite({"build": BUILD, "workloads": [*messes[:3], watcher, *messes[3:]]})
    report = box.run("--pairs", "2")
    assert "is cached" in report["progress"]
    assert {(c["proof"], c["layouts"]) for c in report["comparisons"] if c["primary"]} == {("proven", 2)}
    assert {line for lines in box.logs("state") for line in lines} == {clean}
    assert cached(box) == before


def test_a_workload_keeps_its_own_files_from_turn_to_turn(box):
    box.suite({"workloads": [{"name": name, "setup": f"echo {name} >input; echo {name} >>work.c",
                              "run": f"./prog; echo >>count; echo $(cat input; tail -1 work.c; wc -l <count) >>{log(name)}"}
                             for name in ("one", "two")]})
    box.run()
    for name in ("one", "two"):
        for lines in box.logs(name):
            assert len(lines) > 4
            assert lines == [f"{name} {name} {i + 1}" for i in range(len(lines))]


def test_a_program_that_its_workload_touches_still_gets_layouts(box):
    box.workload(f"chmod +x prog; touch prog; ./prog {log('places')}")
    assert_proven_over_layouts(box.run())
    assert [len(set(lines)) for lines in box.logs("places")] == [5, 5]


@pytest.mark.one_layout
def test_a_librarys_files_are_clean_for_its_next_user(box):
    spoil = {"name": "main", "setup": "test ! -e $(cat place)/left; touch $(cat place)/left-$$", "run": "./prog"}
    check = {"name": "main", "run": "./prog; ! ls $(cat place)/left*"}
    user = {**USER, "build": f"{USER['build']}; echo $CMAKE_PREFIX_PATH >place"}
    targets(box, {**user, "name": "first", "workloads": [spoil]}, {**user, "workloads": [check]}, LIBRARY)
    assert_proven(box.run())


@pytest.mark.one_layout
@pytest.mark.parametrize("how", ["killed", "by hand"])
def test_what_a_killed_run_or_a_person_left_is_gone(box, how):
    box.workload("./prog" if how == "by hand" else "touch $BOX/running; sleep 999", setup="touch left; echo >>main.c")
    if how == "killed":
        process = box.start("run", "suite.yaml", "-o", "killed")
        wait_until((box.path / "running").exists, "the run")
        process.kill()
        process.communicate()
        wait_until(lambda: not box.survivors(), "the workloads to be killed")
    else:
        box.run(study="first")
        box.sh("for tree in cache/fpab/builds/*/src; do touch $tree/left; echo >>$tree/main.c; done")
    box.workload("./prog; test ! -e left; cmp main.c $BOX/package/main.c")
    report = box.run()
    assert_proven(report)
    assert "is cached" in report["progress"]


@pytest.mark.one_layout
def test_the_users_home_can_be_read(box):
    box.write("home/data/input", "text")
    box.workload("./prog; grep -q text ~/data/input; touch ~/left")
    assert_proven(box.run())
    assert [path.name for path in (box.path / "home").iterdir()] == ["data"]


@pytest.mark.one_layout
def test_workloads_that_prepare_one_file_elsewhere(box):
    box.suite({"workloads": [{"name": name, "setup": f"echo {text} >$BOX/input; echo same >$BOX/alike", "run": f"./prog; cat $BOX/{file}"}
                             for name, text, file in [("first", 1, "input"), ("alike", 1, "alike"), ("last", 2, "input")]]})
    report = box.run(status=3)
    assert [primary(report, workload=name)["reason_code"] == "outside-file-changed" for name in ("first", "alike", "last")] == [True, False, False]
    assert f"{box.path}/input" in primary(report, workload="first")["reason"]


@pytest.mark.one_layout
def test_workloads_that_prepare_one_file_above_their_workspace(box):
    box.suite({"workloads": [{"name": name, "setup": f"echo {name} >../../input", "run": "./prog; cat ../../input"} for name in ("first", "last")]})
    assert primary(box.run(status=3), workload="first")["reason_code"] == "outside-file-changed"


@pytest.mark.one_layout
def test_settings_below_the_users_home(box):
    """Each workload has its own, whether the user has the folder or not."""
    box.write("home/.config/old/choice", "")
    box.suite({"workloads": [{"name": f"{folder}{i}", "setup": f"mkdir -p ~/.config/{folder}; echo {i} >~/.config/{folder}/choice",
                              "run": f"./prog; cat ~/.config/{folder}/choice | grep {i}"} for folder in ("old", "new") for i in (1, 2)]})
    assert [c["proof"] for c in box.run()["comparisons"] if c["primary"]] == ["proven"] * 4
    assert box.sh("ls home/.config; cat home/.config/old/choice") == "old"
