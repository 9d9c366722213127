"""Packages around fixtures/cost.c, whose true cost is known."""

import shutil

from conftest import FIXTURES

BUILD = "cc -o prog prog.c cost.c -pthread"
HEADERS = "errno fcntl pthread signal stdio stdlib string sys/resource sys/time sys/times sys/wait time unistd"


def package(box, body="costly(8);", before=""):
    """Writes package/prog.c, with that body for main()."""
    for name in ("cost.c", "cost.h"):
        shutil.copy(FIXTURES / name, box.path / "package")
    includes = "".join(f"#include <{name}.h>\n" for name in HEADERS.split())
    box.write("package/prog.c", f'{includes}#include "cost.h"\n{before}\nint main(int argc, char **argv) {{\n{body}\nreturn 0;\n}}\n')
