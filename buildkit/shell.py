"""A shell where the build ran."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath

from buildkit.bazel.calls import BazelRunner
from buildkit.bazel.network_config import SECRETS, NetworkConfig, download_rules, network_config
from buildkit.bazel.python_toolchain import LINK_PYTHON
from buildkit.bazel.session import Session
from buildkit.bazel.steps import last_failed_step
from buildkit.bazel.sync import State, synchronise
from buildkit.bazel.targets import find_overrides, has_fetched
from buildkit.context import Context
from buildkit.context.log import BuildLog, slug
from buildkit.engine.base import in_work
from buildkit.engine.process import Step
from buildkit.engine.terminal import Console
from buildkit.errors import InputError
from buildkit.profile.load import LoadedProfile
from buildkit.profile.recipe import Recipe
from buildkit.runner.resolve import resolve
from buildkit.runner.sources import with_recovery
from buildkit.runner.stages import Build
from buildkit.runner.workspace.edits import Edits, bring_up_to_date, keep_edits, unkept_edits_marker
from buildkit.runner.workspace.touched import SHELL, note_files
from buildkit.source.assemble import Sources
from buildkit.util import paths
from buildkit.util.files import require_writable
from buildkit.util.tarstream import TarEntry

# A home of its own keeps `pip install --user` and dotfiles away from builds.
_HOME = f"{SHELL}/home"
_RETURN = f"{SHELL}/return"
# The image has no editor. `edit` leaves the shell, to come back after the user's own has run.
_START = f"""\
shopt -s checkwinsize histappend
if [ -e {_RETURN} ]; then
    {{ read -r _; read -r folder; }} < {_RETURN}; cd "$folder"; rm {_RETURN}
else
    echo again >> "$HISTFILE"
fi
edit() {{
    if [ $# != 1 ] || [ -d "$1" ] || [[ $(realpath -m -- "$1") != {paths.WORK}/* ]]; then
        echo "usage: edit FILE, for a file under {paths.WORK}" >&2; return 2
    fi
    mkdir -p -- "$(dirname -- "$1")" && : >> "$1" || return
    printf '%s\\n' "$(realpath -- "$1")" "$PWD" "$(stat -Lc %a -- "$1")" > {_RETURN}
    exec true
}}
"""
# Bazel prints a failed action's own command, and nothing made from an edit reaches a cache that builds read.
_IN_A_SHELL = ["--verbose_failures", "--disk_cache=", "--noremote_upload_local_results"]
_AS_IN_A_BUILD = f"#!/bin/sh\nexport HOME={paths.HOME} PATH={paths.PATH}\n{LINK_PYTHON}\n"
_BAZEL = """\
verb=${{1:-help}}; [ $# = 0 ] || shift
case $verb in
    build | test | run | coverage | cquery | aquery | info) exec {startup} "$verb" {flags} "$@" ;;
    --version) exec {program} --version ;;
    *) exec {startup} "$verb" "$@" ;;
esac
"""

Editor = Callable[[str, bytes], bytes]
"""Takes a file's name and content, and returns what the user makes of it."""


@contextmanager
def open_shell(context: Context, log: BuildLog, loaded: LoadedProfile, network: bool) -> Iterator["Shell"]:
    """Sets the profile's workspace up as a build would, and holds it for a shell."""

    def set_up(recipe: Recipe) -> Shell:
        build.begin(context, log, recipe).toolchain()
        session, failed = build.session, last_failed_step(build.session)
        online = network or bool(failed and failed.network and not context.offline)
        return Shell(session, build.sources, _take_workspace(session, build.sources), failed, online)

    with closing(Build([Path.cwd() / "dist"])) as build:
        yield with_recovery(context, lambda context: resolve(loaded, context), set_up)


@dataclass(frozen=True)
class Shell:
    session: Session
    sources: Sources
    state: State
    failed: Step | None
    network: bool

    def run(self, command: Sequence[str], console: Console, editor: Editor) -> int:
        """Runs `command` in the workspace, or bash without one, and returns the exit code."""
        session, workspace = self.session, self.session.workspace
        config = NetworkConfig(self.state.variables)
        if self.network:
            settings = session.settings_inside
            config = network_config(settings, download_rules(session.recipe, self.sources.main, settings))
        config.add_secrets_of(session.recipe)
        self._write_helpers(config)
        session.steps.close()  # its server would hold the output base
        env = {"HOME": _HOME, "PATH": f"{SHELL}/bin:{paths.PATH}"}
        env |= {"TERM": "xterm" if console.is_terminal else "dumb"}
        step = Step(
            ("bash", "-c", 'exec "$@"', "bash", *command)
            if command
            else ("bash", "--rcfile", f"{SHELL}/start"),
            folder=paths.SOURCE,
            env=session.recipe.plan.env | env,
            network=self.network,
        )
        while True:
            exit_code = workspace.attach(config.apply(workspace, session.limited(step)), console)
            if command or not console.is_terminal or not self._edit(editor):
                return exit_code

    def _edit(self, editor: Editor) -> bool:
        """Opens the file that `edit` asked for in the editor. Returns whether that is why the shell ended."""
        workspace = self.session.workspace
        request = re.fullmatch(rb"(/.+)\n.*\n([0-7]+)\n", workspace.read(_RETURN) or b"")
        if not request:
            return False
        path = os.fsdecode(request[1])
        content = workspace.read(path) or b""
        if (edited := editor(PurePosixPath(path).name, content)) != content:
            workspace.send([TarEntry.of_bytes(in_work(path), edited, int(request[2], 8))])
        return True

    def keep_edits(self, destination: Path | None) -> Edits:
        """Saves the edits as patch sets: the first at `destination` if given, and the others beside it."""
        edits = keep_edits(self.session, self.state, self.sources.by_folder)
        if destination:
            patches, edits.patches = sorted(edits.patches.values(), key=lambda it: it.repository or ""), {}
            for patch in patches:
                name = f"{destination.name}-{patch.repository}" if edits.patches else destination.name
                names = (f"{name}-{number}" if number > 1 else name for number in count(1))
                folder = next(filter(_is_vacant, map(destination.with_name, names)))
                patch.write(folder)
                edits.patches[folder] = patch
        return edits

    def _write_helpers(self, config: NetworkConfig) -> None:
        session = self.session
        caller = BazelRunner(session, self.state)
        if self.network and not has_fetched(caller) and not self.failed:
            find_overrides(caller)
        words = caller.command("build", [*caller.inputs.prepare(), *_IN_A_SHELL], config)
        verb = words.index("build")
        bazel = _BAZEL.format(
            startup=shlex.join(words[:verb]), flags=shlex.join(words[verb + 1 :]), program=paths.BAZEL
        )
        if self.failed:
            again = _script_of(self.failed)
        else:
            targets = shlex.join(session.recipe.plan.all_targets)
            again = f"cd {paths.SOURCE}\nexec {SHELL}/bin/bazel build -- {targets}\n"
        files = {
            "bin/bazel": _AS_IN_A_BUILD + bazel,
            "bin/again": _AS_IN_A_BUILD + again,
            "start": _START + "PS1=" + shlex.quote(f"({slug(session.recipe.name)}) \\w \\$ ") + "\n",
            "home/.hushlogin": "",
        }
        session.workspace.capture("rm", "-f", _RETURN)
        session.workspace.send(
            TarEntry.of_bytes(in_work(f"{SHELL}/{name}"), text.encode(), 0o755)
            for name, text in files.items()
        )


def _take_workspace(session: Session, sources: Sources) -> State:
    """Sends the sources in. An earlier shell's edits stay while the source under them is the same."""
    workspace = session.workspace
    trees, state = sources.by_folder, State.read(workspace)
    if state.opened and state.trees == {folder: tree.id for folder, tree in trees.items()}:
        synchronise(workspace, trees, session.recipe.bazelrc, state)
    else:
        state = bring_up_to_date(session, trees)
        note_files(workspace)
        state.opened = True
        state.save(workspace)
    marker = unkept_edits_marker(session.context.home, session.name)
    marker.parent.mkdir(exist_ok=True)
    marker.touch()
    return state


def check_destination(destination: Path) -> None:
    """Raises unless `--save` names an empty, writable folder."""
    if not _is_vacant(destination):
        raise InputError(f"{destination} is not empty.", "Give --save a new folder for the patch set.")
    require_writable(destination.parent, "--save")


def _is_vacant(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def _script_of(step: Step) -> str:
    words = [word for word in step.command if SECRETS not in word and "_rules_log_file=" not in word]
    if paths.BAZEL in words and "--" in words:
        words[words.index("--") : words.index("--")] = _IN_A_SHELL
    variables = [f"{name}={value}" for name, value in step.env.items()]
    return f"cd {shlex.quote(step.folder)}\nexec {shlex.join(['env', *variables, *words])}\n"
