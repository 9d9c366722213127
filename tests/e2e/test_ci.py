"""What keeps CI honest: every test is in one of its parts, and an unlisted skip fails it."""

import subprocess
import sys

import pytest
from conftest import ROOT, matching

E2E = ROOT / "tests/e2e"
LISTED = "it needs root"
LISTED_UNIT = "every_event_is_built_as_perf_builds_it"


def run_pytest(folder, source, *flags):
    """Runs that test file under the real settings and hooks, and returns the output."""
    for name in ("conftest.py", "pytest.ini"):
        (folder / name).write_text((E2E / name).read_text())
    (folder / "test_sample.py").write_text(f"import pytest\ndef test_passes(): pass\n{source}\n")
    return subprocess.run([sys.executable, "-B", "-m", "pytest", "-q", "--color=no", *flags], cwd=folder,
                          capture_output=True, text=True).stdout


def run_cmocka(folder, name, body):
    (folder / "unit.c").write_text(f"""#include "tests/unit/support.h"
        TEST({name}) {{ {body} }}
        int main(void) {{
            const struct CMUnitTest tests[] = {{cmocka_unit_test({name})}};
            return cmocka_run_group_tests(tests, NULL, NULL);
        }}""")
    subprocess.run(["cc", f"-I{ROOT}", "-o", "unit", "unit.c", "-lcmocka"], cwd=folder, check=True)
    return subprocess.run([folder / "unit"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=True).stdout


def guard(folder, output):
    (folder / "log").write_text(output)
    return subprocess.run([ROOT / "tests/skips.sh", folder / "log"], capture_output=True, text=True)


SKIPS = f"""
def test_listed(): pytest.skip("{LISTED}")
def test_longer(): pytest.skip("{LISTED} and more")
@pytest.mark.skipif(True, reason="by a marker")
def test_marked(): pass
@pytest.fixture
def missing(): pytest.skip("by a fixture")
def test_fixture(missing): pass
@pytest.mark.xfail
def test_expected_failure(): assert False
"""


@pytest.mark.slow
def test_each_unlisted_skip_of_pytest_is_refused(tmp_path):
    (tmp_path / "test_whole.py").write_text('import pytest\npytest.skip("a whole file", allow_module_level=True)')
    done = guard(tmp_path, run_pytest(tmp_path, SKIPS, "-n", "1"))
    assert done.returncode == 1
    assert {line.split("): ")[1].strip() for line in done.stderr.splitlines()} == {
        f"{LISTED} and more", "by a marker", "by a fixture", "a whole file", "XFAIL test_sample.py::test_expected_failure"}


@pytest.mark.parametrize("flags,status", [((), 0), (("-rN",), 1)], ids=["with its reason", "without"])
def test_a_listed_skip_of_pytest_passes_if_its_reason_shows(tmp_path, flags, status):
    output = run_pytest(tmp_path, f'def test_listed(): pytest.skip("{LISTED}")', *flags)
    assert "1 skipped" in output
    assert guard(tmp_path, output).returncode == status


@pytest.mark.parametrize("name,body,status", [("other", "skip();", 1), (LISTED_UNIT, "skip();", 0), ("other", "", 0)])
def test_a_skip_of_cmocka_passes_only_if_it_is_listed(tmp_path, name, body, status):
    assert guard(tmp_path, run_cmocka(tmp_path, name, body)).returncode == status


def test_each_listed_skip_is_one_that_a_test_can_make():
    listed = [line for line in (ROOT / "tests/allowed-skips.txt").read_text().splitlines() if line and line[0] != "#"]
    sources = "".join(path.read_text() for path in matching("tests/e2e/*.py", "tests/unit/*/*.c") if path.name != "test_ci.py")
    assert [entry for entry in listed if entry.removesuffix(" is not installed") not in sources] == []


MARKED = """
@pytest.mark.sweep
@pytest.mark.parametrize("case", range(4))
def test_sweep(case): pass
@pytest.mark.slow
def test_slow(): pass
@pytest.mark.network
def test_network(): pass
@pytest.mark.long
def test_long(): pass
"""


@pytest.mark.parametrize("flags,chosen", [
    ((), "passes sweep[0] sweep[3]"), (("-m", "slow"), "sweep[1] sweep[2] slow network")], ids=["test", "test-slow"])
def test_the_two_parts_share_out_every_test_that_is_not_long(tmp_path, flags, chosen):
    lines = run_pytest(tmp_path, MARKED, "--collect-only", *flags).splitlines()
    assert [line.split("::test_")[1] for line in lines if "::" in line] == chosen.split()
