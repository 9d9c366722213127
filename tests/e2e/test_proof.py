"""No figure is offered unless the right code ran."""

import shutil

import pytest
from conftest import ROUND, assert_noted, assert_proven_over_layouts, flat, primary, rebuilt, record

LIBRARY = "cc -shared -fPIC -Wl,-soname,libwork.so.1 -o libwork.so.1 work.c"
SHARED = f"{LIBRARY}; cc -o prog main.c libwork.so.1"
LOADER = """#include <dlfcn.h>
#include <pthread.h>
static void *load(void *name) { void *h = dlopen(name, RTLD_NOW); return h && !dlclose(h) ? name : 0; }
int main(int argc, char **argv) {
    pthread_t t; void *ok;
    return pthread_create(&t, 0, load, argv[1]) || pthread_join(t, &ok) || !ok;
}
"""


def assert_invalid(report, code):
    result = primary(report)
    assert (result["verdict"], result["change_pct"], result["low_pct"]) == ("invalid", None, None)
    assert result["reason_code"] == code
    assert flat(result["reason"]) in report["text"]
    assert report["geometric_means"] == []
    assert len(report["comparisons"]) == 1


@pytest.mark.sanitized
def test_no_rebuilt_code_ran(box):
    box.workload("true")
    assert_invalid(box.run(status=3), "no-rebuilt-code")


def test_the_systems_copy_of_a_rebuilt_library_was_loaded(box):
    box.sh(f"cp -r package system; cd system; {LIBRARY}")
    rpath = f"-Wl,--disable-new-dtags,-rpath,{box.path}/system"
    box.workload("./prog", f"{SHARED} {rpath}", env={"LD_LIBRARY_PATH": "$BUILD"})
    assert_invalid(box.run(status=3), "system-library-loaded")
    box.workload("./prog", SHARED, env={"LD_LIBRARY_PATH": "$BUILD"})
    assert_proven_over_layouts(box.run(study="right"))


def test_a_build_that_goes_round_the_shim(box):
    box.workload("./prog", f"{shutil.which('cc')} -O2 -o prog main.c work.c")
    assert_invalid(box.run(status=3), "flag-had-no-effect")


def test_objects_that_came_with_the_source(box):
    box.sh("make -sC package OWN=-O2")
    box.suite()
    assert_invalid(box.run(status=3), "flag-had-no-effect")


def test_different_outputs_unless_switched_off(box):
    box.workload("./prog; cksum <prog")
    assert_invalid(box.run(status=3), "outputs-differ")
    box.workload("./prog; cksum <prog", check_output=False)
    assert_proven_over_layouts(box.run(study="off"))


def test_outputs_that_begin_to_differ_later(box):
    box.workload(f"./prog; test {ROUND} -lt 2 || cksum <prog")
    report = box.run(status=3)
    assert_invalid(report, "outputs-differ")
    assert record(report)["mismatch_note"]["details"]["round"] == "2"


def test_printing_the_builds_own_path_is_no_difference(box):
    box.workload("./prog; pwd")
    assert_proven_over_layouts(box.run())


@pytest.mark.sanitized
def test_a_library_loaded_for_a_moment_by_a_thread_of_a_grandchild(box):
    box.write("loader.c", LOADER)
    box.sh("cc -o loader loader.c -pthread -ldl")
    box.workload("sh -c '$SUITE/loader ./libwork.so.1; true'; true", LIBRARY)
    report = box.run()
    assert_proven_over_layouts(report)
    assert list(rebuilt(report, 1)) == ["$BUILD/libwork.so.1"]


def test_a_static_program_is_not_blamed_for_libcs_frames(box):
    box.workload("./prog", "cc -static -o prog main.c work.c")
    assert_proven_over_layouts(box.run())


def test_without_unwind_tables_it_is_measured_but_unproven(box):
    box.workload("./prog", "cc -fno-asynchronous-unwind-tables -fno-unwind-tables -o prog main.c work.c")
    report = box.run()
    assert primary(report)["proof"] == "unproven"
    assert primary(report)["n"] == 4
    assert report["geometric_means"][-1]["proof"] == "unproven"
    assert_noted(report, "unproven", "frames-unknown")


@pytest.mark.slow
def test_where_tracing_is_refused_mappings_are_polled(box):
    # The program stays mapped until its log, a pipe, gets a reader.
    box.workload("rm -f log; mkfifo log; ./prog log & sleep 0.3; cat log >/dev/null; wait")
    # The leak checker needs ptrace too, and cannot be switched off inside a build.
    box.run("--pairs", "1", study="built")
    report = box.run("--pairs", "1", prefix=box.refusing("ptrace"))
    assert primary(report)["proof"] == "proven"
    assert record(report)["sides"][0]["sampled"]


@pytest.mark.parametrize("variants", ["omit,omit", "fp,omit", "omit,fp,fp"])
def test_other_lists_of_variants(box, variants):
    box.suite()
    report = box.run("--variants", variants)
    assert_proven_over_layouts(report)
    names = variants.split(",")
    assert [(c["baseline"], c["variant"]) for c in report["comparisons"] if c["primary"]] == [
        (names[0], name) for name in names[1:]]
