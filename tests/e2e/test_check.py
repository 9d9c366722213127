"""`fpab check`, for a pull request. On the fake platform a commit's file `orders` says how it behaves."""

import json
import re
import xml.etree.ElementTree as xml

import pytest
from conftest import flat, need, need_sampling, on_x86, samples_stacks

GIT = "git -c user.name=test -c user.email=test@example.org"


def commit(box, files, repo="repo"):
    """Commits those files, or that text as the file `orders`. Returns the hash."""
    need("git")
    box.sh(f"test -e {repo}/.git || git init -q -b main {repo}")
    for name, text in ({"orders": files} if isinstance(files, str) else files).items():
        box.write(f"{repo}/{name}", text)
    return box.sh(f"cd {repo}; git add .; {GIT} commit -q --allow-empty -m Change; git rev-parse HEAD")


def change(box, base, head, **keys):
    box.suite({"source": {"git": "repo"}, **keys})
    return commit(box, base), commit(box, head)


def check(box, *flags, status=0, base="HEAD~1", **options):
    result = json.loads(box.fpab("check", "suite.yaml", "--base", base, "--seed", 1, "--format", "json", *flags, status=status, **options).stdout)
    assert result["passed"] == (status == 0)
    return result


def covers(figure, value):
    return figure["low_pct"] < value < figure["high_pct"]


def test_a_harmless_change_passes_in_seconds_and_leaves_nothing(fake):
    base, head = change(fake, "cost=2", "cost=2 harmless")
    fake.sh("mkdir cache")
    state = "ls . repo; cd repo; git for-each-ref; find .git -type f | sort | xargs cksum"
    before = fake.sh(state)
    result = check(fake)
    own, = result["checks"]
    assert (result["change"]["base"], result["change"]["head"]) == (base, head)
    assert (own["target"], own["workload"], own["result"], own["frames_lost"], own["stopped_by"]) == ("pkg", "main", "passed", [], "within")
    assert covers(own["time"], 0) and covers(own["overhead"], 0)
    assert result["measuring_s"] < 15
    assert fake.sh(state) == before


@pytest.mark.parametrize("head,code,time,overhead", [("ms=103", "slower", 3, 0), ("cost=3", "frames-cost-more", 1.5, 3)])
def test_three_percent_fail_by_the_default_limit_and_pass_by_a_higher_one(fake, head, code, time, overhead):
    change(fake, "", head)
    own, = check(fake, status=1)["checks"]
    assert (own["reason_codes"], own["passed"]) == ([code], False)
    assert covers(own["time"], time) and covers(own["overhead"], overhead)
    fake.write("policy.yaml", "max_slowdown: 6%\n")
    assert check(fake, "--policy", "policy.yaml")["result"] == "passed"


def test_a_change_that_makes_the_program_wait_is_slower_too(fake):
    change(fake, "", "waits=0.04")
    assert covers(check(fake, status=1)["checks"][0]["time"], 4.17)


def test_a_failure_ends_the_workloads_that_are_not_settled(fake):
    change(fake, "", "ms=110", workloads=[{"name": "slow", "run": "prog"}, {"name": "noisy", "run": "prog ms=100 noise=10"}])
    result = check(fake, "-o", "study", status=1)
    assert [(own["passed"], own["stopped_by"]) for own in result["checks"]] == [(False, "over"), (True, "moot")]
    fake.fpab("verify", "study")


def test_a_noisy_host_passes_within_the_time_and_says_what_is_not_excluded(fake):
    workloads = [{"name": "quiet", "run": "prog"}, {"name": "noisy", "run": "prog noise=30"}]
    fake.suite({"source": {"git": "repo"}, "workloads": workloads}, {"name": "other", "source": {"git": "repo"}, "workloads": workloads})
    commit(fake, ""), commit(fake, "harmless")
    result = check(fake, "-o", "study")
    assert [own["result"] for own in result["checks"]] == ["passed", "unsettled"] * 2
    assert 100 < result["measuring_s"] <= 120
    assert re.search(r"pkg/noisy: The change may cost up to [0-9.]+% more time", flat(fake.fpab("check", "study").stdout))
    fake.fpab("verify", "study")


def test_the_luck_of_a_single_layout_is_no_slowdown(fake):
    change(fake, "layout=0", "layout=0 ms=102.2", build="frozen")
    own, = check(fake)["checks"]
    assert (own["result"], own["stopped_by"]) == ("unsettled", "precision")


@pytest.mark.parametrize("base,head,status,result,code", [
    ("", "false", 1, "failed", "build-failed"), ("false", "", 3, "error", "build-failed"),
    ("", "fails=1", 1, "failed", "run-failed"), ("", "fails=25", 1, "failed", "run-failed"),
    ("fails=1", "fails=1 too", 1, "failed", "run-failed"), ("fails=1", "", 3, "skipped", "run-failed"),
    ("", "differs=1", 1, "failed", "outputs-differ"), ("differs=1", "", 3, "error", "outputs-differ")])
def test_a_broken_commit_never_passes_and_only_the_head_is_the_changes_fault(fake, base, head, status, result, code):
    change(fake, base, head)
    own, = check(fake, "-o", "study", status=status)["checks"]
    assert (own["result"], own["reason_codes"], own["time"]["change_pct"]) == (result, [code], None)
    suite = xml.fromstring(fake.fpab("check", "study", "--format", "junit", status=status).stdout)
    assert len(suite.findall(".//failure" if status == 1 else ".//error")) == 1


def test_output_may_change_on_purpose(fake):
    change(fake, "says=1", "says=2")
    own, = check(fake)["checks"]
    assert (own["result"], own["output_changed"]) == ("passed", True)


def test_too_little_time_for_a_figure_is_no_pass(fake):
    change(fake, "ms=20000", "ms=20000 harmless")
    assert check(fake, "--time-limit", 120, "--lanes", 1, status=3)["checks"][0]["reason_codes"] == ["too-few-pairs"]


def test_the_default_limit_leaves_a_slow_workload_enough_pairs_to_fail(fake):
    change(fake, "ms=20000", "ms=22000")
    assert check(fake, status=1)["checks"][0]["reason_codes"] == ["slower"]


def test_a_stored_check_is_printed_again_in_every_format_and_misleads_no_other_command(fake):
    change(fake, "", "ms=110")
    result = check(fake, "-o", "study", status=1)
    assert json.loads(fake.fpab("check", "study", "--format", "json", status=1).stdout) == result
    assert fake.fpab("check", "study", "--format", "md", status=1).stdout.startswith("**Failed: the change makes the program slower")
    assert xml.fromstring(fake.fpab("check", "study", "--format", "junit", status=1).stdout).find(".//failure").get("type") == "slower"
    fake.fpab("verify", "study")
    assert fake.report()["plan"]["variants"] == ["base-omit", "base-fp", "head-omit", "head-fp"]
    assert {each["proof"] for each in json.loads(fake.fpab("report", "study", "--baseline", "head-omit", "--format", "json").stdout)["comparisons"]} == {"proven"}
    for kind in ("md", "html", "junit"):
        assert "over the limit of 2%" in fake.fpab("report", "study", "--format", kind).stdout
    for words in (["report", "study", "--format", "csv"], ["report", "study", "--format", "md", "--baseline", "head-fp"], ["decide", "study"], ["trend", "study"], ["diff", "study", "study"], ["replicate", "study", "-o", "again"],
                  ["profile", "study"], ["run", "suite.yaml", "-o", "study", "--resume"], ["merge", "study", "study", "-o", "merged"]):
        assert "fpab check study" in flat(fake.fpab(*words, status=2).stderr), words
    fake.fpab("check", "study", "--base", "main", status=2)
    fake.sh("mkdir nights; mv study nights/check")
    fake.run(study="nights/one")
    assert json.loads(fake.fpab("decide", "nights", "--format", "json").stdout)["decisions"][0]["change_pct"] == pytest.approx(
        json.loads(fake.fpab("decide", "nights/one", "--format", "json").stdout)["decisions"][0]["change_pct"])
    fake.fpab("check", "nights/one", status=2)


def test_verify_notices_a_check_that_was_cut_short(fake):
    change(fake, "", "ms=102 noise=2")
    fake.fpab("check", "suite.yaml", "--base", "HEAD~1", "--seed", 1, "--pairs", 20, "--time-limit", 100, "-o", "study", status=0)
    fake.edit("study/study.json", lambda study: study["plan"].update(pairs=0))
    fake.edit("study/targets/pkg/target.json", lambda target: target["workloads"][0].update(stopped_by="within"))
    assert "not where its plan stops" in flat(fake.fpab("verify", "study", status=1).stdout)


def test_a_comment_is_bounded_and_holds_no_markup_or_mention(fake):
    change(fake, "", "ms=150", workloads=[{"name": f"w{n}", "run": f"prog ms=1 says={n}"} for n in range(1, 24)] + [{"name": "slow", "run": "prog"}])
    fake.sh("git -C repo branch '@team<b>`x`' HEAD~1")
    fake.fpab("check", "suite.yaml", "--base", "@team<b>`x`", "--pairs", 16, "--seed", 1, "-o", "study", status=1)
    framed, bare = {"framing": "present", "bytes": 9}, {"framing": "missing", "bytes": 8}

    def plant(target):
        for workload in target["workloads"]:
            workload["functions"] = {"items": [{"name": f"@all<img>[{workload['name']}](http://x) #{n}\n" + "@" * 500, "sides": [bare, framed, bare, bare]} for n in range(12)]}
    fake.edit("study/targets/pkg/target.json", plant)
    comment = fake.fpab("check", "study", "--format", "md", status=1).stdout
    assert "team" in comment and "img" in comment
    assert len(comment) < 65536
    assert re.findall(r"@\w|(?<!&)#\d|(?<!\\)[<`\[]|://", comment) == []


def test_a_log_in_a_comment_is_a_block_of_code(fake):
    change(fake, "", "false")
    check(fake, "-o", "study", status=1)
    fake.edit("study/targets/pkg/target.json", lambda target: target["failure_note"]["details"].update(message="failed\n@all\r/merge"))
    assert fake.fpab("check", "study", "--format", "md", status=1).stdout.endswith("failed\n\n      @all\n      /merge\n")


# Which commits are compared.

def test_a_base_that_has_moved_on_is_taken_where_the_branch_began(fake):
    fork, _ = change(fake, "", "ms=90")
    fake.sh(f"git -C repo checkout -qb topic {fork}")
    commit(fake, "harmless")
    result = check(fake, base="main")
    assert (result["change"]["base"], result["change"]["base_choice"]) == (fork, "branching")


def test_a_base_that_is_newer_than_the_head_is_compared_as_named(fake):
    _, newer = change(fake, "", "ms=90")
    result = check(fake, "--head", "HEAD~1", base="main", status=1)
    assert (result["change"]["base"], result["change"]["base_choice"]) == (newer, "ahead")


def test_uncommitted_changes_are_measured_in_a_folder_and_told_of_in_a_git_source(fake):
    change(fake, "", "harmless")
    fake.write("repo/orders", "ms=110")
    assert check(fake)["change"]["uncommitted"] == "left_out"
    assert "uncommitted changes, which were not measured" in flat(fake.fpab("check", "suite.yaml", "--base", "HEAD~1", "--format", "md").stdout)
    assert "commit them first" in flat(fake.fpab("check", "suite.yaml", "--base", "HEAD", status=2).stderr)
    fake.suite({"source": {"path": "repo"}})
    assert check(fake, base="HEAD", status=1)["change"]["uncommitted"] == "measured"
    assert check(fake, "--head", "HEAD")["change"]["uncommitted"] == "left_out"


@pytest.mark.parametrize("flags", [(), ("--head", "HEAD")])
def test_a_subfolder_of_a_detached_worktree_is_checked(fake, flags):
    commit(fake, {"sub/orders": "ms=100", "orders": "false"})
    fake.suite({"source": {"path": "tree/sub"}})
    fake.sh("git -C repo worktree add -q --detach ../tree")
    assert check(fake, *flags, base="main")["result"] == "passed"
    commit(fake, {"sub/orders": "ms=110"}, repo="tree")
    assert covers(check(fake, *flags, base="main", status=1)["checks"][0]["time"], 10)


@pytest.mark.parametrize("kind", ["git", "path"])
@pytest.mark.parametrize("ref", ["origin/main", "main", "HEAD~1", "hash"])
def test_a_shallow_checkout_gets_a_line_that_fetches_its_base(fake, kind, ref):
    fork = commit(fake, "")
    commit(fake, {"other": "moved on"})
    fake.sh(f"git -C repo checkout -qb topic {fork}")
    commit(fake, "ms=110")
    fake.sh(f"git init -q ci; cd ci; git remote add origin file://{fake.path}/repo; git fetch -q --depth=1 origin refs/heads/topic; git checkout -q FETCH_HEAD")
    fake.suite({"source": {kind: "ci"}})
    assert check(fake, base="HEAD")["result"] == "passed"
    ref = fork if ref == "hash" else ref
    fake.sh(fake.fpab("check", "suite.yaml", "--base", ref, status=2).stderr.splitlines()[-1].strip(" |") + " 2>&1")
    result = check(fake, base=ref, status=1)
    assert (result["change"]["base"], result["checks"][0]["reason_codes"]) == (fork, ["slower"])


@pytest.mark.parametrize("merged,choice", [(True, "named"), (False, "history_cut")])
def test_a_base_that_was_fetched_without_history_is_compared_as_it_is(fake, merged, choice):
    fork, tip = commit(fake, ""), commit(fake, {"other": "moved on"})
    fake.sh(f"git -C repo checkout -qb topic {fork}")
    commit(fake, "ms=110")
    fake.sh(f"{GIT} -C repo merge -q --no-edit main" if merged else "true")
    fake.sh(f"git clone -q --depth=1 file://{fake.path}/repo ci; git -C ci fetch -q --depth=1 origin main")
    fake.suite({"source": {"git": "ci"}})
    result = check(fake, base="FETCH_HEAD", status=1)
    assert (result["change"]["base"], result["change"]["base_choice"], result["checks"][0]["reason_codes"]) == (tip, choice, ["slower"])


def test_a_partial_clone_gets_a_line_that_fetches_the_files_of_its_base(fake):
    change(fake, "ms=90", "", source={"git": "ci"})
    fake.sh(f"git -C repo config uploadpack.allowFilter true; git clone -q --filter=blob:none file://{fake.path}/repo ci")
    done = fake.fpab("check", "suite.yaml", "--base", "HEAD~1", status=3)
    fake.sh(done.stderr.splitlines()[-1])
    assert check(fake, status=1)["checks"][0]["reason_codes"] == ["slower"]


def test_a_url_is_checked_and_targets_from_elsewhere_are_left_out(fake):
    commit(fake, "")
    fake.sh("git -C repo checkout -qb topic")
    commit(fake, "ms=110")
    fake.suite({"source": {"git": f"file://{fake.path}/repo", "ref": "topic"}}, {"name": "other"})
    assert [own["target"] for own in check(fake, base="origin/main", status=1)["checks"]] == ["pkg"]


@pytest.mark.parametrize("source,flags,message", [
    ({"git": "repo"}, (), "needs --base"), ({"git": "repo"}, ("--base", "nothing"), "no branch, tag or commit 'nothing'"),
    ({"git": "repo"}, ("--base=--all",), "check --base"), ({"git": "repo"}, ("--base", "main", "--head", "HEAD:orders"), "check --head"),
    ({"path": "package"}, ("--base", "main"), "must be in a git repository")])
def test_a_bad_request_is_refused_before_a_folder_is_made(fake, source, flags, message):
    change(fake, "", "harmless", source=source)
    assert message in flat(fake.fpab("check", "suite.yaml", *flags, "-o", "study", status=2).stderr)
    assert not (fake.path / "study").exists()


# Real builds. Two pairs give no figure, so that no timing can decide a test.

PROGRAM = """#include <stdio.h>
#define APART __attribute__((noipa))
#define BARE __attribute__((noipa, optimize("omit-frame-pointer")))
volatile unsigned sink;
APART unsigned leaf(unsigned x) { return x * 2654435761U >> 7; }
APART unsigned stacked(unsigned x) { volatile unsigned kept[4] = {x}; return kept[x & 3]; }
APART unsigned inner(unsigned x) { return leaf(x) + leaf(x + 1) * stacked(x); }
APART unsigned outer(unsigned x) { return inner(x) ^ inner(x + 1); }
APART unsigned caller(unsigned x) { return leaf(x) * leaf(x + 2); }
APART unsigned unused(unsigned x) { return leaf(x) * leaf(x + 3); }
APART unsigned by_hand(unsigned x) { return leaf(x) + 1; }
BARE unsigned legacy(unsigned x) { return leaf(x) * leaf(x + 4); }
int main(void)
{
    unsigned sum = legacy(1) + by_hand(2) + caller(3);
    for (unsigned i = 0; i < 500000; i++)
        sum += outer(i);
    sink = sum;
    return puts("done") < 0;
}
"""
SPINNER = "{} void spin(void) {{ for (unsigned i = 0; i < 10000000; i++) sink += leaf(i) * sink; }}\nint main"


def edited(*pairs):
    text = PROGRAM
    for old, new in zip(pairs[::2], pairs[1::2]):
        assert old in text
        text = text.replace(old, new)
    return text


def real(box, head, base=None, **keys):
    change(box, {"prog.c": PROGRAM, "flags": "", **(base or {})}, head, **{"build": "cc $(cat flags) -o prog *.c", **keys})


def frames_of(box, status, **options):
    own, = check(box, "--pairs", 2, "--schedule", "lockstep", "--lanes", 1, "--layouts", "off", status=status, **options)["checks"]
    return own


@on_x86
@pytest.mark.slow
@samples_stacks
def test_an_attribute_assembly_and_new_code_that_runs_lose_frames_for_an_ordinary_user(box):
    need_sampling(box)
    real(box, {"prog.c": edited(
        "APART unsigned inner", "BARE unsigned inner", "APART unsigned stacked", "BARE unsigned stacked",
        "APART unsigned by_hand(unsigned x) { return leaf(x) + 1; }",
        'unsigned by_hand(unsigned); asm(".text; .globl by_hand; by_hand: push %rbx; call leaf; pop %rbx; ret");',
        "int main", "BARE unsigned idle(unsigned x) { return leaf(x) * leaf(x + 9) + 1; }\n" + SPINNER.format("BARE"), "sink = sum;", "spin(); void count(void); count();"),
        "count.s": '.globl count\ncount: push %rbp; mov $20000000, %ebp\n1: dec %ebp; jnz 1b; pop %rbp; ret\n.section .note.GNU-stack,""\n'},
        build="cc -o prog *.[cs]")
    box.drop_privileges()
    own = frames_of(box, 1)
    assert sorted(own["frames_lost"]) == ["by_hand", "count", "inner", "spin", "stacked"]
    assert own["reason_codes"][:2] == ["frame-gone", "new-code-without-frames"]
    assert any("not seen to run: idle" in note for note in own["notes"])


@on_x86
@pytest.mark.slow
def test_inlining_renaming_and_deleting_lose_no_frames(box):
    real(box, {"prog.c": edited("APART unsigned inner", "static inline unsigned inner", "outer", "renamed", "legacy", "still_bare",
                                "return leaf(x) * leaf(x + 2);", "return x;", "APART unsigned unused", "// unused")})
    own = frames_of(box, 3)
    assert (own["frames_lost"], own["reason_codes"]) == ([], ["too-few-pairs"])
    assert not any("still_bare" in note for note in own["notes"])


@on_x86
@pytest.mark.slow
@pytest.mark.parametrize("base,head,code", [("", "-fomit-frame-pointer", "flag-omits-frames"), ("-fno-omit-frame-pointer", "", "flag-dropped"),
                                            ("-fomit-frame-pointer", "-fomit-frame-pointer -g", None)])
def test_the_builds_own_flags_lose_frames_although_the_shim_overrides_them(box, base, head, code):
    real(box, {"flags": head, "new.c": "int added;"}, {"flags": base})
    own = frames_of(box, 1 if code else 3)
    assert own["reason_codes"][0] == (code or "too-few-pairs")
    assert ("outer" in own["frames_lost"]) == bool(code)


@on_x86
@pytest.mark.slow
def test_a_packaging_that_drops_the_distributions_flag_loses_frames(box):
    real(box, {"flags": "-O2"}, {"flags": "-O2 -fno-omit-frame-pointer"}, env={"FPAB_DISTRO_FLAGS": "-O2 -fno-omit-frame-pointer"})
    assert frames_of(box, 1)["reason_codes"][0] == "flag-dropped"


@on_x86
@pytest.mark.slow
def test_a_stripped_program_loses_frames_without_names(box):
    real(box, {"prog.c": edited("APART unsigned inner", "BARE unsigned inner")}, {"flags": "-s"})
    assert frames_of(box, 1)["reason_codes"][0] == "unnamed-functions"


@on_x86
@pytest.mark.slow
@samples_stacks
@pytest.mark.parametrize("sampled", [True, False])
def test_the_function_that_adds_many_times_the_work_is_named(box, sampled):
    real(box, {"prog.c": edited("int main", SPINNER.format("APART"), "sink = sum;", "spin();")})
    if sampled:
        need_sampling(box)
    own, = check(box, "--pairs", 12, "--time-limit", 100, "--schedule", "lockstep", "--lanes", 1, "-o", "study", status=1,
                 prefix=() if sampled else box.refusing("perf_event_open"))["checks"]
    named = {each["name"]: each for each in own["functions"] if each["figure"] == "time"}
    assert named["spin"]["code_changed"]
    assert (named["spin"]["growth"]["change_pct"] is not None) == sampled
    assert "unused" not in named
    box.fpab("verify", "study")


@on_x86
@pytest.mark.slow
def test_a_change_to_a_library_is_checked_through_its_user_and_other_libraries_are_shared(box):
    library = "#define APART __attribute__((noipa))\n" + "".join(line + "\n" for line in PROGRAM.splitlines()[4:8])
    commit(box, {"lib.c": library})
    commit(box, {"lib.c": library.replace("APART unsigned inner", '__attribute__((noipa, optimize("omit-frame-pointer"))) unsigned inner')})
    box.write("app/app.c", "unsigned outer(unsigned), third(unsigned);\nint main(void) { unsigned sum = 0; for (unsigned i = 0; i < 99999; i++) sum += outer(i) + third(i); return !sum; }")
    box.suite({"source": {"path": "app"}, "uses": ["changed", "fixed"], "build": "cc -o prog app.c -lchanged -lfixed"})
    box.edit("suite.yaml", lambda suite: suite["targets"].extend(
        {"name": name, "source": source, "build": f"mkdir -p $PREFIX/lib; cc -shared -fPIC -o $PREFIX/lib/lib{name}.so {file}"}
        for name, source, file in (("changed", {"git": "repo"}, "lib.c"), ("fixed", {"path": "package"}, "work.c"))))
    done = box.fpab("check", "suite.yaml", "--base", "HEAD~1", "--pairs", 2, "--schedule", "lockstep", "--format", "json", status=1)
    assert json.loads(done.stdout)["checks"][0]["frames_lost"] == ["inner"]
    assert (done.stderr.count("changed: built"), done.stderr.count("fixed: built")) == (4, 2)
