"""The in-place engine's parts, in a temporary folder. test_job_image.py runs it in a real image."""

import os
import signal
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.engine.choose import choose_engine
from buildkit.engine.in_place import InPlaceEngine, InPlaceWorkspace
from buildkit.engine.process import Step
from buildkit.engine.work_area import STATE, WorkArea
from buildkit.errors import MachineError
from buildkit.toolchain import installed
from buildkit.toolchain.installed import ImageRecord, InstalledPrefix, prefixes_of
from tests.support.engines import image_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the engine runs in Linux containers")

# A grandchild in a session of its own, which holds the step's output open.
LEAVES_A_DAEMON = "(setsid sleep 1000 & echo $!)"


@pytest.fixture
def area(tmp_path):
    (tmp_path / "work").mkdir()
    return WorkArea(tmp_path / "work")


@pytest.fixture
def workspace(area):
    with area.held(pytest.fail):
        yield InPlaceWorkspace(area, "one")


def shell(workspace, script, **more):
    return Step(("bash", "-c", script), folder=str(workspace.area.path), **more)


def output_of(workspace, script):
    lines = []
    assert workspace.run(shell(workspace, script), lines.append).exit_code == 0, lines
    return lines


def test_a_step_gets_the_images_variables_and_none_of_the_hosts(workspace, monkeypatch):
    monkeypatch.setenv("HOST_SECRET", "x")
    step, lines = Step(("env",), folder="/", env={"OWN": "1"}), []
    replace(workspace, image_variables={"ROCM_PATH": "/opt/rocm", "OWN": "0"}).run(step, lines.append)
    assert dict(line.split("=", 1) for line in lines) == step.environment | {"ROCM_PATH": "/opt/rocm"}


def test_a_step_inherits_no_ignored_or_blocked_signal(workspace):
    before, lines = signal.signal(signal.SIGINT, signal.SIG_IGN), []
    try:
        workspace.run(Step(("grep", "-E", "Sig(Ign|Blk)", "/proc/self/status"), folder="/"), lines.append)
    finally:
        signal.signal(signal.SIGINT, before)
    assert [int(line.split()[1], 16) & 0x7FFFFFFF for line in lines] == [0, 0]


@pytest.mark.parametrize(("ending", "code"), [("exit 3", 3), ("kill -9 $$", 137), ("kill 0", 143)])
def test_what_a_step_leaves_running_ends_with_it(workspace, ending, code):
    lines = []
    assert workspace.run(shell(workspace, f"{LEAVES_A_DAEMON}; {ending}"), lines.append).exit_code == code
    assert not psutil.pid_exists(int(lines[0]))


def test_an_interrupt_reaches_the_step_and_leaves_nothing(workspace):
    lines = []

    def interrupt_once(line):
        lines.append(line)
        if len(lines) == 1:
            raise KeyboardInterrupt

    script = f"trap 'echo saved; exit' INT; {LEAVES_A_DAEMON}; while :; do sleep 0.1; done"
    with pytest.raises(KeyboardInterrupt):
        workspace.run(shell(workspace, script), interrupt_once)
    assert lines[1:] == ["saved"]
    assert not psutil.pid_exists(int(lines[0]))


def test_closing_kills_a_step_that_ignores_signals(workspace):
    process = workspace.start(shell(workspace, f"trap '' INT TERM; {LEAVES_A_DAEMON}; sleep 1000"))
    daemon = int(next(process.output()))
    process.close()
    assert not psutil.pid_exists(daemon)


def test_a_missing_program_is_the_steps_failure(workspace):
    lines = []
    assert workspace.run(Step(("no-such-program",), folder="/"), lines.append).exit_code == 127
    assert "no-such-program" in lines[0]


def test_workspaces_take_turns_at_one_real_path(area):
    first, second = InPlaceWorkspace(area, "one"), InPlaceWorkspace(area, "two")
    with area.held(pytest.fail):
        before = output_of(
            first, "mkdir src; echo 1 > src/a; chmod 555 src; stat -c '%i %y %z' src/a; pwd -P"
        )
        with area.held(pytest.fail):
            assert output_of(second, "touch .b; LC_ALL=C ls -A") == [".b", STATE]
        assert output_of(first, "ls") == ["src"]
    assert [entry.name for entry in area.path.iterdir()] == [STATE]
    with area.held(pytest.fail):
        assert output_of(first, "stat -c '%i %y %z' src/a; pwd -P") == before
        assert before[1] == str(area.path.resolve())


HOLDER = """
import sys
from pathlib import Path
from buildkit.engine.in_place import InPlaceWorkspace, Step, WorkArea
area = WorkArea(Path(sys.argv[1]))
with area.held(print):
    step = Step(("bash", "-c", sys.argv[2]), folder=sys.argv[1])
    InPlaceWorkspace(area, "one").run(step, lambda line: print(line, flush=True))
"""


def test_another_process_waits_and_a_killed_one_loses_nothing(area):
    script = f"echo kept > file; {LEAVES_A_DAEMON}; sleep 1000"
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER, area.path, script], stdout=subprocess.PIPE
    ) as holder:
        daemon = psutil.Process(int(holder.stdout.readline()))
        with area.held(waiting=holder.kill):
            assert holder.wait(120) == -signal.SIGKILL
            daemon.wait(120)
            assert output_of(InPlaceWorkspace(area, "two"), "ls") == []
            assert output_of(InPlaceWorkspace(area, "one"), "cat file") == ["kept"]


def test_a_users_own_files_are_refused_and_left_alone(area):
    (area.path / "lost+found").mkdir()
    (area.path / "src").write_text("mine")
    with pytest.raises(MachineError, match="not buildkit's, such as src"), area.held(pytest.fail):
        pass
    assert (area.path / "src").read_text() == "mine"


@pytest.fixture
def inside(tmp_path, monkeypatch):
    """Writes the two files by which an image is known."""

    def pretend(image_id, record=None):
        (tmp_path / "id").write_text(image_id)
        if record:
            (tmp_path / "record").write_text(record.model_dump_json())
        return Context(Home(tmp_path / "home"))

    monkeypatch.setattr(installed, "ID_FILE", str(tmp_path / "id"))
    monkeypatch.setattr(installed, "RECORD_FILE", str(tmp_path / "record"))
    return pretend


def test_it_is_the_default_inside_the_matching_image(inside):
    image = image_of()
    context = inside(image.id)
    assert choose_engine(context, None, image).name == "in-place"
    assert choose_engine(context, "sandbox", image).name == "sandbox"


def test_it_says_what_the_image_lacks(inside):
    image = image_of()
    parts = prefixes_of(image) | {"bazel": InstalledPrefix(id="old", label="bazel 6.5.0")}
    engine = InPlaceEngine(inside("other", ImageRecord(prepared_id="other", parts=parts)))
    with pytest.raises(MachineError, match=r"needs bazel 7\.4\.1 in place of bazel 6\.5\.0\.$") as error:
        engine.prepare(image)
    assert "toolchain.bazel" in error.value.fix


def test_an_image_with_a_base_keeps_the_identity_that_docker_gave_it(inside):
    image = replace(image_of(), base_image="ubuntu:22.04", locked=False)
    context = inside(image.id, ImageRecord(prepared_id="built", base_image_id="sha256:base"))
    assert vars(InPlaceEngine(context).prepare(image)) == {"id": "built", "base_image_id": "sha256:base"}


@pytest.mark.slow
@pytest.mark.skipif(installed.installed_id() is not None, reason="this is a toolchain image")
def test_outside_any_image_it_says_so(buildkit):
    ran = buildkit("build", "hello", "--engine=in-place", "--force")
    assert ran.code == 3
    assert "only inside a toolchain image" in ran.err
    assert not os.listdir(buildkit.folder)  # noqa: PTH208
