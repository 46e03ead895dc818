"""Chooses a platform tag that is true."""

from collections.abc import Sequence
from pathlib import Path

from buildkit.errors import InputError
from buildkit.profile.plan import OWN_TAG_IF_TRUE
from buildkit.wheel.contents import read_contents
from buildkit.wheel.portability import VENDOR_LIBRARIES, assess, newest_tag


def tag_for(wheel: Path, wanted: str | None, external: Sequence[str] = ()) -> str | None:
    """Returns the tag that the plan's `wheel_platform` means for this wheel, or None to keep its own."""
    is_pure = wheel.name.endswith("-any.whl")
    if not wanted or (wanted not in ("auto", OWN_TAG_IF_TRUE) and not is_pure):
        return wanted
    try:
        libraries = read_contents(wheel).libraries
    except InputError:
        return None  # the next steps read it too, and say what is wrong
    if is_pure and not libraries:
        return None
    facts = assess(wheel.name, libraries)
    if wanted != OWN_TAG_IF_TRUE:  # if no tag is true, the audit refuses the newest
        return (facts.oldest_tag or newest_tag()) if wanted == "auto" else wanted
    if facts.forbidden_libraries([*external, *VENDOR_LIBRARIES]) or not facts.oldest_tag:
        return "linux_x86_64" if is_pure or facts.promised else None
    return facts.oldest_tag if is_pure or facts.broken_promises else None
