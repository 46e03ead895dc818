"""A silent step is stopped only if it does no work either."""

import socket
import sys
import threading
import time
from contextlib import closing, suppress

import pytest

from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.engine.choose import choose_engine
from buildkit.engine.in_place import InPlaceWorkspace
from buildkit.engine.process import Step
from buildkit.engine.step_loop import StepLoop
from buildkit.engine.work_area import WorkArea
from tests.support.engines import image_of

SILENCE = 6
SPINS = "import time\nend = time.time() + 15\nwhile time.time() < end: pass"
LISTENS = """import socket, sys
line = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
with open("/tmp/download", "wb", buffering=0) as file:
    while file.write(line.recv(999)): pass"""


@pytest.fixture
def loop(session_home, engine):
    chosen, image = choose_engine(Context(Home(session_home)), engine, image_of()), image_of()
    with chosen.open(image, "loop-000000000000") as workspace, closing(StepLoop(workspace)) as steps:
        yield steps


def test_cpu_or_a_trickle_of_network_counts_as_work_and_sleep_does_not(loop):
    def trickle():
        with suppress(OSError), server.accept()[0] as line:
            for _ in range(30):
                line.send(b"." * 300)
                time.sleep(0.5)

    def stalls(*command):
        return loop.run(Step(command, network=True, silence=SILENCE), print).stalled

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=trickle, daemon=True).start()
        assert not stalls("python3", "-c", LISTENS, str(server.getsockname()[1]))
    assert not stalls("python3", "-c", SPINS)
    assert stalls("sh", "-c", "while sleep 1; do :; done")


def test_what_a_command_leaves_running_serves_the_next(loop):
    lines = []
    loop.run(Step(("sh", "-c", "sleep 600 & echo $! > pid; printf 'no line end'")), lines.append)
    assert loop.run(Step(("sh", "-c", "kill -0 $(cat pid) && exit 7")), lines.append).exit_code == 7
    assert lines == ["no line end"]


@pytest.mark.skipif(sys.platform != "linux", reason="the loop runs in Linux containers")
@pytest.mark.parametrize(("ending", "code"), [("kill -9 $$", 137), ("exit 37", 143), ("exit 1", 1)])
def test_an_orphans_signal_counts_only_if_bazel_lost_its_server(tmp_path, ending, code):
    orphan = "pid=$(sleep 600 > /dev/null & echo $!); kill $pid; while kill -0 $pid; do sleep 0.01; done"
    step = Step(("bash", "-c", f"{orphan}; {ending}"), folder=str(tmp_path))
    assert InPlaceWorkspace(WorkArea(tmp_path), "one").run(step, print).exit_code == code
