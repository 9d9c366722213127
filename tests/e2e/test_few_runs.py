"""How often a command runs outside its samples. Each run sends one datagram to the test."""

import socket

import pytest
from conftest import QUICK, need, need_namespaces, need_sampling, primary, samples_stacks
from known import BUILD, package

pytestmark = pytest.mark.one_layout

# It works for a known CPU time on any machine, by a clock that fpab does not take for a workload's.
HELPERS = """
#include <arpa/inet.h>
#include <sched.h>
static void burn(int ms) {
    char text[64] = "";
    for (int own = open("/proc/self/schedstat", O_RDONLY); atol(text) < ms * 1000000L; sched_yield()) {
        plain(1);
        if (pread(own, text, sizeof text - 1, 0) < 0) abort();
    }
}
static void tell(int port) {
    struct sockaddr_in to = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    sendto(socket(AF_INET, SOCK_DGRAM, 0), "x", 1, 0, (void *)&to, sizeof to);
}
"""


class Counter:
    def __init__(self, listener):
        self.listener = listener
        self.port = listener.getsockname()[1]

    def take(self):
        """The runs since the last call."""
        runs = 0
        try:
            while self.listener.recv(9, socket.MSG_DONTWAIT):
                runs += 1
        except BlockingIOError:
            return runs


@pytest.fixture
def counter(box):
    need_sampling(box)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        yield Counter(listener)


def runs_until_the_proof(box, counter, body):
    """Hot code that missed the flags ends the workload as soon as its time has been sampled."""
    package(box, f"tell({counter.port}); {body}", HELPERS)
    box.write("package/cold.c", "void plain(long); int cold(int n) { plain(0); plain(n); return n; }")
    box.sh("cd package; cc -O2 -c cost.c")
    box.workload("./prog", "cc -o prog prog.c cold.c cost.o")
    assert primary(box.run(status=3))["reason_code"] == "hot-code-not-rebuilt"
    return counter.take()


@pytest.mark.parametrize("body,runs", [
    ("burn(130);", 2),
    ("burn(20);", 4),
    ('burn(130); fopen("cache", "w");', 4),
    ('burn(130); for (int i = 0; i < 500; i++) access("none", F_OK);', 4),
], ids=["long", "short", "leaves a file", "slowed by the trace"])
def test_the_trace_is_sampled_unless_it_cannot_stand_for_a_plain_run(box, counter, body, runs):
    assert runs_until_the_proof(box, counter, body) == runs


def test_the_survey_runs_a_long_command_once(box, counter):
    need("dpkg-query", "apt-get", "bash")
    need_namespaces()
    script = f"echo >/dev/udp/127.0.0.1/{counter.port}; while read ns _ </proc/$$/schedstat; ((ns < 600000000)); do for i in {{1..30000}}; do :; done; done; sleep 0.5"
    done = box.fpab("measure", "--dry-run", "--root", "none", "--network", "--", "bash", "-c", script)
    assert counter.take() == 1
    assert '"bash=' in done.stdout


@samples_stacks
def test_the_stacks_of_a_long_command_take_one_run_a_side(box, counter):
    """It takes long only once the study has been made."""
    package(box, f'tell({counter.port}); burn(20); if (getenv("SLOW")) usleep(550000);', HELPERS)
    box.workload("./prog", BUILD)
    box.fpab("run", "suite.yaml", "-o", "study", *QUICK, "--pairs", 2)
    box.sh("cp -R suite.yaml package study")
    counter.take()
    box.env["SLOW"] = "1"
    box.fpab("measure", "-o", "study", "--resume", "--pairs", 2, "--", "./prog")
    assert counter.take() == 2
    assert box.report()["profiles"][0]["variants"][1]["whole"]["pct"] > 50
