"""Sandboxes in which the tests drive fpab as a user would: `box` the real one, and `fake` one whose machine,
builder and runner are made up. The files in tests/fake say what orders those take."""

import itertools
import json
import math
import os
import platform
import pwd
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from scipy import stats

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = Path(__file__).parent / "fixtures"
BINARY = Path(os.environ.get("FPAB", ROOT / "build/fpab"))
SANITIZED = Path(os.environ.get("FPAB_SANITIZED", BINARY))
# A fixed count and schedule in one lane keep the machine's speed out of every outcome.
QUICK = ("--pairs", "4", "--schedule", "lockstep", "--seed", "1", "--lanes", "1")
# All processes of a user share one allowance of memory for samples, so these tests never run together.
samples_stacks = pytest.mark.xdist_group("sampling")
# CI accepts a skip only for a reason that tests/allowed-skips.txt lists.
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it is written for x86-64")
two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs a second CPU")


# For workloads' commands: the number of pairs that are stored, which is that of the one under way.
ROUND = "$(cat $BOX/study/targets/*/samples.jsonl 2>/dev/null | wc -l)"

# What make passed down is for building fpab, not for the packages in the tests.
for name in ("BUILD", "CC", "CFLAGS", "CPPFLAGS", "LDFLAGS", "MAKEFLAGS", "MFLAGS"):
    os.environ.pop(name, None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Adds the marker `slow` where pytest.ini implies it, before -m chooses the tests."""
    sweeps = (item for item in items if item.get_closest_marker("sweep"))
    for _, cases in itertools.groupby(sweeps, lambda item: item.function):
        for place, case in enumerate(cases):
            if place % 3:
                case.add_marker("slow")
    for item in items:
        if item.get_closest_marker("network"):
            item.add_marker("slow")


def matching(*patterns):
    """The checkout's paths that match. A pattern that matches nothing is out of date, and fails."""
    found = []
    for pattern in patterns:
        paths = sorted(ROOT.glob(pattern))
        assert paths, f"nothing matches {pattern}"
        found += paths
    return found


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def need_namespaces():
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], stderr=subprocess.DEVNULL).returncode:
        pytest.skip("user namespaces are forbidden here")


def need_sampling(box):
    facts = {c["name"]: c["value"] for c in json.loads(box.fpab("doctor", "--json").stdout)["conditions"]}
    if not facts["perf access"].startswith("allowed"):
        pytest.skip("perf_event_open is refused")


def wait_until(condition, what):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)


def log(name):
    """For workloads' commands: a file of the side's own that outlasts its workspace. box.logs() reads them."""
    return f"$BOX/log-{name}-$(basename ${{BUILD%/src}})"


def flat(text):
    """Undoes line wrapping."""
    return " ".join(text.split())


def stored_samples(folder, target):
    path = Path(folder) / "targets" / target / "samples.jsonl"
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


class Sandbox:
    def __init__(self, path, binary=BINARY, quick=QUICK):
        self.path = path
        self.binary = binary
        self.quick = quick
        self.user = {}
        self.env = {**os.environ, "HOME": str(path / "home"), "XDG_CACHE_HOME": str(path / "cache"), "BOX": str(path)}
        shutil.copytree(FIXTURES / "package", path / "package")

    def drop_privileges(self):
        """From here on fpab runs as an ordinary user, even if the tests run as root."""
        if os.geteuid() != 0 or self.user:
            return
        nobody = pwd.getpwnam("nobody")
        self.binary = Path(shutil.copy(self.binary, self.path / "fpab"))
        self.user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.env["PATH"] = "/usr/bin:/bin"
        self.sh(f"chown -R {nobody.pw_uid}:{nobody.pw_gid} .")

    def sh(self, script):
        return subprocess.run(["sh", "-ec", script], cwd=self.path, check=True, text=True,
                              stdout=subprocess.PIPE).stdout.strip()

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def suite(self, *targets, **top):
        """Writes suite.yaml. Each target is a dict of what differs from a working one."""
        full = [{"name": "pkg", "source": {"path": "package"}, "build": "make -s",
                 "workloads": [{"name": "main", "run": "./prog"}], **target}
                for target in targets or [{}]]
        return self.write("suite.yaml", json.dumps({**top, "targets": full}, indent=1))

    def workload(self, run, build="make -s", **keys):
        self.suite({"build": build, "workloads": [{"name": "main", "run": run, **keys}]})

    def start(self, *args, prefix=(), **options):
        return subprocess.Popen([*prefix, self.binary, *map(str, args)], cwd=self.path, env=self.env,
                                text=True, stdin=subprocess.DEVNULL,
                                **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **self.user, **options})

    def fpab(self, *args, status=0, timeout=300, **options):
        process = self.start(*args, **options)
        out, err = process.communicate(timeout=timeout)
        assert process.returncode == status, f"{out}\n{err}"
        assert "Sanitizer" not in err, err
        assert "runtime error" not in err, err
        return subprocess.CompletedProcess(args, status, out, err)

    def report(self, study="study"):
        def refuse(constant):
            raise AssertionError(f"{constant} in JSON")
        return json.loads(self.fpab("report", study, "--format", "json").stdout, parse_constant=refuse)

    def run(self, *args, status=0, study="study", **options):
        """Runs suite.yaml, and returns its outcome."""
        return self.outcome(self.fpab("run", "suite.yaml", "-o", study, *self.quick, *args, status=status, **options), study)

    def outcome(self, done, study="study"):
        """The JSON report of the study that the command made, with its folder and what the command printed."""
        return {**self.report(study), "folder": str(self.path / study), "text": flat(done.stdout), "progress": flat(done.stderr)}

    def killed(self, job, *args, signal=9):
        """On the fake platform, runs the command until the signal ends it as that job starts."""
        self.env["FPAB_FAKE"] = f"stop={job} signal={signal}"
        done = self.fpab(*args, status=-signal)
        del self.env["FPAB_FAKE"]
        return done

    def edit(self, name, change):
        """Lets `change` alter a JSON file's content."""
        content = json.loads((self.path / name).read_text())
        change(content)
        self.write(name, json.dumps(content))

    def samples(self, target="pkg", study="study"):
        return stored_samples(self.path / study, target)

    def logs(self, name):
        """Each side's lines, which are then forgotten."""
        found = []
        for path in sorted(self.path.glob(f"log-{name}-*")):
            found.append(path.read_text().splitlines())
            path.unlink()
        return found

    def refusing(self, call):
        """A prefix under which the system call fails, as under a container's filter."""
        if call == "ptrace":
            self.env["ASAN_OPTIONS"] = "detect_leaks=0"  # the leak check needs it
        self.sh(f"cc -o refuse-{call} -DCALL=SYS_{call} {FIXTURES}/refuse.c")
        return [self.path / f"refuse-{call}"]

    def debianise(self, source="pkg", version="1", depends="make", program="usr/bin/shipped"):
        """Gives the package Debian's packaging, with one binary package of the same name."""
        need("dpkg-buildpackage", "fakeroot")
        self.write("package/debian/changelog", f"{source} ({version}) unstable; urgency=low\n\n  * Test.\n\n"
                                               " -- Test <test@example.org>  Thu, 01 Jan 2026 00:00:00 +0000\n")
        self.write("package/debian/control", f"Source: {source}\nMaintainer: Test <test@example.org>\nBuild-Depends: {depends}\n\n"
                                             f"Package: {source}\nArchitecture: any\nDescription: test\n")
        self.write("package/debian/rules", f"""#!/usr/bin/make -f
clean:
build-arch:
\t$(MAKE) OWN="$$(dpkg-buildflags --get CFLAGS)"
binary-arch: build-arch
\tinstall -D -s prog debian/tmp/{program}
\tmkdir -p debian/tmp/DEBIAN
\tdpkg-gencontrol
\tdpkg-deb --build debian/tmp ..
""").chmod(0o755)

    def use_repository(self, address, more=""):
        """Makes that the system's only one, without deb-src lines."""
        self.write("etc/sources.list", f"deb {address} ./\n")
        self.env["APT_CONFIG"] = str(self.write("etc/apt.conf", f"""
            Dir::Etc::SourceList "{self.path}/etc/sources.list"; Dir::Etc::SourceParts "/dev/null";
            Acquire::AllowInsecureRepositories "true"; APT::Get::AllowUnauthenticated "true";
            Acquire::http::Proxy::127.0.0.1 "DIRECT"; {more}"""))

    def survivors(self):
        """The processes that were started inside this sandbox."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                if (entry / "cwd").readlink().is_relative_to(self.path):
                    found.append(int(entry.name))
            except OSError:
                pass
        return found


def primary(report, target="pkg", workload=None):
    return next(c for c in report["comparisons"]
                if c["primary"] and c["target"] == target and workload in (None, c["workload"]))


def record(report):
    return report["targets"][0]["workloads"][0]


def codes(report):
    """The codes of the report's notes and of their causes."""
    return {code for note in report["notes"] for code in (note["code"], note["cause_code"])}


def warnings(report):
    """The codes of the workload's warnings, but for a shared CPU, which depends on what else the machine runs."""
    return [note["code"] for note in record(report)["warnings_note"] if note["code"] != "cpu-shared"]


def assert_noted(report, code, cause=None, naming=""):
    """The report has a note of that code and cause. The note names `naming`, and the command printed it."""
    assert code in codes(report)
    notes = [note for note in report["notes"] if note["code"] == code]
    assert cause is None or cause in [note["cause_code"] for note in notes]
    texts = [flat(note["text"]) for note in notes if cause in (None, note["cause_code"])]
    assert any(naming in text for text in texts), texts
    assert "text" not in report or all(text in report["text"] for text in texts), texts


def assert_note(note, chain, **details):
    """A stored note and its causes have the codes in `chain`, and each of their `details` holds that text."""
    found, said = [], {}
    while note:
        found.append(note["code"])
        said.update(note.get("details") or {})
        note = note.get("cause")
    assert " ".join(found) == chain, said
    for name, text in details.items():
        assert text in said.get(name, ""), said


def assert_failed(report, chain, target="pkg", workload=None, **details):
    """The target or its workload failed as assert_note() checks it, has no figure, and the command printed why."""
    stored = next(each for each in report["targets"] if each["name"] == target)
    result = primary(report, target, workload)
    own = next(each for each in stored["workloads"] if each["name"] == result["workload"])
    assert_note(own["failure_note"] or stored["failure_note"], chain, **details)
    assert (result["reason_code"], result["change_pct"]) == (chain.split()[0], None)
    assert flat(result["reason"]) in report["text"]


def rebuilt(report, side):
    return {o["path"]: o["census"] for o in record(report)["sides"][side]["objects"] if o["rebuilt"]}


def decided(box, *flags, study="study"):
    return {d["target"]: d for d in json.loads(box.fpab("decide", study, "--format", "json", *flags).stdout)["decisions"]}


def log_ratios(report, result):
    """The pairs behind a figure as (layout, order, log ratio), read from the study's folder."""
    side = report["plan"]["variants"].index(result["variant"], 1)
    return [(line["layout"], line["order"], math.log(line["values"][result["metric"]][side] / line["values"][result["metric"]][0]))
            for line in stored_samples(report["folder"], result["target"])
            if line["workload"] == result["workload"] and bool(line["layout"]) != result["single_layout"]]


def assert_follows_from_four_pairs(report, result):
    """Four pairs are too few to trim, so docs/method.md leaves Student's interval of their log ratios. It is
    widened for the number of comparisons, and on a single layout for the luck of the link."""
    values = [value for _, _, value in log_ratios(report, result)]
    assert len(values) == result["n"] == 4
    # A factorial has three comparisons with the baseline, and two among the others.
    tail = 0.025 / (5 if report["two_by_two"] else len(report["plan"]["variants"]) - 1)
    reach = math.hypot(stats.t.isf(tail, 3) * statistics.stdev(values) / 2, stats.norm.isf(tail) * result["luck_sd_pct"] / 100)
    expected = [100 * math.expm1(statistics.fmean(values) + sign * reach) for sign in (-1, 0, 1)]
    assert [result["low_pct"], result["change_pct"], result["high_pct"]] == pytest.approx(expected, rel=1e-4, abs=1e-4)


def assert_proven(report, target="pkg"):
    result = primary(report, target)
    assert result["proof"] == "proven", report["text"]
    assert_follows_from_four_pairs(report, result)


def assert_proven_over_layouts(report, target="pkg"):
    assert_proven(report, target)
    result = primary(report, target)
    assert (result["single_layout"], result["layouts"]) == (False, 4), report["text"]


@pytest.fixture
def box(request):
    with tempfile.TemporaryDirectory(prefix="fpab-test-") as path:
        marked = request.node.get_closest_marker
        sandbox = Sandbox(Path(path).resolve(), SANITIZED if marked("sanitized") else BINARY,
                          (*QUICK, "--layouts", "off") if marked("one_layout") else QUICK)
        yield sandbox
        left = sandbox.survivors()
        for pid in left:
            os.kill(pid, 9)
        assert not left, "processes were left behind"


@pytest.fixture
def fake(tmp_path):
    return Sandbox(tmp_path.resolve(), SANITIZED.with_name("fpab-fake"))
