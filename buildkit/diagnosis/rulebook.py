"""Reads the rules, the markers and the patterns of facts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml

from buildkit.errors import Remedy

# When one error fits several categories, the earlier one is the cause and the later one its effect:
# a full disk breaks a link, and a bad certificate ends a connection.
CATEGORIES = (
    "disk",
    "gpu-arch",
    "driver",
    "test",
    "memory",
    "remote-cache",
    "certificate",
    "checksum",
    "bazel-version",
    "patch",
    "network",
    "missing-download",
    "toolchain",
    "link",
    "compile",
    "analysis",
    "unknown",
    "none",
)

Strength = Literal["cause", "symptom"]
Phase = Literal["building", "running"]
Text = str | Sequence[str | dict[str, str]]


@dataclass(frozen=True)
class Rule:
    """One entry of `rules/CATEGORY.yaml`. Each needs an example in tests/diagnosis."""

    id: str
    category: str
    rank: int
    cause: Text
    """Like `fix`, one text or a list of sentences. `CONDITIONS: sentence` shows only if they hold.

    `{name}` is a named group or a fact of facts.yaml, and `{name|words}` has a fallback.
    A sentence that lacks a value is left out.
    """
    fix: Text
    match: Sequence[str] = ()
    """Regular expressions, searched in the lower-cased log. Starting with plain text is much quicker."""
    when: Phase | None = None
    given: str = ""
    """Conditions on the log's facts, such as `jax, not amd`."""
    broad: bool = False
    """Whether its lines have several causes. Its answer is then a guess, as a symptom's always is."""
    needs: str = ""
    """A pattern that must be somewhere in the attempt."""
    unless: str = ""
    """A pattern that must not be in the same error."""
    strength: Strength = "cause"
    """A symptom counts only when no cause is found."""
    explained_by: Sequence[str] = ()
    """Categories that replace this rule when they are found too."""
    in_warnings: bool = False
    """Whether it counts in a warning too, outside a build."""
    remedy: Remedy = "none"
    """What a retry changes. Without one there is no retry."""
    exit_codes: Sequence[int] = ()
    """Bazel's codes that mean the same, like `failure_codes`, for a log that says nothing better."""
    failure_codes: Sequence[str] = ()


@cache
def rules() -> tuple[Rule, ...]:
    """Returns every rule, the strongest first: by category, then in its file's order."""
    found: list[Rule] = []
    for category in CATEGORIES[:-1]:  # no rule gives "none"
        for name, entry in table(f"rules/{category}.yaml").items():
            found.append(Rule(f"{category}.{name}", category, rank=len(found), **entry))
    return tuple(found)


@cache
def markers() -> dict[str, re.Pattern[str]]:
    return {name: re.compile("|".join(patterns)) for name, patterns in table("markers.yaml").items()}


def marks(marker: str, text: str) -> bool:
    """Returns whether a line has the marker. Those stand near its start, and command lines can be huge."""
    return markers()[marker].search(text[:600]) is not None


@cache
def table(name: str) -> Any:
    content = (Path(__file__).parent / name).read_bytes()
    return yaml.load(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
