"""Warnings for a person who is about to build and install. They would be noise in any other command."""

from collections.abc import Sequence

from buildkit.check import python
from buildkit.check.problem import Case, Problem, warning
from buildkit.check.published import advice_for
from buildkit.profile.lock import SourceFacts
from buildkit.profile.model import Profile


def news(
    profile: Profile, facts: SourceFacts | None, python_given: bool, chips: Sequence[str] = ()
) -> list[Problem]:
    """Returns warnings that the build may be needless, or for a Python that the user did not choose."""
    found = []
    if (advice := advice_for(profile, chips)) and advice.spares_the_build:
        fix = f"Unless you need another release or your own changes, skip the build: {advice.install}"
        found.append(warning(advice.message, fix))
    # Another workspace's wheel may suit any Python, and it takes minutes, not hours, to build again.
    wanted, own = profile.python_minor, profile.is_upstream and not python_given and python.users_python()
    if own and own != wanted:
        with_own = Case(profile.model_copy(update={"python": own}), facts or SourceFacts(), ())
        rebuild = "" if any(python.problems(with_own)) else f", or build with --python {own}"
        message = f"The wheels will be for Python {wanted}, but the Python on your PATH is {own}."
        fix = f"Install them in a Python {wanted} environment (uv venv --python {wanted}){rebuild}."
        found.append(warning(message, fix))
    return found
