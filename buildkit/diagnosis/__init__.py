"""From a build's log to its cause and fix. The rules are the YAML files under `rules/`."""

from buildkit.diagnosis.judge import diagnose
from buildkit.diagnosis.rulebook import CATEGORIES
from buildkit.errors import Diagnosis, EvidenceLine, Remedy

Evidence = EvidenceLine  # its released name

__all__ = ["CATEGORIES", "Diagnosis", "Evidence", "Remedy", "diagnose"]
