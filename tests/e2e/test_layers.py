"""The check of the source's layers passes on the source, and fails where it should."""

import re
import subprocess

import pytest
from conftest import ROOT


def check(folder):
    return subprocess.run([ROOT / "tests/layers.sh"], cwd=folder, capture_output=True, text=True)


def test_the_source_passes():
    done = check(ROOT)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("includes,message", [
    ({"analysis/a/x.c": "harness/b/y.h"}, "must not include harness"),
    ({"harness/a/x.h": "harness/a/y.h", "harness/a/y.h": "harness/a/x.h"}, "These headers"),
    ({"harness/a/x.c": "harness/b/y.h", "harness/b/y.c": "harness/c/z.h", "harness/c/z.c": "harness/a/x.h"}, "These folders"),
    ({"analysis/a/x.c": "../../harness/b/y.h"}, "from the top"),
], ids=["upwards", "headers", "folders", "relative"])
def test_a_wrong_include_fails(tmp_path, includes, message):
    for name, header in {"analysis/ok/a.c": "analysis/ok/a.h", "harness/ok/b.c": "analysis/ok/a.h", **includes}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f'#include "{header}"\n')
    done = check(tmp_path)
    assert done.returncode == 1 and message in done.stderr


def test_the_steps_of_a_study_name_no_origin_and_no_unwinder():
    names = re.compile(r"ORIGIN_(?!KINDS)\w+|origin_(?:built|command|imported)|UNWINDER_(?:FRAMES|DWARF)|unwinder_(?:frames|dwarf)")
    assert names.search((ROOT / "harness/cli/platform.c").read_text())
    assert {path.name: found for path in ROOT.glob("harness/run/*") if (found := names.findall(path.read_text()))} == {}
