"""Builds, set-ups and workloads read the user's home folder, and can never change it."""

import os

import pytest
from conftest import QUICK, assert_failed, assert_proven, primary, record

pytestmark = pytest.mark.one_layout

# Each line changes something that the user has, by another call or through another variable.
MISCHIEF = """
echo ours >~/.config/app/rc; echo run >>~/.history; : >$XDG_DATA_HOME/app/db; touch ~/dated ~/new
chmod 700 ~/notes; perl -e 'chmod 0600, "$ENV{HOME}/by-perl" or die; truncate "$ENV{HOME}/cut", 0 or die'
echo ours >~/linked/file; echo ours >~/.dotfile; echo ours >$XDG_RUNTIME_DIR/lock; echo ours >$XDG_STATE_HOME/log
echo ours >>${HISTFILE:-~/.history}; rm -rf ~/old/* $XDG_CACHE_HOME/kept; ln -f ~/hard ~/harder; echo ours >>~/harder
test -e ~/moved || perl -e 'rename "$ENV{HOME}/folder", "$ENV{HOME}/moved" or die'; grep -q mine ~/moved/deep/file
"""
FILES = ("home/.config/app/rc home/.history data/app/db home/dated home/notes/file home/by-perl home/cut disk/file "
         "home/dotfiles/rc runtime/lock home/.local/state/log home/old/a/b cache/kept home/hard home/folder/deep/file")


def state(box):
    return box.sh("find home data disk runtime cache/kept -printf '%p %m %n %T@ %l\\n' -type f -exec cat {} + | sort")


@pytest.fixture
def user(box):
    for name in FILES.split():
        box.write(name, "mine\n")
    box.sh("ln -s ../disk home/linked; ln -s dotfiles/rc home/.dotfile")
    box.env.update(HISTFILE=str(box.path / "home/.local/state/log"), XDG_DATA_HOME=str(box.path / "data"), XDG_RUNTIME_DIR=str(box.path / "runtime"))
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        box.env.pop(name, None)
    return box


@pytest.mark.parametrize("refused", [None, "unshare"])
def test_nothing_that_is_done_through_home_reaches_the_users_files(user, refused):
    user.suite({"build": MISCHIEF + "make -s", "workloads": [
        {"name": "main", "setup": MISCHIEF, "run": "./prog"}, {"name": "other", "run": MISCHIEF + "./prog"}]})
    prefix = user.refusing(refused) if refused else []
    user.drop_privileges()
    before = state(user)
    report = user.run(prefix=prefix)
    assert [c["proof"] for c in report["comparisons"] if c["primary"]] == ["proven"] * 2
    assert state(user) == before


def test_compared_commands_have_a_private_home_too(user):
    before = state(user)
    user.env["TMPDIR"] = str(user.path / "package")
    user.fpab("compare", MISCHIEF, "grep -q mine ~/notes/file", *QUICK, "--schedule", "sequential")
    assert state(user) == before
    assert not list(user.path.glob("package/fpab-*"))


def test_without_ptrace_the_home_is_empty_and_as_safe(user):
    user.workload("test ! -e ~/.history || test $(sort -u ~/.history) = run; echo run >>~/.history; ./prog", build="rm -rf ~/old; make -s")
    before = state(user)
    assert primary(user.run(prefix=user.refusing("ptrace")))["n"] == 4
    assert state(user) == before


def test_programs_find_the_users_files_however_they_look(user):
    user.write("home/bin/tool", "#!/bin/sh\nexec ./prog\n").chmod(0o755)
    reads = ("test \"$(ls ~/notes)\" = file; cd ~/folder; grep -rq mine .; cd $BUILD; ln -sfn ~/old link; grep -q mine link/a/b; "
             "echo ours >~/.dotfile; grep -q ours ~/dotfiles/rc; test ! -e ~/cut; grep -q mine; ./prog")
    user.suite({"workloads": [{"name": "main", "run": reads, "setup": "rm ~/cut", "stdin": "$HOME/linked/file"},
                              {"name": "path", "run": "tool", "env": {"PATH": "$HOME/bin:$PATH"}}]})
    assert [c["proof"] for c in user.run()["comparisons"] if c["primary"]] == ["proven"] * 2


def test_a_program_that_makes_itself_undumpable_finds_them_too(user):
    user.write("agent.c", """#include <stdio.h>\n#include <stdlib.h>\n#include <sys/prctl.h>
                             int main(void) { prctl(PR_SET_DUMPABLE, 0); return !fopen(getenv("FILE"), "r"); }""")
    user.sh("cc -o agent agent.c")
    user.workload("./prog; FILE=~/notes/file $BOX/agent")
    user.drop_privileges()
    assert_proven(user.run())


def test_a_build_that_reads_a_file_in_home_is_made_again_when_that_changes_and_keeps_no_copy(user):
    user.write("home/.netrc", "password hunter2")
    user.workload("./prog", build="cat ~/.netrc >/dev/null; make -s")
    user.run(study="first")
    assert user.sh("grep -rl hunter2 cache || :") == ""
    assert "is cached" in user.run(study="second")["progress"]
    user.write("home/.netrc", "password another")
    assert "is cached" not in user.run()["progress"]


def test_what_a_build_installs_in_home_is_that_sides_alone(user):
    user.workload("cmp prog ~/.local/bin/prog; ./prog", build="make -s; install -D prog ~/.local/bin/prog")
    assert_proven(user.run())
    assert not (user.path / "home/.local/bin").exists()


@pytest.mark.parametrize("change", ["echo built >$old/work.c", "rm -f $old/work.c", "mv main.c $old/work.c", "echo x >link"])
def test_a_build_that_was_configured_in_the_users_source_cannot_change_that(box, change):
    box.sh("ln -s $PWD/package/work.c package/link")
    box.workload("./prog", build=f"old={box.path}/package; mkdir -p $old; {change}; make -s")
    before = box.sh("cat package/*")
    assert_failed(box.run(status=3), "build-failed", message="in the original source")
    assert box.sh("cat package/*") == before


def test_too_much_to_copy_is_refused_with_the_remedy(user):
    with open(user.path / "home/huge", "w") as huge:
        os.truncate(huge.fileno(), 3 << 30)
    user.suite({"workloads": [{"name": "main", "run": "head -c 1 ~/huge; ./prog"},
                              {"name": "named", "run": f"head -c 1 {user.path}/home/huge; ./prog"}]},
               {"name": "built", "build": "head -c 1 ~/huge; make -s"})
    report = user.run(status=3)
    assert record(report)["failure_note"]["cause"]["code"] == "home-not-copied"
    assert primary(report, workload="named")["proof"] == "proven"
    assert_failed(report, "build-failed", "built", message="by their full paths")
