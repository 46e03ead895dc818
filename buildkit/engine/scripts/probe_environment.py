"""Looks at TensorFlow or JAX from inside a user's Python, 3.8 or later, with the standard library alone.

Each fact goes at once to the file that the first argument names, so that a crash loses no earlier one.
"""

import ctypes
import importlib
import json
import os
import platform
import re
import runpy
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterator  # noqa: UP035 - Python 3.8

_LINK_MAP, _SEARCH_PATH, _SEARCH_PATH_SIZE = 2, 4, 5  # dlinfo's requests


def say(**facts: object) -> None:
    with Path(sys.argv[1]).open("a") as file:
        print(json.dumps(facts), file=file)


@contextmanager
def step(name: str) -> Iterator[None]:
    say(step=name)
    try:
        yield
    except Exception as error:
        say(**{f"failed {name}": f"{type(error).__name__}: {error}"})


def dlinfo(library: ctypes.CDLL, request: int, answer: Any) -> Any:
    ctypes.CDLL("libdl.so.2").dlinfo(ctypes.c_void_p(library._handle), request, ctypes.byref(answer))
    return answer


def search_path(library: ctypes.CDLL) -> "list[str]":
    """Returns where the loader looks for what this library opens, before it asks the system."""
    size, count = dlinfo(library, _SEARCH_PATH_SIZE, (ctypes.c_size_t * 2)())
    table = dlinfo(library, _SEARCH_PATH, dlinfo(library, _SEARCH_PATH_SIZE, (ctypes.c_char_p * size)()))
    folders = [os.fsdecode(table[2 + 2 * index]) for index in range(count)]
    while folders and re.fullmatch(r"(/usr)?/lib(64|/\w+-linux-gnu)?", folders[-1]):
        folders.pop()  # the system's own come after its cache
    return folders


def load(name: str, folders: "list[str]") -> ctypes.CDLL:
    """Takes the copy that is loaded already, or else the first in `folders`, or else the system's."""
    try:
        library = ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        found = next((str(Path(one, name)) for one in folders if Path(one, name).exists()), name)
        if found != name:
            say(**{f"file {name}": os.path.realpath(found)})
        elif folders and Path(sys.prefix, "conda-meta").exists() and Path(sys.prefix, "lib", name).exists():
            raise OSError(f"{name}: cannot open shared object file") from None  # only ctypes looks there
        library = ctypes.CDLL(found)
    link_map = dlinfo(library, _LINK_MAP, ctypes.POINTER(ctypes.c_char_p)())
    say(**{f"file {name}": os.path.realpath(os.fsdecode(link_map[1]))})
    return library


def load_libraries(openers: "list[str]", names: "list[str]") -> None:
    folders: list[str] = []
    for opener in openers:
        with step(Path(opener).name):
            folders += search_path(ctypes.CDLL(opener, os.RTLD_LAZY))
    for name in names:
        with step(name):
            library, parts = load(name, folders), [ctypes.c_int() for _ in range(3)]
            with suppress(AttributeError):  # not all of them say their version
                get = library[f"{name[3:].partition('.')[0]}GetProperty"]
                if not any(get(index, ctypes.byref(part)) for index, part in enumerate(parts)):
                    say(**{f"version {name}": ".".join(str(part.value) for part in parts)})


def compute(framework: Any) -> None:
    if framework.__name__ == "jax":
        arrays, convolve = importlib.import_module("jax.numpy"), framework.lax.conv
    else:
        arrays, convolve = framework, framework.nn.conv2d
        framework.config.set_soft_device_placement(False)
        framework.device("/GPU:0").__enter__()
    ones, strides = arrays.ones, (1, 1)
    for name, operation, expected in [
        ("a matrix product", lambda: arrays.matmul(ones((64, 64)), ones((64, 64))), 64),
        ("a convolution", lambda: convolve(ones((8, 8, 8, 8)), ones((8, 8, 8, 8)), strides, "VALID"), 512),
        ("a solve", lambda: arrays.linalg.solve(arrays.eye(64) * 2, ones((64, 1))), 0.5),
    ]:
        with step(name):
            if (distance := abs(operation().__array__() - expected).max()) <= expected / 100:  # type: ignore[no-untyped-call]
                continue
            raise ArithmeticError(f"the result should be {expected}, and is off by {distance}")


def try_framework(name: str, openers: "list[str]", libraries: "list[str]", computes: bool) -> None:
    framework, gpus = None, []
    with step("the import"):
        framework = importlib.import_module(name)
    if framework:
        with step("the search for GPUs"):
            if name == "jax":
                gpus = [device for device in framework.devices() if device.platform != "cpu"]
            else:
                gpus = framework.config.list_physical_devices("GPU")
    say(gpus=len(gpus))
    load_libraries(openers, libraries)
    if gpus and computes:
        say(computed=True)
        compute(framework)


def main() -> None:
    import resource  # which Windows lacks, where this file is only read

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    task, arguments = sys.argv[2], json.loads(sys.argv[3])
    if task == "python":
        say(executable=sys.executable, version=platform.python_version(), path=sys.path)
    elif task == "driver":
        with step("the driver"):
            load("libcuda.so.1", [])
            runpy.run_path(str(Path(__file__).with_name("list_cuda.py")), run_name="__main__")
    else:
        try_framework(task, *arguments)
    say(step=None)
    sys.stdout.flush()
    os._exit(0)  # a vendor's clean-up may expect a GPU


if __name__ == "__main__":
    main()
