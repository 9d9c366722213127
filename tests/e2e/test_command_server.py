"""`fpab measure --server`, and commands that never end. The daemon is perl's, and its client python's."""

import re
import shlex
import socket

import pytest
from conftest import FIXTURES, assert_proven, flat, need, need_namespaces, primary, two_cpus

CLIENT = ("/usr/bin/python3", "-I", "client.py")
DRY = ("measure", "--dry-run", "--root", "none")


@pytest.fixture
def user(box):
    need("dpkg-query", "apt-get", "perl")
    need_namespaces()
    box.sh(f"mkdir home; cp {FIXTURES}/daemon.pl {FIXTURES}/client.py .; seq 1000000 >data")
    box.drop_privileges()
    return box


def packages(done):
    return re.findall(r'^  - package: "(\w+)=', done.stdout, re.M)


@two_cpus
@pytest.mark.slow
@pytest.mark.parametrize("address,mode,refused", [
    ("7001", "fork", "perf_event_open"), ("$PORT", "", None), ("$SOCKET", "fork", None),
])
def test_the_servers_package_is_chosen_wherever_it_listens(user, address, mode, refused):
    done = user.fpab(*DRY, "--server", f"perl daemon.pl {address} {mode}", "--", *CLIENT, address,
                     prefix=user.refusing(refused) if refused else [])
    assert packages(done) == ["perl"]
    assert 'metric: "cpu_time"' in done.stdout
    assert "installed_client: true" in done.stdout
    assert re.search(r"needs: .*python3", done.stdout)
    assert user.survivors() == []


@two_cpus
@pytest.mark.slow
@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX])
def test_a_real_server_at_the_same_address_is_left_alone(user, family):
    with socket.socket(family) as real:
        real.bind(("127.0.0.1", 0) if family == socket.AF_INET else str(user.path / "real.sock"))
        real.listen()
        real.setblocking(False)
        address = real.getsockname()[1] if family == socket.AF_INET else real.getsockname()
        user.sh("chown --reference=data ./*")
        done = user.fpab(*DRY, "--server", f"perl daemon.pl {address}", "--", *CLIENT, address)
        assert packages(done) == ["perl"]
        with pytest.raises(BlockingIOError):
            real.accept()
        assert family == socket.AF_INET or (user.path / "real.sock").is_socket()


@two_cpus
@pytest.mark.slow
def test_a_check_for_readiness_sees_the_servers_files(user):
    server = "perl daemon.pl 7002 fork; sleep 0.3; perl daemon.pl 7001 fork; touch up"
    done = user.fpab(*DRY, "--server", server, "--ready", "test -e up", "--", *CLIENT, 7001)
    assert packages(done) == ["perl"]
    assert 'ready: "test -e up"' in done.stdout


@two_cpus
@pytest.mark.parametrize("options,client,reason", [
    (["--server", "true"], "7001", "the server ended before its client did"),
    (["--server", "perl daemon.pl /no/such"], "7001", "write $PORT or $SOCKET in that place"),
    (["--server", "perl daemon.pl 7001"], "7002", "The server listens on port 7001."),
    (["--server", "perl daemon.pl $PORT"], "", "names neither $PORT nor $SOCKET"),
    (["--server", "perl daemon.pl 7001", "--network"], "7001", "Leave --network out"),
    (["--server", "perl daemon.pl 7001", "--cpus", "0"], "7001", "--server needs two CPUs"),
    (["--server", "no-such-daemon -f"], "7001", "'no-such-daemon' is not installed"),
    (["--server", " "], "7001", "the command of --server is empty"),
    (["--ready", "true"], "7001", "--ready goes only with --server"),
])
def test_a_server_that_cannot_be_measured_gets_its_reason(user, options, client, reason):
    assert reason in flat(user.fpab(*DRY, *options, "--", *CLIENT, client, status=2).stderr)


@two_cpus
@pytest.mark.slow
def test_a_client_must_use_the_server(user):
    done = user.fpab(*DRY, "--server", "perl daemon.pl 7001", "--", "true", status=2)
    assert "the server did next to nothing" in done.stderr


@two_cpus
@pytest.mark.slow
def test_a_client_that_runs_for_a_fixed_time_is_refused_before_any_build(user):
    user.write("daemon.pl", (user.path / "daemon.pl").read_text().replace("1_000_000", "20_000"))
    done = user.fpab(*DRY, "--server", "perl daemon.pl 7001", "--", *CLIENT, 7001, 1, status=2)
    assert "the client runs for a fixed time" in flat(done.stderr)


@two_cpus
@pytest.mark.slow
def test_what_never_ends_is_stopped_and_what_is_only_slow_is_not(user):
    """They run side by side, as each takes some seconds. None is stopped by its time limit."""
    silent = "perl -MIO::Socket -e '$s = IO::Socket::INET->new(LocalPort => 7001, Listen => 1); sleep'"
    endless = {
        ("--", "perl", "daemon.pl", "7001"): "it listens on port 7001",
        ("--", "sleep", "infinity"): "nothing in fpab's sandbox will wake it",
        ("--", "mkfifo pipe; cat pipe"): "nothing in fpab's sandbox will wake it",
        ("--server", "sleep 999", "--", "true"): "listens on no socket",
        ("--server", "env P=$PORT perl daemon.pl 7001", "--", "true"): "not on the $PORT",
        ("--server", silent, "--", *CLIENT, "7001"): "the client does not end",
    }
    # A failure ends each after its first run, which is the only one that is watched.
    honest = ["sleep 7", "perl daemon.pl 7001 & sleep 7", "perl -e 'select undef, undef, undef, 7'",
              "timeout 7 perl daemon.pl 7001 || true"]
    stopped = {words: user.start(*DRY, *words) for words in endless}
    left = [user.start(*DRY, "--", f"{script}; exit 9") for script in honest]
    for words, process in stopped.items():
        assert endless[words] in flat(process.communicate(timeout=120)[1])
        assert process.returncode == 2
    for process in left:
        said = flat(process.communicate(timeout=120)[1])
        assert "the command exited with status 9" in said
        assert said.count("The command is still running") == 1
    assert user.survivors() == []


@two_cpus
@pytest.mark.slow
def test_a_daemon_that_forks_is_pointed_to_a_line_that_works(user):
    said = user.fpab(*DRY, "--", "perl", "daemon.pl", "my own.sock", "fork", status=2).stderr
    assert "went into the background" in said
    line = shlex.split(said.splitlines()[-1])
    assert (line[:3], line[-1]) == (["fpab", "measure", "--server"], "CLIENT")
    assert packages(user.fpab(*DRY, *line[2:-1], *CLIENT, "my own.sock")) == ["perl"]


@pytest.mark.slow
def test_a_command_that_works_may_leave_a_helper_behind(user):
    assert packages(user.fpab(*DRY, "--", "perl daemon.pl 7001 fork; gzip <data >/dev/null"))[0] == "gzip"


@two_cpus
@pytest.mark.one_layout
@pytest.mark.slow
def test_a_daemon_in_the_background_is_measured_with_the_installed_client(user):
    """The rebuilt `sum` is the server, and only the installed one has a --version."""
    user.suite({
        "build": 'mkdir -p "$PREFIX/bin"; $CC -D_GNU_SOURCE -o "$PREFIX/bin/sum" echo.c work.c',
        "installed": True, "workdir": ".",
        "workloads": [{
            "name": "main", "server": "setsid -f sum serve $PWD/own.sock", "installed_client": True,
            "run": "sum --version; perl -MIO::Socket -e 'IO::Socket::UNIX->new(q(own.sock))->getline or die'",
            "metric": "cpu_time"}]})
    report = user.run()
    assert_proven(report)
    assert (primary(report)["schedule"], primary(report)["metric"]) == ("lockstep", "cpu_time")
    assert not (user.path / "own.sock").exists()
