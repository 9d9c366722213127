"""The published studies, and the pages that quote them."""

import re
import shutil
import subprocess
import sys

import pytest
from conftest import BINARY, ROOT, matching, need

STUDIES = sorted(path.parent for path in matching("results/**/study.json") if not path.parent.name.startswith("run-"))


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


def test_sittings_are_added_resume_and_keep_to_the_first_ones_sources(fake):
    need("git")
    for script in ("results/measure.py", "results/plan.py"):
        fake.write(script, (ROOT / script).read_text())
    fake.write("distro/suite.yaml", "targets: [{name: pkg, source: {git: ../package}, build: make, workloads: [{name: w, run: prog}]}]")
    for model in (7, 8):
        fake.sh(f"cd package; git init -q; echo {model} >NEWS; git add .; git -c user.name=t -c user.email=t@example.invalid commit -qm release")
        for orders, status in ((f"model={model} stop=20", 1), (f"model={model}", 0)):
            done = subprocess.run([sys.executable, "-B", "results/measure.py", fake.binary, "work"], cwd=fake.path, env={**fake.env, "FPAB_FAKE": orders}, capture_output=True)
            assert done.returncode == status, done.stderr
        (sitting,) = (fake.path / "results/distro").glob(f"*-family-1-model-{model}")
        assert "unfinished" not in fake.fpab("verify", sitting).stdout
        assert not (fake.path / "work/distro").exists()
        assert fake.report(sitting)["targets"][0]["source"]["version"] == fake.sh("git -C package rev-list --max-parents=0 HEAD")


@pytest.mark.slow
def test_an_edited_figure_is_noticed(box):
    for folder in ("results", "docs"):
        shutil.copytree(ROOT / folder, box.path / folder, ignore=shutil.ignore_patterns("run-*"))
    box.write("README.md", (ROOT / "README.md").read_text().replace("cost +", "cost -"))
    assert check(box.path).stderr.endswith("'make reports'): README.md\n")


@pytest.mark.parametrize("page", matching("*.md", "results/*.md", "docs/*.md"), ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", target.read_text(), re.M)]
