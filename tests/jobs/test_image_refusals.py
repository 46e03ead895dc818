"""What `image` refuses before it needs a daemon."""

import re

import pytest


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--python=3.11,3.12", "--tag=job:x"], "different toolchains.*job:x-{python}"),
        (["--python=3.11,3.12", "--export=job.tar"], "2 images cannot all be written"),
        (["--tag=Job"], "not a name for an image"),
        (["--export=."], "buildkit did not write it"),
        (["--push", "--offline", "--tag=team/job"], "starts with a registry"),
    ],
)
def test_refusals(in_process, arguments, said):
    ran = in_process("image", "hello", *arguments, "--json")
    assert (ran.code, ran.json["status"]) == (2, "failed")
    assert re.search(said, ran.err, re.DOTALL)
