"""No work is done twice: not for a second Python, on the next machine, or between edits."""

import itertools
import json
import re
import signal
from pathlib import Path

import click
import pytest

from buildkit.cli.options import read_duration
from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.profile.load import load_profile
from buildkit.runner.resolve import resolve
from buildkit.toolchain.image import Image
from tests.network.servers import Site, sha256
from tests.support.cli import Buildkit, finish, home_with_toolchain, shared_home
from tests.support.engines import discard_home, need_engine
from tests.support.faults import file_in, wait_until
from tests.support.projects import genrule, wheel_rule, write_files, write_profile, write_workspace

HEADERS = """
def _python(ctx):
    python = ctx.os.environ["PYTHON_BIN_PATH"]
    folder = ctx.execute([python, "-c", "import sysconfig as s; print(s.get_path('include'), end='')"]).stdout
    ctx.symlink(folder, "include")
    visible = "package(default_visibility = ['//visibility:public'])\\n"
    ctx.file("BUILD", visible + "filegroup(name = 'headers', srcs = glob(['include/**']))")
    ctx.file("defs.bzl", "FOLDER = %r" % folder)

python = repository_rule(_python)
"""
PRINTS = '#include <cstdio>\n#include <patchlevel.h>\nint main() { std::printf("%d", PY_MINOR_VERSION); }\n'


def compiles(name, source, flags="", srcs=()):
    return genrule(
        name, f"clang++ -fuse-ld=lld {flags} {source} -o {name}.bin && ./{name}.bin", [source, *srcs]
    )


def test_pythons_share_what_does_not_depend_on_them_and_nothing_else(buildkit, quick_engine, own_home):
    rules = [
        'load("@python//:defs.bzl", "FOLDER")\n',
        compiles("plain", "plain.cc"),
        compiles("declared", "prints.cc", "-Iexternal/python/include", ["@python//:headers"]),
        compiles("by_path", "prints.cc", "-IHERE").replace("HERE", "' + FOLDER + '"),
        wheel_rule("plain", "declared", "by_path"),
    ]
    files = {"python.bzl": HEADERS, "prints.cc": PRINTS, "plain.cc": "int main() {}"}
    files["WORKSPACE"] = 'load("//:python.bzl", "python")\npython(name = "python")\n'
    write_workspace(buildkit.folder / "src", "".join(rules), files)
    profile = write_profile(buildkit.folder / "p.yaml", toolchain={"build_python": "3.12"})
    build = Buildkit(buildkit.folder, own_home)
    seen = {}
    for python in ("3.12", "3.11"):
        ran = build("build", profile, "--engine", quick_engine, "--json", "--python", python).succeeded()
        seen[python] = (
            [file_in(ran.wheel, f"{name}.txt") for name in ("declared", "by_path")],
            ran.json["work"],
        )
    assert seen == {
        "3.12": (["12", "12"], {"actions_run": 4, "cache_hits": 0}),
        "3.11": (["11", "11"], {"actions_run": 3, "cache_hits": 1}),
    }


@pytest.mark.toolchain
def test_a_cache_is_shared_only_where_the_compiler_is_the_same():
    def cache(name, *settings, python=None):
        loaded = load_profile(name, settings, python)
        return Image.of(resolve(loaded, Context(Home(shared_home())), builds_here=False)).cache_id

    assert cache("rtx5090-tf") == cache("rtx5090-tf", python="3.11") == cache("rtx5090-tf", "cuda=")
    assert cache("rtx5090-tf") != cache("rtx5090-tf", "toolchain.build_python=3.11")
    assert len({cache("hello"), cache("hello", python="3.11"), cache("jax-kernel")}) == 3


def test_a_matrix_builds_for_each_python(buildkit, quick_engine):
    ran = buildkit("build", "hello", "--python=3.11,3.12", "--engine", quick_engine, "--json").succeeded()
    assert [re.search(r"cp\d+", wheel["path"])[0] for wheel in ran.json["wheels"]] == ["cp311", "cp312"]
    assert [one["python"] for one in ran.json["builds"]] == ["3.11", "3.12"]
    assert len({one["manifest"] for one in ran.json["builds"]}) == 2


@pytest.mark.toolchain
def test_a_paused_build_goes_on_in_another_home_and_engine(tmp_path):
    need_engine("sandbox"), need_engine("docker")
    rules = [
        genrule("early", "date +%s%N", ["@fetched//file"]),
        genrule("tells", "echo $API_TOKEN"),
        genrule("slow", "sleep 600", ["early", "tells"]),
        wheel_rule("early", "slow"),
    ]
    workspace = (
        'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_file")\n'
        'http_file(name = "fetched", urls = ["URL"], sha256 = "HASH")\n'
    )
    site = Site()
    site.files["/payload"] = b"payload"
    workspace = workspace.replace("URL", site.url("/payload")).replace("HASH", sha256(b"payload"))
    write_workspace(tmp_path / "src", "".join(rules), {"WORKSPACE": workspace})
    write_files(tmp_path, {"token": "not-for-the-folder"})
    profile = write_profile(
        tmp_path / "p.yaml",
        secrets={"TOKEN": {"file": "token"}},
        bazel={"flags": ["--action_env=API_TOKEN={secret:TOKEN}"]},
    )
    homes, carried = (
        [home_with_toolchain(tmp_path / name) for name in ("first", "second")],
        tmp_path / "carried",
    )
    build = ("build", profile, "--json", "--cache-dir", carried, "--engine")
    try:
        process = Buildkit(tmp_path, homes[0]).start(*build, "sandbox", "--time-limit=1h")
        wait_until(lambda: any("//:slow;" in log.read_text() for log in homes[0].glob("logs/*")), process)
        process.send_signal(signal.SIGALRM)  # as the limit does
        paused = finish(process)
        assert (paused.code, paused.json["status"], paused.json["error"]) == (75, "paused", None)
        files = [path for path in carried.rglob("*") if path.is_file()]
        assert not [path for path in files if b"not-for-the-folder" in path.read_bytes()]
        assert "were not saved" in paused.err
        assert b"payload" not in map(Path.read_bytes, files)  # a rule could have sent the secret to get it
        (stamp,) = [path.read_text() for path in files if re.fullmatch(rb"\d{19}\n", path.read_bytes())]
        (damaged := next(carried.glob("actions/*/cas")) / "00" / ("0" * 64)).parent.mkdir(exist_ok=True)
        damaged.write_text("damaged")

        write_files(tmp_path / "src", {"BUILD": "".join(rules).replace("sleep 600", ":").encode()})
        done = Buildkit(tmp_path, homes[1])(*build, "docker").succeeded()
        assert file_in(done.wheel, "early.txt") == stamp
        assert done.json["work"] == {"actions_run": 3, "cache_hits": 1}
        assert "Removed 1 damaged" in done.err and not damaged.exists()
    finally:
        site.server_close()
        for home in homes:
            discard_home(home)


@pytest.mark.slow
def test_the_time_limit_counts_from_the_start_and_pauses_any_stage(buildkit, program):
    program("git", "sleep 600")
    write_workspace(buildkit.folder / "src", wheel_rule())
    profile = write_profile(
        buildkit.folder / "p.yaml", source={"git": "https://localhost/a.git", "ref": "v1"}
    )
    ran = buildkit("build", profile, "--time-limit=4s", "--json")
    assert (ran.code, ran.json["status"]) == (75, "paused")


@pytest.mark.parametrize(
    ("typed", "seconds"), [("5h30m", 19800), ("50s", 50), ("1.5 h", 5400), ("90 min", 5400)]
)
def test_a_time_limit_as_people_type_it(typed, seconds):
    assert read_duration(None, None, typed) == seconds


@pytest.mark.parametrize("typed", ["50", "", "0s", "5m1h", "-1s", "9" * 30 + "h", "5:30"])
def test_what_is_no_time_is_refused(typed):
    with pytest.raises(click.BadParameter):
        read_duration(None, None, typed)


def test_watch_keeps_one_server_without_a_network_through_edits_and_a_failure(buildkit, engine):
    script = "cat text /work/bazel/server/server.pid.txt; echo; wc -l < /proc/net/route; grep -q good text"
    source = write_workspace(
        buildkit.folder / "src", genrule("seen", script, ["text"]) + wheel_rule("seen"), {"text": "good 1\n"}
    )
    (buildkit.folder / "smoke.py").write_text("import demo\n")
    profile = write_profile(buildkit.folder / "p.yaml", smoke={"script": "smoke.py"})
    process = buildkit.start("build", profile, "--engine", engine, "--watch", "--json")

    def seen(result):
        assert json.loads(Path(result["manifest"]).read_text())["smoke"]["status"] == "passed"
        return file_in(result["wheels"][0]["path"], "seen.txt").splitlines()

    try:
        text, server, routes = seen(next_result(process))
        assert text == "good 1" and int(routes) <= 1
        write_files(source, {"text": "bad\n"})
        assert next_result(process)["status"] == "failed"
        write_files(source, {"text": "good 2\n"})
        result = next_result(process)
        assert seen(result) == ["good 2", server, routes]
        assert "Starting local Bazel server" not in Path(result["log"]).read_text()
    finally:
        process.send_signal(signal.SIGINT)
    assert finish(process).code == 130


@pytest.mark.toolchain
def test_watch_undoes_what_a_build_wrote_into_the_source(buildkit):
    need_engine("sandbox")
    script = "cat text; if grep -q litter text; then touch /work/src/stray; else [ ! -e /work/src/stray ]; fi"
    source = write_workspace(
        buildkit.folder / "src", genrule("seen", script, ["text"]) + wheel_rule("seen"), {"text": "first"}
    )
    profile = write_profile(buildkit.folder / "p.yaml", bazel={"flags": ["--spawn_strategy=local"]})
    process = buildkit.start("build", profile, "--engine", "sandbox", "--watch", "--json")
    try:
        for built, next_text in itertools.pairwise(("first", "second", "litter", "clean", "")):
            result = next_result(process)
            assert file_in(result["wheels"][0]["path"], "seen.txt") == built
            if next_text:
                write_files(source, {"text": next_text})
    finally:
        process.send_signal(signal.SIGINT)
    assert finish(process).code == 130


def next_result(process):
    return json.loads("".join(iter(process.stdout.readline, "}\n")) + "}")
