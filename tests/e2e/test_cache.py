"""A build is reused only while all that it read is as it was."""

import http.server
import threading

import pytest
from conftest import assert_proven
from test_stacks import LIBRARY, USER, targets

pytestmark = pytest.mark.one_layout


def builds(box, **options):
    """How many sides one more study has to build."""
    study = f"study{len(list(box.path.glob('study*')))}"
    return box.fpab("run", "suite.yaml", "-o", study, *box.quick, "--pairs", "1", **options).stderr.count(": built '")


@pytest.mark.parametrize("prepare, build, change", [
    ("echo '#define A 1' >far/a.h", "make -s OWN='-include {far}/a.h'",
     "cp -p far/a.h old; echo '#define A 2' >far/a.h; touch -r old far/a.h"),
    ("mkdir far/first", "make -s OWN=-I{far}/first", "echo '#include_next <stdio.h>' >far/first/stdio.h"),
    ("echo 'make -s' >far/inner.sh; echo '. ./../../../../../far/inner.sh' >far/outer.sh", "sh {far}/outer.sh", "echo : >>far/inner.sh"),
    ("echo >far/a.h; ln -s $PWD/far/a.h package/a.h", "make -s OWN='-include a.h'", "echo >>far/a.h"),
    ("echo >far/a.h", "cat {far}/*.h; make -s", "echo >far/b.h"),
    (":", "test -e {far}/switch || make -s; make -s", "touch far/switch"),
    ("touch far/a far/b", "test {far}/a -nt {far}/b || make -s; make -s", "touch -d tomorrow far/a"),
    ("ln -s one far/link", "readlink {far}/link; make -s", "ln -sfn two far/link"),
    ("cp /bin/true far/tool", "{far}/tool; make -s", "cp /bin/echo far/tool"),
], ids=["header", "header that was missing", "script of a script", "link in the source", "new file in a pattern", "file that was absent", "time of a file", "link to nothing", "tool"])
@pytest.mark.sweep
def test_what_a_build_read_elsewhere(box, prepare, build, change):
    box.sh(f"mkdir far; {prepare}")
    box.workload("./prog", build.format(far=box.path / "far"))
    assert (builds(box), builds(box)) == (2, 0)
    box.sh(change)
    assert builds(box) == 2


def test_a_new_checkout_of_what_a_build_read_changes_nothing(box):
    box.write("a.h", "")
    box.workload("./prog", f"test -e {box.path}/a.h; make -s OWN='-include {box.path}/a.h'")
    assert builds(box) == 2
    box.sh("rm a.h; touch -d tomorrow a.h")
    assert builds(box) == 0


def test_the_environment_that_reaches_a_build(box):
    box.suite()
    assert builds(box) == 2
    box.env["UNRELATED"] = "1"
    assert builds(box) == 0
    box.env["PATH"] = f"{box.path}/bin:{box.env['PATH']}"
    assert builds(box) == 2


def test_a_library_that_is_built_anew_takes_its_users_with_it(box):
    box.write("a.h", "")
    targets(box, USER, {**LIBRARY, "build": f"cat {box.path}/a.h; {LIBRARY['build']}"})
    assert (builds(box), builds(box)) == (4, 0)
    box.write("a.h", "changed")
    assert builds(box) == 4


def test_a_build_that_downloads_is_never_reused(box):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        box.workload("./prog", f"curl -s http://127.0.0.1:{server.server_port}/; make -s")
        assert (builds(box), builds(box)) == (2, 2)
        server.shutdown()


def test_a_build_that_could_not_be_traced_is_never_reused(box):
    box.suite()
    box.workload("rm -f log; mkfifo log; ./prog log & sleep 0.1; cat log >/dev/null; wait")
    assert (builds(box, prefix=box.refusing("ptrace")), builds(box), builds(box)) == (2, 2, 0)


@pytest.mark.parametrize("ref, move", [
    (None, "git checkout -qb other; {commit}"),
    (None, "git checkout -q --detach; {commit}"),
    ("v1", "{commit}; git tag -f v1"),
], ids=["another branch", "detached", "moved tag"])
def test_a_git_source_is_where_its_ref_points_now(box, ref, move):
    commit = "echo >>main.c; git add .; git -c user.name=x -c user.email=x@example.org commit -qm x"
    box.sh(f"cd package; git init -q; {commit}; git tag v1")
    box.suite({"source": {"git": "package", **({"ref": ref} if ref else {})}})
    box.run("--pairs", "1", study="before")
    head = box.sh(f"cd package; ({move.format(commit=commit)}) >/dev/null; git rev-parse HEAD")
    report = box.run()
    assert_proven(report)
    assert report["targets"][0]["source"]["version"] == head


@pytest.mark.one_layout
@pytest.mark.parametrize("port,cached", [(54321, True), (443, False)])
def test_ranking_addresses_is_no_download(box, port, cached):
    box.suite({"build": f"bash -c ': </dev/udp/127.0.0.1/{port}'; make -s"})
    box.run("--pairs", "1", study="first")
    assert ("is cached" in box.run("--pairs", "1")["progress"]) == cached
