"""Shows that the sandbox engine passes a real NVIDIA GPU in, on a machine that needs no network.

    python tests/by_hand/real_gpu.py pack sm_90 kit.tar.xz      # where buildkit is installed
    tar xf kit.tar.xz && kit/run                                # on the machine with the GPU

The kit holds this checkout's code, a kernel from the image's own compiler, and a home with `jax-kernel`'s
image. The image's root is whole. Its prefixes keep only Python and what a few programs load.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.engine.gpu import cards_in
from buildkit.engine.process import Step
from buildkit.engine.sandbox import SandboxEngine
from buildkit.profile.lock import Lock
from buildkit.toolchain.image import Image
from buildkit.util import paths

CHECKOUT = Path(__file__).parents[2]
NEEDS = (
    "certifi",
    "filelock",
    "packaging",
    "platformdirs",
    "psutil",
    "pydantic",
    "pyyaml",
    "requests",
)
UNUSED_PYTHON = ("__pycache__", "config-*", "ensurepip", "idlelib", "site-packages", "test", "tkinter")
KERNEL = """extern "C" __global__ void square(unsigned* x) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = x[i] * x[i] + 7;
}"""
# The last few are what NVIDIA's driver asks of the system.
LIST_NEEDED = f"""loader=/lib64/ld-linux-x86-64.so.2
for file in $(which bash env python3 tar) {paths.PYTHON}/lib/python3*/lib-dynload/*.so \\
        /usr/lib64/lib{{dl.so.2,m.so.6,rt.so.1,pthread.so.0,gcc_s.so.1,stdc++.so.6}}; do
    realpath $file $loader $($loader --list $(realpath $file) | grep -o '=> /[^ ]*' | cut -c4-)
done"""
LAUNCH = """
import ctypes as c
driver = c.CDLL("libcuda.so.1")
def call(function, *arguments):
    code = driver[function](*arguments)
    assert not code, f"{function} failed with {code}"
context, module, kernel, memory = (c.c_void_p() for _ in range(4))
values = (c.c_uint * 4096)(*range(4096))
size = c.c_size_t(c.sizeof(values))
call("cuInit", 0)
call("cuDevicePrimaryCtxRetain", c.byref(context), 0)
call("cuCtxSetCurrent", context)
call("cuModuleLoad", c.byref(module), b"kernel.cubin")
call("cuModuleGetFunction", c.byref(kernel), module, b"square")
call("cuMemAlloc_v2", c.byref(memory), size)
call("cuMemcpyHtoD_v2", memory, values, size)
call("cuLaunchKernel", kernel, 16, 1, 1, 256, 1, 1, 0, None, (c.c_void_p * 1)(c.addressof(memory)), None)
call("cuMemcpyDtoH_v2", values, memory, size)
print(list(values))
"""


def output_of(workspace, *command, **options):
    lines = []
    if workspace.run(Step(command, **options), lines.append).exit_code:
        sys.exit("\n".join([f"{command[0]} failed:", *lines[-20:]]))
    return lines


def pack(arch, archive):
    from uv import find_uv_bin

    from buildkit.profile.load import load_profile
    from buildkit.runner.resolve import resolve

    context = Context()
    image = Image.of(resolve(load_profile("jax-kernel"), context))
    with SandboxEngine(context).open(image, "real-gpu") as workspace:
        workspace.write({f"{paths.WORK}/kernel.cu": KERNEL.encode()})
        flags = [f"--cuda-path={paths.CUDA}", f"--cuda-gpu-arch={arch}", "--cuda-device-only", "-O2"]
        output_of(workspace, paths.CLANG, *flags, "-c", "kernel.cu", "-o", "kernel.cubin")
        cubin = workspace.read(f"{paths.WORK}/kernel.cubin")
        needed = set(output_of(workspace, "bash", "-c", LIST_NEEDED))
    contents = image.install(context)

    with tempfile.TemporaryDirectory() as scratch:
        kit = Path(scratch, "kit")
        home = Home(kit / "home")
        shutil.copytree(contents.root, home.roots / image.id, symlinks=True)
        bubblewrap = image.install_bubblewrap(context).parents[1]
        shutil.copytree(bubblewrap, home.prefixes / bubblewrap.name, symlinks=True)
        for name, prefix in contents.prefixes.items():
            copy_trimmed(prefix, home.prefixes / prefix.name, f"{paths.PREFIXES}/{name}", needed)
        python = contents.prefixes["python"]
        (library,) = (folder for folder in python.glob("lib/python3*") if not folder.is_symlink())
        to = home.prefixes / library.relative_to(python.parent)
        shutil.copytree(library, to, ignore=shutil.ignore_patterns(*UNUSED_PYTHON), dirs_exist_ok=True)

        install = [find_uv_bin(), "pip", "install", "--quiet", "--python", python / "bin/python3"]
        subprocess.run([*install, "--target", kit / "site", *NEEDS], check=True)
        shutil.copytree(CHECKOUT / "buildkit", kit / "site/buildkit")
        shutil.copy(__file__, kit)
        (kit / "kernel.cubin").write_bytes(cubin)
        (kit / "image.json").write_text(json.dumps([image.lock.model_dump(mode="json"), image.dockerfile]))
        start = f'PYTHONPATH=site exec home/prefixes/{python.name}/bin/python3 -B real_gpu.py run "$PWD"'
        (kit / "run").write_text(f'#!/bin/sh\ncd "$(dirname "$0")" && {start}\n')
        (kit / "run").chmod(0o755)
        compress = ["tar", "--create", "--use-compress-program=xz -1", "--exclude=__pycache__"]
        subprocess.run([*compress, f"--file={archive}", f"--directory={scratch}", "kit"], check=True)
    print(f"Packed image {image.id} and a kernel for {arch}: {Path(archive).stat().st_size >> 20} MiB.")


def copy_trimmed(prefix, to, inside, needed):
    """Copies the `needed` files, and the links in their folders, by which they are found."""
    to.mkdir(parents=True)
    files = {Path(path).relative_to(inside) for path in needed if path.startswith(f"{inside}/")}
    folders = {folder for file in files for folder in file.parents}
    for path in (path for folder in folders for path in (prefix / folder).iterdir()):
        name = path.relative_to(prefix)
        if name in files or path.is_symlink():
            (to / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, to / name, follow_symlinks=False)


def run(kit):
    lock, dockerfile = json.loads(Path(kit, "image.json").read_text())
    image = Image(Lock.model_validate(lock), dockerfile, None, True)
    with SandboxEngine(Context(Home(Path(kit, "home")), offline=True)).open(image, "real-gpu") as workspace:
        workspace.write({f"{paths.WORK}/kernel.cubin": Path(kit, "kernel.cubin").read_bytes()})
        (glibc,) = output_of(
            workspace, "python3", "-c", "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
        )
        print(f"Image {image.id}, with {glibc}, runs for user {os.getuid()}.")
        shown = cards_in(workspace, "cuda")
        if not shown.cards:
            sys.exit(f"The sandbox shows no GPU: {shown.why_none}.")
        card = shown.cards[0]
        print(f"The sandbox shows {card.gpu.label}, with a driver for CUDA {card.newest_cuda}.")
        (values,) = output_of(workspace, "python3", "-c", LAUNCH, gpu="cuda", env=card.choosing_it)
        if json.loads(values) != [number * number + 7 for number in range(4096)]:
            sys.exit(f"The kernel's results are wrong: {values:.200}")
        if not workspace.run(Step(("python3", "-c", LAUNCH)), lambda line: None).exit_code:
            sys.exit("A step that did not ask for the GPU got it too.")
    print("ok: the kernel's 4,096 results are right, and a step that does not ask gets no GPU.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["pack", arch, archive]:
            pack(arch, archive)
        case ["run", kit]:
            run(kit)
        case _:
            sys.exit(__doc__)
