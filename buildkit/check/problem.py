"""What the rules read, and what they find."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from buildkit.frameworks.interface import Interface, Span, interface_of
from buildkit.profile.lock import SourceFacts
from buildkit.profile.model import Profile
from buildkit.profile.patchset import PatchSet


@dataclass(frozen=True)
class Problem:
    severity: Literal["error", "warning", "ok"]
    """Only `doctor` reports what is `ok`."""
    message: str
    fix: str
    topic: str = ""

    def as_json(self) -> dict[str, str]:
        label = {"topic": self.topic, "status": self.severity} if self.topic else {"severity": self.severity}
        return label | {"message": self.message, "fix": self.fix}


def error(message: str, fix: str, verified: bool = True) -> Problem:
    """Returns an error, or a warning if not `verified`: an unverified fact never stops a build."""
    doubt = "buildkit has not confirmed this, so it lets the build go ahead."
    return Problem("error", message, fix) if verified else warning(f"{message} {doubt}", fix)


def warning(message: str, fix: str) -> Problem:
    return Problem("warning", message, fix)


@dataclass(frozen=True)
class Case:
    profile: Profile
    facts: SourceFacts
    patch_sets: Sequence[PatchSet]

    @property
    def is_upstream(self) -> bool:
        """Whether the framework is TensorFlow or JAX, whose builds share XLA's GPU rules."""
        return self.profile.is_upstream

    @property
    def title(self) -> str:
        return self.interface.name if self.interface else "This workspace"

    @property
    def version(self) -> str | None:
        """Upstream's version. A release candidate or a development tree counts as its release."""
        in_ref = self.interface and self.interface.version_in_ref(self.profile.source)
        release = re.match(r"\d+(\.\d+)*", self.facts.version or in_ref or "")
        return release[0] if release else None

    @property
    def interface(self) -> Interface | None:
        return interface_of(self.profile.framework) if self.is_upstream else None

    def span(self, topic: Literal["python", "free-threaded", "cuda", "clang", "rocm"]) -> Span | None:
        spans = self.interface.supports[topic] if self.interface else ()
        return next((span for span in spans if span.covers(self.version)), None)
