"""Which schedule a workload gets, and when measuring stops, on the fake platform."""

import pytest
from conftest import assert_failed, assert_noted, flat, primary, record

RUN = ("run", "suite.yaml", "-o", "study", "--seed", "1")


def schedule(report):
    return record(report)["schedule"], record(report)["schedule_reason_note"]["code"]


@pytest.mark.parametrize("asked,metric,expected", [
    ("lockstep", None, "cpu_time"), ("sequential", None, "wall_time"), ("lockstep", "max-rss", "max_rss")])
def test_the_primary_metric(fake, asked, metric, expected):
    fake.workload("fake", **({"metric": metric} if metric else {}))
    result = primary(fake.run("--schedule", asked))
    assert (result["metric"], result["schedule"]) == (expected, asked)


@pytest.mark.parametrize("orders,keys,flags,code,naming", [
    ("escapes", {}, [], "leaves-group", ""),
    ("", {"metric": "wall_time"}, [], "metric-distorted", ""),
    ("refill_us=90000", {}, ["--cpus", "0,1"], "evicts-cache", "32 ms"),
    ("", {"server": "fake refill_us=90000"}, [], "evicts-cache", "32 ms"),
    ("", {"server": "fake clashes"}, [], "breaks-together", ""),
    ("", {"server": "fake", "metric": "wall_time"}, [], "metric-distorted", ""),
    ("waits=0.5", {}, [], "waits", "50%"),
    ("rss_kib=900000", {}, [], "too-large-together", ""),
    ("clashes", {}, [], "breaks-together", ""),
    ("refill_us=90000", {}, [], "evicts-cache", ""),
], ids=lambda value: value if isinstance(value, str) and "-" in value else "")
def test_auto_declines_lockstep_where_it_is_unsound(fake, orders, keys, flags, code, naming):
    fake.workload(f"fake {orders}", **keys)
    report = fake.run("--schedule", "auto", *flags)
    assert schedule(report) == ("sequential", code)
    assert_noted(report, "sequential", code, naming)
    assert len(fake.samples()) == 4


@pytest.mark.parametrize("keys", [{"server": "fake waits=0.5 escapes"}, {"cpus": 2}], ids=["server", "threads"])
def test_servers_and_threads_take_turns_too(fake, keys):
    fake.workload("fake", **keys)
    report = fake.run("--schedule", "auto")
    assert schedule(report) == ("lockstep", "turns-in-reserve")
    assert (record(report)["turn_us"], record(report)["primary"]) == (2000, "cpu_time")


def test_auto_takes_longer_turns_where_short_ones_cost(fake):
    turns = []
    for refill_us in (0, 100):
        fake.workload(f"fake ms=1000 refill_us={refill_us}")
        report = fake.run("--schedule", "auto", study=f"refill{refill_us}")
        assert record(report)["schedule"] == "lockstep"
        assert record(report)["primary"] == "cpu_time"
        turns.append(record(report)["turn_us"])
    assert turns[0] < turns[1]


def turns_taken(fake, orders, *flags):
    """The turn of each pair, in microseconds; 0 stands for whole runs."""
    fake.workload(f"fake cost=2 {orders}")
    fake.fpab(*RUN, "--pairs", "300", *flags)
    fake.fpab("verify", "study")
    assert (primary(fake.report())["metric"], primary(fake.report())["schedule"]) == ("cpu_time", "lockstep")
    shortest = record(fake.report())["turn_us"]
    return [sample.get("turn_us", shortest) for sample in fake.samples()]


@pytest.mark.parametrize("host,usual", [(0, 0), (2.5, 4000), (12, 1000)])
def test_the_turn_follows_the_hosts_noise(fake, host, usual):
    turns = turns_taken(fake, f"host={host}", "--lanes", "1")
    assert turns[20:].count(usual) > 0.75 * len(turns[20:])
    assert turns[::2] == turns[1::2]
    assert (f"{turns.count(0)} of them whole runs" in flat(fake.fpab("report", "study", "--details").stdout)) == (set(turns) != {1000})


@pytest.mark.parametrize("lanes", ["1", "2"])
def test_a_large_cost_on_a_quiet_host_is_measured_without_turns(fake, lanes):
    assert set(turns_taken(fake, "refill_us=120 layout=0.3", "--lanes", lanes)) == {0}
    assert schedule(fake.report()) == ("lockstep", "turns-in-reserve")


# After the trace, the two pilots take eight jobs.
@pytest.mark.parametrize("job", range(2, 10))
def test_sides_that_begin_to_differ_during_the_pilots_are_caught(fake, job):
    fake.workload("fake")
    fake.env["FPAB_FAKE"] = f"differs={job}"
    fake.fpab(*RUN, "--pairs", "40", status=3)
    assert primary(fake.report())["verdict"] == "invalid"


def test_lockstep_that_is_asked_for_keeps_its_turn(fake):
    assert set(turns_taken(fake, "", "--schedule", "lockstep")) == {1000}


def test_lockstep_that_is_asked_for_is_given_with_a_warning(fake):
    fake.workload("fake escapes")
    report = fake.run()
    assert schedule(report) == ("lockstep", "asked-for")
    assert_noted(report, "lockstep-forced", "leaves-group")


def test_compare_passes_its_metric_to_the_choice(fake):
    fake.fpab("compare", "a", "b", "--pairs", "2", "--metric", "wall_time", "-o", "study")
    assert schedule(fake.report()) == ("sequential", "metric-distorted")


def test_precision_ends_at_the_earliest_honest_count(fake):
    fake.suite()
    fake.fpab(*RUN, "--precision", "1000%", "--time-limit", "10m")
    assert (record(fake.report())["stopped_by"], primary(fake.report())["n"]) == ("precision", 16)


def test_a_finer_precision_takes_more_pairs_and_finds_the_cost(fake):
    fake.workload("fake cost=2 layout=1")
    counts = []
    for precision in (0.5, 0.2):
        fake.fpab(*RUN, "--precision", precision, "--time-limit", "1h", "-o", precision)
        result = primary(fake.report(precision))
        assert result["low_pct"] < 2 < result["high_pct"] < result["low_pct"] + 2.1 * precision
        counts.append(result["n"])
        fake.fpab("verify", precision)
    assert 16 < counts[0] < counts[1] / 3


def test_the_time_limit_ends_a_precision_out_of_reach(fake):
    fake.workload("fake ms=500")
    done = fake.fpab(*RUN, "--precision", "0.00001", "--time-limit", "60")
    assert record(fake.report())["stopped_by"] == "time"
    assert_noted(fake.outcome(done), "precision-not-reached")
    assert 58_000 < fake.samples()[-1]["spent_ms"] < 62_000


def test_the_total_time_is_shared_and_ends_a_run_that_precision_never_would(fake):
    fake.suite({}, {"name": "late"})
    fake.fpab(*RUN, "--precision", "1e-9", "--total-time", "60")
    assert [t["workloads"][0]["stopped_by"] for t in fake.report()["targets"]] == ["time", "time"]
    assert [fake.samples(name)[-1]["spent_ms"] for name in ("pkg", "late")] == pytest.approx([30_000] * 2, abs=1500)
    fake.fpab("verify", "study")


def test_a_target_that_the_total_time_does_not_reach_is_named(fake):
    fake.suite({"build": "fake build_s=100"}, {"name": "late"})
    report = fake.run("--total-time", "60", status=3)
    assert_failed(report, "out-of-time", "late")


def test_the_seed_fixes_a_whole_study(fake):
    fake.workload("fake noise=1")
    for study, seed in (("a", 5), ("b", 5), ("c", 6)):
        fake.run("--seed", seed, "--pairs", "20", study=study)
    assert fake.samples(study="a") == fake.samples(study="b") != fake.samples(study="c")
