"""Which GPUs answer, and if none does, whether a variable or the driver is at fault."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from buildkit.hardware import Gpu
from buildkit.hardware.chips import gpu_of
from buildkit.hardware.detect import DetectedGpu, detect_gpus
from buildkit.smoke.environment.finding import Finding, changes_of, without_source_of
from buildkit.smoke.environment.interpreter import FACTS, Interpreter, Variables, probe
from buildkit.util.text import some_of

_SHARED_MEMORY_BYTES = 1 << 30
_ELSEWHERE = "For a card in another machine, add --gpu NAME."


@dataclass
class Driver:
    cards: list[DetectedGpu]
    """The cards to judge by: those named, or this machine's."""
    findings: list[Finding] = field(default_factory=list)
    answers: bool = False
    """Whether a card can be used here, once the findings' variables are corrected."""
    newest_cuda: int | None = None


def examine_driver(python: Interpreter, named: Sequence[Gpu], vendor: str | None) -> Driver:
    """Asks the driver of the card named or found, or without one, that of the framework's `vendor`."""
    detected = detect_gpus()
    vendors = [gpu.vendor for gpu in named or [card.gpu for card in detected]]
    vendor = vendor if vendor in vendors or not vendors else vendors[0]
    driver = Driver([card for card in detected if card.gpu.vendor == vendor])
    driver.findings += _variables(python, vendor or "cuda", len(driver.cards))
    fault = _ask_amd(driver) if vendor == "rocm" else _ask_nvidia(python, driver)
    if not fault:
        cards = some_of([card.gpu.label for card in driver.cards])
        version = f", version {driver.cards[0].driver}," if driver.cards[0].driver else ""
        driver.findings.append(Finding("ok", f"The driver{version} offers {cards}.", topic="driver"))
    elif named and not driver.cards:
        driver.findings.append(Finding("ok", "No GPU answers here, so none is tried.", topic="driver"))
    else:
        fix = fault[1] if driver.cards else f"{fault[1]} {_ELSEWHERE}"
        driver.findings.append(Finding("error", fault[0], fix, "driver"))
    driver.answers = not fault and {gpu.arch for gpu in named} <= {card.gpu.arch for card in driver.cards}
    driver.findings += _shared_memory(len(driver.cards))
    if named and not driver.answers:  # this machine's driver says nothing of a card that is elsewhere
        drivers = {card.gpu.arch: card.driver for card in driver.cards}
        driver.cards = [DetectedGpu(gpu, drivers.get(gpu.arch), None) for gpu in named]
        driver.newest_cuda = None
    return driver


def _variables(python: Interpreter, vendor: str, count: int) -> Iterator[Finding]:
    names = [*FACTS["hiding"][vendor], *FACTS["redirecting"], *FACTS["tuning"]]
    if values := {name: os.environ[name] for name in names if name in os.environ}:
        yield Finding("ok", "; ".join(f"{name}={value}" for name, value in values.items()), topic="variable")
    for name, value in values.items():
        first = re.match(r"\s*(?:([0-9]{1,9})|GPU-|MIG-)", value)
        is_absent = first and vendor == "rocm" and 0 < count <= int(first[1] or 0)
        is_cpu = name.startswith("JAX_PLATFORM") and value and not re.search("gpu|cuda|rocm", value.lower())
        if (name in FACTS["hiding"][vendor] and (is_absent or not first)) or (
            is_cpu and "jax" in python.packages
        ):
            yield _hidden(name)


def _hidden(name: str) -> Finding:
    message = f"{name} is {os.environ[name]!r}, which hides every GPU."
    return Finding("error", message, topic="variable", variables={name: None})


def _ask_nvidia(python: Interpreter, driver: Driver) -> tuple[str, str] | None:
    """Returns the fault and its fix, if any. A variable is blamed only if the driver answers without it."""

    def ask(trial: Variables) -> tuple[list[dict[str, str]], str, str]:
        answer = probe(python.executable, "driver", variables={**changes_of(driver.findings), **trial})
        rows = [json.loads(line) for line in answer.output.splitlines() if line.startswith('{"arch"')]
        said = " ".join(answer.failures.values()).removeprefix("exit status 1. ")
        return rows, answer.facts.get("file libcuda.so.1", ""), said

    rows, file, said = ask({})
    trial = {} if rows else without_source_of(file)
    is_stub = said.endswith("(34)") or "/stubs/" in file
    if (trial and ask(trial)[0]) or (is_stub and not rows):
        what = "a stub that is only meant for linking" if is_stub else f"which fails here ({said})"
        message = f"{' and '.join(trial) or 'The system'} puts {file}, {what}, in place of the driver."
        fix = "" if trial else FACTS["driver_errors"]["34"]
        driver.findings.append(Finding("error", message, fix, "driver", trial))
        rows, file, said = ask({})
    hiding = "CUDA_VISIBLE_DEVICES"
    if not rows and hiding in os.environ and (rows := ask({hiding: None})[0]):
        driver.findings.append(_hidden(hiding))
    if not rows:
        code = re.search(r"\((\d+)\)$", said)
        fix = FACTS["driver_errors"].get(
            code[1] if code else "none", "Run `nvidia-smi`, and reboot if it fails."
        )
        return f"NVIDIA's driver offers no GPU: {said or 'it lists none'}{f', in {file}' * bool(file)}.", fix
    version = driver.cards[0].driver if driver.cards else None
    driver.cards = [DetectedGpu(gpu_of(row["arch"], row["name"]), version, None) for row in rows]
    driver.newest_cuda = int(rows[0]["cuda"])
    return None


def _ask_amd(driver: Driver) -> tuple[str, str] | None:
    if not driver.cards or not os.path.lexists("/dev/kfd"):
        fix = "Install the amdgpu driver. Start a container with `--device /dev/kfd --device /dev/dri`."
        return "AMD's driver offers no GPU through /dev/kfd.", fix
    if not os.access("/dev/kfd", os.R_OK | os.W_OK):
        return "You may not open /dev/kfd.", "Run `sudo usermod -aG render,video $USER`, and log in again."
    return None


def _shared_memory(cards: int) -> Iterator[Finding]:
    free = shutil.disk_usage("/dev/shm").free if os.path.lexists("/dev/shm") else 0
    message = f"/dev/shm has {free >> 20:,} MiB free. Work on several GPUs needs about 1 GiB."
    if cards > 1 and free < _SHARED_MEMORY_BYTES:
        yield Finding("warning", message, "Start the container with `--shm-size=1g`.", "memory")
    else:
        yield Finding("ok", message, topic="memory")
