"""Every error that buildkit reports, with its exit code."""

import errno
import re
import signal
from dataclasses import asdict, dataclass
from typing import Literal

Remedy = Literal["none", "wait", "fewer-jobs", "larger-heap"]
GUESS = "This is a guess: only the quoted lines are certain."
"""Ends the fix of a diagnosis that is not certain."""


@dataclass(frozen=True)
class EvidenceLine:
    line: int
    text: str


@dataclass(frozen=True)
class Diagnosis:
    """`rule` is the id of the rule that decided, and `remedy` is what a retry should change."""

    category: str
    cause: str
    fix: str
    retry: bool = False
    evidence: tuple[EvidenceLine, ...] = ()
    rule: str = ""
    remedy: Remedy = "none"
    certain: bool = True

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"evidence": list(map(asdict, self.evidence))}


class BuildkitError(Exception):
    """A failure that the user can act on: `message` names the cause and `fix` the remedy."""

    exit_code = 1
    category = ""
    """One of `explain`'s, if something was tried."""
    retryable = False
    """Whether the same command may succeed later, with nothing changed."""

    def __init__(self, message: str, fix: str, category: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix
        self.category = category or self.category

    @property
    def diagnosis(self) -> Diagnosis | None:
        """The failure as `explain` would give it. None for bad input, since nothing was built."""
        return Diagnosis(self.category, self.message, self.fix, self.retryable) if self.category else None


class BuildError(BuildkitError):
    """The build, its tests or its audit failed."""

    category = "unknown"


class InputError(BuildkitError):
    """Bad usage, profile or input file. Nothing was built."""

    exit_code = 2


class NewerFormatError(InputError):
    """A later buildkit wrote the file."""


class MachineError(BuildkitError):
    """This machine cannot do it now: no engine, no disk, or the network stayed down."""

    exit_code = 3
    category = "unknown"


class StepError(BuildkitError):
    """A program that buildkit ran failed, and its output has been diagnosed."""

    def __init__(self, diagnosis: Diagnosis, machine_fault: bool = False) -> None:
        super().__init__(diagnosis.cause, diagnosis.fix)
        self._diagnosis = diagnosis
        if machine_fault:
            self.exit_code = MachineError.exit_code

    @property
    def diagnosis(self) -> Diagnosis:
        return self._diagnosis


class StalePlanError(InputError):
    """The source is not what the plan was made for."""


class PatchError(BuildError):
    def __init__(self, patch: str, message: str, fix: str) -> None:
        super().__init__(message, fix, "patch")
        self.patch = patch


class MergeError(BuildError):
    category = "patch"


class UnsolvableError(InputError):
    """No set of packages satisfies the specs."""


class RetryableError(Exception):
    """A failure that another attempt may not meet. `final` is what to raise when none is left."""

    def __init__(self, reason: str, final: BuildkitError, *, wait: bool = True, after: float = 0) -> None:
        super().__init__(reason)
        self.final = final
        final.retryable = True
        self.wait = wait
        self.after = after
        """The seconds for which a server has asked to be left alone."""


class Terminated(KeyboardInterrupt):
    """SIGTERM or a closed terminal, raised like Ctrl-C so that the same clean-up runs."""

    def __init__(self, number: int = signal.SIGTERM) -> None:
        super().__init__()
        self.number = number


class TimeLimitReached(KeyboardInterrupt):
    """--time-limit is near, raised like Ctrl-C. A step may take `grace` seconds to stop."""

    def __init__(self, grace: float) -> None:
        super().__init__()
        self.grace = grace


class PausedError(BuildkitError):
    """The build stopped at its time limit, and nothing has failed."""

    exit_code = 75


def interrupted(interrupt: KeyboardInterrupt) -> BuildkitError:
    if isinstance(interrupt, TimeLimitReached):
        return PausedError("Paused at the time limit.", "Run the same command again to go on.")
    error = BuildkitError("Interrupted.", "Run the same command again to resume.")
    error.exit_code = 128 + (interrupt.number if isinstance(interrupt, Terminated) else signal.SIGINT)
    return error


def as_buildkit_error(error: BuildkitError | OSError) -> BuildkitError:
    if isinstance(error, BuildkitError):
        return error
    if interrupt := next((it for it in _causes(error) if isinstance(it, KeyboardInterrupt)), None):
        return interrupted(interrupt)  # cleaning up after it failed, as threads were still writing
    where = f": {error.filename}" if error.filename else ""
    if error.errno == errno.EMFILE:
        return MachineError("Too many files are open.", "Raise the limit with `ulimit -n 4096`.")
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        fix = "Free some space (`buildkit gc` shows what takes it), or set BUILDKIT_HOME to a larger disk."
        return MachineError(f"The disk is full{where}", fix, "disk")
    fix = "Check that path and its permissions, or choose another."
    return MachineError(f"{error.strerror or error}{where}", fix)


def _causes(error: BaseException) -> list[BaseException]:
    return [error.__context__, *_causes(error.__context__)] if error.__context__ else []


def says_disk_is_full(output: str | bytes) -> bool:
    return bool(re.search("no space left|out of diskspace|quota exceeded", str(output), re.IGNORECASE))
