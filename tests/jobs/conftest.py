from functools import partial

import pytest

from tests.jobs.containers import Litter
from tests.support.engines import need_engine


@pytest.fixture
def litter():
    """Names for a test's own images and volumes, which are removed afterwards."""
    need_engine("docker")
    with Litter() as own:
        yield own


@pytest.fixture
def schedule(in_process):
    return partial(in_process, "schedule")
