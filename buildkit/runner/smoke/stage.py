"""The smoke stage: installs the wheels in a fresh environment, as their user will, and tries them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from buildkit.engine.base import in_work
from buildkit.engine.gpu import Card, cards_in
from buildkit.engine.process import Step
from buildkit.errors import InputError
from buildkit.profile import paths
from buildkit.profile.patchset import Blob
from buildkit.profile.recipe import Recipe
from buildkit.runner.access.grant import grant_access
from buildkit.runner.record.manifest import SmokeRecord
from buildkit.runner.smoke.trial import Trial, best_card, why_unsuited
from buildkit.runner.steps import StepError, Steps
from buildkit.source.tree import Tree
from buildkit.tarstream import Entry, entries_at

_FOLDER = f"{paths.WORK}/smoke"
_PYTHON = f"{_FOLDER}/venv/bin/python"
# uv would otherwise keep an unpacked copy of every wheel that was ever tried.
_INSTALL = f"""uv venv --quiet --clear --python {paths.PYTHON}/bin/python3 {_FOLDER}/venv
uv pip install --python {_PYTHON} --link-mode copy "$@" wheels/*.whl
for wheel in wheels/*.whl; do
    name=${{wheel#*/}}; UV_LOCK_TIMEOUT=1 uv cache clean --quiet "${{name%%-*}}" || :
done
"""


def smoke_data(recipe: Recipe, tree: Tree) -> dict[str, Blob]:
    data = {}
    for path in recipe.profile.smoke.data if recipe.profile.smoke else ():
        content = tree.read_bytes(path)
        if content is None:
            raise InputError(
                f"`smoke.data` names {path}, which is no file of the source.", "Correct the path."
            )
        data[path] = Blob.of(content)
    return data


def run_smoke(steps: Steps, wheels: Sequence[Path], data: Mapping[str, Blob]) -> SmokeRecord:
    recipe = steps.recipe
    if not recipe.profile.smoke:
        steps.log.note("The profile has no `smoke`, so the wheels were not installed or run.")
        return SmokeRecord(status="skipped")
    card, why_no_gpu = _choose_gpu(steps)
    trial = Trial(recipe, wheels, data, card)
    if card:
        steps.log.note(f"Trying the wheels on {trial.gpu}.")
    _install(steps, trial)
    _try(steps, trial)
    return SmokeRecord(status="passed", gpu=trial.gpu, why_no_gpu=why_no_gpu, data=dict(data))


def _choose_gpu(steps: Steps) -> tuple[Card | None, str | None]:
    """The card to use, or why there is none. People do build on one machine for another."""
    recipe, vendor = steps.recipe, steps.recipe.profile.vendor
    if not vendor:
        return None, None
    if not recipe.smoke_script:
        return None, "without `smoke.script` the wheels are only imported"
    card = best_card(cards_in(steps.workspace, vendor), recipe)
    why = why_unsuited(card, recipe) if card else "the engine has none to pass in"
    return None if why else card, why


def _install(steps: Steps, trial: Trial) -> None:
    context, workspace = steps.context, steps.workspace

    def entries() -> Iterator[Entry]:
        top = in_work(_FOLDER)
        yield from (Entry.of_bytes(f"{top}/run/{path}", content) for path, content in trial.files.items())
        for wheel in trial.wheels:
            yield from entries_at(wheel, f"{top}/wheels/{wheel.name}")

    workspace.capture("rm", "-rf", _FOLDER)
    workspace.send(entries())
    env = {"UV_CACHE_DIR": f"{paths.CACHE}/uv", "UV_NO_CONFIG": "1", "UV_OFFLINE": str(int(context.offline))}
    env |= grant_access(workspace, context.settings).env
    install = ("sh", "-ec", _INSTALL, "sh", "--", *trial.requirements)
    steps.run_with_retries(Step(install, folder=_FOLDER, env=env, network=not context.offline))


def _try(steps: Steps, trial: Trial) -> None:
    step = Step(
        trial.command(_PYTHON),
        folder=f"{_FOLDER}/run",
        env=trial.env,
        gpu=trial.card.gpu.vendor if trial.card else None,
        silence=trial.recipe.profile.retry.stall,
    )
    if (ended := steps.run(step)).failed:
        raise StepError(trial.failure(ended.outcome.exit_code, steps.diagnose(ended)))
