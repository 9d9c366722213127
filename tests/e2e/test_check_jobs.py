"""The GitHub Action and the GitLab job. Their steps run on a clone of a repository, with the fake platform as fpab."""

import http.server
import json
import os
import shutil
import socketserver
import subprocess
import threading
import xml.etree.ElementTree as xml

import pytest
import yaml
from conftest import ROOT, need
from test_check import GIT, commit

EXAMPLES = ROOT / "docs/examples"
CHANGES = pytest.mark.parametrize("orders,status", [("harmless", 0), ("ms=110", 1)], ids=["harmless", "slower"])


def pull_request(box, orders):
    """The change is in the first of two commits, and the target branch has moved on to a faster program. Returns the
    commit at which they parted."""
    box.write("bin/keep", "")
    (box.path / "bin/fpab").symlink_to(box.binary)
    box.env["PATH"] = f"{box.path}/bin:{box.env['PATH']}"
    suite = {"targets": [{"name": "pkg", "source": {"git": "."}, "build": "make", "workloads": [{"name": "main", "run": "prog"}]}]}
    base = commit(box, {"fpab.yaml": json.dumps(suite), "orders": ""})
    box.sh("git -C repo checkout -qb change")
    commit(box, {"orders": orders})
    commit(box, {"notes": "A later commit."})
    box.sh("git -C repo checkout -q main")
    commit(box, {"orders": "ms=80"})
    return base


def failures(path):
    return len(xml.parse(path).findall(".//failure"))


@CHANGES
def test_the_action_judges_the_whole_pull_request_from_a_shallow_clone(fake, orders, status):
    need("act")
    pull_request(fake, orders)
    fake.sh("git clone -q --depth 1 --branch change file://$PWD/repo clone; mkdir -p clone/action/harness/packaging")
    for name in ("action.yml", "harness/packaging/action.sh"):
        shutil.copy(ROOT / name, fake.path / "clone/action" / name)
    workflow = yaml.safe_load((EXAMPLES / "github-check.yml").read_text())
    checkout, action = workflow["jobs"]["check"]["steps"]
    action.update({"uses": "./action", "id": "fpab", "with": {"suite": action["with"]["suite"], "options": "--seed 1"}})
    keep = {"if": "always()", "run": 'cp -R "$RUNNER_TEMP"/fpab-check.* "$BOX/kept"'}
    fake.write("workflow.yml", json.dumps({"on": "pull_request", "jobs": {"check": {"runs-on": "here", "steps": [checkout, action, keep]}}}))
    fake.write("event.json", json.dumps({"pull_request": {"number": 7, "base": {"ref": "main"}, "head": {"ref": "change"}}}))
    done = subprocess.run(["act", "pull_request", "-P", "here=-self-hosted", "-W", fake.path / "workflow.yml", "-e", fake.path / "event.json",
                           "--no-cache-server", "--action-offline-mode", "--artifact-server-addr", "127.0.0.1"],
                          cwd=fake.path / "clone", env={**fake.env, "ACT_DISABLE_VERSION_CHECK": "1"}, text=True, capture_output=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert failures(fake.path / "kept/junit.xml") == status
    assert (fake.path / "kept/comment.md").read_text() == fake.fpab("check", "kept/study", "--format", "md", status=status).stdout


class GitHub(http.server.BaseHTTPRequestHandler):
    """As much of GitHub's interface as comments need. The server's `comments` are those of the pull request."""

    def answer(self, content, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def body(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]

    def do_GET(self):
        self.answer(self.server.comments)

    def do_POST(self):
        if self.path != "/repos/o/r/issues/7/comments":
            return self.answer({"message": "Forbidden"}, 403)
        self.server.comments.append({"id": len(self.server.comments), "user": {"type": "Bot"}, "body": self.body()})
        return self.answer({})

    def do_PATCH(self):
        self.server.comments[int(self.path.removeprefix("/repos/o/r/issues/comments/"))]["body"] = self.body()
        self.answer({})

    def log_message(self, *_):
        pass


def test_the_action_keeps_one_comment_and_leaves_those_of_others(fake):
    need("gh")
    fake.write("gh/config.yml", "http_unix_socket: socket\n")

    def post(text, number="7"):
        fake.write("comment.md", text)
        env = {"PATH": os.environ["PATH"], "HOME": str(fake.path), "GH_CONFIG_DIR": "gh", "GH_HOST": "github.localhost", "GH_TOKEN": "none",
               "GH_NO_UPDATE_NOTIFIER": "1", "GITHUB_REPOSITORY": "o/r", "GITHUB_JOB": "check", "SUITE": "fpab.yaml", "FOLDER": ".", "NUMBER": number}
        return subprocess.run([ROOT / "harness/packaging/action.sh", "comment"], cwd=fake.path, env=env, text=True, capture_output=True, check=True).stdout

    with socketserver.UnixStreamServer(str(fake.path / "socket"), GitHub) as server:
        server.comments = [{"id": 0, "user": {"type": "Bot"}, "body": "Coverage rose."}]
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            assert "::warning::" in post("refused", number="8")
            assert post("first") == post("second") == ""
        finally:
            server.shutdown()
    assert [comment["body"].split("\n")[-1] for comment in server.comments] == ["Coverage rose.", "second"]


@CHANGES
@pytest.mark.parametrize("merged", [False, True], ids=["branch", "merged result"])
def test_the_gitlab_job_judges_the_whole_merge_request(fake, orders, status, merged):
    base = pull_request(fake, orders)
    job = yaml.safe_load((EXAMPLES / "gitlab-check.yml").read_text())["frame-pointers"]
    target = fake.sh("git clone -q repo clone; cd clone; git rev-parse HEAD; git checkout -q origin/change")
    if merged:
        fake.sh(f"cd clone; git checkout -q {target}; {GIT} merge -q -X {'theirs' if status else 'ours'} -m Merge origin/change")
    env = {**fake.env, **job["variables"], "CI_MERGE_REQUEST_DIFF_BASE_SHA": base, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target if merged else ""}
    script = "\n".join(job["script"]).replace(" -o ", " --seed 1 -o ")
    done = subprocess.run(["sh", "-ec", script], cwd=fake.path / "clone", env=env, text=True, capture_output=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert fake.report("clone/fpab-study")["plan"]["change"]["base"] == (target if merged else base)
    assert failures(fake.path / "clone" / job["artifacts"]["reports"]["junit"]) == status
    assert all((fake.path / "clone" / path).stat().st_size for path in job["artifacts"]["paths"])


@pytest.mark.parametrize("schema,file", [("github-actions", "action.yml"), ("gitlab-ci", "docs/examples/gitlab-check.yml")])
def test_the_files_follow_their_published_schemas(schema, file):
    need("check-jsonschema")
    subprocess.run(["check-jsonschema", "--builtin-schema", f"vendor.{schema}", ROOT / file], check=True)


def test_actionlint_accepts_the_workflow():
    need("actionlint")
    subprocess.run(["actionlint", EXAMPLES / "github-check.yml"], check=True)
