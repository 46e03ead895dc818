import itertools
import json
import os
import shutil
import sys

import pytest

from buildkit.errors import InputError
from buildkit.nightly.index import WheelIndex
from tests.nightly.indexes import Page, listed_wheels, night, shelve
from tests.nightly.upstream import pip_would_install
from tests.support.projects import write_files


@pytest.fixture
def index(tmp_path):
    return WheelIndex(tmp_path / "site" / "demo")


def folders_listed(index):
    return sorted({wheel.parent.name for wheel in listed_wheels(index.index)})


def test_the_last_builds_of_each_python_are_kept(index, tmp_path):
    shelve(index, tmp_path, 1, "3.11")
    for day in (2, 3, 4):
        shelve(index, tmp_path, day)
        index.refresh(keep=2)
    kept = [f"{night(1)}-py3.11", f"{night(3)}-py3.12", f"{night(4)}-py3.12"]
    assert folders_listed(index) == kept == sorted(path.name for path in index.builds.iterdir())
    assert {link["data-requires-python"] for link in Page(index.index / "back/index.html").links} == {">=3.9"}


def test_a_free_threaded_pythons_builds_are_kept_apart(index, tmp_path):
    shelve(index, tmp_path, 1, "3.14t")
    shelve(index, tmp_path, 2, "3.14")
    index.refresh(keep=1)
    assert folders_listed(index) == [f"{night(1)}-py3.14t", f"{night(2)}-py3.14"]


@pytest.mark.slow
def test_pip_takes_the_later_night_though_upstreams_version_went_back(index, tmp_path):
    shelve(index, tmp_path, 1, version="2.0")
    later = shelve(index, tmp_path, 2, version="1.5")
    index.refresh()
    assert pip_would_install(index.index, "front") == later.versions


def test_a_wheel_that_two_pythons_both_make_keeps_its_first_content(index, tmp_path):
    for python in ("3.12", "3.11", "3.9"):
        shelve(index, tmp_path, 1, python)
        index.refresh()
        assert folders_listed(index) == [f"{night(1)}-py3.12"]


def test_a_damaged_build_is_not_listed_and_does_not_push_out_a_whole_one(index, tmp_path):
    shelve(index, tmp_path, 1)
    damaged = shelve(index, tmp_path, 2)
    (index.builds / damaged.folder / damaged.wheels[0].file).write_bytes(b"cut")
    index.refresh(keep=1)
    assert folders_listed(index) == [f"{night(1)}-py3.12"]


def test_a_newer_format_is_refused_and_nothing_is_dropped(index, tmp_path):
    record = index.builds / shelve(index, tmp_path, 1).folder / "release.json"
    index.refresh()
    record.write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="has format 2"):
        index.refresh(keep=1)
    assert len(listed_wheels(index.index)) == 2


def test_files_that_nightly_did_not_write_stay_in_the_index_and_in_a_dropped_build(index, tmp_path):
    first = shelve(index, tmp_path, 1)
    theirs = ["simple/mine/index.html", "simple/mine/mine-1-py3-none-any.whl", "simple/back/notes.txt"]
    theirs += [f"builds/{first.folder}/wheel.asc", f"builds/{night(9)}-py3.12/notes.txt"]
    write_files(index.path, dict.fromkeys(theirs, "mine"))
    shelve(index, tmp_path, 2)
    index.refresh(keep=1)
    assert folders_listed(index) == [f"{night(2)}-py3.12"]
    assert [path.name for path in (index.builds / first.folder).iterdir()] == ["wheel.asc"]
    assert all((index.path / name).read_text() == "mine" for name in theirs)


def test_a_page_that_nightly_did_not_write_is_refused(index):
    write_files(index.path, {"simple/index.html": '<a href="mine/">mine</a>'})
    with pytest.raises(InputError, match="did not write it"):
        index.refresh()


def die_before_change(number):
    changes = itertools.count()

    def watch(event, _arguments):
        if event in ("os.rename", "os.remove", "os.rmdir") and next(changes) == number:
            os._exit(9)

    sys.addaudithook(watch)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_run_killed_at_any_point_leaves_a_sound_index(index, tmp_path):
    shelve(index, tmp_path, 1)
    index.refresh()
    for number in itertools.count():
        copy = WheelIndex(shutil.copytree(index.path, tmp_path / str(number) / "demo"))
        if (child := os.fork()) == 0:
            try:
                die_before_change(number)
                shelve(copy, copy.path.parent, 2)
                copy.refresh(keep=1)
                os._exit(0)
            finally:
                os._exit(1)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, 9)
        offered = {wheel.name for wheel in listed_wheels(copy.index)}
        assert any(name.replace("front", "back") in offered for name in offered if name.startswith("front"))
        copy.refresh(keep=1)
        assert [path.name for path in copy.builds.iterdir()] == folders_listed(copy)
        assert not list(copy.path.rglob("*.partial"))
        if code == 0:
            break
    assert number > 10
