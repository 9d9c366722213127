"""Reports on several studies: what counts as a replicate, and the three answers."""

import csv
import json
import random
import shutil
from statistics import median

import pytest
from conftest import FIXTURES, flat, primary
from synthetic import built, processor, write_replicates, write_study

FORMATS = ("text", "json", "md", "html", "svg", "csv", "samples", "junit", "bencher", "go")


def name(model):
    return f"x86_64 Acme family 1 model {model}"


def report(box, *dirs):
    return json.loads(box.fpab("report", *dirs, "--format", "json").stdout)


def mean(report, target=None):
    return next(row for row in report["geometric_means"] if row["target"] == target)


def width(figure):
    return figure["high_pct"] - figure["low_pct"]


def apart(report):
    return [(row["study"], row["workload"], row["reason_code"]) for row in report["apart"]]


def test_one_study_is_one_replicate_on_one_processor(fake):
    write_replicates(fake.path, [(7, {"pkg": 1})])
    result = fake.report("s1")
    for row in (primary(result), mean(result, "pkg"), mean(result)):
        assert (row["replicates"], row["elsewhere"]) == (1, None)
        assert row["processors"] == [{"processor": name(7), "replicates": 1, **{key: row[key] for key in ("change_pct", "low_pct", "high_pct")}}]


def test_the_three_answers(fake):
    write_replicates(fake.path / "all", [(1, {"pkg": 1})] * 6 + [(2, {"pkg": 3}), (3, {"pkg": 5})])
    row = primary(fake.report("all"))
    assert [(each["processor"], each["replicates"], round(each["change_pct"])) for each in row["processors"]] == [(name(1), 6, 1), (name(2), 1, 3), (name(3), 1, 5)]
    assert row["replicates"] == 8
    assert row["change_pct"] == pytest.approx(3, abs=0.15)
    assert row["elsewhere"]["low_pct"] < row["low_pct"] < 1
    assert 5 < row["high_pct"] < row["elsewhere"]["high_pct"]
    text = flat(fake.fpab("report", "all").stdout)
    assert "8 on 3" in text
    assert "elsewhere" in text
    assert f"P3 {name(3)}" in text


@pytest.mark.parametrize("models, names", [
    (["AMD EPYC", "Intel Xeon", None], ["x86_64 model unknown"]),
    (["AMD EPYC 7B13 family 25 model 1", "AMD EPYC family 25 model 1"], ["x86_64 AMD family 25 model 1"]),
    (["AMD EPYC family 25 model 1", "AMD EPYC family 25 model 17", "AMD EPYC"], ["x86_64 AMD family 25 model 1", "x86_64 AMD family 25 model 17", "x86_64 model unknown"]),
    (["12th Gen Intel(R) Core(TM) family 6 model 151", "Hygon C86 family 6 model 151"], ["x86_64 Hygon family 6 model 151", "x86_64 Intel family 6 model 151"]),
    (["implementer 0x41 part 0xd0c", "ARMv8 rev 1 implementer 0x41 part 0xd0c"], ["x86_64 implementer 0x41 part 0xd0c"]),
])
def test_a_processor_is_its_numbers_and_never_its_marketing_name(fake, models, names):
    for seed, model in enumerate(models):
        write_study(fake.path / f"all/s{seed}", {"pkg": 1}, seed=seed, machine={"cpu_model": model})
    assert [each["processor"] for each in primary(fake.report("all"))["processors"]] == names


@pytest.mark.parametrize("form", FORMATS)
def test_a_study_given_twice_or_copied_counts_once(fake, form):
    write_replicates(fake.path, [(1, {"pkg": 1})])
    shutil.copytree(fake.path / "s1", fake.path / "copies/one")
    fake.edit("copies/one/study.json", lambda study: study.update(note="saved again"))
    assert fake.fpab("report", "s1", "s1/", "copies", "--format", form).stdout == fake.fpab("report", "s1", "--format", form).stdout


def test_of_a_study_and_its_earlier_state_the_fuller_counts(fake):
    write_replicates(fake.path, [(1, {"pkg": 1}), (2, {"pkg": 1})])
    shutil.copytree(fake.path / "s1", fake.path / "early")
    fake.sh("sed -i '11,$d' early/targets/pkg/samples.jsonl")
    assert report(fake, "early", "s2", "s1") == report(fake, "s1", "s2")


def test_shards_and_their_merged_study_count_once(fake):
    fake.suite({"name": "a"}, {"name": "b"})
    for shard in (1, 2):
        fake.run("--shard", f"{shard}/2", study=f"all/{shard}")
    shards = fake.report("all")
    fake.fpab("merge", "all/1", "all/2", "-o", "all/merged")
    assert mean(shards)["change_pct"] == pytest.approx(mean(fake.report("all/merged"))["change_pct"])
    assert fake.report("all") == fake.report("all/merged")


def test_studies_that_share_a_seed_are_not_independent(fake):
    for folder, seeds in (("same", [1] * 9), ("fresh", range(1, 10))):
        for i, seed in enumerate(seeds):
            write_study(fake.path / f"{folder}/s{i}", {"pkg": 1 + i / 100}, seed=seed, machine=processor(1))
    same, fresh, one = fake.report("same"), fake.report("fresh"), fake.report("same/s0")
    assert primary(same)["replicates"] == 9
    assert width(primary(same)) >= 0.999 * width(primary(one))
    assert median(width(primary(fake.report(f"fresh/s{i}"))) for i in range(9)) > 1.5 * width(primary(fresh))
    assert [{note["code"] for note in each["notes"]} >= {"seed-shared"} for each in (same, fresh)] == [True, False]


@pytest.mark.parametrize("odd, code", [
    ({"target": built(compiler="cc (Acme) 14")}, "other-compiler"),
    ({"target": built(sha256="b" * 64)}, "other-source"),
    ({"target": built(flags=["-O3"])}, "other-flags"),
    ({"target": built(build_sha256="other")}, "other-build"),
    ({"workloads": {"definition_sha256": "other"}}, "other-definition"),
    ({"workloads": {"single_layout": "off"}}, "other-layouts"),
    ({"workloads": {"state": "failed", "failure": "it broke"}}, "other"),
])
def test_a_result_of_another_kind_is_listed_apart_with_the_reason(fake, odd, code):
    usual = {"effects": {"main": 1}, "target": built(build_sha256="usual")}
    write_replicates(fake.path / "all", [(1, {"pkg": usual}), (2, {"pkg": usual}), (3, {"pkg": {**usual, "effects": {"main": 9}, **odd}})])
    result = fake.report("all")
    assert apart(result) == [("s3", "main", code)]
    assert primary(result)["replicates"] == 2
    assert primary(result)["change_pct"] < 1.5
    for command in (("report",), ("report", "--format", "md"), ("report", "--format", "html"), ("decide",)):
        assert "pkg/main" in flat(fake.fpab(*command, "all").stdout).partition("are no replicates of the others")[2]


def test_what_does_not_change_the_code_parts_nothing(fake):
    """GCC by another name, a build whose recipe was not recorded, and a pilot that chose another schedule."""
    write_replicates(fake.path / "all", [(1, {"pkg": {"effects": {"main": 1}, "target": target}}) for target in (
        built("cc (Acme) 12", build_sha256="x"), built("gcc-12 (Acme) 12"), built("x86_64-linux-gnu-gcc (Acme) 12"))])
    fake.sh("sed -i s/cpu_time/wall_time/g all/s2/targets/pkg/*")
    assert (primary(fake.report("all"))["replicates"], apart(fake.report("all"))) == (3, [])


def test_the_kind_on_most_processors_counts_and_then_the_newest(fake):
    old, new = ({"pkg": {"effects": {"main": 1}, "target": built(compiler)}} for compiler in ("old", "new"))
    write_replicates(fake.path, [(1, old), (2, old), (1, new), (1, new), (1, new)])
    assert [row[0] for row in apart(report(fake, *(f"s{i}" for i in range(1, 6))))] == ["s3", "s4", "s5"]
    assert [row[0] for row in apart(report(fake, "s3", "s1"))] == ["s1"]


def test_sides_count_by_their_facts(fake):
    fake.suite({}, variants={"mine": {"flags": "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"}})
    for seed, variants in enumerate(("omit,fp", "omit,mine", "omit,fp+lto,fp", "omit,fp-nonleaf", "fp,omit"), 1):
        fake.run("--variants", variants, "--seed", seed, study=f"all/s{seed}")
    result = fake.report("all")
    assert primary(result)["replicates"] == 3
    assert sorted((row["study"], row["variant"], row["reason_code"]) for row in result["apart"]) == [
        ("s3", "fp+lto", "other-sides"), ("s4", "fp-nonleaf", "other-sides"), ("s5", "omit", "other-sides")]
    assert primary(json.loads(fake.fpab("report", "all/s1", "all/s5", "--baseline", "omit", "--format", "json").stdout))["replicates"] == 2


def test_every_metric_is_pooled(fake):
    fake.workload("prog cost=3")
    for seed in (1, 2, 3):
        fake.run("--seed", seed, "--pairs", 8, study=f"all/s{seed}")
    assert {row["metric"]: row["replicates"] for row in fake.report("all")["comparisons"]} == dict.fromkeys(("cpu_time", "wall_time", "max_rss", "context_switches"), 3)


def test_a_mean_is_only_of_studies_that_have_all_its_parts(fake):
    whole = {"pkg": {"effects": {"a": 1, "b": 3}}, "other": 1}
    write_replicates(fake.path / "all", [(1, whole), (2, whole), (3, {"pkg": {"effects": {"a": 9}}}), (4, {"pkg": whole["pkg"]})])
    result = fake.report("all")
    assert [row["replicates"] for row in (primary(result, workload="a"), primary(result, workload="b"), mean(result, "pkg"), mean(result))] == [4, 3, 3, 2]
    assert mean(result, "pkg")["change_pct"] == pytest.approx(2, abs=0.2)
    assert mean(result)["change_pct"] == pytest.approx(1.5, abs=0.2)


def test_packages_that_share_no_processor_have_a_mean_but_no_elsewhere(fake):
    write_replicates(fake.path / "all", [(1, {"a": 1}), (2, {"b": 3})])
    overall = mean(fake.report("all"))
    assert (overall["processors"], overall["elsewhere"], round(overall["change_pct"])) == ([], None, 2)


def test_architectures_are_never_combined(fake):
    write_replicates(fake.path / "all", [(1, {"pkg": 3}), (2, {"pkg": 3})])
    write_study(fake.path / "all/arm", {"pkg": 0}, seed=9, machine=processor(1, "aarch64"))
    result = fake.report("all")
    for rows in ([row for row in result["comparisons"] if row["primary"]], [row for row in result["geometric_means"] if not row["target"]]):
        assert sorted((row["arch"], row["replicates"], round(row["change_pct"])) for row in rows) == [("aarch64", 1, 0), ("x86_64", 2, 3)]
    assert "pkg/main (aarch64)" in fake.fpab("report", "all").stdout


def test_a_flaw_of_one_replicate_shows(fake):
    write_replicates(fake.path / "all", [(1, {"pkg": {"effects": {"main": 0}, "workloads": {"proof": "unproven", "proof_reason": "unseen"}}}), (1, {"pkg": 0})])
    result = fake.report("all")
    assert primary(result)["proof"] == mean(result)["proof"] == "unproven"
    assert ("in-some-replicates", "unproven") in [(note["code"], note["cause_code"]) for note in result["notes"]]


def test_the_headline_says_what_it_is(fake):
    write_replicates(fake.path, [(1, {"a": 0, "b": 1, "c": 2, "d": 3})])
    overall = mean(fake.report("s1"))
    sample = "{low_pct:+.2f} to {high_pct:+.2f}".format(**overall["as_sample"])
    assert width(overall["as_sample"]) > 10 * width(overall)
    for form in ("text", "md", "html", "svg"):
        text = flat(fake.fpab("report", "s1", "--format", form).stdout)
        assert "is the mean of these 4 packages on one processor" in text
        assert "As a sample of" in text
        assert sample.split()[-1] in text


def test_exports_name_the_study_and_the_processor(fake):
    write_replicates(fake.path / "all", [(1, {"pkg": 1}), (2, {"pkg": 2})], pairs=10)
    rows = list(csv.DictReader(fake.fpab("report", "all", "--format", "csv").stdout.splitlines()))
    assert [(row["processor"], row["replicates"], bool(row["elsewhere_low_pct"])) for row in rows] == [("mean", "2", True), (name(1), "1", False), (name(2), "1", False)]
    samples = list(csv.DictReader(fake.fpab("report", "all", "--format", "samples").stdout.splitlines()))
    assert [(row["study"], row["processor"]) for row in samples] == [("s1", name(1))] * 20 + [("s2", name(2))] * 20
    assert fake.fpab("report", "all", "--format", "go").stdout.count("\nstudy: s") == 2


def test_a_factorial_is_pooled(fake):
    write_replicates(fake.path / "all", [(model, {"pkg": (2, -5, -4)}) for model in range(6)], variants=("omit", "fp", "omit+pgo", "fp+pgo"))
    (row,) = fake.report("all")["two_by_two"]
    assert row["difference"]["n"] == 240
    assert row["difference"]["low_pct"] < -0.93 < row["difference"]["high_pct"] < 0


def test_users_text_stays_text(fake):
    evil = "<script>=1|x"
    write_study(fake.path / "all" / evil, {"pkg": 1}, machine={"cpu_model": f"{evil}\033 family 1 model 1"})
    write_study(fake.path / "all/b", {"pkg": 1}, seed=2)
    for form in FORMATS:
        text = fake.fpab("report", "all", "--format", form).stdout
        assert "\033" not in text
        assert not (form in ("html", "svg", "md", "junit") and evil in text)


def test_bad_folders_are_named(fake):
    write_replicates(fake.path / "all", [(1, {"pkg": 1}), (2, {"pkg": 1})])
    fake.write("empty/notes.txt", "")
    assert "empty is neither a study nor" in fake.fpab("report", "all", "empty", status=2).stderr
    fake.write("all/s2/study.json", "{")
    assert "all/s2/study.json" in fake.fpab("decide", "all", status=2).stderr


def test_released_studies_are_read_together_and_left_as_they_are(fake):
    shutil.copytree(FIXTURES / "release-0.1.0", fake.path / "released")
    studies = [path.parent for path in (fake.path / "released").rglob("study.json")]
    before = fake.sh("find released -type f -exec sha256sum {} +")
    assert len(report(fake, *studies)["studies"]) == len(studies) > 1
    assert fake.sh("find released -type f -exec sha256sum {} +") == before


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.sweep
def test_each_result_is_in_a_figure_or_apart_whatever_the_order(fake, seed):
    draws = random.Random(seed)
    results = 0
    for study in range(draws.randint(2, 5)):
        variants = draws.choice([("omit", "fp")] * 3 + [("omit", "fp", "fp+lto"), ("fp", "omit")])
        packages = {target: {"effects": {each: (1,) * (len(variants) - 1) for each in draws.sample("xyz", draws.randint(1, 3))},
                             "target": draws.choice([built(), built(), built("other")]),
                             "workloads": draws.choice([{}, {}, {}, {"state": "failed"}, {"state": "measuring"}, {"definition_sha256": "other"}])}
                    for target in draws.sample("abc", draws.randint(1, 3))}
        results += sum(len(package["effects"]) for package in packages.values()) * (len(variants) - 1)
        write_study(fake.path / f"s{study}", packages, pairs=draws.choice([2, 8, 8, 8]), seed=study, variants=variants,
                    machine=processor(draws.randint(1, 3), draws.choice(["x86_64"] * 3 + ["aarch64"])))
    dirs = sorted(path.name for path in fake.path.glob("s?"))
    result = report(fake, *dirs)
    assert sum(max(row["replicates"], 1) for row in result["comparisons"] if row["primary"]) + len(result["apart"]) == results
    assert report(fake, *reversed(dirs)) == result
    for form in FORMATS:
        fake.fpab("report", *dirs, "--format", form, "--details")
    fake.fpab("decide", *dirs, "--distro", "debian")
    fake.fpab("diff", dirs[0], ".")
