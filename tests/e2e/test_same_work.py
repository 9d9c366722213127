"""Both sides must do the same work, and a change far beyond a frame pointer's is checked."""

import pytest
from conftest import codes, decided, need_namespaces, on_x86, primary, record
from known import BUILD, package
from synthetic import write_study

HALF = "int n = is_framed() ? 5 : 10; plain(2);"
RECORDS = 'for (int i = 0; i < n; i++) fprintf(out, "record %d\\n", i); fclose(out);'


def run(box, body, command="./prog", status=0, target=None, **keys):
    package(box, body)
    box.suite({"build": BUILD, "workloads": [{"name": "main", "run": command, **keys}], **(target or {})})
    return box.run(status=status)


@on_x86
@pytest.mark.one_layout
@pytest.mark.parametrize("body,command,cause", [
    ('if (n < 10) fputs("giving up\\n", stderr);', "./prog", "errors-differ"),
    ('fprintf(stderr, "[%d] %d records in %ld ms\\n", getpid(), n, clock());', "./prog", "errors-differ"),
    (f'FILE *out = fopen("out", "w"); {RECORDS}', "./prog", "files-differ"),
    (f'FILE *out = fopen("new", "w"); {RECORDS} rename("new", argv[1]);', "./prog $TMPDIR/out", "files-differ"),
    (f'FILE *out = fopen("log", "a"); {RECORDS}', "./prog", "files-differ"),
    ('if (n == 10) fputs("ok", fopen("done", "w"));', "./prog", "files-differ"),
    ('while (n--) fwrite(calloc(1, 99999), 1, 99999, stdout);', "./prog >/dev/null; true", "writes-differ"),
    ('while (n--) if (!fread(malloc(99999), 1, 99999, fopen("/dev/zero", "r"))) return 1;', "./prog", "reads-differ")],
    ids=["message", "count", "file", "moved file", "appended", "missing file", "dropped output", "input"])
def test_a_side_that_stops_half_way_is_invalid(box, body, command, cause):
    box.drop_privileges()
    report = run(box, HALF + body, command, status=3)
    assert (primary(report)["verdict"], primary(report)["reason_code"]) == ("invalid", "outputs-differ")
    assert record(report)["mismatch_note"]["cause"]["code"] == cause


@on_x86
@pytest.mark.one_layout
def test_files_are_compared_in_the_sandbox_too(box):
    need_namespaces()
    box.sh("mkdir work")
    report = run(box, f'{HALF} FILE *out = fopen("out", "w"); {RECORDS}', "prog", status=3,
                 target={"workdir": "work", "build": f"{BUILD}; install -D prog $PREFIX/bin/prog"})
    assert record(report)["mismatch_note"]["cause"]["code"] == "files-differ"


@pytest.mark.one_layout
@pytest.mark.sanitized
def test_times_process_ids_and_paths_are_allowed_for_and_the_check_can_be_turned_off(box):
    untidy = 'date; date +%N; echo $$ $PWD; mktemp; echo "$$ $(date +%T) $PWD" | tee log >&2; echo $$ >pid.$$; echo $$ >>history; ./prog'
    box.workload(untidy)
    assert primary(box.run())["proof"] == "proven"
    box.workload("./prog; cksum prog | tee sum >&2", check_output=False)
    assert primary(box.run(study="unchecked"))["proof"] == "proven"


@pytest.mark.one_layout
def test_output_that_changes_with_time_is_not_blamed_on_a_second_copy(box):
    # It ticks after the trace and the sampled run, so that the pilot's first pair in company sees it first.
    box.workload("test $(wc -l <runs) -lt 3 && echo tick 0 || echo tick 1; echo >>runs; ./prog", setup=": >runs")
    report = box.run("--schedule", "auto")
    assert primary(report)["proof"] == "proven"
    assert record(report)["schedule_reason_note"]["code"] != "breaks-together"


@pytest.mark.parametrize("orders,verdict,reason,decision", [
    ("cost=-39", "inconclusive", "gain-too-large", "undecided"), ("cost=-4", "faster", None, "keep"),
    ("cost=90 silent", "inconclusive", "cost-unchecked", "undecided"), ("cost=90", "slower", None, "opt-out"),
    ("cost=20 silent", "slower", None, "opt-out")])
def test_a_huge_change_is_believed_only_if_it_is_possible_and_checked(fake, orders, verdict, reason, decision):
    fake.workload(f"prog {orders}")
    report = fake.run("--pairs", "16")
    assert (primary(report)["verdict"], primary(report)["reason_code"]) == (verdict, reason)
    assert decided(fake)["pkg"]["decision"] == decision


def test_a_huge_gain_is_not_believed_even_if_its_interval_reaches_to_a_small_one(box):
    write_study(box.path / "study", {"pkg": -14}, sd=18)
    result = primary(box.report())
    assert result["change_pct"] < -10 < result["high_pct"] < 0
    assert (result["verdict"], result["reason_code"]) == ("inconclusive", "gain-too-large")


def test_it_is_the_side_with_frames_that_cannot_gain_much(box):
    write_study(box.path / "study", {"pkg": 60}, variants=("fp", "omit"))
    assert "gain-too-large" in codes(box.report())
    write_study(box.path / "pgo", {"pkg": -30}, variants=("omit", "fp+pgo"))
    assert primary(box.report("pgo"))["verdict"] == "faster"
