"""Bazel's own release binary, for a version that conda-forge cannot supply."""

import re

from buildkit.context import Context
from buildkit.errors import BuildError, InputError
from buildkit.network.download import Download
from buildkit.profile.lock import BazelBinary


def binary_url(version: str) -> str:
    return f"https://releases.bazel.build/{version}/release/bazel-{version}-linux-x86_64"


def lock_binary(context: Context, version: str, why: str) -> BazelBinary:
    """Returns the official binary's hash. `why` is the solver's reason for finding no package."""
    from buildkit.network.http import read_text  # slow, and seldom needed

    context.reporter.note(f"{why}\nLocking the official binary of Bazel {version} instead.")
    try:
        published = re.match("[0-9a-f]{64}", read_text(context, f"{binary_url(version)}.sha256"))
    except BuildError:
        published = None
    if not published:
        fix = "Set `toolchain.bazel` to a released version, with all three of its numbers."
        raise InputError(f"Bazel's own releases have no {version}, and {why}", fix)
    return BazelBinary(version=version, sha256=published[0])


def binary_download(binary: BazelBinary) -> Download:
    return Download(binary_url(binary.version), binary.sha256)
