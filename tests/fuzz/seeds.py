"""Writes each fuzz target's first inputs under a folder. Form feeds part the files of one input."""

import struct
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/e2e/fixtures"
POLICY = b"""budget: 2%
worst_budget: 5
confidence: 95%
min_step: 0.5%
x-terms: &a {budget: 5%, reason: Profiled in production.}
packages: {cpython: {<<: *a, worst_budget: 10%}}
opted_out: [lua]
acknowledged:
  - {workload: lua/calls, until: 2026-03-14, reason: Inlines less.}
"""
SUITE = b"""variants: {o3: {flags: [-O3], env: {A: b}, compiler: gcc}}
flag_set: fedora
targets:
  - {name: a, source: [{git: x, ref: y}, {debian: a}], packaging: debian, uses: glibc, flags: -g,
     workloads: [{name: w, run: x, timeout: 2m, schedule: auto, report: {json: a.0, unit: s, better: lower}}]}
  - {package: b=1, root: sid, workdir: ., workloads: [{name: w, run: x, status: 1}]}
  - {name: c, prebuilt: {omit: x, fp: [y.deb, z.deb]}, installed: true, workloads: [{name: w, run: x}]}
"""
LISTING = b"libz1\tzlib\t1:1.2\tamd64\tinstalled\n /lib/libz.so.1\n\nold\told\t1\tall\tconfig-files\n /etc/old\nz\tzlib-ng-2-1.src.rpm\t2-1\tx86_64\n /z\n"
AUDIT = b"""{"format": 1, "unwinders": [], "sources": [{"source": "zlib", "packages": ["libz1"], "through_pct": 40, "broken_pct": 9}],
"packages": [{"name": "libz1", "source": "zlib", "loaded_by": 7, "loaded_by_packages": 3}]}"""
MAPS = b"1000-2000 r-xp 00001000 fe:00 77     /lib/a b.so (deleted)\n3000-4000 rw-p 00000000 00:00 0 \n5000-6000 rwxp 00000000 00:00 0\n"


def joined(*paths: Path) -> bytes:
    return b"\f".join(path.read_bytes() for path in paths)


def record(kind: int, *words: int, tail: bytes = b"", misc: int = 0) -> bytes:
    body = struct.pack(f"{len(words)}Q", *words) + tail
    return struct.pack("IHH", kind, misc, 8 + len(body)) + body


def ring() -> bytes:
    """An exec, a mapping, a fork, a sample with its chain, registers and stack, a loss, a throttle and an exit."""
    sample = record(9, 4100, 7, 1, 1000, 6, 4100, 4200, 4300, 4100, 4250, 4300, 2, *range(17), 16, 1, 2, 16)
    return (struct.pack("Q", 7) + record(3, 7, 0, 0, misc=1 << 13) + record(10, 7, 4096, 4096, 0, 0, 0, 0, 0, tail=b"[vdso]\0\0")
            + record(7, 8 | 7 << 32, 0, 0) + sample + record(2, 0, 5, 0) + record(5, 0, 0, 9) + record(4, 8, 0, 0))


def compiled(folder: Path, *flags: str) -> bytes:
    output = folder / "compiled"
    subprocess.run(["cc", "-O2", "-fPIC", *flags, "-o", output, FIXTURES / "package/work.c"], check=True)
    return output.read_bytes()


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    suites, study, imports = ROOT / "suites", FIXTURES / "studies/format-1", FIXTURES / "imports"
    used = joined(suites / "lua.yaml", suites / "glibc.yaml")
    library = ("-shared", "-nostdlib", "-Wl,-z,noseparate-code,-z,norelro,-soname,work,--build-id")
    demo = [study / "targets/demo" / name for name in ("target.json", "samples.jsonl", "profile-calls.json")]
    factorial = [ROOT / "tests/fuzz/factorial" / name for name in ("study.json", "target.json", "samples.jsonl")]
    seeds = {
        "suite": [SUITE + b"\f" + used, b"include: [lua.yaml]\f" + used] + [joined(path) + b"\f" + used for path in sorted(suites.glob("*.yaml"))],
        "policy": [POLICY],
        "study": [joined(study / "study.json", *demo[:2]), joined(study / "study.json", *demo, study / "SHA256SUMS", study / "summary.json"), joined(*factorial)],
        "import": [joined(imports / "hyperfine.json")] + [joined(path, path.with_name(path.name.replace("-a.", "-b."))) for path in sorted(imports.glob("*-a.*"))],
        "elf": [compiled(folder, "-c"), compiled(folder, *library, "-fno-omit-frame-pointer"), compiled(folder, *library, "-g", "-fno-asynchronous-unwind-tables")],
        "records": [ring()],
        "sframe": [joined(path) for path in sorted(FIXTURES.glob("sframe/*.so"))],
        "audit": [LISTING, AUDIT, MAPS],
    }
    for target, inputs in seeds.items():
        (folder / target).mkdir(exist_ok=True)
        for number, content in enumerate(inputs):
            (folder / target / f"seed-{number}").write_bytes(content)


if __name__ == "__main__":
    main()
