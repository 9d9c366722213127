"""The catalogue's programs and libraries, stripped, from builds whose frame flags are known.

Run by itself, it fills FOLDER/TOOLCHAIN/PACKAGE/VARIANT, and goes on where it was.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lab import ROOT

FLAGS = {"omit": "-fomit-frame-pointer", "fp": "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"}
CROSS = "aarch64-linux-gnu"
# Rust's programs hold a standard library whose flags are not the build's. mold takes hours.
PACKAGES = [name for name in re.findall(r"- package: (\S+)", (ROOT / "suites/catalogue.yaml").read_text())
            if not name.startswith("rust-") and name != "mold"]
CROSS_BUILD = f"""
if [ -x configure ]; then ./configure --host={CROSS} --disable-nls CFLAGS=-O2 CXXFLAGS=-O2 && make -k
elif [ -f CMakeLists.txt ]; then
    cmake -B _out -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_BUILD_TYPE=Release \\
        -DCMAKE_C_COMPILER={CROSS}-gcc -DCMAKE_CXX_COMPILER={CROSS}-g++ && make -k -C _out
else make -k CC={CROSS}-gcc; fi"""


def build_natively(fpab: str, package: str, compiler: str, into: Path, cache: Path) -> None:
    """Through Debian's packaging, which strips. A build that ends in a failure counts for nothing."""
    shutil.rmtree(cache / "fpab/builds", ignore_errors=True)
    with (into / "log").open("w") as log:
        subprocess.run([fpab, "run", "catalogue", "--only", f"{package}/*", "--compiler", compiler, "--pairs", "2",
                        "--layouts", "off", "--schedule", "sequential", "-o", into / "study"],
                       env={**os.environ, "XDG_CACHE_HOME": str(cache)}, stdout=log, stderr=log, check=False)
    for manifest in cache.glob("fpab/builds/*.kept/build.json"):
        variant = into / json.loads(manifest.read_text())["record"]["variant"]
        variant.mkdir(exist_ok=True)
        for deb in manifest.parent.glob("files/*.deb"):
            shutil.copy(deb, variant)


def build_across(source: Path, into: Path, variant: str) -> None:
    """By the source's own build system, with what the cross compiler has: it keeps whatever links."""
    (into / variant).mkdir()
    with tempfile.TemporaryDirectory() as work, (into / "log").open("a") as log:
        for tool in ("gcc", "g++"):
            wrapper = Path(work, f"{CROSS}-{tool}")
            wrapper.write_text(f'#!/bin/sh\nexec /usr/bin/{wrapper.name} "$@" {FLAGS[variant]}\n')
            wrapper.chmod(0o755)
        tree = shutil.copytree(source, Path(work, "src"), symlinks=True)
        subprocess.run(["sh", "-c", CROSS_BUILD], cwd=tree, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False,
                       env={**os.environ, "PATH": f"{work}:{os.environ['PATH']}", "FORCE_UNSAFE_CONFIGURE": "1"})
        for path in tree.rglob("*"):
            name = path.relative_to(tree)
            if path.is_file() and not path.is_symlink() and not (source / name).exists() and "CMakeFiles" not in name.parts:
                with path.open("rb") as file:
                    head = file.read(20)
                if head[:4] == b"\x7fELF" and head[16:] in (b"\2\0\xb7\0", b"\3\0\xb7\0"):
                    subprocess.run([f"{CROSS}-strip", "-o", into / variant / "_".join(name.parts), path], check=True)


def fill(fpab: str, folder: Path, packages: list[str]) -> None:
    cache = folder / "cache"
    for package in packages:
        for toolchain in ("gcc", "clang", "aarch64"):
            done, draft = folder / toolchain / package, folder / "draft"
            if done.exists():
                continue
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            if toolchain == "gcc":
                shutil.rmtree(cache / "fpab/sources", ignore_errors=True)
            if toolchain != "aarch64":
                build_natively(fpab, package, toolchain, draft, cache)
            for source in cache.glob("fpab/sources/*/debian") if toolchain == "aarch64" else ():
                for variant in FLAGS:
                    build_across(source.parent, draft, variant)
            done.parent.mkdir(exist_ok=True)
            draft.rename(done)


if __name__ == "__main__":
    fill(sys.argv[1], Path(sys.argv[2]).resolve(), sys.argv[3:] or PACKAGES)
