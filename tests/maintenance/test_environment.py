"""`doctor --env` on environments whose packages are small stand-ins, with real metadata and a real import."""

import shlex
import sys
import venv

import pytest

from tests.support.projects import write_files

REQUIRES = {
    "jax": ["jaxlib==0.6.2", 'jax-cuda12-plugin[with-cuda]==0.6.2; extra == "cuda12"'],
    "jax-cuda12-plugin": ['nvidia-cuda-nvcc-cu12>=12.6; extra == "with-cuda"'],
}
HEALTHY = {
    "jax": "0.6.2",
    "jaxlib": "0.6.2",
    "jax-cuda12-plugin": "0.6.2",
    "nvidia-cuda-nvcc-cu12": "12.8.93",
}


@pytest.fixture
def doctor(in_process, tmp_path):
    def examine(packages, gpu="RTX 5090", code="def devices(): return []"):
        venv.create(folder := tmp_path / "my env", symlinks=True)
        site = folder / f"lib/python3.{sys.version_info[1]}/site-packages"
        for name, version in packages.items():
            requires = "".join(f"Requires-Dist: {line}\n" for line in REQUIRES.get(name, ()))
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}"
            write_files(site, {f"{name.replace('-', '_')}-{version}.dist-info/METADATA": metadata})
        write_files(site, {"jax.py": code})
        before = sorted(folder.rglob("*"))
        ran = in_process("doctor", "--env", folder, "--gpu", gpu, "--json")
        assert sorted(folder.rglob("*")) == before
        return ran.code, " ".join(problem["message"] for problem in ran.json["problems"]), ran.json["install"]

    return examine


@pytest.mark.parametrize(
    ("packages", "gpu", "said", "wanted"),
    [
        ({"jax": "0.6.2", "jaxlib": "0.6.2"}, "RTX 5090", "without support for", "jax[cuda12]==0.6.2"),
        (HEALTHY | {"jax-cuda12-plugin": "0.5.3"}, "RTX 4090", "but jaxlib is 0.6.2", "jax[cuda12]==0.6.2"),
        (HEALTHY | {"jax-cuda13-plugin": "0.6.2"}, "RTX 4090", "CUDA 12 and 13", "jax[cuda13]==0.6.2"),
        (
            HEALTHY | {"nvidia-cuda-nvcc-cu12": "12.6.85"},
            "RTX 5090",
            "needs <13,>=12.8",
            "nvidia-cuda-nvcc-cu12",
        ),
        (HEALTHY | {"nvidia-cuda-nvcc-cu12": "12.1.0"}, "RTX 4090", "needs >=12.6", "nvidia-cuda-nvcc-cu12"),
        ({"tensorflow-cpu": "2.20.0"}, "RTX 4090", "without support for", "tensorflow[and-cuda]==2.20.0"),
        ({"tensorflow": "2.22.1", "numpy": "2.6.0"}, "RTX 4090", "works only with numpy<2.6", "numpy<2.6"),
        (HEALTHY, "RX 7900 XTX", "without support for", "jax[rocm]==0.6.2"),
    ],
)
def test_a_wrong_package_is_named_with_the_command_that_mends_it(doctor, packages, gpu, said, wanted):
    code, messages, command = doctor(packages, gpu)
    assert code == 1 and said in messages
    assert any(word.startswith(wanted) for word in shlex.split(command))


@pytest.mark.parametrize("version", ["0.6.2+buildkit.2.sm120", "0.6.2.dev20261230", "0.6.2rc1"])
def test_a_version_that_is_more_than_numbers_is_read(doctor, version):
    _, messages, _ = doctor(HEALTHY | {"jaxlib": version, "jax-cuda12-plugin": "0.5.3.post1"}, "RTX 4090")
    assert f"is 0.5.3.post1, but jaxlib is {version}" in messages


def test_amds_own_tensorflow_is_mentioned(doctor):
    assert doctor({"tensorflow": "2.20.0"}, "RX 7900 XTX")[1:] == (
        "tensorflow 2.20.0 has no code for AMD's cards.",
        None,
    )


def test_a_variable_that_hides_the_card_is_named(doctor, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    _, messages, command = doctor(HEALTHY)
    assert "CUDA_VISIBLE_DEVICES is '', which hides every GPU" in messages
    assert command.startswith("unset CUDA_VISIBLE_DEVICES")


def test_an_import_that_crashes_is_reported(doctor):
    code, messages, _ = doctor(HEALTHY, code="import os\nos.kill(os.getpid(), 11)")
    assert code == 1 and "the import failed: Segmentation fault" in messages


@pytest.mark.slow
def test_what_is_no_python_is_refused(buildkit):
    ran = buildkit("doctor", "--env", "/bin/true")
    assert ran.code == 2 and "does not answer as Python" in ran.err
