"""A project whose own PEP 517 backend makes the wheel, and calls Bazel for its libraries."""

import tomli

from buildkit.errors import InputError
from buildkit.frameworks.tree import TreeReader

_WITHOUT_A_BUILD_SYSTEM = ["setuptools>=40.8.0", "wheel"]  # as for pip


def build_requires(files: TreeReader) -> tuple[str, ...]:
    """Returns the packages that it takes to run the project's backend."""
    text = files.read_text("pyproject.toml")
    if text is None and files.read_text("setup.py") is None:
        fix = "Point `source` at the folder that has one, or set `framework` to bazel."
        raise InputError("The source has no pyproject.toml or setup.py.", fix)
    try:
        system = tomli.loads((text or "").lstrip("\ufeff")).get("build-system", {})
    except tomli.TOMLDecodeError as error:
        raise InputError(f"The source's pyproject.toml is not valid: {error}.", "Correct it.") from None
    requires = system.get("requires", _WITHOUT_A_BUILD_SYSTEM) if isinstance(system, dict) else None
    if not isinstance(requires, list) or not all(isinstance(it, str) and it[:1].isalnum() for it in requires):
        fix = 'Write it like `requires = ["setuptools"]`.'
        raise InputError("In pyproject.toml, `build-system.requires` is not a list of requirements.", fix)
    return ("build", *requires)
