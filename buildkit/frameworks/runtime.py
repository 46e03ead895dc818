"""The libraries that a CUDA wheel loads at run time, at versions that know the profile's GPU."""

import re
from pathlib import Path

from buildkit.hardware.toolkits import major_minor, numbers, toolkits
from buildkit.profile.model import Cuda, Profile
from buildkit.util.resources import read_table

_CUDA_EXTRA = re.compile(r"(?:jax|tensorflow)[\w-]*\s*\[[^]]*cuda", re.IGNORECASE)


def cuda_libraries(cuda: Cuda, oldest_cudnn: str | None = None) -> dict[str, str]:
    """Returns each package's range of versions, or nothing for a major version of CUDA that has no row."""
    table = read_table(Path(__file__).with_suffix(".yaml"))
    major, minor = cuda.oldest_release
    row = table["majors"].get(str(major))
    if row is None:
        return {}
    floors = dict.fromkeys(table["follow_toolkit"], f"{major}.{minor}")
    for release, versions in table["own_versions"].items():
        if major_minor(release) <= (major, minor):
            floors |= versions
    named = {f"nvidia-{name}{row['suffix']}": floor for name, floor in floors.items()}
    cudnn = f"nvidia-cudnn-cu{major}"
    named[cudnn] = max(cuda.cudnn or row["cudnn"], oldest_cudnn or "0", key=numbers)
    named[f"nvidia-nccl-cu{major}"] = row["nccl"]
    # A library's major version is part of the file name that the wheel loads.
    caps = {name: str(major_minor(floor)[0] + 1) for name, floor in named.items()}
    caps[cudnn] = min(caps[cudnn], toolkits().cudnn_cap(cuda.version, cuda.archs) or caps[cudnn], key=numbers)
    return {name: f">={floor},<{caps[name]}" for name, floor in named.items()}


def caps_for_extras(profile: Profile) -> dict[str, str]:
    """Returns the cuDNN limit for a workspace whose smoke test installs a CUDA extra, like `jax[cuda12]`."""
    cuda, smoke = profile.cuda, profile.smoke
    if not (cuda and smoke and any(map(_CUDA_EXTRA.match, smoke.requirements + smoke.gpu_requirements))):
        return {}
    cap = toolkits().cudnn_cap(cuda.version, cuda.archs)
    return {f"nvidia-cudnn-cu{major_minor(cuda.version)[0]}": f"<{cap}"} if cap else {}
