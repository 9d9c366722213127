"""Files as people save them, and files that are too much."""

import hashlib
import io
import json
import resource
import subprocess
import tarfile
import zipfile

import pytest
from conftest import BINARY, FIXTURES, QUICK, assert_proven_over_layouts, flat, need, primary

STUDY = FIXTURES / "studies/format-1"
SUITE = """targets:
  - name: café noir
    source:
      path: package
    build: |
      true
      make -s
    workloads:
      - name: première
        run: ./prog
        timeout: 90
"""
POLICY = "budget: 1.5\nconfidence: 90\npackages:\n  demo:\n    worst_budget: 30\n    reason: déjà vu\n"
SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16LE": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "markers": lambda text: f"%YAML 1.1\n---\n{text}...\n".encode(),
    "empty last document": lambda text: f"{text}---\n".encode(),
    "units": lambda text: text.replace("timeout: 90", "timeout: 1.5m").replace("1.5\n", "1.5%\n").replace(": 30", ": 30 %").encode(),
    "merge keys": lambda text: ("x-a: &a {run: ./prog, timeout: 1}\nx-b: &b {worst_budget: 30}\n"
                                + text.replace("run: ./prog", "<<: *a").replace("worst_budget: 30", "<<: [*b]")).encode(),
}


@pytest.fixture
def comma_locale(box):
    need("localedef")
    if subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", box.path / "de"], capture_output=True).returncode:
        pytest.skip("the sources of locales are not installed")
    box.env.update(LOCPATH=str(box.path), LC_ALL="de", LANG="de")
    assert subprocess.run(["printf", "%.1f", "1"], env=box.env, capture_output=True).stdout == b"1,0"


def capped():
    """A few seconds of CPU and 300 MB. The sanitizers take up to ten times as long, and need their address space."""
    sanitized = "sanitized" in str(BINARY)
    resource.setrlimit(resource.RLIMIT_CPU, (100, 100) if sanitized else (10, 10))
    if not sanitized:
        resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20))


@pytest.mark.parametrize("way", SAVED)
def test_a_suite_and_a_policy_mean_the_same_however_they_are_saved(box, way):
    results = []
    for save in (str.encode, SAVED[way]):
        (box.path / "ma suite é.yaml").write_bytes(save(SUITE))
        (box.path / "ma règle.yaml").write_bytes(save(POLICY))
        results.append([box.fpab("run", "ma suite é.yaml", "--dry-run").stdout,
                        box.fpab("decide", STUDY, "--policy", "ma règle.yaml", "--format", "json").stdout])
    assert results[0] == results[1]
    assert "première" in results[0][0]
    assert json.loads(results[0][1])["decisions"][0]["worst"]["budget_pct"] == 30


def test_accents_and_spaces_under_a_decimal_comma(box, comma_locale):
    report = {"regex": "took ([0-9.]+)", "unit": "s", "better": "lower"}
    box.write("à faire/ma suite.yaml", json.dumps({"targets": [{
        "name": "café noir", "source": {"path": "../package"}, "build": "make -s",
        "workloads": [{"name": "première", "run": "./prog; env printf 'took %.1f' 3e-1", "report": report}]}]}))
    box.env["XDG_CACHE_HOME"] = str(box.path / "mon caché")
    box.fpab("run", "à faire/ma suite.yaml", *QUICK, "--margin", "0.5", "-o", "mon étude")
    result = primary(box.report("mon étude"), "café noir")
    assert (result["proof"], result["single_layout"], result["baseline_median"]) == ("proven", False, 0.3)
    box.fpab("verify", "mon étude")
    local = box.fpab("report", STUDY, "--format", "csv").stdout
    box.env["LC_ALL"] = "C"
    assert box.fpab("report", STUDY, "--format", "csv").stdout == local


@pytest.mark.parametrize("text,cause", [
    ("budget: 1,5", "the decimal mark is a point"),
    ("packages: {demo: {budget: 1,5, reason: x}}", "the decimal mark is a point"),
    ("budget: 1\nbudget: 2", "duplicate key 'budget'"),
    ("packages:\n\tdemo: {}", "indented with a tab"),
    ("<<: 1", "needs a map"),
])
def test_an_ambiguous_policy(box, text, cause):
    box.write("policy.yaml", text)
    assert cause in box.fpab("decide", STUDY, "--policy", "policy.yaml", status=2).stderr


def chain(count):
    return json.dumps({"targets": [{"name": f"t{i}", "source": {"path": "."}, "build": "x", "uses": [f"t{i + 1}"] * (i < count),
                                    "workloads": [{"name": "w", "run": "x"}]} for i in range(count + 1)]})


LAUGHS = "x-0: &a0 [a, a]\n" + "".join(f"x-{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 99))
KEYS = "x-a: &a {" + ", ".join(f"k{i}: 1" for i in range(4000)) + "}\n"


@pytest.mark.parametrize("make,limit", [
    (lambda: LAUGHS, "more than 64 MiB"),
    (lambda: "x-a: &a -" + "a" * 1000000 + "\nflags: [" + "*a, " * 100000 + "]", "more than 64 MiB"),
    (lambda: KEYS + "x-b: {<<: [" + "*a, " * 100000 + "]}", "more than 64 MiB"),
    (lambda: "x-a: [" + "1," * 8000000 + "]", "more than 64 MiB"),
    (lambda: "[" * 10000000, "nested more than 64 deep"),
    (lambda: "#" * (17 << 20), "more than 16 MiB"),
    (lambda: KEYS + "targets: [{env: *a}]", "more than 500 variables"),
    (lambda: "targets: [{workloads: [" + "".join(f"{{name: w{i}, run: x}}," for i in range(50000)) + "]}]", "more than 1000 workloads"),
    (lambda: chain(20000), "more than 64 'uses'"),
    (lambda: "targets: [{name: a, like: suite.yaml}]", "more than 32 deep"),
], ids=["aliases", "long alias", "merges", "values", "nesting", "size", "variables", "workloads", "uses", "like"])
def test_a_suite_beyond_a_limit_is_refused_at_once(box, make, limit):
    box.write("suite.yaml", make())
    assert limit in box.fpab("run", "suite.yaml", status=2, preexec_fn=capped).stderr


@pytest.mark.parametrize("prepare,args,limit", [
    ("true", "run /dev/zero", "more than 16 MiB"),
    ("true", "decide study --policy /dev/zero", "more than 16 MiB"),
    ("truncate -s 9G huge", "import huge huge", "more than 64 MiB"),
    ("head -c 70M /dev/zero | gzip -1 >bomb", "import bomb bomb", "more than 64 MiB"),
    ("seq 99999 | sed 's/.*/BenchmarkN& 1 1 ns\\/op/' >many", "import many many", "more than 5000 benchmarks"),
    ("""(printf '{"results":'; head -c 1M /dev/zero | tr '\\0' '[') >deep""", "import deep", "not valid JSON"),
    ("""(printf '{"results":['; yes 0, | head -c 60M) | gzip -1 >dense""", "import dense dense", "more than 192 MiB"),
    ("""(printf '{"benchmarks":[{"runs":['; yes {}, | head -c 60M) | gzip -1 >dense""", "import dense dense", "more than 192 MiB"),
    ("(echo ns/op; yes | head -c 60M) | gzip -1 >lines", "import lines lines", "no result"),
    ("yes a | tr '\\n' , | head -c 60M | gzip -1 >fields", "import fields fields", "no result"),
    ("yes 'BenchmarkA 1 1 ns/op' | head -c 60M | gzip -1 >runs", "import runs runs", "more than 1000000 values"),
    ("""(printf '{"x":['; yes 0, | head -c 60M) >study/study.json""", "report study", "more than 768 MiB"),
    ("truncate -s 9G study/targets/demo/target.json", "report study", "more than 256 MiB"),
    ("truncate -s 9G study/targets/demo/samples.jsonl", "report study", "more than 4 MiB"),
])
@pytest.mark.sweep
def test_other_files_beyond_a_limit(box, prepare, args, limit):
    box.sh(f"cp -R {STUDY} study; {prepare}")
    assert limit in flat(box.fpab(*args.split(), status=2, preexec_fn=capped).stderr)


def test_ten_thousand_targets_load_under_the_same_cap(box):
    targets = "".join(f"  - &t{i} {{<<: *common, name: t{i}}}\n" for i in range(10000))
    box.write("suite.yaml", "x-a: &common {source: {path: package}, build: make, uses: base, workloads: [{name: w, run: x}]}\n"
              f"targets:\n{targets}  - {{name: base, source: {{path: package}}, build: make}}\n")
    assert "Targets: 10000." in box.fpab("run", "suite.yaml", "--dry-run", preexec_fn=capped).stdout


@pytest.mark.parametrize("kind", ["tar", "zip"])
@pytest.mark.parametrize("way", ["dots", "absolute", "link"])
def test_an_archive_cannot_unpack_outside_its_folder(box, kind, way):
    need("unzip")
    outside = box.path / "outside"
    outside.mkdir()
    name = {"dots": "../../../../outside/planted", "absolute": f"{outside}/planted", "link": "door/planted"}[way]
    with (tarfile.open if kind == "tar" else zipfile.ZipFile)(box.path / "source", "w") as archive:
        if kind == "tar":
            door, file = tarfile.TarInfo("door"), tarfile.TarInfo(name)
            door.type, door.linkname = tarfile.SYMTYPE, str(outside)
            archive.addfile(door)
            archive.addfile(file, io.BytesIO())
        else:
            link = zipfile.ZipInfo("door")
            link.create_system, link.external_attr = 3, 0o120777 << 16
            archive.writestr(link, str(outside))
            archive.writestr(zipfile.ZipInfo(name), "")
    box.suite({"source": {"archive": "source", "sha256": hashlib.sha256((box.path / "source").read_bytes()).hexdigest()}})
    assert primary(box.run(status=3))["reason_code"] in ("source-failed", "build-failed")
    assert not list(outside.iterdir())


def test_a_study_of_format_1_opens_whole(box):
    """The fixture and its figures are never made again: they stand for the studies that users have."""
    def holds(now, then):
        if isinstance(then, dict):
            return all(key in now and holds(now[key], value) for key, value in then.items())
        if isinstance(then, list):
            return len(now) == len(then) and all(map(holds, now, then))
        return now == (pytest.approx(then, abs=1e-9) if isinstance(then, float) else then)
    assert holds(box.report(STUDY), json.loads(STUDY.with_suffix(".json").read_text()))
    assert "OK" in box.fpab("verify", STUDY).stdout
    assert "demo/calls" in box.fpab("trend", STUDY).stdout


def test_a_long_build_log_is_stored_by_its_ends_unless_the_build_failed(box):
    box.suite({"build": "seq 100000; make -s"}, {"name": "bad", "build": "seq 100000; false"})
    assert_proven_over_layouts(box.run(status=3))
    log = (box.path / "study/targets/pkg/build-0-omit.log").read_text()
    assert len(log) < 40000
    assert log.startswith("1\n")
    assert "left out" in log
    assert log.endswith("100000")
    assert "\n50000\n" in box.sh("cat study/targets/bad/build-*")
