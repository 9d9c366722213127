"""How `fpab measure` ends: with a decision, and with the stacks that frame pointers make whole."""

import pytest
from conftest import QUICK, decided, flat, need_sampling, samples_stacks


def measure(box, command, *flags, plan=(), **options):
    """The survey needs installed packages, so this goes on with a study of the command that is already there."""
    box.suite({"workloads": [{"name": "main", "run": command}]})
    box.fpab("run", "suite.yaml", "-o", "my study", "--seed", 1, *plan)
    box.sh("cp -R suite.yaml package 'my study'")
    before = len(box.samples(study="my study"))
    done = box.fpab("measure", "-o", "my study", "--resume", *flags, "--", command, **options)
    return done, len(box.samples(study="my study")) / before


@pytest.mark.parametrize("cost,decision", [(0.5, "keep"), (6, "opt-out")])
def test_it_ends_with_the_decision_and_the_line_for_the_ticket(fake, cost, decision):
    done, growth = measure(fake, f"prog cost={cost}")
    assert growth == 1
    assert f"- pkg: {decision}." in done.stdout
    assert done.stdout.endswith(": fpab decide 'my study' --ticket\n")


NARROW = "budget: 2%\nzone: 0.1\n"


@pytest.mark.parametrize("flags,ms,decision", [((), 100, "keep"), (("--time-limit", 60), 100, "undecided")], ids=["by default", "with a limit"])
def test_an_undecided_package_gets_more_pairs_unless_the_time_was_given(fake, flags, ms, decision):
    fake.write("policy.yaml", NARROW)
    done, growth = measure(fake, f"prog cost=1.7 layout=2 ms={ms}", "--policy", "policy.yaml", *flags)
    assert decided(fake, "--policy", "policy.yaml", study="my study")["pkg"]["decision"] == decision
    assert (growth > 1) == (decision == "keep")
    assert done.stdout.endswith("--policy policy.yaml --ticket\n")


def test_pairs_that_would_take_long_are_left_to_the_user(fake):
    fake.write("policy.yaml", NARROW)
    done, growth = measure(fake, "prog cost=1.9 layout=4 ms=1000", "--policy", "policy.yaml", plan=("--lanes", 1))
    assert growth == 1
    row = decided(fake, "--policy", "policy.yaml", study="my study")["pkg"]
    assert row["more_seconds"] > 300
    assert row["command"] in done.stdout


@samples_stacks
@pytest.mark.slow
def test_it_counts_stacks_and_leaves_the_full_profile_to_do(box):
    need_sampling(box)
    done, _ = measure(box, "./prog", "--pairs", 4, plan=QUICK)
    without, framed = (side["whole"]["pct"] for side in box.report("my study")["profiles"][0]["variants"])
    assert without < 50 < framed
    today = decided(box, study="my study")["pkg"]["frames_today"]
    before, after = (framed, without) if today == "on" else (without, framed)
    assert f"whole stacks from {before:.0f}% to {after:.0f}%" in flat(done.stdout)
    assert "stored already" not in box.fpab("profile", "my study", "suite.yaml", "--rounds", 1, "--instructions", "off").stderr
    assert len(box.report("my study")["profiles"][0]["sampling"]) == 2


@pytest.mark.one_layout
def test_a_machine_that_forbids_sampling_still_gets_its_decision(box):
    done, _ = measure(box, "./prog", "--pairs", 4, plan=QUICK, prefix=box.refusing("perf_event_open"))
    assert "The whole stacks could not be counted" in done.stderr
    assert done.stdout.endswith("--ticket\n")
