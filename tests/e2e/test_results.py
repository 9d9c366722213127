"""The published studies, and the pages that quote them."""

import re
import shutil
import subprocess
import sys

import pytest
from conftest import BINARY, ROOT

STUDIES = sorted(path.parent for path in ROOT.glob("results/*/study.json") if not path.parent.name.startswith("run-"))


def check(root):
    return subprocess.run([sys.executable, "-B", root / "results/publish.py", BINARY, "--check"], text=True, capture_output=True)


@pytest.mark.parametrize("study", STUDIES, ids=lambda path: path.name)
def test_a_published_study_verifies(box, study):
    """Only the study whose machine was lost is unfinished, as results/README.md says."""
    assert ("unfinished" in box.fpab("verify", study).stdout) == (study.name == "other-cpu")


def test_the_published_reports_follow_from_the_samples():
    done = check(ROOT)
    assert done.returncode == 0, done.stderr


def test_the_results_stay_small():
    """Each further processor adds a study, which has an allowance of its own."""
    sizes = {entry.name: sum(path.stat().st_size for path in [entry, *entry.glob("**/*")])
             for entry in (ROOT / "results").iterdir() if not entry.name.startswith("run-")}
    added = [sizes.pop(name) for name in ("xeon-106", "epyc-25", "epyc-25-1")]
    assert sum(sizes.values()) < 15e6 and max(added) < 2.5e6


def test_an_edited_figure_is_noticed(box):
    for folder in ("results", "docs"):
        shutil.copytree(ROOT / folder, box.path / folder, ignore=shutil.ignore_patterns("run-*"))
    box.write("README.md", (ROOT / "README.md").read_text().replace("**+", "**-"))
    assert check(box.path).stderr.endswith("'make reports'): README.md\n")


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "results/README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", target.read_text(), re.M)]
