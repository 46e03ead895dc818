import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from buildkit.cli.main import cli
from buildkit.cli.output import print_diagnosis
from buildkit.diagnosis import Diagnosis

LOG = Path(__file__).parent / "provoked/network.bazel7-503.log"


def buildkit(*arguments, stdin=b""):
    return subprocess.run([sys.executable, "-m", "buildkit", *arguments], input=stdin, capture_output=True)


def test_a_compressed_pipe_gives_json_and_exit_0():
    result = buildkit("explain", "-", "--json", stdin=gzip.compress(LOG.read_bytes()))
    verdict = json.loads(result.stdout)
    assert (result.returncode, verdict["category"], verdict["retry"]) == (0, "network", True)
    assert verdict["cause"] and verdict["fix"]
    assert "503" in LOG.read_text().splitlines()[verdict["evidence"][-1]["line"] - 1]


def test_it_does_not_wait_for_pydantic_to_load():
    command = [sys.executable, "-X", "importtime", "-m", "buildkit", "explain", LOG]
    assert b"pydantic" not in subprocess.run(command, capture_output=True, check=True).stderr


def test_the_verdict_is_a_few_lines():
    lines = CliRunner().invoke(cli, ["explain", str(LOG)]).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["network:", "line", "line", "fix:", "retry:"]


@pytest.mark.parametrize("name", ["absent.log", "."])
def test_an_unreadable_path_is_bad_usage(tmp_path, name):
    result = buildkit("explain", str(tmp_path / name), "--json")
    assert result.returncode == 2
    assert "Cannot read" in json.dumps(json.loads(result.stdout))


def test_a_build_prints_its_verdict_to_standard_error(capsys):
    print_diagnosis(Diagnosis("disk", "It is [bold]full.", "Free it."), stderr=True)
    output = capsys.readouterr()
    assert (output.out, output.err.splitlines()[:2]) == ("", ["disk: It is [bold]full.", "fix: Free it."])
