"""What a shell changed in a workspace: kept as patch sets, and undone before the next build."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from buildkit.bazel.session import Session
from buildkit.bazel.stale import forget_stale_repositories, written_paths
from buildkit.bazel.sync import State, synchronise
from buildkit.context.home import Home
from buildkit.engine.base import Workspace, in_work
from buildkit.output.folder import OutputFolder
from buildkit.profile.patchset import MANIFEST, MAX_FILE_BYTES, PATCHSET_FORMAT
from buildkit.runner.workspace.touched import (
    EXTERNAL,
    RESTORE_ACTION_RECORDS,
    Touched,
    copies_of,
    find_touched,
)
from buildkit.source.tree import EMPTY_TREE, Tree
from buildkit.util import paths
from buildkit.util.files import fingerprint
from buildkit.util.text import some_of

# A binary patch is a quarter larger than its file.
_LARGEST_FILE = MAX_FILE_BYTES // 2
# `rm` cannot empty a read-only folder.
_RESET = """find "$@" -type d ! -perm -u=rwx -exec chmod u+rwx '{}' ';' 2>/dev/null; rm -rf "$@" """


@dataclass(frozen=True)
class Patch:
    repository: str | None
    files: list[str]
    content: bytes
    is_in_profile: bool

    def write(self, folder: Path) -> None:
        """Makes `folder` a patch set. Its manifest comes last, so a set that has one is whole."""
        manifest = {"format": PATCHSET_FORMAT, "why": "Edits made in `buildkit shell`."}
        manifest |= {"repository": self.repository} if self.repository else {}
        text = yaml.safe_dump(manifest, sort_keys=False)
        output = OutputFolder(folder, "--save", keeps_record=False)
        output.write({folder / "0001-edits.patch": self.content, folder / MANIFEST: text})


@dataclass
class Edits:
    patches: dict[Path, Patch] = field(default_factory=dict)
    """By the patch set in the home that holds each."""
    warnings: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    """What must leave the workspace before a build."""


def unkept_edits_marker(home: Home, workspace_name: str) -> Path:
    """Returns the path of the file that exists while a workspace may hold the only copy of an edit."""
    return home.edits / f".{workspace_name}.open"


def bring_up_to_date(session: Session, trees: Mapping[str, Tree]) -> State:
    """Makes the workspace hold exactly `trees`, whatever a shell or a build did there."""
    state = State.read(session.workspace)
    if state.opened:
        edits = keep_edits(session, state, trees)
        for folder, patch in edits.patches.items():
            if not patch.is_in_profile:
                session.log.warn(
                    f"The shell's edits to {some_of(patch.files)} are left out. They are kept in {folder}; "
                    "add that to `patches` to build with them."
                )
        for warning in edits.warnings:
            session.log.warn(warning)
        _undo(session.workspace, state, edits.stale)
    stale = written_paths(session, state, trees) | forget_stale_repositories(session, state, trees)
    return synchronise(session.workspace, trees, session.recipe.bazelrc, state, stale)


def keep_edits(session: Session, state: State, trees: Mapping[str, Tree]) -> Edits:
    """Copies what has changed since the first shell opened into the home. The workspace stays as it is."""
    home, edits = session.context.home, Edits()
    touched = find_touched(session.workspace)
    home.edits.mkdir(exist_ok=True)
    for folder, old in state.trees.items():
        if inside := [item for item in touched if f"{item.path}/".startswith(f"{folder}/")]:
            edits.stale.append(folder)
            now = trees.get(folder) or Tree(trees[in_work(paths.SOURCE)].store, EMPTY_TREE)
            base = Tree(now.store, old) if old and now.store.find(f"{old}^{{tree}}") else now
            if patch := _patch(session, folder, base, now, _for_a_patch(session, inside, folder, edits)):
                key = fingerprint(patch.repository, patch.content.hex())[:8]
                kept = home.edits / f"{session.name.rpartition('-')[0]}-{key}"
                if not (kept / MANIFEST).exists():
                    patch.write(kept)
                edits.patches[kept] = patch
    for name, files in _touched_repositories(touched):
        # Also one that was only fetched, since a build must see each download to record it.
        edits.stale += [f"{EXTERNAL}/@{name}.marker", f"{EXTERNAL}/{name}"]
        if not files:
            continue
        kept = home.edits / f"{name}-{fingerprint([(item.path, item.changed) for item in files])[:8]}.files"
        _copy_out(session.workspace, _worth_keeping(files), f"{EXTERNAL}/{name}", kept)
        edits.warnings.append(
            f"Bazel's own copy of the repository `{name}` was edited, and a build fetches it afresh. "
            f"The edited files are kept in {kept}. Edits to a repository under `pins` become a patch set."
        )
    unkept_edits_marker(home, session.name).unlink(missing_ok=True)
    return edits


def _undo(workspace: Workspace, state: State, stale: Sequence[str]) -> None:
    """Removes `stale`, saving the state first so that an interrupted clean-up cannot look like more edits."""
    workspace.capture("sh", "-ec", RESTORE_ACTION_RECORDS)
    markers = [path for path in stale if path.endswith(".marker")]
    if markers:
        state.fetched = None
        workspace.capture("rm", "-f", "--", *markers)
    state.trees |= {folder: None for folder in stale if folder in state.trees}
    state.opened = False
    state.save(workspace)
    if stale:
        workspace.capture("sh", "-c", _RESET, "sh", *stale)


def _worth_keeping(touched: Sequence[Touched]) -> list[Touched]:
    return [item for item in touched if item.kind in "fl" and not item.is_litter]


def _for_a_patch(session: Session, touched: Sequence[Touched], folder: str, edits: Edits) -> list[Touched]:
    """Returns the edited files that a patch can hold, and copies the larger ones into the home."""
    files = _worth_keeping(touched)
    if large := [item for item in files if item.size > _LARGEST_FILE]:
        key = fingerprint([(item.path, item.changed) for item in large])[:8]
        kept = session.context.home.edits / f"{session.name.rpartition('-')[0]}-{key}.files"
        _copy_out(session.workspace, large, folder, kept)
        edits.warnings.append(
            f"Too large for a patch, over {_LARGEST_FILE >> 20} MiB: {some_of([it.path for it in large])}. "
            f"They are kept in {kept}."
        )
    return [item for item in files if item.size <= _LARGEST_FILE]


def _patch(session: Session, folder: str, base: Tree, now: Tree, touched: Sequence[Touched]) -> Patch | None:
    store = base.store
    with tempfile.TemporaryDirectory(dir=store.path) as scratch, store.index_of(base.id) as index:
        _copy_out(session.workspace, touched, folder, Path(scratch))
        for option, gone in (("--force-remove", True), ("--replace", False)):
            names = [item.path.removeprefix(f"{folder}/") for item in touched if item.is_gone == gone]
            listed = b"".join(os.fsencode(name) + b"\0" for name in names)
            env = index | {"GIT_WORK_TREE": scratch}
            store.git(
                "update-index", "--add", option, "-z", "--stdin", stdin=listed, env=env, cwd=Path(scratch)
            )
        edited = store.id_from("write-tree", env=index)
    if edited == base.id:
        return None
    compare = ("diff-tree", "-r", "--no-renames", base.id, edited)
    return Patch(
        repository=folder.partition("/")[2] or None,
        files=store.git(*compare, "--name-only", "-z").decode(errors="replace").split("\0")[:-1],
        content=store.git(*compare, "--patch", "--binary"),
        is_in_profile=edited == now.id,
    )


def _copy_out(workspace: Workspace, touched: Sequence[Touched], folder: str, destination: Path) -> None:
    present = {item.path: item for item in touched if not item.is_gone}
    destination.mkdir(exist_ok=True)

    def place(path: str) -> Path:
        file = destination / path.removeprefix(f"{folder}/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        return file

    for path, content in copies_of(workspace, [path for path, item in present.items() if item.kind == "f"]):
        with (copy := place(path)).open("wb") as file:
            shutil.copyfileobj(content, file)
        copy.chmod(0o755 if present[path].mode & 0o100 else 0o644)
    for path, item in present.items():  # last, so that nothing is written through one
        if item.kind == "l":
            place(path).symlink_to(item.link)


def _touched_repositories(touched: Sequence[Touched]) -> Iterator[tuple[str, list[Touched]]]:
    """Yields each touched repository with the user's edits. A fetch writes its marker after the files."""
    by_name: dict[str, list[Touched]] = {}
    for item in touched:
        if item.path.startswith(f"{EXTERNAL}/") and not item.is_litter:
            by_name.setdefault(item.path.split("/")[EXTERNAL.count("/") + 1], []).append(item)
    for name, items in by_name.items():
        marker = by_name.get(f"@{name}.marker")
        files = [item for item in items if item.path != f"{EXTERNAL}/{name}" and item.kind != "d"]
        if marker:
            files = [item for item in files if not item.is_gone and item.changed > marker[0].changed]
        if not name.endswith(".marker"):
            yield name, files
