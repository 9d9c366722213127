"""The plan of the published studies. A piece is one study of under an hour's work, once its builds are cached.

Every piece that ends is published, whatever it shows, and a package that fails stays in it.

The catalogue's analysis was fixed with this plan. A package's cost is set against four facts about its `omit` build:
calls into its own code in a second, and the shares of its time in its own code, in own functions that use the frame
register for data, and in assembly. Each fact gives a rule: measure the package if the fact is at least as high as for
every package over 2%, or for assembly as low. A rule is judged on each package in turn, fitted without that package.
"""

from typing import NamedTuple


class Piece(NamedTuple):
    run: str
    profile: str = ""


PRECISION_PCT = 0.3
EVERY_RUN = f"--precision {PRECISION_PCT} --lanes auto"
BRIEF = "--time-limit 6 --instructions off"
WITH_PGO = "--variants omit,fp,omit+pgo,fp+pgo --time-limit 35"
SHARDS = 6
# One root, so that the sources, the linker and libc are the same for all.
COMPILERS = {"gcc-12": 21, "gcc-14": 22, "gcc-16": 23, "clang": 24}

# By their folders in results/.
PIECES = {
    **{f"catalogue/{i}-of-{SHARDS}": Piece(f"catalogue --root trixie --shard {i}/{SHARDS} --time-limit 90 --seed {10 + i}",
                                           "--time-limit 3 --instructions on") for i in range(1, SHARDS + 1)},
    **{f"compilers/{name}": Piece(f"quick --root sid --compiler {name} --precision-of packages --time-limit 45 --seed {seed}")
       for name, seed in COMPILERS.items()},
    "unwinders/distro": Piece("distro --variants omit,fp,omit+sframe --time-limit 10 --seed 31", "--time-limit 10 --instructions off"),
    "control": Piece("quick --variants omit,omit --time-limit 50 --seed 41"),
    "gcc": Piece("gcc --time-limit 100 --seed 42", BRIEF),
    "qemu": Piece("qemu --time-limit 45 --seed 43", BRIEF),
    "stacks": Piece("glibc --variants omit,fp-package,fp --time-limit 35 --seed 44", BRIEF),
    "pgo/small": Piece(f"lua sqlite redis {WITH_PGO} --seed 51"),
    "pgo/postgresql": Piece(f"postgresql {WITH_PGO} --seed 52"),
    "pgo/rocksdb": Piece(f"rocksdb {WITH_PGO} --seed 53"),
    "pgo/rocksdb-bolt": Piece("rocksdb --variants omit,fp,omit+bolt,fp+bolt --time-limit 35 --seed 54"),
}
# Each sitting of `distro` draws a seed of its own, and builds the versions that the others did.
SITTING = Piece("distro --precision-of packages --time-limit 100")
# Of what Debian's installer puts on a system without a desktop.
AUDIT = "unwinders/audit.json"
AUDITED_RELEASE = "trixie"
AUDITED_PACKAGES = "?or(?essential,?priority(required),?priority(important),?priority(standard))"
