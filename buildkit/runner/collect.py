"""The collect stage: takes the wheels out of the workspace, and normalises them."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from buildkit.bazel.session import Session
from buildkit.bazel.targets import NO_WHEEL_FIX, may_hold_wheels
from buildkit.engine.base import Workspace
from buildkit.errors import BuildError
from buildkit.util import paths
from buildkit.util.files import CHUNK, sha256_of
from buildkit.wheel.normalise import normalise
from buildkit.wheel.retag import tag_for
from buildkit.wheel.reversion import version_for

_COLLECTED = f"{paths.WORK}/collected"
# An output may be a link, or a folder of wheels. Hard links save copying a gigabyte.
_GATHER = f"""rm -rf {_COLLECTED}; mkdir {_COLLECTED}
find -L "$@" -type f -name '*.whl' \
    -exec sh -c 'd=$(mktemp -dp "$0"); cp -Ll "$1" $d 2>/dev/null || cp -L "$1" $d' {_COLLECTED} {{}} ';'
"""


def collect(session: Session, outputs: Sequence[str], folder: Path, source_hash: str) -> list[Path]:
    workspace, recipe, plan = session.workspace, session.recipe, session.recipe.plan
    has_programs = plan.runs or plan.build_requires
    if not plan.targets and not has_programs:
        return []
    wheels = [path for path in outputs if path.endswith(".whl")]
    folders = [path for path in outputs if may_hold_wheels(path)] if not wheels else []
    places = [*wheels, *folders[:100], *([paths.RUN_OUTPUT] if has_programs else [])]
    version = version_for(recipe, source_hash)
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        scratch = Path(temporary)
        # A wheel that is a plain file can be read where it is, with no step to gather it.
        if places != wheels or not all(_copy_out(workspace, wheel, scratch) for wheel in wheels):
            session.capture("sh", "-ec", _GATHER, "sh", *places)
            _copy_out(workspace, _COLLECTED, scratch)
        raw, collected = sorted(scratch.iterdir()), []
        siblings = _versions([wheel.name for wheel in raw])
        for wheel in raw:
            platform = tag_for(wheel, plan.wheel_platform, plan.external_libraries)
            collected.append(normalise(wheel, folder, version=version, siblings=siblings, platform=platform))
            if collected[-1] in collected[:-1]:
                raise _named_alike(collected[-1].name)
            wheel.unlink()
    if not collected:
        made = ", ".join(PurePosixPath(path).name for path in outputs[:5]) or "nothing"
        message = f"Bazel built {' '.join(plan.all_targets)}, but no wheel came out; it made {made}."
        raise BuildError(message, NO_WHEEL_FIX, "analysis")
    return sorted(collected)


def _copy_out(workspace: Workspace, path: str, folder: Path) -> bool:
    """Copies the wheel at `path`, or those under it, into `folder`. Returns whether there was any."""
    found = False
    for name, content in workspace.files(path):
        if name.endswith(".whl"):
            found = True
            copy = folder / PurePosixPath(name).name
            other = copy.exists() and sha256_of(copy)
            with copy.open("wb") as file:
                shutil.copyfileobj(content, file, CHUNK)
            if other and other != sha256_of(copy):
                raise _named_alike(copy.name)
    return found


def _named_alike(name: str) -> BuildError:
    fix = "Give each a name or a version of its own, or build each with a profile of its own."
    return BuildError(f"Two different wheels are both named {name}.", fix, "analysis")


def _versions(wheels: Sequence[str]) -> dict[str, str]:
    return {parts[0]: parts[1] for wheel in wheels if len(parts := wheel.split("-")) > 2}
