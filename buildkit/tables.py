"""Reads the YAML tables that come with buildkit."""

from functools import cache
from pathlib import Path
from typing import Any


@cache
def read_table(path: Path) -> Any:
    """Every scalar stays text, so that 9.10 is not 9.1. Callers share the result, and must not change it."""
    import yaml

    return yaml.load(path.read_bytes(), Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
