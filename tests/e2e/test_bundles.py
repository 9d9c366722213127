"""A ticket's reader repeats a study from its bundle, with another home and none of the author's files."""

import json
import os
import shutil
import tarfile

import pytest
from conftest import decided, flat, need_namespaces
from test_tickets import block_after, shell, ticket


@pytest.fixture(autouse=True)
def real_sources(fake):
    fake.env["FPAB_FAKE"] = "fetches"


def bundle(box, *studies, status=0, name="b.tar.gz"):
    done = box.fpab("decide", *(studies or ["study"]), "--bundle", name, status=status)
    assert (box.path / name).exists() == (status == 0)
    return flat(done.stdout + done.stderr)


def inputs_in(box, part="home", name="b.tar.gz"):
    """The base names of the input files in that part of the bundle."""
    with tarfile.open(box.path / name) as archive:
        assert all(member.isfile() or member.isdir() for member in archive)
        return sorted(os.path.basename(member.name) for member in archive if member.isfile() and f".inputs/{part}" in member.name)


def in_workdir(box, run, *files, **keys):
    """A suite like one of `fpab measure`, which runs in ~/work."""
    (box.path / "home/work").mkdir(parents=True, exist_ok=True)
    for name in files:
        box.write(name, f"content of {name}\n")
    box.suite({"workdir": "~/work", "workloads": [{"name": "main", "run": run}], **keys})


def repeat_elsewhere(box, text, *gone):
    """Makes the bundle and uses it, both as the ticket says. Returns the decision over both studies."""
    shell(box, block_after(text, "you need a bundle"))
    reader = box.path / "reader/downloads"
    reader.mkdir(parents=True)
    (packed,) = box.path.glob("*.tar.gz")
    shutil.move(packed, reader)
    box.sh(f"chmod -R u+w .; rm -rf home cache package suite.yaml {' '.join(gone)}")
    box.env.update(HOME=str(box.path / "reader"), XDG_CACHE_HOME=str(box.path / "reader/cache"))
    *first, decide = block_after(text, "run this in any folder").splitlines()
    done = shell(box, "\n".join(first), reader)
    assert "get it from" not in flat(done.stdout + done.stderr)
    assert "lacks" not in flat(done.stdout + done.stderr)
    (decision,) = json.loads(shell(box, f"{decide} --format json", reader).stdout)["decisions"]
    return decision


def test_an_own_suite_comes_with_its_source_its_large_files_and_its_policy(fake):
    fake.write("large.txt", "a line\n" * 200_000)
    fake.write("small.txt", "small")
    fake.write("notes.txt", "not for others")
    fake.workload("prog $SUITE/large.txt $SUITE/small.txt")
    fake.run()
    text = ticket(fake, "--policy", fake.write("policy.yaml", "budget: 30%"))
    assert "$SUITE/large.txt (1400000 bytes)" in text
    decision = repeat_elsewhere(fake, text, "study", "large.txt", "small.txt", "policy.yaml")
    assert (decision["replicates"], decision["budget_pct"]) == (2, 30)
    assert not list(fake.path.glob("reader/**/notes.txt"))


@pytest.mark.parametrize("run", ["prog in.txt", "prog ../data/in.txt", 'prog "$HOME"/data/in.txt', "prog ~/data/in.txt | wc",
                                 "prog --file={box}/home/data/in.txt", "prog '{box}/else where/in.txt' -o '{box}/else where/out'"])
def test_a_replicate_finds_its_inputs_however_they_were_named(fake, run):
    need_namespaces()
    in_workdir(fake, run.format(box=fake.path), "home/work/in.txt", "home/data/in.txt", "else where/in.txt")
    fake.run()
    assert repeat_elsewhere(fake, ticket(fake), "study", "else?where")["replicates"] == 2


def test_one_line_repeats_all_the_studies_of_a_package(fake):
    need_namespaces()
    for seed, name in enumerate(("one", "two")):
        in_workdir(fake, "", f"home/work/{name}", workloads=[{"name": name, "run": f"prog {name}"}])
        fake.run("--seed", seed + 1, study=f"all/{name}")
    repeat_elsewhere(fake, ticket(fake, study="all"), "all")
    report = json.loads(shell(fake, "fpab report fpab-* pkg-again --format json", fake.path / "reader/downloads").stdout)
    assert sorted((each["workload"], each["replicates"]) for each in report["comparisons"] if each["primary"]) == [("one", 2), ("two", 2)]


@pytest.mark.slow
@pytest.mark.one_layout
def test_the_whole_trip_with_real_commands(box):
    """The script reads a file that no word of the command names, and fails without any input."""
    need_namespaces()
    box.write("home/work/script", "cat unnamed")
    long = "d" * 120
    in_workdir(box, f"set -e; sum; sh script; cat ~/data/*.txt {box.path}/outside/{long}; grep -r content tree; echo >made/new", "home/work/unnamed", "home/work/unread",
               "home/data/a.txt", "home/data/unread.bin", f"outside/{long}", "home/work/tree/deep/leaf", "home/work/tree/.hidden",
               installed=True, build='make -s; install -D prog "$PREFIX/bin/sum"')
    (box.path / "home/work/made").mkdir()
    box.run()
    text = ticket(box)
    assert "unnamed (29 bytes)" in text
    assert "unread" not in text
    assert ".hidden" not in text
    assert repeat_elsewhere(box, text, "study", "outside")["replicates"] == 2
    assert not [*box.path.glob("reader/**/unread*"), *box.path.glob("reader/**/.hidden")]


def test_private_files_are_named_and_left_out(fake):
    need_namespaces()
    in_workdir(fake, "prog in.txt near .hidden server.pem config far disguised /etc/group big", "home/work/in.txt", "home/work/.hidden",
               "home/work/server.pem", "home/work/unnamed", "home/diary")
    fake.write("home/work/config", "DB_PASSWORD=hunter2345\n")
    fake.sh("cd home/work; ln -s in.txt near; ln -s ../diary far; ln -s server.pem disguised; truncate -s 257M big")
    fake.run()
    fake.write("study/notes.txt", "mine")
    taken, _, left_out = bundle(fake).partition("It leaves out")
    assert inputs_in(fake) == ["in.txt", "near"]
    assert "home/work/in.txt (28 bytes)" in taken
    lacking = block_after(ticket(fake), "It lacks these")
    for part in (".hidden (it is hidden", "server.pem (it is hidden, or named like a key", "disguised (it is hidden", "config (it seems to hold a secret",
                 "far (it is reached through a link", "/etc/group (it is a file of the system", "big (it is over the size limit"):
        assert part in left_out
        assert part in lacking
    assert "at most 256 MiB" in left_out
    with tarfile.open(fake.path / "b.tar.gz") as archive:
        assert not [name for name in archive.getnames() if name.endswith("notes.txt")]
    stored = fake.report()["targets"][0]["workloads"][0]["inputs"]["files"]
    assert [file["path"] for file in stored if file["sha256"]] == ["~/work/in.txt", "~/work/near", "/etc/group"]


def test_a_secret_in_a_large_file_is_found_when_it_is_bundled(fake):
    need_namespaces()
    in_workdir(fake, "prog log")
    fake.write("home/work/log", "a line\n" * 200_000 + "DB_PASSWORD=hunter2345\n")
    fake.run()
    assert "log (it seems to hold a secret)" in bundle(fake)
    assert inputs_in(fake) == []


def test_a_source_is_bundled_without_its_private_files(fake):
    fake.write("package/.env", "A=b")
    fake.write("diary", "dear")
    fake.sh("ln -s ../diary package/link")
    fake.suite()
    fake.run()
    assert "it is not whole" in bundle(fake)
    assert inputs_in(fake, "source") == ["Makefile", "echo.c", "main.c", "work.c"]


def test_a_source_that_is_the_suites_whole_folder_is_left_out(fake):
    fake.suite({"source": {"path": "."}})
    fake.run()
    assert "may hold anything" in bundle(fake)
    assert inputs_in(fake, "") == []


@pytest.mark.parametrize("change,message", [
    ("sed -i s/c/C/ home/work/in.txt", "in.txt has changed since it was measured"),
    ("rm home/work/in.txt", "needs ~/work/in.txt, which is not here"),
    ("echo >>package/main.c", "package has changed since it was measured")])
def test_inputs_that_changed_are_refused(fake, change, message):
    need_namespaces()
    in_workdir(fake, "prog in.txt", "home/work/in.txt")
    fake.run()
    fake.sh(change)
    assert message in bundle(fake, status=2)


def test_a_bundle_overwrites_nothing(fake):
    fake.suite()
    fake.run()
    fake.write("mine.tar.gz", "mine")
    fake.sh("ln -s nowhere link.tar.gz")
    for name in ("mine.tar.gz", "link.tar.gz"):
        assert "exists already" in fake.fpab("decide", "study", "--bundle", name, status=2).stderr
    assert (fake.path / "mine.tar.gz").read_text() == "mine"
    assert not (fake.path / "nowhere").exists()
    assert "ends in .tar.gz" in bundle(fake, name="b.zip", status=2)


def test_only_leaves_out_the_other_packages_studies_and_inputs(fake):
    need_namespaces()
    for seed, name in enumerate("ab"):
        in_workdir(fake, f"prog {name}.txt", f"home/work/{name}.txt", name=name)
        fake.run("--seed", seed + 1, study=f"all/{name}")
    shell(fake, block_after(ticket(fake, package="b", study="all"), "you need a bundle"))
    assert inputs_in(fake, name="b-fpab.tar.gz") == ["b.txt"]
    fake.sh("tar -xzf b-fpab.tar.gz")
    (study,) = fake.path.glob("fpab-*/*/study.json")
    fake.fpab("verify", study.parent)


def test_other_input_is_named_and_makes_no_replicate(fake):
    need_namespaces()
    in_workdir(fake, "prog ~/work/in.txt", "home/work/in.txt")
    fake.run()
    bundle(fake)
    fake.sh("tar -xzf b.tar.gz; cd fpab-*; echo other >>study.inputs/home/work/in.txt")
    assert "its input ~/work/in.txt differs here" in flat(shell(fake, "fpab replicate fpab-*/study -o again").stderr)
    assert decided(fake, "again")["pkg"]["replicates"] == 1


def test_without_the_bundle_a_replicate_says_to_ask_for_it(fake):
    need_namespaces()
    in_workdir(fake, "prog in.txt", "home/work/in.txt")
    fake.run()
    fake.sh("rm -r home")
    assert "ask the author for a bundle" in flat(fake.fpab("replicate", "study", "-o", "again", "-y", status=2).stderr)


def test_a_study_cannot_list_a_path_that_leaves_the_bundle(fake):
    fake.write("in.txt", "text")
    fake.workload("prog $SUITE/in.txt")
    fake.run()
    fake.edit("study/targets/pkg/target.json", lambda target: target["workloads"][0]["inputs"]["files"][0].update(path="$SUITE/../../x"))
    assert "no path of an input" in bundle(fake, status=2)
    assert "no path of an input" in flat(fake.fpab("replicate", "study", "-o", "again", "-y", status=2).stderr)


def test_the_readers_study_can_be_repeated_in_turn(fake):
    """Its recipe has the bundle's paths, and it is still the same workload."""
    need_namespaces()
    in_workdir(fake, "prog ~/data/in.txt", "home/data/in.txt")
    fake.run()
    repeat_elsewhere(fake, ticket(fake), "study")
    done = shell(fake, """fpab replicate pkg-again -o third >&2
                          fpab replicate pkg-again "$(ls -d ../cache/fpab/recipes/*/.recipe.yaml | head -1)" -o fourth >&2
                          fpab decide fpab-* pkg-again third fourth --format json""", fake.path / "reader/downloads")
    assert json.loads(done.stdout)["decisions"][0]["replicates"] == 4


def test_a_file_that_only_a_script_names_in_full_is_pointed_out(fake):
    need_namespaces()
    in_workdir(fake, "prog script", "home/work/script", "home/data/in.txt")
    fake.run()
    digest = fake.sh("sha256sum home/data/in.txt").split()[0]
    fake.edit("study/targets/pkg/target.json",
              lambda target: target["workloads"][0]["inputs"]["files"].append({"path": "~/data/in.txt", "kind": "file", "sha256": digest}))
    bundle(fake)
    done = shell(fake, "rm -r home; tar -xzf b.tar.gz; fpab replicate fpab-*/study -o again")
    assert f"study.inputs/home/data/in.txt, and put it at {fake.path}/home/data/in.txt" in flat(done.stderr)


def test_a_study_that_lists_no_inputs_says_where_they_belong(fake):
    need_namespaces()
    in_workdir(fake, "prog in.txt", "home/work/in.txt")
    fake.run()
    fake.edit("study/targets/pkg/target.json", lambda target: target["workloads"][0].pop("inputs"))
    assert flat(block_after(ticket(fake), "It lacks these")).endswith("/study.inputs/home/work")
    assert "the study does not list" in bundle(fake)
    assert inputs_in(fake) == []


@pytest.mark.parametrize("run,status", [("prog in.txt", 0), ("prog ~/work/in.txt", 2)])
def test_a_folder_with_a_space_is_refused_only_if_a_command_must_name_it(fake, run, status):
    need_namespaces()
    in_workdir(fake, run, "home/work/in.txt")
    fake.run()
    bundle(fake)
    done = shell(fake, "mkdir 'a b'; cd 'a b'; tar -xzf ../b.tar.gz; fpab replicate fpab-*/study -o again", status=status)
    assert ("unpack the bundle in another folder" in flat(done.stderr)) == bool(status)


@pytest.mark.parametrize("by_measure", [True, False])
def test_two_commands_of_one_name_are_both_shown_and_those_that_count_are_repeated(fake, by_measure):
    """Those of `fpab measure` are two workloads. In a suite, the older is set aside."""
    need_namespaces()
    for seed, name in enumerate(("one", "two")):
        in_workdir(fake, "", f"home/work/{name}", workloads=[{"name": "main", "server": f"prog {name}", "run": f"ask {name}"}])
        fake.run("--seed", seed + 1, study=f"all/{name}")
        fake.edit(f"all/{name}/study.json", lambda study: study["plan"].update(by_measure=by_measure))
    text = ticket(fake, study="all")
    assert ("set aside" in text) != by_measure
    assert "server: prog one client: ask one" in flat(text)
    assert "server: prog two client: ask two" in flat(text)
    assert block_after(text, "run this in any folder").count("fpab replicate") == 1 + by_measure
