"""Finds the file of a PyPI release that has a given hash."""

import re
from contextlib import suppress
from pathlib import Path

import pypi_simple
from packaging.utils import canonicalize_version

from buildkit.context import Context
from buildkit.context.settings import config_path
from buildkit.errors import InputError
from buildkit.network.download import Download, download, sha256_at
from buildkit.network.http import http_errors, session
from buildkit.util.credentials import redact, split_login
from buildkit.util.fallback import first_that_works


def download_release(context: Context, release: str, sha256: str) -> Path:
    for cached in (context.home.downloads / sha256).glob("*"):
        if cached.suffix != ".partial":
            with suppress(InputError):  # it was damaged, and only the index knows its URL
                return download(context, Download(cached.name, sha256))
    files = _files_of_release(context, release)
    # A company's index may list no hashes, or only MD5. Then each file is tried.
    if fitting := [file for file in files if file.digests.get("sha256", sha256) == sha256]:
        fitting.sort(key=lambda file: "sha256" not in file.digests)
        return first_that_works(fitting, lambda file: download(context, Download(file.url, sha256)))
    known = "\n".join(f"  {file.digests.get('sha256')}  {file.filename}" for file in files)
    raise InputError(f"No file of {release} has sha256 {sha256}.", f"Use the hash of one of these:\n{known}")


def sha256_of_release(context: Context, release: str, wants_source: bool) -> str:
    """Returns the hash of a release's source distribution, or of a wheel that suits Linux on x86-64."""
    wanted = r"\.tar\.gz$|\.zip$" if wants_source else r"(manylinux\w*_x86_64|-any)\.whl$"
    file = max(_files_of_release(context, release), key=lambda file: bool(re.search(wanted, file.filename)))
    context.reporter.note(f"Of {release}, {file.filename} is taken.")
    return file.digests.get("sha256") or sha256_at(context, file.url)


def _files_of_release(context: Context, release: str) -> list[pypi_simple.DistributionPackage]:
    context.need_network(release)
    name, _, version = (part.strip() for part in release.partition("=="))
    listed = context.retry(lambda: files_of(context, name))
    if files := [
        it for it in listed if canonicalize_version(it.version or "") == canonicalize_version(version)
    ]:
        return files
    raise InputError(
        f"The package index has no {release}.", "Correct the name or the version, as in name==1.0."
    )


def files_of(context: Context, name: str) -> list[pypi_simple.DistributionPackage]:
    """Returns the files that the index lists for a project; none if it has no such project."""
    # The session adds the login again, also for the files on the same server.
    index = split_login(context.settings.pypi_index or pypi_simple.PYPI_SIMPLE_ENDPOINT)[0]
    with http_errors(index), pypi_simple.PyPISimple(index, session=session(context)) as client:
        try:
            return client.get_project_page(name).packages
        except pypi_simple.NoSuchProjectError:
            return []
        except (pypi_simple.UnsupportedContentTypeError, pypi_simple.UnsupportedRepoVersionError, ValueError):
            fix = f"Set `pypi_index` in {config_path()} to the URL that pip takes; most end in /simple."
            raise InputError(f"{redact(index)} is not a package index.", fix) from None
