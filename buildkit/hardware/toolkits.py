"""The releases of CUDA, clang and cuDNN. toolkits.yaml has the rows and explains the fields."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet

from buildkit.hardware.archs import split_cuda_arch
from buildkit.util.resources import read_table


@dataclass(frozen=True)
class CudaRelease:
    version: str
    labels: Sequence[str]
    driver: int
    host_clang: int | None
    verified: bool


@dataclass(frozen=True)
class CudnnGap:
    cudnn: str
    use: str
    sm: str = ""
    cuda: str = ""
    verified: bool = True

    def archs_in(self, cuda: str, archs: Sequence[str]) -> list[str]:
        """Returns those of `archs` that these cuDNN versions cannot serve with that CUDA."""
        if cuda not in SpecifierSet(self.cuda):
            return []
        return [arch for arch in archs if str(split_cuda_arch(arch)[0]) in SpecifierSet(self.sm)]


@dataclass(frozen=True)
class Toolkits:
    cuda: Sequence[CudaRelease]
    never_released: Sequence[str]
    driver_floor: Mapping[int, int]
    suffixes: Mapping[str, str]
    clang: Mapping[int, str]
    upstream_clang: int
    cudnn_labels: Sequence[str]
    cudnn_gaps: Sequence[CudnnGap]
    generic_targets: Mapping[str, Sequence[str]]

    def cuda_release(self, version: str) -> CudaRelease | None:
        return next((row for row in self.cuda if major_minor(row.version) == major_minor(version)), None)

    def cudnn_cap(self, cuda: str, archs: Sequence[str]) -> str | None:
        """Returns the first cuDNN that has dropped this CUDA or one of these architectures for good."""
        gaps = (gap.cudnn for gap in self.cudnn_gaps if gap.archs_in(cuda, archs))
        caps = [versions[2:] for versions in gaps if versions.startswith(">=") and "," not in versions]
        return min(caps, key=numbers, default=None)

    def is_measured(self, cuda: str) -> bool:
        """Returns whether the table of chips is known to be complete for this CUDA."""
        return any(row.verified and major_minor(cuda) <= major_minor(row.version) for row in self.cuda)


def numbers(version: str) -> tuple[int, ...]:
    """Returns the numbers of a release, without what follows them in 2.20.0rc1 or 0.6.2+sm120."""
    return tuple(map(int, re.findall("[0-9]+", re.split("[^0-9.]", version)[0])))


def major_minor(version: str) -> tuple[int, ...]:
    return (*numbers(version), 0)[:2]


def _is_verified(row: Mapping[str, object]) -> bool:
    return row.get("verified") != "false"


@cache
def toolkits() -> Toolkits:
    table = read_table(Path(__file__).with_suffix(".yaml"))
    return Toolkits(
        cuda=[_cuda_release(version, row) for version, row in table["cuda"].items()],
        never_released=table["never_released"],
        driver_floor={int(major): int(driver) for major, driver in table["driver_floor"].items()},
        suffixes=table["suffixes"],
        clang={int(major): cuda for major, cuda in table["clang"].items()},
        upstream_clang=int(table["upstream_clang"]),
        cudnn_labels=table["cudnn"]["labels"],
        cudnn_gaps=[CudnnGap(**row | {"verified": _is_verified(row)}) for row in table["cudnn"]["gaps"]],
        generic_targets=table["generic_targets"],
    )


def _cuda_release(version: str, row: dict[str, Any]) -> CudaRelease:
    host_clang = int(row["host_clang"]) if "host_clang" in row else None
    return CudaRelease(version, row["labels"], int(row["driver"]), host_clang, _is_verified(row))
