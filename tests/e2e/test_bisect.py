"""From an alarm to its commit. On the fake platform a commit's file `orders` says what it costs."""

import json
import shlex

import pytest
from conftest import FIXTURES, assert_failed, flat, need, need_sampling, primary, samples_stacks

GIT = "git -C repo -c user.name=test -c user.email=test@example.org"


def commit(box, *orders):
    """Adds a commit for each, and returns their hashes."""
    need("git")
    return box.sh("test -d repo/.git || git init -q -b main repo\n" + "".join(
        f"echo '{each}' >repo/orders; {GIT} add .; {GIT} commit -q --allow-empty -m \"Change $({GIT} rev-list --all --count)\"; {GIT} rev-parse HEAD\n"
        for each in orders)).split()


def history(box, *orders, **keys):
    box.suite({"source": {"git": "repo"}, "build": "make", "workloads": [{"name": "main", "run": "./prog"}], **keys})
    return commit(box, *orders)


def bisect(box, good, bad="main", *flags):
    return json.loads(box.fpab("bisect", "suite.yaml", "--good", good, "--bad", bad, "--seed", 1, "--format", "json", *flags).stdout)


def test_the_commit_is_found_past_those_that_fail_and_the_checkout_is_left_alone(fake):
    hashes = history(fake, *["cost=1"] * 5, "false", "fails=1", "no_effect", "cost=1", *["cost=4"] * 4)
    state = f"echo dirty >repo/orders; {GIT} status --short; {GIT} for-each-ref; cat repo/.git/HEAD; find repo | sort; ls"
    fake.sh("mkdir -p cache")
    before = fake.sh(state)
    result = bisect(fake, hashes[0])
    assert (result["first_bad"], result["candidates"], result["outcome"], result["commits"]) == (hashes[9], [hashes[9]], "found", 12)
    assert result["probability"] > 0.99
    assert result["step"]["low_pct"] < 3 < result["step"]["high_pct"]
    assert [step["commit"] for step in result["steps"][:4]] == [hashes[0], hashes[-1]] * 2
    assert all(step["skipped"] == (step["commit"] in hashes[5:8]) for step in result["steps"])
    assert any(step["skipped"] for step in result["steps"])
    assert fake.sh(state) == before
    fake.fpab("verify", result["steps"][-1]["study"])


def test_commits_that_cannot_be_told_apart_are_all_given(fake):
    hashes = history(fake, "", "", "false", "false cost=3", "cost=3", "cost=3")
    result = bisect(fake, hashes[0], "main", "-o", "search")
    assert (result["outcome"], result["first_bad"], sorted(result["candidates"])) == ("several", None, sorted(hashes[2:5]))
    assert result["probabilities"] == pytest.approx([1 / 3] * 3, abs=0.01)
    text = flat(fake.fpab("bisect", "suite.yaml", "--good", hashes[0], "--bad", "main", "--seed", 1, "-o", "search").stdout)
    assert f"{hashes[2][:12]} 33% skipped Change 2" in text


@pytest.mark.parametrize("where", ["branch", "merge"])
def test_merges_are_followed_to_a_branch_that_began_before_the_good_end(fake, where):
    hashes = history(fake, "", "", "", "")
    fake.sh(f"{GIT} checkout -q -b side {hashes[0]}")
    side = commit(fake, "", *["cost=3" if where == "branch" else ""] * 2)
    fake.sh(f"{GIT} checkout -q main; {GIT} merge -q --no-ff --no-commit side")
    merge, _ = commit(fake, "cost=3", "cost=3")
    assert bisect(fake, hashes[1])["first_bad"] == (side[1] if where == "branch" else merge)


def test_ends_that_do_not_differ_are_said_to(fake):
    hashes = history(fake, "cost=2", "cost=9", "cost=2")
    result = bisect(fake, hashes[0], "main", "-o", "search")
    assert (result["outcome"], result["first_bad"], result["candidates"]) == ("ends-alike", None, [])
    assert {step["commit"] for step in result["steps"]} == {hashes[0], hashes[2]}
    assert "The ends do not differ" in flat(fake.fpab("bisect", "suite.yaml", "--good", hashes[0], "--bad", "main", "--seed", 1, "-o", "search").stdout)
    assert "another -o" in fake.fpab("bisect", "suite.yaml", "--good", hashes[1], "--bad", "main", "-o", "search", status=2).stderr


def test_of_several_workloads_the_one_that_changed_is_followed(fake):
    hashes = history(fake, "", "", "cost=3", "cost=3", workloads=[{"name": "calm", "run": "./prog cost=1"}, {"name": "fails", "run": "./prog fails=1"},
                                                                   {"name": "dear, [x]", "run": "./prog"}])
    result = bisect(fake, hashes[0])
    assert (result["workload"], result["first_bad"]) == ("dear, [x]", hashes[2])


@pytest.mark.sweep
@pytest.mark.parametrize("signal", [9, 15])
def test_the_same_command_goes_on_after_a_kill(fake, signal):
    hashes = history(fake, *[""] * 4, *["cost=3"] * 4)
    command = ("bisect", "suite.yaml", "--good", hashes[0], "--bad", "main", "--format", "json", "--seed", 1, "--schedule", "lockstep")
    fake.killed(120, *command, signal=signal)
    resumed, afresh = fake.fpab(*command), fake.fpab(*command)
    assert "(from before)" in resumed.stderr
    assert "(from before)" not in afresh.stderr
    assert json.loads(resumed.stdout)["steps"] == json.loads(afresh.stdout)["steps"]
    assert json.loads(resumed.stdout)["first_bad"] == hashes[4]


def test_what_cannot_be_bisected(fake):
    hashes = history(fake, "false", "", "")
    fake.sh(f"{GIT} checkout -q -b side {hashes[1]}")
    commit(fake, "cost=1")
    for good, bad, status, message in [("main", hashes[0], 2, "swap them"), ("main", "main", 2, "name two"), ("v9", "main", 2, "check --good"),
                                       ("--all", "main", 2, "check --good"), ("side", "main", 2, f"--good {hashes[1]}"),
                                       (hashes[0], "main", 3, "cannot measure the good end")]:
        assert message in fake.fpab("bisect", "suite.yaml", f"--good={good}", "--bad", bad, status=status).stderr
    assert "needs --good REF" in fake.fpab("bisect", "suite.yaml", status=2).stderr
    fake.suite()
    assert "no target has a 'git' source" in fake.fpab("bisect", "suite.yaml", "--good", "a", "--bad", "b", status=2).stderr


@pytest.mark.sweep
@pytest.mark.parametrize("source", [{"git": "repo", "ref": "main"}, {"path": "repo"}, [{"debian": "pkg"}, {"git": "repo"}]], ids=["git", "checkout", "second"])
def test_a_run_measures_the_commit_that_it_is_given(fake, source):
    hashes = history(fake, "cost=7 layout=0", "cost=1", source=source)
    report = fake.run("--ref", "main~1")
    assert report["targets"][0]["source"]["version"] == hashes[0]
    assert primary(report)["change_pct"] == pytest.approx(7, abs=0.01)
    assert "--ref 'main~1'" in fake.fpab("report", "study", "--format", "md").stdout
    assert_failed(fake.run("--ref", "v9", study="other", status=3), "source-failed", message="'v9'")


def test_a_commit_is_of_one_repository(fake):
    fake.suite({"name": "a", "source": {"git": "one"}}, {"name": "b", "source": {"git": "two"}})
    assert "choose a target with --only" in fake.fpab("run", "suite.yaml", "--ref", "main", status=2).stderr


def nightly(fake, number, *flags):
    """Dates it, since a fake night takes no time."""
    before = set(fake.path.glob("nights/*"))
    done = fake.fpab("run", "suite.yaml", "--into", "nights", "--seed", number, *flags)
    for place, folder in enumerate(sorted(set(fake.path.glob("nights/*")) - before)):
        day = f"2026-01-{number:02}T01:00:0"
        fake.edit(folder / "study.json", lambda study: (study.update(started=f"{day}{place}Z"), place and study["plan"].update(rechecks=f"{day}0Z")))
        (folder / "summary.json").unlink()
        folder.rename(folder.with_name(f"{number}-{place}"))
    return flat(done.stdout)


def test_an_alarm_leads_to_its_commit_by_the_printed_command(fake):
    workloads = [{"name": "calm", "run": "./prog cost=1"}, {"name": "it's", "run": "./prog"}]
    for night in range(1, 7):
        hashes = history(fake, "", *["cost=3" if night == 6 else ""] * 2, workloads=workloads)
        text = nightly(fake, night, "--recheck", "--variants", "omit,fp+lto")
        assert ("pkg/it's, fp+lto against omit stood out" in text) == (night == 6)
    lines = fake.fpab("trend", "nights", "--gate", status=1).stdout.splitlines()
    (command,) = (line.strip() for line in lines if "fpab bisect" in line)
    events = json.loads(fake.fpab("trend", "nights", "--format", "json").stdout)["events"]
    assert [(event["kind"], event["causes"], event["command"]) for event in events] == [("regression", ["source"], command)]
    assert command in fake.fpab("trend", "nights", "--format", "md").stdout
    assert "<code>fpab bisect" in fake.fpab("trend", "nights", "--format", "html").stdout
    assert f"{hashes[1]} Change 16" in fake.fpab(*shlex.split(command)[1:]).stdout
    assert "--variants omit,fp+lto" in command
    assert "fpab bisect suite.yaml" in command


def test_the_printed_command_finds_the_suite_from_another_folder(fake):
    for number in range(1, 5):
        history(fake, f"cost={9 * (number == 4)}")
        fake.fpab("run", "suite.yaml", "-o", f"nights/{number}", "--seed", number)
    assert f"fpab bisect {fake.path}/suite.yaml --good" in fake.fpab("trend", ".", prefix=("env", "-C", "nights")).stdout


def test_a_recheck_clears_a_wild_night_and_is_no_night_itself(fake):
    history(fake, "", workloads=[{"name": "calm", "run": "./prog cost=1"}, {"name": "main", "run": "./prog"}])
    for night in range(1, 5):
        nightly(fake, night, "--pairs", 20)
    commit(fake, "noise=0.01")
    fake.env["FPAB_FAKE"] = "wild=58"
    assert "no longer stands out" in nightly(fake, 5, "--pairs", 20, "--recheck", "--schedule", "lockstep")
    fake.write("policy.yaml", "max_age: 9999d")
    result = json.loads(fake.fpab("trend", "nights", "--gate", "--strict", "--policy", "policy.yaml", "--format", "json").stdout)
    assert result["events"] == []
    assert [len(series["points"]) for series in result["series"]] == [5, 5, 5]
    fake.sh("rm -r nights/5-1")
    fake.fpab("trend", "nights", "--gate", status=1)
    assert "--recheck needs --into" in fake.fpab("run", "suite.yaml", "--recheck", status=2).stderr


@samples_stacks
@pytest.mark.slow
def test_real_builds_lead_to_the_commit_and_its_function(box):
    need("git", "valgrind")
    need_sampling(box)
    source = (FIXTURES / "toll.c").read_text()
    hashes = []
    for toll in (0, 0, 1, 1):
        box.write("repo/prog.c", f"#define TOLL {toll}\n/* {len(hashes)} */\n{source}")
        hashes += history(box, "", build="cc -o prog prog.c", workloads=[{"name": "main", "run": "./prog", "report": {"name": "steps", "regex": "([0-9]+)", "unit": "steps", "better": "lower"}, "check_output": False}])
    result = bisect(box, hashes[0], "main", "--pairs", 6)
    assert result["first_bad"] == hashes[2]
    assert "toll" in [function["name"] for function in result["functions"]]


@pytest.mark.parametrize("between", ["cost=12", "false cost=12"])
def test_of_two_steps_one_is_named_and_the_other_is_announced(fake, between):
    hashes = history(fake, "", "", "", "cost=12", "cost=12", between, "cost=12", *["cost=25"] * 3)
    result = bisect(fake, hashes[0])
    assert result["first_bad"] in (hashes[3], hashes[7])
    assert result["partial"]


def test_first_parent_takes_a_merge_for_its_whole_branch(fake):
    good = history(fake, "", "")[0]
    fake.sh(f"{GIT} checkout -q -b topic")
    culprit = commit(fake, "", "cost=4", "cost=4")[1]
    merge = fake.sh(f"{GIT} checkout -q main; {GIT} merge -q --no-ff -m Merge topic; {GIT} rev-parse HEAD")
    commit(fake, "cost=4")
    result = bisect(fake, good, "main", "--first-parent")
    assert (result["first_bad"], result["commits"]) == (merge, 3)
    assert bisect(fake, good)["first_bad"] == culprit
