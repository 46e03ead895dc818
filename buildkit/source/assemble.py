"""The trees that Bazel will see: the source and the pins, each with its patches."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import filterfalse
from pathlib import Path

from pydantic import TypeAdapter

from buildkit import __version__
from buildkit.context import Context
from buildkit.errors import BuildError
from buildkit.profile.model import Pin
from buildkit.profile.patchset import MAX_FUZZ, Blob
from buildkit.profile.recipe import Recipe
from buildkit.profile.secrets import secret_files
from buildkit.source.declarations import Declaration, find_declarations
from buildkit.source.fetch import Fetched, fetch_source, origin_of
from buildkit.source.omissions import omissions
from buildkit.source.patching import PatchFile, PatchResult, apply_set
from buildkit.source.starlark import STARLARK_FILES
from buildkit.source.store import Store
from buildkit.source.tree import Tree
from buildkit.util.fallback import first_that_works

_MAIN = "@"  # as Bazel names it
_BOUNDARY_FILES = ("WORKSPACE", "WORKSPACE.bazel")


@dataclass(frozen=True)
class Inputs:
    """The source and the profile's pins as they were fetched, before any patch."""

    main: Fetched
    pins: Mapping[str, Fetched]


@dataclass(frozen=True)
class Sources:
    inputs: Inputs
    main: Tree
    pins: Mapping[str, Tree]
    """Also holds the repositories that are pinned only so that a patch set can change them."""
    patches: tuple[PatchResult, ...]
    warnings: tuple[str, ...] = ()

    @property
    def by_folder(self) -> dict[str, Tree]:
        return {"src": self.main} | {f"pins/{name}": tree for name, tree in self.pins.items()}


def fetch_inputs(context: Context, recipe: Recipe, leave_out: Sequence[Path] = ()) -> Inputs:
    profile, lock, leave_out = recipe.profile, recipe.lock, [*leave_out, *secret_files(recipe.profile)]
    main = fetch_source(context, profile.source, lock.source.commit, leave_out)
    pins, by_place = {}, dict[object, Fetched]()
    for name, pin in profile.pins.items():
        place = (pin.path, pin.subdir) if pin.path else name  # a folder that several pins name is read once
        if place not in by_place:
            by_place[place] = fetch_source(context, pin, lock.commits.get(origin_of(pin)), leave_out)
        pins[name] = by_place[place]
    return Inputs(main, pins)


def assemble(context: Context, recipe: Recipe, inputs: Inputs, as_format_1: bool = False) -> Sources:
    """Returns the patched trees. `as_format_1` reads patches as they were for a manifest of that format."""
    return _Assembler(context, recipe, inputs, as_format_1).assemble()


@dataclass
class _Assembler:
    """Each part is remembered by what it depends on, so that an edit to the source redoes no pin."""

    context: Context
    recipe: Recipe
    inputs: Inputs
    as_format_1: bool
    warnings: list[str] = field(default_factory=list)
    results: list[PatchResult] = field(default_factory=list)

    def assemble(self) -> Sources:
        recipe = self.recipe
        of_pins = [
            {name: _key_of(pin.tree) for name, pin in self.inputs.pins.items()},
            recipe.model_dump(mode="json", include={"build_files": True, "profile": {"pins"}}),
        ]
        key = [_key_of(self.inputs.main.tree), of_pins, recipe.lock.source.bzlmod]
        trees = self._remembered(key, lambda: self._main_and_pins(of_pins))
        return Sources(self.inputs, trees.pop(_MAIN), trees, tuple(self.results), tuple(self.warnings))

    def _main_and_pins(self, of_pins: object) -> dict[str, Tree]:
        main, names = self._patched(self.inputs.main.tree, None), self.recipe.plan.pinned
        self.warnings += omissions(main, "the source")
        declared = self._declarations(main)
        paths = [
            path for one in declared.values() for path in (*one.patches, *one.files.values(), "external")
        ]
        key = [of_pins, {name: asdict(one) for name, one in declared.items()}, main.listing(paths).hex()]
        pins = self._remembered(
            key, lambda: {name: self._pin(name, main, declared.get(name)) for name in names}
        )
        return {_MAIN: main} | pins

    def _declarations(self, main: Tree) -> dict[str, Declaration]:
        names, bzlmod, home = self.recipe.plan.pinned, self.recipe.lock.source.bzlmod, self.context.home
        if not names:
            return {}
        key, adapter = [__version__, names, bzlmod, main.store.path.name], TypeAdapter(dict[str, Declaration])
        memo = home.recall("declarations", key)
        if memo and not main.differs_from(memo["tree"], STARLARK_FILES):
            return adapter.validate_python(memo["declared"])
        declared = find_declarations(main, names, bzlmod)
        home.remember(
            "declarations", key, {"tree": main.id, "declared": adapter.dump_python(declared, mode="json")}
        )
        return declared

    def _remembered(self, key: object, make: Callable[[], dict[str, Tree]]) -> dict[str, Tree]:
        """Returns `make`'s trees, from a memo if possible, and then repeats what it added to the results."""
        home, first, first_warning = self.context.home, len(self.results), len(self.warnings)
        key = [
            __version__,
            key,
            self.as_format_1,
            self.recipe.model_dump(mode="json", include={"patch_sets"}),
        ]
        if memo := home.recall("sources", key):
            trees = {
                name: Tree(Store(home.sources / store), id) for name, (store, id) in memo["trees"].items()
            }
            if all(map(_is_kept, trees.values())):
                self.results += [PatchResult(**patch) for patch in memo["patches"]]
                self.warnings += memo["warnings"]
                return trees
        trees = make()
        for tree in filterfalse(_is_kept, trees.values()):
            with tree.store.opened(home):
                tree.store.keep(f"trees/{tree.id}", tree.id)
        made = {name: _key_of(tree) for name, tree in trees.items()}
        patches, warnings = list(map(asdict, self.results[first:])), self.warnings[first_warning:]
        home.remember("sources", key, {"trees": made, "patches": patches, "warnings": warnings})
        return trees

    def _patched(self, tree: Tree, repository: str | None) -> Tree:
        for patch_set in self.recipe.patch_sets:
            if patch_set.repository == repository:
                tree, results = apply_set(tree, patch_set, self.as_format_1)
                self.results += results
        return tree

    def _pin(self, name: str, main: Tree, declared: Declaration | None) -> Tree:
        if pin := self.recipe.profile.pins.get(name):
            tree = self.inputs.pins[name].tree
            self.warnings += omissions(tree, f"the pin {name}")
        else:
            pin, tree = self._as_upstream_pins_it(name, declared)
        if declared:
            _refuse_to_lose_anything(name, pin, declared)
        if declared and pin.upstream_patches:
            tree = self._with_upstream_patches(name, tree, main, declared)
        files = self._upstream_files(name, main, declared) if declared and pin.upstream_files else {}
        if name in self.recipe.build_files:
            files["BUILD.bazel"] = self.recipe.build_files[name]
        if not set(_BOUNDARY_FILES) & set(tree.names()):
            files.setdefault("WORKSPACE", Blob(text=""))
        return self._patched(tree.with_files(files), name)

    def _as_upstream_pins_it(self, name: str, declared: Declaration | None) -> tuple[Pin, Tree]:
        if not (declared and declared.urls and declared.sha256):
            raise BuildError(
                f"A patch set changes the repository `{name}`, but the source declares no such archive.",
                f"Correct the set's `repository`, or say where it comes from with `pins.{name}`.",
                "patch",
            )
        pins = [
            Pin(url=url, sha256=declared.sha256, subdir=declared.strip_prefix or None)
            for url in declared.urls
        ]
        return first_that_works(
            pins,
            lambda pin: (pin, fetch_source(self.context, pin).tree),
            lambda error: self.context.reporter.warn(f"{error.message} Trying the next URL."),
        )

    def _with_upstream_patches(self, name: str, tree: Tree, main: Tree, declared: Declaration) -> Tree:
        fix = f"Pin a commit that it suits, or set `pins.{name}.upstream_patches: false` to do without."
        for path in declared.patches:
            patch = self._declared_file(name, main, declared, path, "upstream_patches")
            if patch.strip():
                tree, absorbed = PatchFile(path, patch, fix, declared.patch_strip, MAX_FUZZ).apply(tree)
                self.results.append(PatchResult(path, name, absorbed))
        return tree

    def _upstream_files(self, name: str, main: Tree, declared: Declaration) -> dict[str, Blob]:
        files = {
            path: Blob.of(self._declared_file(name, main, declared, source, "upstream_files"))
            for path, source in declared.files.items()
            if path != "BUILD.bazel" or name not in self.recipe.build_files
        }
        if declared.build_file_content:
            files["BUILD.bazel"] = Blob(text=declared.build_file_content)
        return files

    def _declared_file(self, name: str, main: Tree, declared: Declaration, path: str, switch: str) -> bytes:
        # In a WORKSPACE file, Bazel looks for a bare name in the package `external`.
        for place in (path, f"external/{path}"):
            if (content := main.read_bytes(place)) is not None:
                return content
        message = f"{declared.file} gives `{name}` the file {path}, which is not in the source."
        raise BuildError(message, f"Set `pins.{name}.{switch}: false` to do without.", "patch")


def _is_kept(tree: Tree) -> bool:
    return bool(tree.store.kept(f"trees/{tree.id}"))


def _key_of(tree: Tree) -> tuple[str, str]:
    return tree.store.path.name, tree.id


def _refuse_to_lose_anything(name: str, pin: Pin, declared: Declaration) -> None:
    for switch, attribute in declared.needs_bazel.items():
        if getattr(pin, switch):
            raise BuildError(
                f"{declared.file} gives `{name}` a `{attribute}` that only Bazel can work out, "
                "and replacing the repository would lose it.",
                f"Set `pins.{name}.{switch}: false`, and supply what it needs with a patch set.",
                "patch",
            )
