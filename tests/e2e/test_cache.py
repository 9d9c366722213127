"""`fpab clean`, and the forecast of what is not yet in the cache."""

import json
import os
import re
import subprocess
import time

import pytest
from conftest import assert_proven, flat, need, need_namespaces

DAY = 86400


def entry(box, path, days, name=None, needs=(), kilobytes=100):
    """Makes up an entry of the cache that was last used so many days ago."""
    folder = box.write(f"cache/fpab/{path}/data", "x" * 1024 * kilobytes).parent
    if name:
        box.write(f"{folder}.used", "\n".join([name, *(f"{box.path}/cache/fpab/{each}" for each in needs)]))
    age(folder.parent.glob(f"{folder.name}*"), days)
    return folder


def age(paths, days):
    for path in paths:
        os.utime(path, (time.time() - days * DAY,) * 2, follow_symlinks=False)


def listing(box, *flags):
    """The rows that a dry run prints, as (kind, name, size)."""
    lines = box.fpab("clean", "--dry-run", *flags).stdout.splitlines()
    return [tuple(re.split(r"  +", line)[:3]) for line in lines if re.search(r"\d\d:\d\d$", line)]


def test_a_dry_run_lists_the_cache_and_changes_nothing(box):
    assert "is empty" in box.fpab("clean", "--dry-run").stdout
    assert not (box.path / "cache").exists()
    base = entry(box, "roots/aa", 3, "trixie", kilobytes=2000)
    child = entry(box, "roots/bb", 2, "trixie with make", ["roots/aa"], kilobytes=1000)
    os.link(base / "data", child / "shared")
    entry(box, "builds/cc", 40, kilobytes=3000)
    before = box.sh("find cache -printf '%p %T@\\n' | sort")
    assert sorted(listing(box)) == [("build", "(1 without a name)", "3.1 MB"), ("root", "trixie", "2.1 MB"),
                                    ("root", "trixie with make", "1 MB")]
    assert "Total: 6.2 MB" in box.fpab("clean", "--dry-run").stdout
    assert [row[0] for row in listing(box, "--older-than", "30d")] == ["build"]
    assert box.sh("find cache -printf '%p %T@\\n' | sort") == before


def test_older_than_keeps_all_that_a_recent_build_needs(box):
    entry(box, "downloads/11", 50)
    entry(box, "sources/22", 50, "jq", ["downloads/11/jq=1/jq.dsc"])
    entry(box, "roots/33.apt", 50)
    entry(box, "roots/33", 50, "trixie")
    entry(box, "roots/44", 50, "for jq", ["roots/33"])
    entry(box, "builds/55", 1, "jq, fp", ["sources/22", "roots/44"])
    entry(box, "studies/66", 50)
    kept = box.sh("find cache -mindepth 3 | sort")
    entry(box, "roots/77", 50, "for sed", ["roots/33"])
    entry(box, "builds/88.kept", 50)
    entry(box, "builds/88", 50, "sed, fp", ["roots/77"])
    assert [row[1] for row in listing(box, "--older-than", "7d")] == ["sed, fp", "for sed"]
    assert "Freed 3" in box.fpab("clean", "--older-than", "7d").stdout
    assert box.sh("find cache -mindepth 3 | sort") == kept


def test_clean_follows_no_link_and_removes_locked_folders_as_an_ordinary_user(box):
    outside = box.write("outside/old/data", "mine")
    build = entry(box, "builds/11", 50)
    (build / "link").symlink_to(outside.parent)
    (build.parent / "22").symlink_to(outside.parent)
    (box.path / "cache/fpab/sources").symlink_to(box.path / "outside")
    (box.path / "cache/fpab/removed").symlink_to(box.path / "outside")
    box.drop_privileges()
    build.chmod(0)
    age([*build.parent.iterdir(), outside.parent], 50)
    box.fpab("clean", "--older-than", "1d")
    assert os.listdir(build.parent) == []
    box.fpab("clean")
    assert os.listdir(box.path / "cache/fpab") == ["CACHEDIR.TAG"]
    assert outside.read_text() == "mine"


@pytest.mark.parametrize("bad", ["30", "0d", "-1d", "soon"])
def test_an_age_needs_a_positive_number_and_a_unit(box, bad):
    build = entry(box, "builds/11", 50)
    assert "such as 30d" in box.fpab("clean", f"--older-than={bad}", status=2).stderr
    assert build.exists()


@pytest.mark.slow
@pytest.mark.one_layout
def test_a_build_ages_from_its_last_use_and_is_forecast_only_while_it_is_missing(box):
    def forecast():
        return flat(box.fpab("run", "suite.yaml", "--dry-run").stdout)
    box.suite()
    assert "Not cached: 2 builds." in forecast()
    assert not (box.path / "cache").exists()
    assert re.search(r"Not cached: 2 builds\. Expect .* of disk\..*built 'fp'", box.run()["progress"])
    assert "Not cached" not in forecast()
    age(box.path.glob("cache/fpab/*/*"), 50)
    assert "Not cached" not in box.run(study="again")["progress"]
    assert listing(box, "--older-than", "7d") == []
    age(box.path.glob("cache/fpab/*/*"), 50)
    assert sorted(row[:2] for row in listing(box, "--older-than", "7d")) == [
        (kind, f"pkg, {side}") for kind in ("build", "compiled") for side in ("fp", "omit")]
    box.fpab("clean", "--older-than", "7d")

    # The costs have outlived their builds, and the forecast goes by them.
    for path in box.path.glob("cache/fpab/costs/*"):
        path.write_text(json.dumps({**json.loads(path.read_text()), "cpu_s": 450, "bytes": 60_000_000}))
    one_cpu = ("taskset", "-c", str(max(os.sched_getaffinity(0))))
    said = flat(box.fpab("run", "suite.yaml", "--dry-run", prefix=one_cpu).stdout)
    assert "Not cached: 2 builds. Expect 10 to 25 min on 1 idle CPU, and 100 MB to 140 MB of disk." in said
    # With a compiler cache, they may be much quicker.
    for path in box.path.glob("cache/fpab/costs/*"):
        os.makedirs(json.loads(path.read_text())["compiled"])
    said = flat(box.fpab("run", "suite.yaml", "--dry-run", prefix=one_cpu).stdout)
    assert "Expect 1 to 25 min on 1 idle CPU" in said


def test_a_disk_that_clearly_lacks_the_room_is_named_before_any_build(box):
    need_namespaces()
    box.write("package/big.dat", "x" * 20_000_000)
    box.workload("./prog", build=f"touch {box.path}/built")
    small = ("unshare", "--map-root-user", "--mount", "sh", "-ec", 'mkdir cache; mount -t tmpfs -o size=1m none cache; "$@"', "sh")
    done = box.fpab("run", "suite.yaml", prefix=small, status=3)
    assert re.search(r"lacks the room.*Only 1 MB is free.*fpab clean --dry-run", flat(done.stderr))
    assert not (box.path / "built").exists()


@pytest.mark.one_layout
def test_a_build_does_not_find_a_repository_around_the_cache(box):
    """There, `git apply` would skip the patch and still succeed, and each commit would rebuild."""
    need("git")
    subprocess.run(["git", "init", "-q", box.path], check=True, **box.user)
    box.write("package/new.patch", "diff --git a/new b/new\nnew file mode 100644\n"
                                   "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+patched\n")
    box.workload("./prog", build="git apply new.patch; grep -q patched new; make -s")
    assert_proven(box.run())
    box.write(".git/HEAD", "ref: refs/heads/other\n")
    assert "Not cached" not in box.run(study="again")["progress"]
