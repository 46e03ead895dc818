"""The workflows for GitHub's own runners. Only their shell steps can be run here."""

import os
import random
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
import yaml

from tests.jobs.readers import actionlint
from tests.network.servers import Site
from tests.network.workspaces import RULES, http_file
from tests.support.cli import home_with_toolchain
from tests.support.engines import discard_home
from tests.support.faults import file_in
from tests.support.projects import genrule, wheel_rule, write_profile, write_workspace

TOP = Path(__file__).parents[2]
HOSTED = ("--for=github", "--runs-on=ubuntu-latest")


@pytest.mark.toolchain
def test_actionlint_accepts_them_and_this_repositorys_own(buildkit):
    buildkit("schedule", "hello", *HOSTED, "--install=.", "--out=.").succeeded()
    buildkit(
        "schedule", "cpu-jax", "--python=3.11,3.12", *HOSTED, "--image=a.example/b:{python}", "--out=."
    ).succeeded()
    assert actionlint(*buildkit.folder.glob("*.yml"), *TOP.glob(".github/workflows/*")) == (0, "")


def test_a_long_build_gets_more_slices_and_a_word_on_what_may_not_fit(schedule):
    small, large = (schedule(name, *HOSTED, "--install=.").succeeded() for name in ("hello", "rtx5090-tf"))
    assert small.err == "" and "80 GiB of disk" in large.err and "does not fit" in large.err
    jobs = list(yaml.safe_load(large.out)["jobs"].values())
    assert len(jobs) > len(yaml.safe_load(small.out)["jobs"])
    assert {job["timeout-minutes"] for job in jobs} == {360} and "--time-limit=315m" in large.out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (HOSTED, "either --image or --install"),
        (("--for=github", "--runs-on=macos-15", "--image=a"), "no x86-64 Linux"),
        ((*HOSTED, "--install=.", "--cron=0 3 1 * *"), "after 7 idle days"),
    ],
)
def test_what_no_hosted_runner_could_do_is_refused(schedule, arguments, said):
    ran = schedule("hello", *arguments)
    assert ran.code == 2 and said in ran.err


def test_a_native_cpu_is_named_for_runners_that_have_another(schedule):
    workflow = schedule("hello", *HOSTED, "--install=.", "--set=cpu=native").succeeded().out
    assert "cpu=" in workflow and "cpu=native" not in workflow


class CacheMissError(Exception):
    """What `fail-on-cache-miss` makes of a cache that is gone."""


def run_step(script, checkout, env, is_killed):
    """Runs a shell step. Once `is_killed` is true of buildkit's log, buildkit is killed."""
    with subprocess.Popen(["bash", "-eo", "pipefail", "-c", script], cwd=checkout, env=env) as shell:
        while is_killed and shell.poll() is None:
            time.sleep(1)
            if any(is_killed(log.read_text()) for log in Path(env["BUILDKIT_HOME"]).glob("logs/*.log")):
                subprocess.run(["pkill", "-KILL", "--parent", str(shell.pid)], check=True)
                break
    assert shell.returncode == 0


def run_job(job, checkout, machine, cache, artifact, is_killed=None):
    """Runs a job's steps in order, on a machine that has only the toolchain. Returns whether it paused."""
    temporary, home = machine / "temp", home_with_toolchain(machine / "home")
    temporary.mkdir()
    files = {name: machine / name for name in ("GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")}
    env = os.environ | {name: str(path) for name, path in files.items()}
    env |= {"RUNNER_TEMP": str(temporary), "RUNNER_ENVIRONMENT": "test", "BUILDKIT_HOME": str(home)}
    env.pop("PYTHONPATH", None)
    for file in files.values():
        file.touch()
    for step in job["steps"]:
        paused, uses = "paused=true" in files["GITHUB_OUTPUT"].read_text(), step.get("uses", "")
        if "run" in step:
            own = {
                n: re.sub(r"\$\{\{ (?:(runner\.temp)|.*) \}\}", lambda it: str(temporary) * bool(it[1]), v)
                for n, v in step.get("env", {}).items()
            }
            own["PATH"] = ":".join([*files["GITHUB_PATH"].read_text().split(), os.environ["PATH"]])
            run_step(step["run"], checkout, env | own, is_killed)
        elif "cache/restore" in uses and cache.exists():
            shutil.move(cache, temporary / "carried")
        elif "cache/restore" in uses and step["with"].get("fail-on-cache-miss"):
            raise CacheMissError
        elif "cache/save" in uses:
            shutil.copytree(temporary / "carried", cache)
        elif "upload-artifact" in uses and not paused and "failure()" not in step["if"]:
            shutil.copytree(temporary / "carried/out", artifact)
    discard_home(home)
    return paused


@pytest.mark.acceptance
def test_three_slices_finish_despite_large_downloads_a_lost_cache_and_a_kill(
    buildkit, quick_engine, tmp_path_factory
):
    rules = [
        genrule(f"part{n}", "sleep 25; date +%s", [f"part{n - 1}" if n else "@large//file"]) for n in range(4)
    ]
    large, store = random.Random(0).randbytes(3 << 20), tmp_path_factory.mktemp("github")
    options = ("--time-limit=110s", "--cache-size=1M", f"--engine={quick_engine}")

    def run(job, is_killed=None):
        machine = tmp_path_factory.mktemp("runner")
        return run_job(job, buildkit.folder, machine, store / "cache", store / "artifact", is_killed)

    def stamps():
        return {
            it.read_bytes() for it in store.glob("cache/cache/actions/*/cas/*/*") if it.stat().st_size == 11
        }

    with Site() as site:
        site.files["/large"] = large
        workspace = {"WORKSPACE": (RULES + http_file("large", site.url("/large"), large)).encode()}
        write_workspace(buildkit.folder / "src", "".join(rules) + wheel_rule("part0", "part3"), workspace)
        write_profile(buildkit.folder / "slow.yaml")
        given = (*HOSTED, *(f"--option={it}" for it in options), f"--install={TOP}")
        first, second, third = yaml.safe_load(buildkit("schedule", "slow.yaml", *given).succeeded().out)[
            "jobs"
        ].values()

        assert run(first)
        early = stamps()
        (store / "cache").rename(store / "lost")
        with pytest.raises(CacheMissError):
            run(second)
        (store / "lost").rename(store / "cache")
        assert run(second, is_killed=lambda log: "stage compile" in log)
        assert not run(third)
    (wheel,) = (store / "artifact").rglob("*.whl")
    assert file_in(wheel, "part0.txt").encode() in early and early < stamps() and len(stamps()) == 4
