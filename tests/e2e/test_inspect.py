"""The frame census, on functions whose kind is known."""

import json
import platform

import pytest
from conftest import FIXTURES, flat, need

pytestmark = pytest.mark.sanitized

FP = "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"
OMIT = "-fomit-frame-pointer"
NATIVE_ARM = platform.machine() == "aarch64"
COMPILERS = {
    ("x86-64", "gcc"): "x86_64-linux-gnu-gcc" if NATIVE_ARM else "gcc",
    ("x86-64", "clang"): "clang --target=x86_64-linux-gnu -fuse-ld=lld",
    ("aarch64", "gcc"): "gcc" if NATIVE_ARM else "aarch64-linux-gnu-gcc",
    ("aarch64", "clang"): "clang --target=aarch64-linux-gnu -fuse-ld=lld",
}


def census(box, compiler, flags):
    need(compiler.split()[0], *(["ld.lld"] if "lld" in compiler else []))
    box.sh(f"{compiler} -O2 -shared -fPIC -nostdlib -fasynchronous-unwind-tables {flags} -o lib.so {FIXTURES}/frames.c")
    return json.loads(box.fpab("inspect", "--json", "lib.so").stdout)["files"][0]


@pytest.mark.parametrize("strip", ["", "-s"])
@pytest.mark.parametrize("arch,family", COMPILERS)
def test_functions_are_told_apart(box, arch, family, strip):
    omit = census(box, COMPILERS[arch, family], f"{OMIT} {strip}")
    fp = census(box, COMPILERS[arch, family], f"{FP} {strip}")
    assert omit["arch"] == fp["arch"] == arch
    # No PLT stub or cold part is counted.
    assert omit["functions"] == fp["functions"] == 6
    # Only the two with alloca keep a frame regardless, and the hungry one takes the register,
    # except that GCC on aarch64 never hands it out.
    assert omit["framed"] == 2
    assert (omit["reused"] >= 1) == ((arch, family) != ("aarch64", "gcc"))
    # GCC on x86-64 gives a function without a stack no frame under any flag.
    assert (fp["framed"], fp["reused"]) == (5 if (arch, family) == ("x86-64", "gcc") else 6, 0)
    sections = [line.split() for line in box.sh("readelf -SW lib.so").splitlines() if " AX " in line]
    assert fp["code_bytes"] == sum(int(words[words.index("AX") - 2], 16) for words in sections)


def test_debug_frame_serves_without_eh_frame(box):
    assert census(box, "gcc", f"{OMIT} -g -fno-asynchronous-unwind-tables -fno-unwind-tables")["framed"] == 2


@pytest.mark.parametrize("target,name", [("i386-linux-gnu", "i386"), ("powerpc64le-linux-gnu", "ppc64")])
def test_other_architectures_cannot_be_told(box, target, name):
    result = census(box, f"clang --target={target} -fuse-ld=lld", FP)
    assert (result["arch"], result["framed"]) == (name, None)
    assert result["code_bytes"] > 0
    assert "cannot tell" in flat(box.fpab("inspect", "lib.so").stdout)


def test_bad_files_are_named_and_good_ones_still_shown(box):
    census(box, "gcc", FP)
    box.write("script", "#!/bin/sh\n")
    done = box.fpab("inspect", "absent", "script", "package", "lib.so", status=2)
    for message in ("cannot read absent", "script is a script", "package is not a file"):
        assert message in done.stderr
    assert "lib.so" in done.stdout


def test_a_truncated_file_gets_no_counts(box):
    census(box, "gcc", FP)
    box.sh("head -c 5000 lib.so >cut.so")
    assert json.loads(box.fpab("inspect", "--json", "cut.so").stdout)["files"][0]["framed"] is None
