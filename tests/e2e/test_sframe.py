"""SFrame as fpab reads it, against readelf. fixtures/sframe/make.sh says where the files come from."""

import re

import pytest
from conftest import FIXTURES, flat, need

pytestmark = pytest.mark.sanitized


def rule(word, unchanged="-"):
    if word in ("u", "U", "f"):
        return unchanged
    return re.sub(r"^c([+-]\d+)$", r"[cfa\1]", word).replace("(", "[").replace(")", "]")


def readelf_rows(text, is_x86):
    """In fpab's notation. Rows that repeat are written out, and those that cover nothing are left out."""
    rows = {}
    for start, size, body in re.findall(r"pc = 0x(\w+), size = (\d+) bytes(.*?)(?=func idx|\Z)", text, re.S):
        start, end = int(start, 16), int(start, 16) + int(size)
        for base in range(start, end, 16) if "[m]" in body else [0]:
            for address, rest in re.findall(r"^ +([0-9a-f]{16}) +(.*\S)", body, re.M):
                if "undefined" in rest:
                    line = "- - - outermost"
                else:
                    cfa, frame, back = rest.replace("[s]", "").split()
                    line = f"{rule(cfa)} {rule(frame)} {rule(back, '[cfa-8]' if is_x86 else '-')}" + " signed" * ("[s]" in rest)
                if base + int(address, 16) < end:
                    rows[base + int(address, 16)] = line
    return [f"{address:x} {line}" for address, line in sorted(rows.items())]


@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
@pytest.mark.parametrize("release, version", [("bookworm", 1), ("trixie", 2), ("sid", 3)])
def test_each_version_gives_the_rows_that_its_readelf_gave(box, release, version, arch):
    path = FIXTURES / f"sframe/{release}-{arch}.so"
    head, *rows = box.fpab("inspect", "--sframe", path).stdout.splitlines()
    assert f"version {version};" in head
    assert len(rows) > 15
    assert rows == readelf_rows(path.with_suffix(".txt").read_text(), arch == "x86_64")


@pytest.mark.parametrize("offset, byte, message", [(2, 4, "has version 4, and fpab reads 1 to 3"), (0, 0, "is damaged"),
                                                   (3, 0, "did not merge it"), (11, 0x7f, "is damaged")])
def test_an_unknown_version_or_a_damaged_header_is_refused(box, offset, byte, message):
    content = bytearray((FIXTURES / "sframe/sid-x86_64.so").read_bytes())
    content[content.index(b"\xe2\xde\x03") + offset] = byte
    (box.path / "lib.so").write_bytes(content)
    assert message in box.fpab("inspect", "--sframe", "lib.so", status=2).stderr
    assert message in flat(box.fpab("audit", "lib.so").stdout)


@pytest.mark.one_layout
def test_a_side_that_lost_its_sframe_is_invalid(box):
    need("objcopy")
    box.workload("./prog", "make -s; objcopy -R .sframe prog")
    report = box.run("--variants", "omit,omit+sframe", "--pairs", 1, status=3)
    assert report["targets"][0]["workloads"][0]["proof_reason_code"] == "sframe-missing"
