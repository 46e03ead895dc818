"""`init --example`: a copy of a shipped example, with a profile that builds the copy."""

import os
from pathlib import Path
from typing import Any

import yaml

from buildkit.errors import InputError
from buildkit.output.folder import Content
from buildkit.profile.load import load_profile
from buildkit.profile.model import PROFILE_FORMAT
from buildkit.util.resources import shipped


def example_files(
    name: str, folder: Path, path: Path, python: str | None, gpu: str | None
) -> dict[Path, Content]:
    """Returns the files of the example's copy in `folder`, and last their profile, at `path`."""
    files = {file.stem: str(file) for file in sorted(shipped("profiles").glob("*.yaml"))}
    examples = [stem for stem, file in files.items() if load_profile(file).profile.source.path]
    if name not in examples:
        raise InputError(f"There is no example {name!r:.80}.", f"Choose one of {', '.join(examples)}.")
    profile = load_profile(files[name], (), python, gpu).profile
    top = Path(profile.source.location).resolve()
    copies: dict[Path, Content] = {
        folder / file.relative_to(top): file
        for file in top.rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }

    def moved(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: moved(inner) for key, inner in value.items()}
        if isinstance(value, str) and value.startswith("/") and (file := Path(value).resolve()).exists():
            copy = folder / (file.relative_to(top) if file.is_relative_to(top) else file.name)
            copies.update({copy: file} if file.is_file() else {})
            return os.path.relpath(copy, path.parent.resolve())
        return value

    keys = moved(profile.model_dump(mode="json", exclude_defaults=True, exclude={"evidence"}))
    return copies | {path: yaml.safe_dump({"format": PROFILE_FORMAT} | keys, sort_keys=False)}
