"""Audits of files whose flags are known."""

import csv
import io
import json
import shutil
import subprocess

import pytest
from conftest import FIXTURES, decided, flat, need, on_x86
from synthetic import write_study

pytestmark = pytest.mark.sanitized

FLAGS = {"no": "-fomit-frame-pointer", "yes": "-fno-omit-frame-pointer"}


def functions(prefix, count=8):
    """Each keeps enough values across a call to need the register."""
    return "".join(f"int {prefix}{i}(int (*f)(int), volatile int *v) {{ int a = v[0], b = v[1], c = v[2], d = v[3], e = v[4], g = v[5];"
                   f" return (((f({i}) ^ a) * b ^ c) * d ^ e) * g; }}\n" for i in range(count))


def assembly(*registers):
    return "".join(f".globl a{i}\na{i}: .cfi_startproc\n" + "".join(f"push %{r}\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset %{r}, 0\n" for r in registers)
                   + "ud2\n.cfi_endproc\n" for i in range(8)) + '.section .note.GNU-stack, "", @progbits\n'


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    path = tmp_path_factory.mktemp("built")
    for name, count in ("f", 8), ("g", 12):
        (path / f"{name}.c").write_text(functions(name, count))
    (path / "tiny.c").write_text("int puts(const char *); int main(void) { return !puts(\"\"); }")
    subprocess.run(["sh", "-ec", f"""c="cc -O2 -fPIC -s"; $c {FLAGS['no']} -c f.c; $c -shared -Wl,-soname,libno.so.1 -o libno.so.1 f.o
        $c -shared {FLAGS['yes']} -Wl,-soname,libyes.so,--no-as-needed -o libyes.so f.c ./libno.so.1
        $c -shared {FLAGS['yes']} -o libmixed.so g.c f.o; $c -shared {FLAGS['no']} -o liblonely.so g.c
        $c {FLAGS['no']} -o tiny tiny.c -Wl,--no-as-needed,-rpath-link,. ./libyes.so"""], cwd=path, check=True)
    return path


def place(box, built, folder, *names):
    (box.path / folder).mkdir(parents=True, exist_ok=True)
    for name in names:
        shutil.copy(built / name, box.path / folder)


def audit(box, *args, **options):
    return json.loads(box.fpab("audit", *args, "--format", "json", **options).stdout)


def files(report):
    return {file["path"].split("/")[-1]: file for package in report["packages"] for file in package["files"]}


def classes(report):
    return {name: file["unknown_code"] or file["frames"] for name, file in files(report).items()}


def packages(report):
    return {package["name"]: package["frames"] for package in report["packages"]}


def control(name, source=None):
    return f"Package: {name}\nSource: {source or name}\nVersion: 1-2\nArchitecture: all\nMaintainer: Test <test@example.org>\nDescription: test\n"


def make_deb(box, built, name, *names, source=None):
    need("dpkg-deb")
    place(box, built, f"trees/{name}/usr/lib", *names)
    box.write(f"trees/{name}/DEBIAN/control", control(name, source))
    box.write(f"trees/{name}/DEBIAN/postinst", f"#!/bin/sh\ntouch {box.path}/ran\n").chmod(0o755)
    box.sh(f"mkdir -p pool; chmod -R go=rX trees; dpkg-deb -Zgzip --build trees/{name} pool/{name}_1.deb")


@pytest.mark.parametrize("compiler", ["gcc", "clang", "aarch64-linux-gnu-gcc"])
def test_stripped_files_get_the_class_of_their_flags(box, compiler):
    need(compiler)
    forced = "".join(f"int v{i}(int (*f)(char *), int n) {{ char room[n]; return f(room) + {i}; }}\n" for i in range(8))
    box.write("f.c", functions("f") + forced)
    for frames, flag in FLAGS.items():
        box.sh(f"mkdir -p {frames}; {compiler} -O2 -fPIC -shared -s {flag} -o {frames}/{frames}.so f.c")
    report = audit(box, "no/", "yes")
    assert packages(report) == {"no": "no", "yes": "yes"}
    assert files(report)["no.so"]["forced"] == 8
    assert {(file["unwind_tables"], file["sframe"]) for file in files(report).values()} <= {("yes", "no"), ("yes", "yes")}


@on_x86
def test_what_many_load_comes_first_and_tiny_files_are_not_accused(box, built):
    place(box, built, "tree", "libno.so.1", "libyes.so", "libmixed.so", "liblonely.so", "tiny", "f.o", "f.c")
    box.sh("cd tree; ln -s libno.so.1 libno.so; ln tiny tiny2; mkfifo pipe; objcopy --only-keep-debug libyes.so libyes.debug")
    report = audit(box, "tree")
    assert list(classes(report).items()) == [("libno.so.1", "no"), ("liblonely.so", "no"), ("libmixed.so", "mixed"),
                                             ("tiny", "too-few-functions"), ("libyes.so", "yes")]
    assert [(file["loaded_by"], file["weight"]) for file in files(report).values()] == [(2, 24), (0, 12), (0, 8), (0, 0), (1, 0)]
    assert packages(report) == {"tree": "mixed"}


@on_x86
def test_assembly_is_not_accused(box):
    box.write("upwards.s", assembly("rbx", "rbp", "r12"))
    box.write("plain.s", assembly("rbp"))
    box.write("f.c", functions("f") + "int count(void) { static int calls; return ++calls; }")
    box.sh(f"""mkdir tree; c="cc -O2 -fPIC -shared"; $c -s -o tree/stripped.so upwards.s; $c -o tree/named.so plain.s
           $c -s {FLAGS['yes']} -o tree/beside.so f.c upwards.s; $c {FLAGS['no']} -o tree/compiled.so f.c plain.s
           $c {FLAGS['no']} -flto -o tree/lto.so f.c; $c -s -fno-asynchronous-unwind-tables -o tree/tableless.so f.c""")
    assert classes(audit(box, "tree")) == {"stripped.so": "assembly", "named.so": "assembly", "beside.so": "yes", "compiled.so": "no",
                                           "lto.so": "no", "tableless.so": "no-unwind-tables"}


def test_damaged_and_unreadable_files_are_unknown_and_the_rest_go_on(box, built):
    place(box, built, "tree", "libyes.so", "libno.so.1")
    whole = (built / "libno.so.1").read_bytes()
    tables = int(box.sh(f"objdump -h {built}/libno.so.1 | awk '$2 == \".eh_frame\" {{ print $6 }}'"), 16)
    damaged = {"magic": whole[:4], "header": whole[:64], "half": whole[:len(whole) // 2], "end": whole[:-1], "junk": whole[:4] + b"\xff" * 500,
               "tables": whole[:tables + 24] + b"\xf0" * 8 + whole[tables + 32:], "cut.deb": b"!<arch>\ndebian-binary   ", "empty.rpm": b""}
    for name, content in damaged.items():
        (box.path / "tree" / name).write_bytes(content)
    box.drop_privileges()
    box.sh("mkdir tree/closed; chmod 0 tree/closed tree/libno.so.1")
    assert classes(audit(box, "tree", "--gate", status=1)) == {"libyes.so": "yes", **dict.fromkeys([*damaged, "closed", "libno.so.1"], "file-unreadable")}
    assert "tree/half is not judged: it is damaged" in flat(box.fpab("audit", "tree").stdout)
    box.sh("chmod 700 tree/closed")


def test_package_files_are_read_and_nothing_in_them_runs(box, built):
    need("rpmbuild")
    make_deb(box, built, "libold1", "libno.so.1", source="old")
    make_deb(box, built, "new", "libyes.so", "tiny")
    make_deb(box, built, "words", "f.c")
    box.write("pkg.spec", "Name: both-ways\nVersion: 3\nRelease: 4\nSummary: x\nLicense: MIT\nAutoReqProv: no\n%description\nx\n"
                          f"%install\ninstall -D -t %{{buildroot}}/usr/lib {built}/libyes.so {built}/liblonely.so\n%files\n%attr(0, -, -) /usr/lib/*\n")
    box.sh("HOME=$PWD rpmbuild -bb --quiet -D '__os_install_post %nil' -D 'debug_package %nil' -D '_build_id_links none' -D \"_rpmdir $PWD/pool\" pkg.spec; mkdir scratch")
    box.drop_privileges()
    box.env["TMPDIR"] = str(box.path / "scratch")
    report = audit(box, "pool")
    assert packages(report) == {"libold1": "no", "new": "yes", "both-ways": "mixed"}
    assert report["packages_without_code"] == 1
    assert {(p["source"], p["version"]) for p in report["packages"]} == {("old", "1-2"), ("new", "1-2"), ("both-ways", "3-4")}
    assert files(report)["libno.so.1"]["path"] == "/usr/lib/libno.so.1"
    assert files(report)["libno.so.1"]["loaded_by_packages"] == 2
    box.sh("head -c -100 pool/*/*.rpm >cut.rpm; head -c -100 pool/new_1.deb >cut.deb")
    assert classes(audit(box, "cut.rpm", "cut.deb")) == {"cut.rpm": "file-unreadable", "cut.deb": "file-unreadable"}
    assert not (box.path / "ran").exists()
    assert not list((box.path / "scratch").iterdir())


def test_the_gate_fails_on_any_opt_out_that_the_policy_lacks(box, built):
    make_deb(box, built, "libold1", "libno.so.1", source="old")
    make_deb(box, built, "half", "libmixed.so")
    make_deb(box, built, "new", "libyes.so")
    box.write("some.yaml", "opted_out: [old, new]\n")
    box.write("all.yaml", "opted_out: [libold1, half]\n")
    assert audit(box, "pool", "--gate", status=1)["violations"] == ["libold1", "half"]
    assert audit(box, "pool", "--policy", "some.yaml")["violations"] == ["half"]
    text = flat(box.fpab("audit", "pool", "--policy", "some.yaml", "--gate", status=1).stdout)
    assert "Not permitted to lack frame pointers: half." in text
    assert "The policy permits new, which" in text
    assert audit(box, "pool", "--policy", "all.yaml", "--gate")["violations"] == []


def test_the_default_is_what_is_installed(box, built):
    need("dpkg-query")
    for name, file in ("old", "libno.so.1"), ("new", "libyes.so"):
        place(box, built, "usr", file)
        box.write(f"dpkg/info/{name}.list", f"{box.path}/usr\n{box.path}/usr/{file}\n{box.path}/usr/gone\n")
    box.write("dpkg/status", "".join(f"{control(name)}Status: install ok installed\n\n" for name in ("old", "new")))
    box.env["DPKG_ADMINDIR"] = str(box.path / "dpkg")
    box.drop_privileges()
    assert packages(audit(box)) == {"old": "no", "new": "yes"}
    assert "fpab measure --rebuild old -- COMMAND" in box.fpab("audit").stdout


def test_a_file_of_the_system_is_charged_to_its_package(box):
    need("dpkg-query")
    assert [package["name"] for package in audit(box, shutil.which("dpkg-query"))["packages"]] == ["dpkg"]


def test_names_stay_text(box, built):
    name = '=1+1,"<b>|\x1b[31m'
    place(box, built, name, "libno.so.1")
    [row] = csv.DictReader(io.StringIO(box.fpab("audit", name, "--format", "csv").stdout))
    assert (row["package"], row["frames"], row["framed"] != "") == ("'" + name.replace("\x1b", "?"), "no", True)
    assert "\x1b" not in box.fpab("audit", name).stdout
    assert r'"\<b\>\|' in box.fpab("audit", name, "--format", "md").stdout


def test_sframe_is_noted_with_its_version(box):
    found = files(audit(box, FIXTURES / "sframe"))
    assert [(found[f"{release}-aarch64.so"]["sframe"], found[f"{release}-x86_64.so"]["sframe_version"])
            for release in ("bookworm", "trixie", "sid")] == [("yes", 1), ("yes", 2), ("yes", 3)]


def test_decide_shows_who_loads_a_package_that_opts_out(box, built):
    make_deb(box, built, "libold1", "libno.so.1", source="old")
    make_deb(box, built, "new", "libyes.so", "tiny")
    write_study(box.path / "study", {"old": 5, "other": 5})
    box.write("rest.json", "\ufeff" + box.fpab("audit", "pool", "--format", "json").stdout)
    box.write("live.json", json.dumps({"unwinders": [], "sources": [{"source": "old", "through_pct": 61, "broken_pct": 40}]}))
    decisions = decided(box, "--audit", "rest.json", "--audit", "live.json")
    assert decisions["other"]["harm"] is None
    assert decisions["old"]["harm"] == {"through_pct": 61, "broken_pct": 40, "blocked_pct": None, "loaded_by": 2, "loaded_by_packages": 1}
    text = flat(box.fpab("decide", "study", "--audit", "live.json").stdout)
    assert "61% of all stacks pass through it" in text
    assert "The audit has no package of this name" in text
    assert "is not what 'fpab audit --format json' prints" in box.fpab("decide", "study", "--audit", "study/study.json", status=2).stderr


@pytest.mark.parametrize("args, message", [
    (["absent"], "cannot audit absent"), (["--system", "--pid", "1"], "one thing at a time"), (["--command", "ls", "/"], "in quotes"),
    (["--system", "--gate"], "for files at rest"), (["--time-limit", "1"], "need --command"), (["--format", "svg"], "cannot be 'svg'"),
    (["--pid", "9999999"], "there is no process"), (["--system", "--stack-sample-size", "12"], "multiple of 8")])
def test_mistakes_are_explained(box, args, message):
    assert message in box.fpab("audit", *args, status=2).stderr


def calling(prefix, count):
    return "long ext(long);" + "".join(f"long {prefix}{i}(long a, long b, long c) {{ return ext(a + {i}) * b + ext(b) * c + a; }}\n" for i in range(count))


def only_file(box, name):
    return json.loads(box.fpab("audit", name, "--format", "json").stdout)["packages"][0]["files"][0]


@on_x86
@pytest.mark.parametrize("own,library,count,frames,tables", [
    ("yes -g", "no", 50, "mixed", "yes"), ("no -g", "yes", 100, "mixed", "yes"),
    ("no", "yes", 20, "unknown", "mixed"), ("no", "yes", 180, "unknown", "mixed")],
    ids=["most in .debug_frame", "most in .eh_frame", "a quarter has tables", "three quarters have"])
def test_a_file_is_judged_by_all_its_tables_and_not_by_a_part_of_its_code(box, own, library, count, frames, tables):
    box.write("own.c", calling("own", 60))
    box.write("library.c", calling("library", count))
    answer, *debug = own.split()
    box.sh(f"cc -O2 -fPIC {FLAGS[library]} -c library.c; cc -O2 -fPIC -shared {FLAGS[answer]} {' '.join(debug)} -fno-asynchronous-unwind-tables -o lib.so own.c library.o")
    found = only_file(box, "lib.so")
    assert (found["frames"], found["unwind_tables"]) == (frames, tables)


@pytest.fixture(scope="module")
def go_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("go")


@pytest.mark.xdist_group("go")
@pytest.mark.parametrize("arch,flags,tables", [("amd64", "", "yes"), ("amd64", "-s -w", "no"), ("arm64", "-s -w", "no")])
@pytest.mark.slow
def test_a_program_in_go_has_frames(box, go_cache, arch, flags, tables):
    need("go")
    box.write("go/main.go", "package main\nfunc main() { println(1) }\n")
    box.sh(f"cd go; GOCACHE={go_cache} GOARCH={arch} CGO_ENABLED=0 GOFLAGS= GO111MODULE=off go build -ldflags '{flags}' -o ../prog main.go")
    found = only_file(box, "prog")
    assert (found["frames"], found["unwind_tables"]) == ("yes", tables)
    box.fpab("audit", "prog", "--gate")
