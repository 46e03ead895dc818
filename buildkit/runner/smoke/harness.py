"""Runs ./smoke.py, then checks that it used the GPU that it was given. Runs by itself, beside the wheels."""

import ctypes
import importlib
import importlib.metadata
import os
import runpy
import sys
from pathlib import Path

FELL_BACK = 86
"""The exit code for a script that passed without the GPU."""


def import_everything(distributions: "list[str]") -> None:
    for distribution in distributions:
        files = [
            file for file in importlib.metadata.files(distribution) or () if file.suffix in (".py", ".so")
        ]
        for name in sorted({file.parts[0].partition(".")[0] for file in files}):
            if name.isidentifier():
                importlib.import_module(name)
                print("imported", name)


def used_cuda() -> bool:
    """Looking for GPUs opens the driver too; only real work needs a context."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    count, flags, active, current = ctypes.c_int(), ctypes.c_uint(), ctypes.c_int(), ctypes.c_void_p()
    if driver.cuDeviceGetCount(ctypes.byref(count)):
        return False
    for device in range(count.value):
        driver.cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(active))
        if active.value:
            return True
    driver.cuCtxGetCurrent(ctypes.byref(current))
    return bool(current.value)


def used_rocm() -> bool:
    return any(os.path.realpath(file) in ("/dev/kfd", "/dev/dxg") for file in Path("/proc/self/fd").iterdir())


def main() -> None:
    vendor, distributions = os.environ["BUILDKIT_GPU"], sys.argv[1:]
    if distributions:
        import_everything(distributions)
        return
    try:
        runpy.run_path("smoke.py", run_name="__main__")
    except SystemExit as stop:
        if stop.code:
            raise
    if vendor and not (used_cuda() if vendor == "cuda" else used_rocm()):
        print("The script passed, but it never used the GPU.")
        sys.exit(FELL_BACK)


if __name__ == "__main__":
    main()
