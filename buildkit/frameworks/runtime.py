"""The libraries that a CUDA wheel loads at run time, at versions that know the profile's GPU."""

from pathlib import Path

from buildkit.hardware.toolkits import major_minor
from buildkit.profile.model import Cuda
from buildkit.tables import read_table


def cuda_libraries(cuda: Cuda) -> dict[str, str]:
    """Each package's range of versions. Empty for a major version of CUDA that has no row."""
    table = read_table(Path(__file__).with_suffix(".yaml"))
    major, minor = major_minor(cuda.version)
    row = table["majors"].get(str(major))
    if row is None:
        return {}
    floors = dict.fromkeys(table["follow_toolkit"], f"{major}.{minor}")
    for release, versions in table["own_versions"].items():
        if major_minor(release) <= (major, minor):
            floors |= versions
    named = {f"nvidia-{name}{row['suffix']}": floor for name, floor in floors.items()}
    named[f"nvidia-cudnn-cu{major}"] = cuda.cudnn or row["cudnn"]
    named[f"nvidia-nccl-cu{major}"] = row["nccl"]
    # A library's major version is part of the file name that the wheel loads.
    return {name: f">={floor},<{major_minor(floor)[0] + 1}" for name, floor in named.items()}
