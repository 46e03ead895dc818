"""Profile + Lock -> Plan. A data file has TensorFlow's and JAX's build interface, version by version."""

from collections.abc import Sequence

from buildkit.frameworks import common, pyproject, tree, upstream
from buildkit.frameworks.bazel import workspace_row
from buildkit.frameworks.configs import check_configs
from buildkit.frameworks.interface import interface_of
from buildkit.frameworks.tree import TreeReader
from buildkit.profile.lock import SourceFacts
from buildkit.profile.model import Profile
from buildkit.profile.plan import Plan


def known_facts(profile: Profile) -> SourceFacts | None:
    """Returns a well-known release's facts, so that it can be checked and probed before it is downloaded."""
    return interface_of(profile.framework).known_facts(profile.source) if profile.is_upstream else None


def read_facts(profile: Profile, files: TreeReader) -> SourceFacts:
    facts = tree.read_bazel_facts(files, profile)
    if profile.framework == "pyproject":
        return facts.model_copy(update={"build_requires": pyproject.build_requires(files)})
    return upstream.read_facts(profile, files, facts) if profile.is_upstream else facts


def make_plan(profile: Profile, facts: SourceFacts, bazel: str, pinned: Sequence[str]) -> Plan:
    """Returns the plan for Bazel version `bazel`. Pins and patch sets replace the `pinned` repositories."""
    rows = upstream.rows(profile, facts, bazel, pinned) if profile.is_upstream else [workspace_row(profile)]
    return common.plan_from(rows, profile, facts, bazel, pinned)


def check_tree(profile: Profile, plan: Plan, files: TreeReader) -> None:
    """Stops a build whose patched source lacks something that the plan names."""
    if profile.is_upstream:
        upstream.check_tree(profile, plan, files)
    else:
        check_configs(profile, plan, files)
