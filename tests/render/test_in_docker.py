"""Rendered Dockerfiles in a real `docker build`."""

import shlex
import subprocess

import pytest

from buildkit.profile.plan import Plan
from buildkit.render import render_dockerfile
from buildkit.util import paths
from tests.render.texts import awkward_texts
from tests.support.debian import minbase_image


def docker(*arguments):
    result = subprocess.run(["docker", *map(str, arguments)], capture_output=True)
    assert result.returncode == 0, (result.stdout + result.stderr).decode(errors="replace")[-2000:]
    return result.stdout.decode()


@pytest.mark.acceptance
def test_setup_commands_and_files_keep_their_text(tmp_path):
    texts = awkward_texts(200, ["\n", "\r\n", "\t", "\\\n", "\nRUN false\n", "\n# comment\n"])
    file = "/made/a b'$c\"/é"
    plan = Plan(
        bazel="7.4.1",
        base_image=minbase_image(),
        setup=(f"printf '%s\\0' {shlex.join(texts)} > /from-setup",),
        image_files={file: "".join(texts)},
    )
    (tmp_path / "Dockerfile").write_bytes(render_dockerfile(plan, []).encode())
    # The image's own bash and an empty script take the place of the locked tools, which play no part here.
    bash, script = (
        tmp_path / f"root{paths.TOOLS}/bin/bash",
        tmp_path / f"root{paths.GLUE}/adopt-base-image.sh",
    )
    for path in (bash, script):
        path.parent.mkdir(parents=True)
    bash.symlink_to("/bin/bash")
    script.touch()

    image = docker("build", "--quiet", "--force-rm", "--network=none", tmp_path).strip()
    try:
        printed = docker("run", "--rm", "--network=none", image, "cat", "/from-setup", file)
    finally:
        docker("rmi", image)
    assert printed.split("\0") == [*texts, "".join(texts)]


@pytest.mark.toolchain
@pytest.mark.acceptance
def test_a_locked_image_can_be_built_by_hand(buildkit, tmp_path):
    buildkit("render", "hello", "--context", "--out", "out").succeeded()
    image = docker("build", "--quiet", "--force-rm", "--network=none", tmp_path / "out").strip()
    script = "echo 'int main() { return 7; }' | clang++ -xc++ - -o /tmp/seven; /tmp/seven; echo $? $(id -u)"
    try:
        printed = docker("run", "--rm", "--network=none", image, "bash", "-c", script)
    finally:
        docker("rmi", image)
    assert printed == f"7 {paths.UID}\n"
