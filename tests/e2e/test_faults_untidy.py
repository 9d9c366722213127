"""No made-up package gets a proven verdict that is false. `make faults` runs this, since it takes real times."""

import os

import pytest
from conftest import need, on_x86, primary
from untidy import write_package

FIRST, COUNT = map(int, os.environ.get("FPAB_TEST_SEEDS", "0+40").split("+"))
# What each may be called, and where its interval must reach. The true costs are 25% and 0, less the start.
TRUTH = {"dear": ("slower", 15, 30), "free": (None, -4, 4)}


@pytest.mark.long
@on_x86
@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_an_untidy_package(box, seed):
    need("clang", "ld.lld", "ld.mold")
    habits, tidy = write_package(box, seed)
    box.start("run", "suite.yaml", "-o", "study", "--pairs", "8", "--margin", "4", "--seed", seed).communicate(timeout=300)
    report = box.report()
    for name, (verdict, low, high) in TRUTH.items():
        result = primary(report, workload=name)
        story = f"{habits}, {name}: {result['verdict']}, {result['change_pct']}, {result['reason']}"
        print(story)
        if result["proof"] == "proven" and not result["reason"]:
            assert result["high_pct"] > low, story
            assert result["low_pct"] < high, story
            assert result["verdict"] in (verdict or result["verdict"], "inconclusive"), story
        else:
            assert not tidy, story
        assert not (tidy and result["single_layout"]), f"{story} {report['notes']}"
