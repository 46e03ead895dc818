"""Any kind of source as a tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from buildkit.context import Context
from buildkit.errors import InputError
from buildkit.network.download import Download, download
from buildkit.profile.model import Source
from buildkit.source.archive import import_archive
from buildkit.source.folder import import_folder
from buildkit.source.merge import merge_on_trial
from buildkit.source.remote import Remote
from buildkit.source.store import Store
from buildkit.source.tree import Tree
from buildkit.util.credentials import redact, reveal_in_url
from buildkit.util.files import fingerprint


@dataclass(frozen=True)
class Fetched:
    tree: Tree
    commit: str | None = None


def origin_of(source: Source) -> str:
    """Returns the name of what a lock's facts are about. A folder has none, as it changes under any name."""
    if source.is_a_merge:
        return f"{redact(source.location)}#{source.ref}+{source.merged_from[1]}"
    if source.git:
        return f"{redact(source.git)}#{source.ref or source.track}"
    return source.sha256 or ""


def fetch_source(
    context: Context, source: Source, commit: str | None = None, leave_out: Sequence[Path] = ()
) -> Fetched:
    """Fetches a source of any kind as a tree. `commit` is what a lock holds for a git source's ref."""
    if source.is_a_merge:
        commit = merge_on_trial(context, source)
    if source.git:
        commit = commit or remembered_commit(context, source) or resolve_commit(context, source)
        return Fetched(_subdir(Remote(context, source.git).tree_of(commit), source), commit)
    if source.path:
        return Fetched(import_folder(context, str(Path(source.path, source.subdir or "")), leave_out))
    return Fetched(_from_archive(context, source))


def remembered_commit(context: Context, source: Source) -> str | None:
    commit: str | None = context.home.recall("commits", origin_of(source))
    return commit


def resolve_commit(context: Context, source: Source) -> str:
    """Asks the remote what the ref names now. Later builds use that commit, until `lock` asks again."""
    if source.is_a_merge:
        return merge_on_trial(context, source)
    commit = Remote(context, source.location).commit_of(source.ref or source.track or "")
    context.home.remember("commits", origin_of(source), commit)
    return commit


def _from_archive(context: Context, source: Source) -> Tree:
    store = Store.of(context.home, f"archive/{source.sha256}")
    only = f"-{fingerprint(source.only)[:16]}" if source.only else ""
    whole_ref, inner_ref = f"whole{only}", f"unwrapped-{fingerprint(source.subdir)[:16]}{only}"
    if known := store.kept(inner_ref):
        return Tree(store, known)
    with store.opened(context.home):
        whole = Tree(
            store, store.kept(whole_ref) or import_archive(store, _download(context, source), source.only)
        )
        store.keep(whole_ref, whole.id)
        names = [name for name in whole.names() if name != "__MACOSX"]  # which Finder adds to a zip
        # Archives wrap their files in one folder, named for the version.
        inner = (whole.subtree(names[0]) if len(names) == 1 else None) or whole
        tree = (source.subdir and whole.subtree(source.subdir)) or _subdir(inner, source)
        store.keep(inner_ref, tree.id)
    return tree


def _subdir(tree: Tree, source: Source) -> Tree:
    inner = tree.subtree(source.subdir) if source.subdir else tree
    if inner is None:
        fix = f"Correct `subdir`. Its top folder holds: {', '.join(tree.names()[:20])}."
        raise InputError(f"{redact(source.location)} has no folder {source.subdir}.", fix)
    return inner


def _download(context: Context, source: Source) -> Path:
    from buildkit.network.pypi import download_release

    context.reporter.note(f"Getting {redact(source.location).rpartition('/')[2]}.")
    if source.pypi:
        return download_release(context, source.pypi, source.sha256 or "")
    return download(context, Download(reveal_in_url(source.location, context.secrets), source.sha256 or ""))
