"""A bare git repository for each source, run with none of the user's configuration."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from buildkit.context.home import Home
from buildkit.errors import MachineError, says_disk_is_full
from buildkit.util.credentials import redact
from buildkit.util.files import fingerprint, replacing, write_text

_CONFIG = """\
[core]
repositoryformatversion = 0
bare = true
compression = 1
fileMode = true
protectNTFS = false
[gc]
auto = 0
[maintenance]
auto = false
[user]
name = buildkit
email = buildkit@localhost
"""
# These outrank a tree's own .gitattributes, so that files arrive byte for byte.
_ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding\n"


def git_environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return inherited | {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_LITERAL_PATHSPECS": "1",
        "HOME": os.devnull,
        "LC_ALL": "C",
        "XDG_CONFIG_HOME": os.devnull,
    }


def git_command(*arguments: str) -> list[str]:
    if not shutil.which("git"):
        raise MachineError("git is not installed.", "Install git, for example with `apt install git`.")
    return ["git", *arguments]


def run_git(*arguments: str, stdin: bytes = b"", **options: Any) -> "subprocess.CompletedProcess[bytes]":
    return subprocess.run(git_command(*arguments), input=stdin, capture_output=True, **options)


@dataclass(frozen=True)
class Store:
    path: Path

    @classmethod
    def of(cls, home: Home, location: str) -> "Store":
        location = redact(location)
        label = re.sub(r"\W+", "-", location.rstrip("/").rpartition("/")[2], flags=re.ASCII)[:30]
        return cls(home.sources / f"{label}-{fingerprint(location)[:12]}.git")

    @contextmanager
    def opened(self, home: Home) -> Iterator[None]:
        """Makes the store if need be, and keeps other builds from fetching into it meanwhile."""
        with home.lock(f"source-{self.path.stem}"):
            if not self.path.is_dir():
                self._create()
            for left_by_a_killed_git in (*self.path.glob("*.lock"), *self.path.glob("refs/**/*.lock")):
                left_by_a_killed_git.unlink()
            os.utime(self.path)  # `gc` and the search for damage go by this time
            yield

    def _create(self) -> None:
        with replacing(self.path) as scratch:
            for folder in ("objects", "refs", "info"):
                (scratch / folder).mkdir(parents=True)
            (scratch / "HEAD").write_text("ref: refs/heads/main\n")
            (scratch / "config").write_text(_CONFIG)
            (scratch / "info/attributes").write_text(_ATTRIBUTES)

    def attempt(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> "subprocess.CompletedProcess[bytes]":
        environment = git_environment() | {"GIT_DIR": str(self.path)} | dict(env or {})
        return run_git(*arguments, stdin=stdin, env=environment, cwd=cwd or self.path)

    def git(self, *arguments: str, **options: Any) -> bytes:
        """Returns the output of `attempt`, or raises."""
        result = self.attempt(*arguments, **options)
        if result.returncode:
            raise self.failure(result.stderr)
        return result.stdout

    def id_from(self, *arguments: str, **options: Any) -> str:
        return self.git(*arguments, **options).decode().strip()

    @contextmanager
    def reading(self, *arguments: str, stdin: bytes) -> Iterator[IO[bytes]]:
        """Yields the output of a git command that is too large for memory. Read it to its end."""
        with tempfile.TemporaryFile(dir=self.path) as given:
            given.write(stdin)
            given.seek(0)
            with self._streaming(arguments, stdin=given, stdout=subprocess.PIPE) as git:
                yield cast(IO[bytes], git.stdout)

    @contextmanager
    def writing(self, *arguments: str, output: IO[bytes] | int = subprocess.DEVNULL) -> Iterator[IO[bytes]]:
        """Yields the input of a git command."""
        running = self._streaming(arguments, stdin=subprocess.PIPE, stdout=output)
        with running as git, suppress(BrokenPipeError), cast(IO[bytes], git.stdin) as pipe:
            yield pipe

    @contextmanager
    def _streaming(self, arguments: Sequence[str], **pipes: Any) -> Iterator["subprocess.Popen[bytes]"]:
        env = git_environment() | {"GIT_DIR": str(self.path)}
        with tempfile.TemporaryFile() as errors:
            with subprocess.Popen(git_command(*arguments), env=env, stderr=errors, **pipes) as git:
                yield git
            if git.returncode:
                errors.seek(0)
                raise self.failure(errors.read())

    def find(self, name: str) -> str | None:
        """Returns the id of an object, such as `COMMIT^{tree}`, if the store has it."""
        if not self.path.is_dir():
            return None
        return self.attempt("rev-parse", "--quiet", "--verify", name).stdout.decode().strip() or None

    def keep(self, name: str, target: str) -> None:
        """Points the ref `name` at `target`. Call it while the store is opened."""
        self.git("update-ref", f"refs/buildkit/{name}", target)

    def kept(self, name: str) -> str | None:
        """Returns what `keep` was given, without starting git, since a profile may have dozens of pins."""
        try:
            ref = (self.path / "refs/buildkit" / name).read_text(encoding="ascii", errors="replace").strip()
        except OSError:
            return None
        os.utime(self.path)  # it is in use, as if it had been opened
        return ref if re.fullmatch("[0-9a-f]{40}", ref) else None

    @contextmanager
    def index_of(self, tree: str) -> Iterator[dict[str, str]]:
        """Yields the environment in which git edits a scratch index that starts as `tree`."""
        with tempfile.TemporaryDirectory(dir=self.path) as folder:
            env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
            self.git("read-tree", tree, env=env)
            yield env

    @contextmanager
    def borrower(self) -> Iterator["Store"]:
        """Yields a scratch repository that reads this one's objects, with its own refs and not shallow."""
        with tempfile.TemporaryDirectory(dir=self.path) as folder:
            scratch = Store(Path(folder, "scratch.git"))
            scratch._create()
            write_text(scratch.path / "objects/info/alternates", "../../../objects\n")
            yield scratch

    def failure(self, errors: bytes) -> MachineError:
        said = redact(errors.decode(errors="replace").strip()[-600:])
        if says_disk_is_full(said):
            return MachineError(
                f"The disk is full: {self.path}", "Free some space with `buildkit gc`.", "disk"
            )
        return MachineError(f"git failed: {said}", f"If buildkit's copy is damaged, delete {self.path}.")
