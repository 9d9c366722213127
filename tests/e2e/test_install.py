"""`make install`, and what it installs."""

import re

import pytest
from conftest import BINARY, QUICK, ROOT, matching, need


@pytest.fixture
def installed(box):
    box.sh(f"make -s -C {ROOT} -o {BINARY} install BUILD={BINARY.parent} DESTDIR={box.path}/stage PREFIX=/opt/x")
    box.sh("mv stage/opt/x prefix; chmod -R a+rX prefix")
    return box.path / "prefix"


def test_an_ordinary_user_runs_a_shipped_suite_by_name_from_any_folder(box, installed):
    box.drop_privileges()
    box.binary = installed / "bin/fpab"
    box.fpab("run", "demo", "--only", "loop", *QUICK, "-o", "study")
    assert box.report()["plan"]["suites"] == ["demo"]
    assert box.report()["comparisons"][0]["proof"] == "proven"
    assert "did you mean 'quick'?" in box.fpab("run", "quik", status=2).stderr


def test_the_manual_page_and_the_completions_know_every_option(box, installed):
    need("bash")
    page = (installed / "share/man/man1/fpab.1").read_text().replace("\\-", "-").split(".SS ")
    zsh = (installed / "share/zsh/site-functions/_fpab").read_text()

    def complete(*words):
        box.write("try", f". {installed}/share/bash-completion/completions/fpab; COMP_WORDS=(fpab {' '.join(words)}); "
                         f'COMP_CWORD={len(words)}; _fpab; echo "${{COMPREPLY[@]}}"')
        return box.sh("bash try").split()
    assert complete("ver") == ["verify"]
    assert all(f".B \\&{name}\n" in "".join(page) for name in ("keep_own_flags", "worst_budget", "timed-out"))
    for command in re.findall(r"^  (\w+)  ", box.fpab("--help").stdout, re.M):
        options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", box.fpab(command, "--help").stdout, re.M)
        section = next(part for part in page if part.startswith(f"\\&fpab {command}"))
        assert complete(command, "--") == options
        assert all(option in section and option in zsh.split(f"\n{command})\n")[1].split(";;")[0] for option in options)


def test_uninstall_removes_what_was_installed_and_nothing_else(box):
    prefix = box.path / "a stage/opt/x"
    make = f"make -s -C {ROOT} -o {BINARY} BUILD={BINARY.parent} DESTDIR='{box.path}/a stage' PREFIX=/opt/x"
    others = [box.write(prefix / name, "") for name in ("bin/other", "share/man/man1/other.1", "share/fpab/suites/mine.yaml")]
    box.sh(f"{make} install; {make} uninstall")
    assert sorted(path for path in prefix.rglob("*") if not path.is_dir()) == sorted(others)
    others[-1].unlink()
    box.sh(f"{make} uninstall")
    assert list(prefix.rglob("*fpab*")) == []


def test_zsh_reads_its_completions(box, installed):
    need("zsh")
    box.write("try", f"_arguments() print -l -- $@; words=(fpab report --); CURRENT=3; . {installed}/share/zsh/site-functions/_fpab")
    assert "\n--baseline=[" in box.sh("zsh -fe try")


def test_the_tarball_holds_all_that_builds_and_installs_with_a_packagers_flags(box):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    box.sh(f"make -s -C {ROOT} dist BUILD={box.path}/out; tar -xzf out/fpab-*.tar.gz")
    version = box.fpab("--version").stdout.split()[1]
    assert f"Version:        {version}\n" in (box.path / f"fpab-{version}/fpab.spec").read_text()
    steps = box.sh(f"CFLAGS=-Ofor CPPFLAGS=-Dthe LDFLAGS=-Lpackager make -n -C fpab-{version} install").splitlines()
    compiles = [step for step in steps if " -c -o " in step]
    assert len(compiles) == len(matching("analysis/*/*.c", "harness/*/*.c"))
    unpacked = box.path / f"fpab-{version}"
    embedded = [path.relative_to(ROOT) for path in matching("analysis/*/*", "harness/*/*") if path.suffix in (".css", ".js", ".sh")]
    assert [path for path in embedded if not (unpacked / path).exists()] == []
    assert all("-Dthe -Ofor" in step for step in compiles)
    assert any("-Ofor -Lpackager -o build/fpab " in step for step in steps)


def test_the_cache_follows_xdg(box):
    assert box.fpab("clean").stdout == f"Emptied {box.path}/cache/fpab\n"
    box.env["XDG_CACHE_HOME"] = "relative"
    assert box.fpab("clean").stdout == f"Emptied {box.path}/home/.cache/fpab\n"
