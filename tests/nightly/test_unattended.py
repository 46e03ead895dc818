"""Nights that meet a wrong clock, a time limit, or many nights before them."""

import shlex
import signal

import pytest

from buildkit.nightly.history import write_history
from buildkit.nightly.old_work import NIGHTS_OF_WORK
from tests.nightly.indexes import entry, history
from tests.nightly.upstream import BUILD, start_project
from tests.support.cli import Buildkit, finish
from tests.support.engines import need_engine
from tests.support.faults import wait_until
from tests.support.projects import commit


@pytest.mark.slow
def test_a_night_far_ahead_of_the_clock_is_refused_and_nothing_changes(buildkit, tmp_path):
    write_history(tmp_path / "site", history(entry(1).model_copy(update={"night": "20960101000000"})))
    before = (tmp_path / "site/history.json").read_text()
    ran = buildkit("nightly", "hello", "--out=site")
    assert ran.code == 2 and "2096-01-01" in ran.err and "Set the clock" in ran.err
    assert (tmp_path / "site/history.json").read_text() == before


def test_a_failed_night_suggests_a_shell_at_its_commit(buildkit, tmp_path, quick_engine):
    start_project(tmp_path, {"kernel.c": "#error broken"})
    night = ("nightly", "demo.yaml", "--out=site", "--engine", quick_engine, "--json")
    failed = buildkit(*night).json

    # The suggested shell has the commit that failed, though the branch has moved on.
    commit(tmp_path / "remote", {"kernel.c": "int answer = 42;\n"})
    (suggested,) = [part for part in failed["builds"][0]["failure"]["fix"].split("`") if " shell " in part]
    assert buildkit(*shlex.split(suggested)[1:], "-c", "cat kernel.c").out == "#error broken"
    assert f"--engine {quick_engine}" in suggested


def test_a_paused_night_is_no_failure_and_goes_on_at_its_commit(buildkit, tmp_path, quick_engine):
    waits = BUILD.replace('cmd = "clang', f'cmd = "! mkdir /cache/{tmp_path.name} || sleep 600; clang')
    first = start_project(tmp_path, {"BUILD": waits})
    night = ("nightly", "demo.yaml", "--out=site", "--engine", quick_engine, "--json", "--time-limit=1h")
    earlier = set(buildkit.home.glob("logs/*"))
    process = buildkit.start(*night)
    wait_until(
        lambda: any("//:object; 1" in it.read_text() for it in set(buildkit.home.glob("logs/*")) - earlier),
        process,
    )
    process.send_signal(signal.SIGALRM)  # as the limit does
    paused = finish(process)
    assert (paused.code, paused.json["status"]) == (75, "paused")
    assert 'errors="0"' in next((tmp_path / "site").glob("*.xml")).read_text()

    commit(tmp_path / "remote", {"code.py": "NIGHT = 'later'\n"})
    (cell,) = buildkit(*night).succeeded().json["builds"]
    assert (cell["status"], cell["commits"]) == ("published", {"source": first})


@pytest.mark.acceptance
@pytest.mark.toolchain
def test_the_home_stops_growing(tmp_path, own_home):
    start_project(tmp_path, smoke=None)
    counts = []
    for number in range(NIGHTS_OF_WORK + 2):
        commit(tmp_path / "remote", {"kernel.c": f"int answer = {number};", "code.py": f"NIGHT = {number}"})
        Buildkit(tmp_path, own_home)(
            "nightly", "demo.yaml", "--out=site", "--engine", need_engine("sandbox")
        ).succeeded()
        counts.append(
            [len(list(own_home.glob(files))) for files in ("volumes/*/actions/ac/*/*", "logs/*", "builds/*")]
        )
    assert counts[0] < counts[-3] == counts[-2] == counts[-1]
