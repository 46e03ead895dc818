"""Git remotes: shallow, cached fetches, with submodules."""

import os
import posixpath
import re
from collections.abc import Sequence

from buildkit.context import Context
from buildkit.errors import InputError
from buildkit.source.git_fetch import fetch_once
from buildkit.source.store import Store
from buildkit.source.tree import Tree
from buildkit.util.credentials import redact
from buildkit.util.files import fingerprint

_EVERY_REF = ("+refs/heads/*:refs/remotes/all/*", "+refs/tags/*:refs/tags/*")
_DEPTHS = (2000, 20_000, 60_000)
_COMMIT = re.compile("[0-9a-f]{40}")


class Remote:
    def __init__(self, context: Context, url: str, store: Store | None = None) -> None:
        self.context = context
        self.url = url
        # `store` lets a submodule, or a fork's upstream, share the objects of another remote.
        self.store = store or Store.of(context.home, url)

    def commit_of(self, ref: str) -> str:
        """Fetches what `ref` names now. A full commit that is cached needs no network."""
        with self.store.opened(self.context.home):
            return self._commit_of(ref)

    def tree_of(self, commit: str) -> Tree:
        with self.store.opened(self.context.home):
            return self._tree_of(commit)

    def commit_with_history(self, ref: str) -> str:
        """Fetches what `ref` names now, and its ancestors, which merging and bisecting need."""
        with self.store.opened(self.context.home):
            return self._commit_of(ref, with_history=True)

    def _commit_of(self, ref: str, with_history: bool = False) -> str:
        kinds = ("commits", "whole") if with_history else ("commits",)
        if _COMMIT.fullmatch(ref) and self.store.find(f"refs/{kinds[-1]}/{ref}"):
            return ref
        if not (commit := self._fetch_ref(ref, with_history)):
            fix = "Correct `ref`; `git ls-remote` on that remote lists its branches and tags."
            raise InputError(f"{redact(self.url)} has no commit, tag or branch `{ref}`.", fix)
        for kind in kinds:
            self.store.git("update-ref", f"refs/{kind}/{commit}", commit)
        return commit

    def _fetch_ref(self, ref: str, with_history: bool) -> str | None:
        fetched, shallow = f"refs/fetched/{fingerprint(self.url, ref)[:16]}", self.store.path / "shallow"
        wanted = [f"+{ref}:{fetched}"]
        # A fetch that breaks keeps nothing, so a long history comes in steps.
        for depth in _DEPTHS if with_history else ():
            if not (shallow.exists() and self._fetch(wanted, f"--deepen={depth}")):
                break
        deepen = ["--unshallow"] if shallow.exists() else []
        if self._fetch(wanted, *(deepen if with_history else ["--depth=1"])):
            return self.store.find(f"{fetched}^{{commit}}")
        # A short commit, or a server that gives no single commit or no shallow history.
        if re.fullmatch(f"[0-9a-f]{{{4 if with_history else 7},40}}", ref):
            self.context.reporter.note(
                f"Fetching all of {redact(self.url)} to find {ref}. That can take long."
            )
            return self.store.find(f"{ref}^{{commit}}") if self._fetch(_EVERY_REF, *deepen) else None
        return self.store.find(f"{fetched}^{{commit}}") if not with_history and self._fetch(wanted) else None

    def _fetch(self, refs: Sequence[str], *options: str) -> bool:
        """Runs `git fetch` with retries. False means that the remote has no such ref."""
        if not _is_local(self.context.settings.mirrored(self.url)):
            self.context.need_network(redact(self.url))
        return self.context.retry(lambda: fetch_once(self.context, self.store, self.url, refs, options))

    def _tree_of(self, commit: str) -> Tree:
        tree = Tree(self.store, self.store.id_from("rev-parse", f"{self._commit_of(commit)}^{{tree}}"))
        return self.with_submodules(tree)

    def with_submodules(self, tree: Tree) -> Tree:
        submodules = tree.submodules()
        if not submodules:
            return tree
        urls = self._submodule_urls(tree)
        with self.store.index_of(tree.id) as index:
            for submodule in submodules:
                if url := urls.get(submodule.path):
                    inner = Remote(self.context, url, self.store)._tree_of(submodule.id)
                    removal = os.fsencode(f"0 {submodule.id}\t{submodule.path}\0")
                    self.store.git("update-index", "-z", "--index-info", stdin=removal, env=index)
                    self.store.git("read-tree", "-i", f"--prefix={submodule.path}/", inner.id, env=index)
            return Tree(self.store, self.store.id_from("write-tree", env=index))

    def _submodule_urls(self, tree: Tree) -> dict[str, str]:
        listed = self.store.git("config", "-z", "--list", "--blob", f"{tree.id}:.gitmodules")
        values = dict(item.partition("\n")[::2] for item in os.fsdecode(listed).split("\0"))
        urls = {}
        for key, path in values.items():
            if key.endswith(".path") and (url := values.get(key.removesuffix("path") + "url")):
                urls[path] = self._beside(url) if url.startswith(("./", "../")) else url
                # A tree from elsewhere must not pull this machine's own repositories into a build.
                if _is_local(urls[path]) and not _is_local(self.url):
                    raise InputError(
                        f"The submodule {path} names a local folder, {url}.", "Use a folder source."
                    )
        return urls

    def _beside(self, relative: str) -> str:
        host = re.match(r"\w+://[^/]*|[^/]*:|", self.url)
        assert host
        return host[0] + posixpath.normpath(f"{self.url[host.end() :]}/{relative}")


def _is_local(url: str) -> bool:
    return url.startswith(("/", "file:"))
