import os
import time

import pytest

from buildkit.context.home import Home
from buildkit.engine.docker.api import HOME_LABEL, connect
from tests.support.cli import Buildkit, shared_home
from tests.support.engines import need_engine, tags_of
from tests.support.projects import write_profile, write_workspace

MIB, DAY = 1 << 20, 86400
CACHE = f"volumes/cache-{'c' * 20}"
# A mebibyte each, by the days since its last use.
OWN = {
    f"downloads/{'a' * 64}/old.tar": 90,
    f"prefixes/tools-{'b' * 16}/bin/tool": 60,
    f"{CACHE}/actions/cas/aa/old": 50,
    f"{CACHE}/downloads/content_addressable/sha256/bb/file": 40,
    f"sources/src-{'d' * 12}.git/config": 20,
    f"volumes/work-old-{'e' * 12}/bazel/read-only/output": 10,
    "logs/old-20250101-120000-abcd.log": 5,
    f"{CACHE}/actions/cas/bb/new": 2,
    f"builds/{'f' * 64}/manifest.json": 1,
}
USERS = (
    *("archives/source.tar", "edits/fix/0001.patch", "logs/diary.log", "downloads/film.mkv", "notes.txt"),
    *("repodata/repomd.xml", "logs/app-20250101-120000-4711.log", f"builds/{'9' * 64}/manifest.json"),
    *(f"{folder}/site-202612300000/index.html" for folder in ("staging", "rejected")),
    *("volumes/work-db-3fa9c2d41b07/table", "sources/app-3fa9c2d41b07.git/config"),
)
MARKS = f"buildkit: {'f' * 64} email = buildkit@localhost".encode()


def age(path, days):
    os.utime(path, (time.time() - days * DAY,) * 2, follow_symlinks=False)


@pytest.fixture
def home(tmp_path):
    home = tmp_path / "home"
    for name, days in (dict.fromkeys(USERS, 100) | OWN).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(MARKS * (name in OWN) + os.urandom(MIB))
        age(home / name, days)
        age(home.joinpath(*name.split("/")[:2]), days)
    for volume, days in ((CACHE, 2), (f"volumes/work-old-{'e' * 12}", 10)):
        with Home(home).in_use(claim := volume.removeprefix("volumes/")):
            pass
        age(home / "in-use" / claim, days)
    next(home.glob("volumes/work-*/bazel/read-only")).chmod(0o555)
    return home


def ages_left(home):
    assert all((home / name).exists() for name in USERS)
    return [days for name, days in OWN.items() if (home / name).exists()]


def test_without_a_limit_it_only_shows_what_takes_the_space(in_process, home):
    report = in_process("gc", "--json").succeeded().json
    sizes = {item["name"]: (item["kind"], item["bytes"] // MIB) for item in report["items"]}
    assert (sizes[CACHE], sizes["archives"]) == (("bazel-caches", 3), ("archives", 1))
    assert (report["bytes"] // MIB, report["freed"]) == (len(OWN) + len(USERS), 0)
    shown = in_process("gc", "--verbose").succeeded().out
    assert "bazel-caches" in shown and "90 days ago" in shown and "Nothing was removed" in shown
    assert len(ages_left(home)) == len(OWN)


@pytest.mark.parametrize(
    ("limits", "left"),
    [
        (["--older-than", "45 days"], [40, 20, 10, 5, 2, 1]),
        (["--max-size", f"{len(USERS) + 4.5}MB"], [10, 5, 2, 1]),
        (["--max-size", "1g", "--older-than", "1w"], [5, 2, 1]),
        (["--max-size", "0"], []),
        (["--all"], []),
    ],
)
def test_what_has_gone_unused_for_longest_goes_first_as_the_dry_run_said(in_process, home, limits, left):
    planned = in_process("gc", *limits, "--dry-run", "--json").succeeded().json
    assert len(ages_left(home)) == len(OWN)
    done = in_process("gc", *limits, "--json").succeeded().json
    assert ages_left(home) == left
    assert planned["freed"] == done["freed"]
    assert done["freed"] // MIB == len(OWN) - len(left)


def test_no_link_is_followed(in_process, home, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    precious = elsewhere / ("1" * 20) / "file"
    precious.parent.mkdir(parents=True)
    precious.write_bytes(os.urandom(MIB))
    age(precious, 100)
    age(precious.parent, 100)
    links = ("roots", f"builds/{'2' * 64}", f"{CACHE}/actions/cas/link", f"volumes/cache-{'3' * 20}/actions")
    for link in links:
        (home / link).parent.mkdir(exist_ok=True)
        (home / link).symlink_to(elsewhere)

    for limit in (["--older-than", "1d"], ["--all"]):
        ran = in_process("gc", *limit, "--json").succeeded()
        assert ran.json["bytes"] // MIB <= len(OWN) + len(USERS)
        assert precious.exists()
    assert "neither counted nor pruned: roots" in ran.err


def test_what_a_killed_build_left_goes_with_any_limit(in_process, home):
    old, new = (home / f"prefixes/.{digit * 32}.partial" for digit in "12")
    old.mkdir()
    new.mkdir()
    age(old, 1)
    in_process("gc", "--older-than", "365d").succeeded()
    assert (old.exists(), new.exists(), len(ages_left(home))) == (False, True, len(OWN))


@pytest.mark.parametrize(
    "limit", ["--max-size=50", "--max-size=-1G", "--max-size=lots", "--older-than=30", "--older-than=6m"]
)
def test_a_limit_that_could_be_misread_is_refused(in_process, home, limit):
    ran = in_process("gc", limit, "--json")
    assert (ran.code, ran.json["status"]) == (2, "failed")
    assert "with its unit" in ran.err
    assert len(ages_left(home)) == len(OWN)


@pytest.mark.slow
def test_a_home_that_does_not_exist_is_not_made(tmp_path):
    assert Buildkit(tmp_path, tmp_path / "none")("gc", "--all", "--json").succeeded().json["items"] == []
    assert not (tmp_path / "none").exists()


@pytest.mark.toolchain
def test_dockers_volumes_and_images_are_pruned_but_no_other_homes(tmp_path, own_home):
    buildkit, _ = Buildkit(tmp_path, own_home), need_engine("docker")
    write_workspace(tmp_path / "src", "")
    shell = ("shell", write_profile(tmp_path / "profile.yaml"), "--engine", "docker", "-c")
    fill = "mkdir -p /cache/actions/cas/aa; cd /cache/actions/cas/aa; head -c 3M /dev/urandom | tee old > new"
    buildkit(*shell, f"{fill}; touch -d '40 days ago' old").succeeded()
    api, mine = connect(), {"label": f"{HOME_LABEL}={Home(own_home).id}"}
    anothers = api.create_volume(
        f"buildkit-{Home(own_home).id}-cache-foreign", labels={HOME_LABEL: "another"}
    )
    try:
        report = buildkit("gc", "--older-than", "30d", "--json").succeeded().json
        items = {item["kind"]: item for item in report["items"]}
        cached = sum(item["bytes"] for item in report["items"] if item["kind"] == "bazel-caches")
        assert (cached // MIB, report["freed"] // MIB) == (6, 3)
        assert items["images"]["bytes"] > 500 * MIB
        assert buildkit(*shell, "ls /cache/actions/cas/aa").out == "new\n"

        buildkit("gc", "--all").succeeded()
        assert not api.volumes(filters=mine)["Volumes"]
        assert not tags_of(own_home) and tags_of(shared_home())
        assert api.inspect_volume(anothers["Name"])
    finally:
        api.remove_volume(anothers["Name"])
