"""The GPUs in this machine."""

import re
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from buildkit.errors import InputError
from buildkit.hardware.archs import Vendor, match_arch
from buildkit.hardware.chips import Gpu, chips, gpu_of
from buildkit.hardware.names import gpu_named, split_gpus

_NVIDIA_SMI_SECONDS = 20
_AMD_PCI_VENDOR = 0x1002


@dataclass(frozen=True)
class DetectedGpu:
    gpu: Gpu
    driver: str | None
    memory_bytes: int | None


def detect_gpus(root: Path = Path("/")) -> list[DetectedGpu]:
    """Returns this machine's GPUs, but none whose driver does not answer."""
    return [*_nvidia_gpus(root), *_amd_gpus(root)]


def _nvidia_gpus(root: Path) -> list[DetectedGpu]:
    program = shutil.which("nvidia-smi") or shutil.which("nvidia-smi", path=root / "usr/lib/wsl/lib")
    if program is None:
        return []
    # Drivers before 510 refuse the compute_cap field; the card's name then has to do.
    fields = "name,driver_version,memory.total"
    rows = _ask(program, f"{fields},compute_cap") or [[*row, ""] for row in _ask(program, fields)]
    found = []
    for name, driver, mebibytes, capability in rows:
        with suppress(InputError):
            arch = match_arch(capability) or gpu_named(name).arch
            memory = int(mebibytes) << 20 if mebibytes.isdecimal() else None
            found.append(DetectedGpu(gpu_of(arch, name), driver, memory))
    return found


def _ask(program: str, fields: str) -> list[list[str]]:
    try:
        answer = subprocess.run(
            [program, f"--query-gpu={fields}", "--format=csv,noheader,nounits"],
            capture_output=True,
            errors="replace",
            timeout=_NVIDIA_SMI_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return []
    commas = fields.count(",")
    lines = [line for line in answer.stdout.splitlines() if line.count(",") >= commas]
    return [[cell.strip() for cell in line.rsplit(",", commas)] for line in lines]


def _amd_gpus(root: Path) -> list[DetectedGpu]:
    """Lists the kernel's AMD GPUs, because HSA_OVERRIDE_GFX_VERSION makes rocminfo name the wrong chip."""
    driver = _read(root / "sys/module/amdgpu/version").strip() or None
    found = []
    for node in sorted(
        (root / "sys/class/kfd/kfd/topology/nodes").glob("*"), key=lambda it: it.name.zfill(9)
    ):
        facts = _properties(node)
        if facts.get("vendor_id") == _AMD_PCI_VENDOR and (arch := _amd_arch(facts)):
            memory = sum(_properties(bank).get("size_in_bytes", 0) for bank in node.glob("mem_banks/*"))
            found.append(DetectedGpu(gpu_of(arch), driver, memory or None))
    return found


def _amd_arch(facts: dict[str, int]) -> str | None:
    for chip in chips().values():
        if facts.get("device_id") in chip.pci:
            return chip.arch
    version = facts.get("gfx_target_version", 0)  # 90010 is 9.0.10, gfx90a
    return match_arch(f"gfx{version // 10000}{version // 100 % 100}{version % 100:x}")


def _properties(folder: Path) -> dict[str, int]:
    pairs = re.findall(r"^(\w+) ([0-9]{1,20})$", _read(folder / "properties"), re.MULTILINE)
    return {name: int(value) for name, value in pairs}


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="ascii", errors="replace")
    except OSError:  # a container may list cards that it is not allowed to read
        return ""


def find_gpu(text: str, vendor: Vendor | None = None) -> Gpu:
    """Returns the GPU for an architecture, a card's name, or `auto`, which prefers a card of `vendor`."""
    if text.strip().lower() != "auto":
        return gpu_named(text)
    found = detect_gpus()
    if not found:
        raise InputError(
            "--gpu auto found no GPU: nvidia-smi lists none, and neither does AMD's kernel driver.",
            'Name the card that the wheel is for, like --gpu rtx5090 or --gpu "RX 6400".',
        )
    # NVIDIA before memory: an integrated Radeon reports the whole machine's.
    return max(
        found, key=lambda card: (card.gpu.vendor == vendor, card.gpu.vendor == "cuda", card.memory_bytes or 0)
    ).gpu


def find_gpus(text: str, vendor: Vendor | None = None) -> list[Gpu]:
    """Returns the GPUs of a list such as "RTX 4090,RTX 5090". Raises unless one wheel can serve them all."""
    gpus = list(dict.fromkeys(find_gpu(item, vendor) for item in split_gpus(text) or [text]))
    for gpu in gpus:
        if gpu.arm:
            raise InputError(
                f"{gpu.label} is only found in Arm machines, and buildkit builds x86-64 wheels.",
                "Use NVIDIA's own wheels or containers for that machine.",
            )
        if gpu.vendor != gpus[0].vendor:
            raise InputError(
                f"One wheel cannot have code for both {gpus[0].label} and {gpu.label}: their makers differ.",
                "Build once for the NVIDIA cards and once for the AMD cards.",
            )
    return gpus
