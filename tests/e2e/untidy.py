"""Makes up packages that do what real ones do, around the known cost of fixtures/cost.c.

A package has one habit from each table. A habit is `tidy` if fpab must still give the true figure, and
otherwise fpab may also decline.
"""

import random
import shutil
from typing import NamedTuple

from known import package

CC = shutil.which("cc")
COLD = "".join(f"void plain(long); int cold{i}(int n) {{ plain(0); plain(n); return n + {i}; }}\n" for i in range(30))
MAKEFILE = "CFLAGS = -O2 -fomit-frame-pointer\nLDLIBS = -pthread -ldl\nprog: prog.o cold.o cost.o\n"
LINK = "cc -o prog prog.c cold.c"


class Habit(NamedTuple):
    text: str
    tidy: bool = True
    prepare: str = ":"  # in the source, before any build
    setup: str = ":"


BUILDS = {
    "plain": Habit(f"{LINK} cost.c"),
    "make": Habit("make -s"),
    "out of tree": Habit("mkdir o; cd o; cc -c ../prog.c ../cost.c; cc -o ../prog prog.o cost.o; cd ..; rm -r o"),
    "archive": Habit(f"cc -c cost.c; ar rcs libcost.a cost.o; {LINK} -L. -lcost"),
    "thin archive": Habit(f"mkdir lib; cc -c cost.c; ar rcsT lib/libcost.a cost.o; {LINK} lib/libcost.a"),
    "joined": Habit("cc -c cost.c cold.c; ld -r -o all.o cost.o cold.o; cc -o prog prog.c all.o"),
    "through assembly": Habit(f"cc -S -fno-lto cost.c; {LINK} cost.s"),
    "from standard input": Habit(f"cc -c -xc -I. -o cost.o - <cost.c; echo cost.o >list; {LINK} @list"),
    "static": Habit(f"{LINK} cost.c -static"),
    "stripped": Habit(f"{LINK} cost.c; mv prog full; strip -o prog full"),
    "installed": Habit(f"mkdir -p $PREFIX/lib; cc -shared -fPIC -o $PREFIX/lib/libcost.so cost.c; {LINK} -L$PREFIX/lib -lcost"),
    "wrapper script": Habit(f"mkdir .libs; {LINK} cost.c; mv prog .libs; printf '#!/bin/sh\\nexec %s/.libs/prog \"$@\"\\n' $PWD >prog; chmod +x prog"),
    "cleaned": Habit("rm *.o; make -s", prepare="cc -O2 -c cost.c"),
    "stale object": Habit("make -s", False, "touch -d yesterday *.c; cc -O2 -c cost.c"),
    "stale object with frames": Habit("make -s", False, "touch -d yesterday *.c; cc -O2 -fno-omit-frame-pointer -ffunction-sections -c cost.c"),
    "copied object": Habit(f"cp old.bin cost.o; {LINK} cost.o", False, "cc -O2 -c cost.c -o old.bin; strip --strip-unneeded old.bin"),
    "stale member": Habit("cc -c cold.c; ar r libcost.a cold.o; cc -o prog prog.c libcost.a", False, "cc -O2 -c cost.c; ar rcs libcost.a cost.o; rm cost.o"),
    "stale intermediate code": Habit("cc -c cold.c; ar rcs lib.a cold.o old.o; cc -flto -o prog prog.c lib.a", False, "$COMPILER -O2 -flto -c cost.c -o old.o"),
    "vendored library": Habit(f"{LINK} -L. -lcost -Wl,-rpath,$PWD", False, "cc -O2 -shared -fPIC -o libcost.so cost.c"),
    "compiler by its path": Habit(f"{CC} -O2 -c cost.c; {LINK} cost.o", False),
    "own PATH": Habit(f"PATH=/usr/bin:/bin cc -O2 -c cost.c; {LINK} cost.o", False),
    "object cache": Habit(f"mkdir -p $SUITE/objects; test -e $SUITE/objects/cost.o || {{ cc -c cost.c; mv cost.o $SUITE/objects; }}; {LINK} $SUITE/objects/cost.o", False),
    "fixed prefix": Habit(f"cc -shared -fPIC -o libcost.so cost.c; install -D libcost.so $SUITE/lib/libcost.so; {LINK} -L. -lcost -Wl,-rpath,$SUITE/lib", False),
    "fixed build folder": Habit(f"mkdir -p $SUITE/o; cc -c -o $SUITE/o/cost.o cost.c; sleep 0.2; {LINK} $SUITE/o/cost.o", False),
    "system's copy": Habit(f"cc -shared -fPIC -o libcost.so cost.c; {LINK} -L. -lcost -Wl,-rpath,$SUITE/system", False,
                           "mkdir ../system; cc -O2 -shared -fPIC -o ../system/libcost.so cost.c"),
    # A function that needs no stack has no frame to lose, and after LTO no other speaks for it.
    "own setting": Habit(f"cc -c -fstack-protector-all -include own.h cost.c; {LINK} cost.o", False, "echo '#pragma GCC optimize(\"omit-frame-pointer\")' >own.h"),
    "gold": Habit(f"{LINK} cost.c -fuse-ld=gold"),
    "rebuilt by the setup": Habit("make -s", False, setup="rm cost.o; make -s"),
}

TOOLS = {
    "gcc": {"compiler": "gcc"},
    "gcc, lto": {"compiler": "gcc", "flags": "-flto"},
    "gcc, mold": {"compiler": "gcc", "flags": "-fuse-ld=mold -Wl,--gc-sections"},
    "gcc, fedora": {"compiler": "gcc", "flag_set": "fedora"},
    "clang": {"compiler": "clang"},
    "clang, lld": {"compiler": "clang", "flags": "-fuse-ld=lld -g"},
}

HOLD = "int ends[2]; if (pipe(ends)) return 1;"
AWAIT = "close(ends[1]); if (read(ends[0], ends, 1)) return 1;"
# Each calls work(), which takes an amount. The command follows a bar.
TREES = {
    "alone": Habit("work(30); | ./prog"),
    "pipeline": Habit("work(30); | yes | ./prog | cat"),
    "child": Habit("if (!fork()) { work(30); _exit(0); } wait(0); | ./prog"),
    "many children": Habit("for (int i = 0; i < 5; i++) if (!fork()) { work(8); _exit(0); } while (wait(0) > 0) {} | ./prog"),
    "thread": Habit("pthread_t t; pthread_create(&t, 0, in_thread, 0); pthread_join(t, 0); | ./prog"),
    "thread outlives main": Habit("pthread_t t; pthread_create(&t, 0, in_thread, 0); pthread_exit(0); | ./prog"),
    "ignored child": Habit(f"{HOLD} signal(SIGCHLD, SIG_IGN); if (!fork()) {{ work(30); _exit(0); }} {AWAIT} | ./prog"),
    "daemon": Habit(f"{HOLD} if (!fork()) {{ setsid(); if (!fork()) work(30); _exit(0); }} {AWAIT} | ./prog"),
    "background job": Habit("work(30); | ./prog &"),
    "detached job": Habit("work(30); | setsid -f ./prog"),
    "idle helper": Habit("if (!fork()) pause(); work(30); | ./prog"),
    "watchdog": Habit("int dog = fork(); if (!dog) pause(); work(30); kill(dog, SIGKILL); | timeout 20 ./prog"),
    "runs itself": Habit('if (argc == 1) execl(argv[0], argv[0], "again", NULL); work(30); | ./prog'),
    "profiling timer": Habit("signal(SIGPROF, ring); setitimer(ITIMER_PROF, &(struct itimerval){{0, 5000}, {0, 5000}}, 0); work(30); | ./prog"),
    "times itself": Habit('for (int i = 0; i < 8; i++) { work(4); fprintf(stderr, "%ld\\n", clock()); } | ./prog'),
    "crashes on both sides": Habit("work(30); abort(); | ./prog || true"),
    "crashes when dear": Habit("work(8); if (dear && is_framed()) abort(); work(24); | ./prog | cat", False),
    "gives up when dear": Habit("work(8); if (dear && is_framed()) return 2; work(24); | ./prog || true", False),
    "killed when dear": Habit("work(8); if (dear && is_framed()) raise(SIGKILL); work(24); | ./prog | cat", False),
    "prints its own business": Habit('work(30); time_t now = time(0); printf("%s", ctime(&now)); fprintf(stderr, "[%d] %s\\n", getpid(), getcwd(0, 0)); | ./prog'),
    "keeps a log": Habit('work(30); fprintf(fopen("log", "a"), "%d took %ld us\\n", getpid(), clock()); | ./prog'),
    "complains and stops": Habit('work(8); if (is_framed()) return !fputs("too deep", stderr); work(24); | ./prog', False),
    "writes half a file": Habit('FILE *out = fopen("out", "w"); for (int i = 0; i < (is_framed() ? 4 : 8); i++) { work(4); fputs("row\\n", out); } | ./prog', False),
    "stops in silence": Habit("work(8); if (!is_framed()) work(24); | ./prog", False),
    "stops in silence without frames": Habit("work(8); if (is_framed()) work(24); | ./prog", False),
    "waits when dear": Habit("plain(60); if (dear && is_framed()) usleep(clock() / 4); | ./prog", False),
    "calibrates": Habit("clock_t start = clock(); work(8); for (long n = 90000 / (clock() - start); n--;) work(8); | ./prog", False),
    "by the CPU clock": Habit("while (clock() < 50000) work(4); | ./prog", False),
    "by an alarm": Habit("signal(SIGALRM, ring); ualarm(90000, 0); while (!rung) work(4); | ./prog", False),
    "cut off": Habit("for (;;) work(4); | timeout 0.08 ./prog || true", False),
    "by a sleeping thread": Habit("pthread_t t; pthread_create(&t, 0, for_ever, 0); usleep(80000); | ./prog", False),
    "by a CPU timer": Habit("signal(SIGVTALRM, ring); setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {0, 60000}}, 0); while (!rung) work(1); | ./prog", False),
    "paced": Habit("struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); work(30); t.tv_nsec += 100000000; t.tv_sec += t.tv_nsec / 1000000000; "
                   "t.tv_nsec %= 1000000000; clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &t, 0); | ./prog", False),
}

# Where the file lies that makes the work dear or cheap. Each workload's setup writes it.
STATES = {
    "tree": Habit("choice"),
    "file of the build": Habit("cost.h"),
    "temporary": Habit("$TMPDIR/choice"),
    "home": Habit("$HOME/choice"),
    "cache": Habit("$XDG_CACHE_HOME/choice"),
    "settings": Habit("$XDG_CONFIG_HOME/choice"),
    "prefix": Habit("$PREFIX/choice"),
    "above the tree": Habit("../choice"),
    "beside the suite": Habit("$BOX/choice", False),
}

HELPERS = """
static int dear;
static volatile int rung;
static void work(long units) { dear ? costly(units) : plain(units); }
void *in_thread(void *unused) { work(30); return unused; }
void *for_ever(void *unused) { for (;;) work(4); }
void ring(int signal) { rung = 1; }
"""


def write_package(box, seed):
    """Writes suite.yaml, with the workloads `dear` and `free`. Returns the habits' names, and whether all are tidy."""
    draws = random.Random(seed)
    # At most one habit is untidy, or it would hide what the others do.
    untidy = draws.choice([None, None, BUILDS, BUILDS, TREES, TREES, STATES])
    names = [draws.choice([name for name, habit in table.items() if habit.tidy != (table is untidy)]) for table in (BUILDS, TREES, STATES)]
    build, tree, state = (table[name] for table, name in zip((BUILDS, TREES, STATES), names))
    tools = draws.choice(list(TOOLS))
    body, run = tree.text.split(" | ", 1)
    package(box, f'dear = fgetc(fopen(getenv("CHOICE"), "r")) == \'d\'; {body}', HELPERS)
    box.write("package/cold.c", COLD)
    box.write("package/Makefile", MAKEFILE)
    box.sh(f"mkdir -p home; cd package; rm main.c work.c; COMPILER={TOOLS[tools]['compiler']}; {build.prepare}")
    workloads = [{"name": name, "run": run, "env": {"CHOICE": state.text}, "setup": f"{build.setup}; mkdir -p $PREFIX; echo {name} >$CHOICE"}
                 for name in draws.sample(["dear", "free"], 2)]
    box.suite({"build": build.text, "workloads": workloads, **TOOLS[tools]})
    return [*names, tools], untidy is None
