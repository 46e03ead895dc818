"""Installs locked packages into a prefix, and corrects what would leak into a build."""

import errno
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from buildkit.context import Context
from buildkit.errors import MachineError
from buildkit.network.download import Download, download_all
from buildkit.profile.lock import PYPI, Environment, Package
from buildkit.toolchain import hip
from buildkit.toolchain.integrity import discard_if_damaged, install_once
from buildkit.toolchain.solve import channel_url
from buildkit.toolchain.specs import LIBSTDCXX, PACKAGES
from buildkit.util import paths
from buildkit.util.files import fingerprint, remove

LAYOUT = 1
"""Raise it with any change that an output could show: the compiler is no input of Bazel's actions."""
_OPEN_FILES = 512
TRIPLE = "x86_64-conda-linux-gnu"

# conda's own file adds the prefix's headers and an RPATH. Without the -L line, -lstdc++ silently finds the
# static library. The new offload driver needs tools that, once added, link no device code at all.
_CLANG_CONFIG = f"""\
--sysroot=<CFGDIR>/../{TRIPLE}/sysroot
-L<CFGDIR>/../{TRIPLE}/lib
--no-offload-new-driver
"""
# conda-meta also records paths of the host.
_UNUSED = (
    "conda-meta",
    "share/bazel",  # an unpacked copy of Bazel, which only conda's wrapper uses
    "share/doc",
    "share/gir-1.0",
    "share/info",
    "share/locale",
    "share/man",
    "share/vim",
    "lib/jvm/jmods",
    "lib/jvm/lib/src.zip",
    "lib/clang/*/lib/linux/*i386*",
    f"{TRIPLE}/sysroot/usr/lib64/locale/locale-archive*",
)


def prefix_id(name: str, environment: Environment) -> str:
    return f"{name}-{fingerprint(LAYOUT, sorted(package.sha256 for package in environment.packages))[:16]}"


def package_download(context: Context, package: Package) -> Download:
    if package.channel == PYPI:  # only the index knows its URL, so `download_packages` gets it first
        return Download(package.file, package.sha256, package.size)
    url = f"{channel_url(context, package.channel)}/{package.subdir}/{package.file}"
    return Download(url, package.sha256, package.size)


def download_packages(context: Context, packages: Sequence[Package]) -> dict[Package, Path]:
    """Returns where each package's file is, downloaded if need be and checked against its hash."""
    files = {package: _download_wheel(context, package) for package in packages if package.channel == PYPI}
    downloads = {package: package_download(context, package) for package in packages if package not in files}
    downloaded = download_all(context, list(downloads.values()))
    return files | {package: downloaded[wanted] for package, wanted in downloads.items()}


def _download_wheel(context: Context, package: Package) -> Path:
    from buildkit.network.pypi import download_release

    name, version, _ = package.name_version_build
    return download_release(context, f"{name}=={version}", package.sha256)


def install_prefixes(context: Context, environments: Mapping[str, Environment]) -> dict[str, Path]:
    """Installs missing and damaged prefixes, to work at /opt/NAME. Returns where all are on this machine."""
    folders = {name: context.home.prefixes / prefix_id(name, locked) for name, locked in environments.items()}
    for folder in folders.values():
        discard_if_damaged(context, folder)
    missing = [name for name, folder in folders.items() if not folder.is_dir()]
    packages = [package for name in missing for package in environments[name].packages]
    files = download_packages(context, packages) if missing else {}
    done = 0
    for name, folder in folders.items():
        if name in missing:
            context.reporter.progress(done, len(packages), "packages installed")
            context.reporter.note(f"Installing {paths.PREFIXES}/{name}.")
            done += len(environments[name].packages)
        install_once(context, folder, partial(_install, name, environments[name], files))
    return folders


def _install(name: str, environment: Environment, files: Mapping[Package, Path], prefix: Path) -> None:
    wheels = [files[package] for package in environment.packages if package.channel == PYPI]
    if name == PACKAGES:
        from buildkit.toolchain.python_packages import install_packages

        install_packages(environment, wheels, prefix)
    else:
        _unpack(name, [files[package] for package in environment.packages if package.channel != PYPI], prefix)
        if wheels:
            hip.finish_prefix(prefix, *wheels)
        _compile_bytecode(prefix, name)
        _correct(prefix)
    normalise_modes(prefix)


def _unpack(name: str, archives: Sequence[Path], prefix: Path) -> None:
    _allow_open_files()
    unpacked = prefix.with_suffix(".unpacking")
    command = [sys.executable, "-m", "buildkit.toolchain.conda_install"]
    command += map(str, [prefix, f"{paths.PREFIXES}/{name}", unpacked, *archives])
    try:
        done = subprocess.run(command, cwd=prefix.parent, capture_output=True, errors="replace")
    finally:
        remove(unpacked)
    if done.returncode:
        said = done.stderr.strip().rpartition("\n")[2] or f"the installer ended with {done.returncode}"
        fix = "Check that BUILDKIT_HOME is on a Linux file system with room to spare (`buildkit doctor`)."
        raise MachineError(f"Cannot install the {name} packages: {said}", fix, "disk")


def _allow_open_files() -> None:
    """Raises the limit on open files, since packages are unpacked in parallel and fail obscurely without."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= hard < _OPEN_FILES:
            raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
        if 0 <= soft < _OPEN_FILES:
            resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES, hard))


def _compile_bytecode(prefix: Path, name: str) -> None:
    """Saves every action that runs Python from compiling its imports, since the image is read-only."""
    if not (python := prefix / "bin/python3").exists():
        return
    for folder in list(prefix.glob("lib/python3*/**/__pycache__")):
        remove(folder)  # the packages' own hold only for the file times that they were made with
    options = ["-qq", "-j0", "--invalidation-mode=checked-hash", f"-s{prefix}", f"-p{paths.PREFIXES}/{name}"]
    libraries = [folder for folder in prefix.glob("lib/python3*") if not folder.is_symlink()]
    with suppress(OSError):  # a host that cannot run it gets an image that is only slower
        subprocess.run(
            [python, "-IB", "-m", "compileall", *options, *libraries], capture_output=True, check=False
        )


def _correct(prefix: Path) -> None:
    for pattern in _UNUSED:
        for path in list(prefix.glob(pattern)):
            remove(path)
    if (prefix / "bin/clang").exists():
        for config in list(prefix.glob("bin/*.cfg")):
            config.unlink()
        (prefix / f"bin/{TRIPLE}.cfg").write_text(_CLANG_CONFIG)
        # Version 8's packages come without the shared libraries.
        if any(prefix.glob(f"lib/gcc/{TRIPLE}/8.*")):
            for name in ("libstdc++.so", "libgcc_s.so", "libgcc_s.so.1"):
                (prefix / TRIPLE / "lib" / name).symlink_to(f"{paths.PREFIXES}/{LIBSTDCXX}/lib/{name}")
    # clang looks for CUDA in NVIDIA's layout, not conda's.
    if (prefix / "targets/x86_64-linux").is_dir():
        for header in prefix.glob("include/*.h"):  # such as cuDNN's
            if not header.is_symlink():
                header.rename(prefix / "targets/x86_64-linux/include" / header.name)
        for link, target in (("include", "include"), ("lib64", "lib")):
            remove(prefix / link)
            (prefix / link).symlink_to(f"targets/x86_64-linux/{target}")


def normalise_modes(top: Path) -> None:
    """Sets every mode to 755 or 644, so that the build's user can read all, whatever the caller's umask."""
    for folder, _, names in os.walk(top):
        Path(folder).chmod(0o755)
        for name in names:
            path = Path(folder, name)
            if not path.is_symlink():
                path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
