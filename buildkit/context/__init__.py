"""What every step of one command shares: the home, the settings, the reporter and the retry policy."""

import time
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Protocol, TypeVar

from buildkit.context.home import Home
from buildkit.context.invocation import Invocation
from buildkit.context.report import Reporter
from buildkit.context.settings import Settings, load_settings
from buildkit.context.time_limit import TimeLimit
from buildkit.errors import MachineError, RetryableError

DEFAULT_ATTEMPTS = 10
_LONGEST_WAIT_IN_FIRST_WAITS = 30

T = TypeVar("T")


class CacheDir(Protocol):
    """What downloading needs of --cache-dir. `buildkit.output.cache_folder` implements it."""

    path: Path

    def take_download(self, sha256: str, destination: Path) -> bool:
        """Copies out the file with this hash, and returns whether the folder has it."""

    def keep_download(self, sha256: str, file: Path) -> None: ...


@dataclass
class Context:
    """Nothing outside assigns to a context. To change one, pass on a copy."""

    home: Home = field(default_factory=Home.default)
    settings: Settings = field(default_factory=load_settings)
    reporter: Reporter = field(default_factory=Reporter)
    offline: bool = False
    attempts: int = DEFAULT_ATTEMPTS
    _: KW_ONLY
    engine: str | None = None
    jobs: int | None = None
    cache_dir: CacheDir | None = None
    time_limit: TimeLimit = field(default_factory=TimeLimit)
    invocation: Invocation | None = None
    """How the user named the profile and changed it, for the commands that a fix suggests."""
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The profile's, by name. `with_secrets` gives them."""
    warned: set[str] = field(default_factory=set)
    retried: list[str] = field(default_factory=list)
    """The reason for each retry so far."""

    @property
    def retries(self) -> int:
        return len(self.retried)

    def with_secrets(self, secrets: Mapping[str, str]) -> "Context":
        """Returns a context that can use these secrets too. From now on the reporter hides their values."""
        self.reporter.hide(secrets.values())
        return replace(self, secrets={**self.secrets, **secrets})

    def as_typed(self, fix: str) -> str:
        """Returns a fix whose commands mean the build that the user asked for."""
        return self.invocation.complete(fix) if self.invocation else fix

    def warn_of_retry(self, warning: str) -> None:
        self.retried.append(warning)
        self.reporter.warn(warning)

    def warn_once(self, warning: str) -> None:
        """Warns, unless this command has already: a matrix or a bisection meets one cause many times."""
        if warning not in self.warned:
            self.warned.add(warning)
            self.reporter.warn(warning)

    def need_network(self, what: str) -> None:
        if self.offline:
            message = f"{what} is not in buildkit's cache, and --offline forbids a download."
            raise MachineError(message, "Build once without --offline.", "network")

    def retry(self, action: Callable[[], T], sleep: Callable[[float], None] = time.sleep) -> T:
        """Calls `action` until it stops raising RetryableError, or the attempts are spent."""
        first_wait = backoff = self.settings.retry_wait
        attempt = 1
        while True:
            try:
                return action()
            except RetryableError as error:
                if attempt >= self.attempts:
                    raise error.final from None
                reason, wait = str(error).rstrip("."), max(backoff if error.wait else 0, error.after)
            attempt += 1
            when = f"in {wait:.0f} s" if wait >= 1 else "now"
            self.warn_of_retry(f"{reason}. Attempt {attempt} of {self.attempts} starts {when}.")
            sleep(wait)
            backoff = min(2 * backoff, first_wait * _LONGEST_WAIT_IN_FIRST_WAITS)
