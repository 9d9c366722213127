"""The published studies, and the pages that quote them."""

import re
import shutil
import subprocess
import sys

import pytest
from conftest import BINARY, ROOT

STUDIES = sorted(path.parent for path in ROOT.glob("results/**/study.json") if not path.parent.name.startswith("run-"))


def check(root):
    return subprocess.run([sys.executable, "-B", root / "results/publish.py", BINARY, "--check"], text=True, capture_output=True)


@pytest.mark.parametrize("study", STUDIES, ids=lambda path: path.name)
def test_a_published_study_verifies(box, study):
    assert "unfinished" not in box.fpab("verify", study).stdout


def test_the_published_reports_follow_from_the_samples():
    done = check(ROOT)
    assert done.returncode == 0, done.stderr


def test_the_results_stay_small():
    assert sum(path.stat().st_size for entry in (ROOT / "results").iterdir() if not entry.name.startswith("run-") for path in [entry, *entry.glob("**/*")]) < 50e6


def test_a_sitting_is_added_and_resumes(fake):
    for script in ("results/measure.py", "results/plan.py"):
        fake.write(script, (ROOT / script).read_text())
    fake.write("distro/suite.yaml", "targets: [{name: pkg, source: {path: .}, build: make, workloads: [{name: w, run: prog}]}]")
    for orders, status in (("model=7 stop=20", 1), ("model=7", 0)):
        done = subprocess.run([sys.executable, "-B", "results/measure.py", fake.binary, "work"], cwd=fake.path, env={**fake.env, "FPAB_FAKE": orders}, capture_output=True)
        assert done.returncode == status, done.stderr
    (sitting,) = (fake.path / "results/distro").glob("*-family-1-model-7")
    assert "unfinished" not in fake.fpab("verify", sitting).stdout and not (fake.path / "work/distro").exists()


@pytest.mark.slow
def test_an_edited_figure_is_noticed(box):
    for folder in ("results", "docs"):
        shutil.copytree(ROOT / folder, box.path / folder, ignore=shutil.ignore_patterns("run-*"))
    box.write("README.md", (ROOT / "README.md").read_text().replace("cost +", "cost -"))
    assert check(box.path).stderr.endswith("'make reports'): README.md\n")


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("results/*.md")), *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", target.read_text(), re.M)]
