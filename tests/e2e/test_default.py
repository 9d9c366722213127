"""The variant `default` is what an opt-out leaves, and no baseline may have the frames too."""

import pytest
from conftest import decided, on_x86, primary, rebuilt

pytestmark = [pytest.mark.one_layout, on_x86]


@pytest.mark.slow
def test_it_goes_without_the_frame_flags_of_the_distribution(box):
    box.debianise()
    box.suite({"packaging": "debian", "build": None, "env": {"DEB_CFLAGS_APPEND": "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"},
               "workloads": [{"name": "main", "run": "shipped"}]})
    box.edit("suite.yaml", lambda suite: suite["targets"][0].pop("build"))
    report = box.run("--variants", "default,omit,fp")
    framed = [census["framed"] for side in range(3) for census in rebuilt(report, side).values()]
    assert primary(report)["proof"] == "proven"
    assert framed[0] == framed[1] < framed[2]


@pytest.mark.parametrize("variants", ["default,fp", "fp,default"])
def test_it_is_invalid_if_it_has_frames_all_the_same(box, variants):
    box.suite({"build": "make -s OWN=-fno-omit-frame-pointer"})
    assert primary(box.run("--variants", variants, status=3))["reason_code"] == "baseline-has-frames"
    assert decided(box)["pkg"]["decision"] == "undecided"
