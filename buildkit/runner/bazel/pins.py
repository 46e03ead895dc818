"""Bazel ignores a pin that no target needs, so a misspelt one would change nothing, silently."""

import difflib
from collections.abc import Sequence

from buildkit.engine.base import Workspace
from buildkit.errors import BuildError
from buildkit.profile import paths

_EXTERNAL = paths.EXTERNAL
FORGET_PINS = f"[ ! -d {_EXTERNAL} ] || find {_EXTERNAL} -maxdepth 1 -lname '{paths.PINS}/*' -delete"
"""Bazel links a pin into its output base when it uses it, so the links of earlier builds must go first."""
_LIST = f"cd {_EXTERNAL} || exit 0; find . -mindepth 1 -maxdepth 1 ! -name '@*' -printf '%f %l\\n'"


def check_pins(workspace: Workspace, pinned: Sequence[str]) -> None:
    repositories = dict(line.partition(" ")[::2] for line in workspace.capture("sh", "-c", _LIST))
    if unused := [name for name in pinned if f"{paths.PINS}/{name}" not in repositories.values()]:
        nearest = difflib.get_close_matches(unused[0], set(repositories) - set(pinned), n=1, cutoff=0.5)
        raise BuildError(
            f"Bazel did not use the pin {', '.join(f'`{name}`' for name in unused)}: "
            "these targets need no repository of that name.",
            f"Did you mean `{nearest[0]}`?"
            if nearest
            else "Use the name that the workspace gives it, or remove it.",
            "analysis",
        )
