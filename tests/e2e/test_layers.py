"""The check of the source's layers passes on the source, and each of its rules fails where it should."""

import re
import subprocess

import pytest
from conftest import BINARY, ROOT, matching

# A tree that keeps every rule: harness/ includes and calls analysis/.
SOUND = {
    "analysis/ok/a.h": "int a(void);",
    "analysis/ok/a.c": '#include "analysis/ok/a.h"\nint a(void) { return 0; }',
    "harness/ok/b.c": '#include "analysis/ok/a.h"\nint b(void) { return a(); }',
}


def check(folder, build):
    return subprocess.run([ROOT / "tests/layers.sh", build], cwd=folder, capture_output=True, text=True)


def check_tree(folder, files):
    for name, text in {**SOUND, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    for source in [path.relative_to(folder) for path in folder.glob("*/*/*.c")]:
        output = folder / "build" / source.with_suffix(".o")
        output.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["cc", "-I.", "-c", "-o", output, source], cwd=folder, check=True)
    return check(folder, "build")


def including(header):
    return f'#include "{header}"'


def calling(caller, callee):
    return f"int {callee}(void);\nint {caller}(void) {{ return {callee}(); }}"


def test_the_source_passes():
    done = check(ROOT, BINARY.parent)
    assert done.returncode == 0, done.stderr


def test_a_sound_tree_passes(tmp_path):
    done = check_tree(tmp_path, {})
    assert (done.returncode, done.stderr) == (0, "")


UPWARDS, RELATIVE = "analysis/ must not use harness/", "Name a header by its path"
HEADERS, FILES, FOLDERS = "These headers include", "These files call", "These folders use"
BROKEN = {
    "includes upwards": (UPWARDS, {"analysis/a/x.c": including("harness/b/y.h"), "harness/b/y.h": ""}),
    "calls upwards": (UPWARDS, {"analysis/a/x.c": calling("x", "b")}),
    "relative": (RELATIVE, {"harness/a/x.c": including("../../analysis/ok/a.h")}),
    "headers": (HEADERS, {"harness/a/x.h": including("harness/a/y.h"), "harness/a/y.h": including("harness/a/x.h")}),
    "files that share a header": (FILES, {
        "harness/a/both.h": "int x(void);\nint y(void);",
        "harness/a/x.c": including("harness/a/both.h") + "\nint x(void) { return y(); }",
        "harness/a/y.c": including("harness/a/both.h") + "\nint y(void) { return x(); }"}),
    "three files": (FILES, {f"harness/a/{name}.c": calling(name, callee) for name, callee in ("xy", "yz", "zx")}),
    "through data": (FILES, {
        "harness/a/x.c": "int count = 1;\n" + calling("x", "y"),
        "harness/a/y.c": "extern int count;\nint y(void) { return count; }"}),
    "folders by includes": (FOLDERS, {
        **{f"harness/{name}/x.c": including(f"harness/{other}/x.h") for name, other in ("ab", "bc", "ca")},
        **{f"harness/{name}/x.h": "" for name in "abc"}}),
    "folders by calls": (FOLDERS, {
        "harness/a/x.c": calling("x", "y"), "harness/b/y.c": calling("y", "z"), "harness/a/z.c": calling("z", "a")}),
}


@pytest.mark.parametrize("rule,files", BROKEN.values(), ids=BROKEN)
def test_each_rule_fails_alone(tmp_path, rule, files):
    done = check_tree(tmp_path, files)
    assert done.returncode == 1
    assert [each for each in (UPWARDS, RELATIVE, HEADERS, FILES, FOLDERS) if each in done.stderr] == [rule]


def test_a_source_without_its_object_fails(tmp_path):
    check_tree(tmp_path, {})
    (tmp_path / "build/harness/ok/b.o").unlink()
    assert check(tmp_path, "build").returncode != 0


def test_the_steps_of_a_study_name_no_origin_and_no_unwinder():
    names = re.compile(r"ORIGIN_(?!KINDS)\w+|origin_(?:built|command|imported)|UNWINDER_(?:FRAMES|DWARF)|unwinder_(?:frames|dwarf)")
    assert names.search((ROOT / "harness/cli/platform.c").read_text())
    steps = matching(*(f"harness/{folder}/*" for folder in ("session", "pair", "probe", "measure")))
    assert {path.name: found for path in steps if (found := names.findall(path.read_text()))} == {}


@pytest.mark.parametrize("half", ["analysis", "harness"])
def test_a_folder_uses_only_those_that_the_architecture_page_lists_before_it(half):
    rows = (ROOT / "docs/architecture.md").read_text().split(f"| `{half}/` |")[1].split("\n\n")[0].splitlines()[2:]
    order = [name for row in rows for name in re.findall(r"`(\w+)`", row.split("|")[1])]
    sources = matching(f"{half}/*/*.[ch]")
    assert set(order) == {path.parent.name for path in sources}
    assert [(path.name, used) for path in sources for used in re.findall(rf'#include "{half}/(\w+)/', path.read_text())
            if order.index(used) > order.index(path.parent.name)] == []


def test_the_architecture_page_names_files_that_exist():
    named = re.findall(r"`(\w+/[\w/]+\.(?:[ch]|sh))`", (ROOT / "docs/architecture.md").read_text())
    assert len(named) > 40
    assert [name for name in named if not any((ROOT / top / name).exists() for top in (".", "analysis", "harness"))] == []
