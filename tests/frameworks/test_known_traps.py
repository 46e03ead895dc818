"""What upstream's files show to fail is refused, or avoided."""

import os
import subprocess
import tarfile

import pytest

from buildkit.bazel.network_config import download_rules, network_config
from buildkit.check import check
from buildkit.check.published import advice_for
from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.context.settings import Settings
from buildkit.diagnosis.wording import filled
from buildkit.frameworks import known_facts
from buildkit.output.install import rocm_steps
from buildkit.profile.load import load_profile
from buildkit.profile.lock import lock_text, read_lock
from buildkit.runner.resolve import resolve
from buildkit.toolchain.specs import prefix_specs
from buildkit.util.files import sha256_of
from tests.frameworks.trees import Files, planned
from tests.network.servers import Site
from tests.support.manifests import changed, recipe_of
from tests.support.projects import write_files


@pytest.mark.parametrize(
    ("name", "settings", "said"),
    [
        ("rtx5090-tf-2.19", ["toolchain.llvm=21"], "refuse clang 21"),
        ("rtx5090-tf", ["toolchain.llvm=21"], "refuse clang 21"),
        ("cpu-tf-latest", ["bazel.artifacts=//tensorflow/tools/lib_package:libtensorflow"], "its C library"),
        (
            "cpu-jax-latest",
            ["toolchain.base_image=a", "toolchain.clang=/bin/clang"],
            "clang that it downloads",
        ),
        ("rtx5090-jax-latest", ["cuda.version=13.0"], "13.4"),
    ],
)
def test_check_passes_nothing_that_is_known_to_fail(name, settings, said):
    profile = load_profile(name, settings).profile
    errors = [it for it in check(profile, known_facts(profile)) if it.severity == "error"]
    assert any(said in f"{it.message} {it.fix}" for it in errors)


def test_cuda_12_alone_is_probed_with_a_toolkit_that_is_locked():
    profile = load_profile("rtx5090-tf-latest", ["cuda.version=12"], gpu="sm_70").profile
    assert prefix_specs(profile)["cuda"] == prefix_specs(load_profile("rtx5090-tf").profile)["cuda"]


@pytest.mark.parametrize("name", ["rtx5090-tf", "rtx5090-tf-2.19", "cpu-tf-latest", "gfx1030-tf"])
def test_tensorflow_is_installed_with_a_numpy_that_it_can_import(name):
    profile, plan = planned(name)
    assert "numpy<2.6" in plan.requirements
    assert profile.rocm or '"numpy<2.6"' in advice_for(profile).install


def test_jax_tries_its_fortran_compiler_early():
    assert planned("cpu-jax-latest")[1].second_targets == ("//jaxlib/cpu:_lapack",)


@pytest.mark.parametrize("name", ["gfx1030-tf", "gfx1151-tf"])
def test_amds_tensorflow_is_locked_by_hashes_and_needs_no_apt(name):
    profile = recipe_of(name).profile
    assert profile.source.url.endswith("-rocm-enhanced.tar.gz") and profile.source.sha256
    assert "@sha256:" in profile.toolchain.base_image and not profile.toolchain.setup


def test_a_commit_in_ones_own_lock_outranks_that_archive(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: gfx1030-tf\n")
    lock = read_lock(load_profile("gfx1030-tf").lock_path)
    (tmp_path / "mine.lock").write_text(
        lock_text(changed(lock, source=changed(lock.source, commit="a" * 40)))
    )
    recipe = resolve(load_profile(str(tmp_path / "mine.yaml")), Context(Home(tmp_path / "home")))
    assert (recipe.profile.source.kind, recipe.lock.source.commit) == ("git", "a" * 40)


def test_mirrors_keep_the_trees_own_rewrites_and_llvm_comes_from_bazels_mirror():
    tree = Files(
        {".bazelrc": "common --downloader_config=own.cfg", "own.cfg": "rewrite a.example/(.*) b.example/$1"}
    )
    settings = Settings(mirrors={"https://c.example/": "https://mine.example/"})
    config = network_config(settings, download_rules(recipe_of("cpu-tf"), tree, settings))
    (rules,) = (text.decode() for name, text in config.files.items() if name.endswith("downloader.cfg"))
    order = [rules.index(it) for it in ("mine.example", "mirror.bazel.build", "b.example")]
    assert order == sorted(order)
    assert "mirror.bazel.build" not in download_rules(recipe_of("hello"), tree, settings)


def test_the_printed_commands_give_the_wheels_their_rocm(tmp_path):
    with tarfile.open(tmp_path / "rocm.tgz", "w:gz") as archive:
        archive.add(write_files(tmp_path / "tree", {"lib/libamdhip64.so": ""}), ".")
    rocm = load_profile("gfx1030-jax-latest").profile.rocm

    def run(sha256):
        steps = rocm_steps(changed(rocm, url=site.url("/rocm.tgz"), sha256=sha256))
        command = " && ".join([*steps, 'ls "${LD_LIBRARY_PATH%%:*}"'])
        env = {"PATH": os.environ["PATH"]}
        return subprocess.run(
            command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True
        ).stdout

    with Site() as site:
        site.files["/rocm.tgz"] = (tmp_path / "rocm.tgz").read_bytes()
        assert "libamdhip64.so" not in run("0" * 64)
        assert "libamdhip64.so" in run(sha256_of(tmp_path / "rocm.tgz"))


def test_on_arm_a_diagnosis_advises_no_build():
    fix = filled("Update the driver. Or run `buildkit init` for a wheel.", {"arm": "aarch64"})
    assert fix.startswith("Update the driver. buildkit builds no Arm wheels")
