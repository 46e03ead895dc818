import pytest

from buildkit.errors import InputError
from buildkit.hardware import detect, find_gpu
from buildkit.hardware.detect import DetectedGpu, detect_gpus


@pytest.fixture(autouse=True)
def only_our_programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def nvidia_smi(folder, script):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "nvidia-smi").chmod(0o755)


def kfd_node(root, number, **facts):
    node = root / f"sys/class/kfd/kfd/topology/nodes/{number}"
    (node / "mem_banks/0").mkdir(parents=True)
    (node / "properties").write_text("".join(f"{name} {value}\n" for name, value in facts.items()))
    (node / "mem_banks/0/properties").write_text("heap_type 1\nsize_in_bytes 4278190080\n")


@pytest.mark.parametrize("folder", ["bin", "usr/lib/wsl/lib"])
def test_nvidia_cards_on_linux_and_wsl(tmp_path, folder):
    nvidia_smi(
        tmp_path / folder,
        "echo 'NVIDIA GeForce RTX 5090, 575.57.08, 32607, 12.0'; echo 'NVIDIA GB10, 580.95.05, [N/A], 12.1'",
    )
    found = detect_gpus(tmp_path)
    assert [(card.gpu.arch, card.driver, card.memory_bytes) for card in found] == [
        ("sm_120", "575.57.08", 32607 << 20),
        ("sm_121", "580.95.05", None),
    ]


def test_an_old_driver_is_asked_for_the_name_alone(tmp_path):
    nvidia_smi(tmp_path / "bin", "case $1 in *compute_cap*) exit 2;; esac; echo 'Tesla T4, 470.82.01, 15109'")
    assert [card.gpu.arch for card in detect_gpus(tmp_path)] == ["sm_75"]


def test_a_driver_that_does_not_answer_means_no_gpu(tmp_path):
    nvidia_smi(tmp_path / "bin", "echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18")
    assert detect_gpus(tmp_path) == []


def test_amd_cards_by_chip_id_then_by_the_kernels_version(tmp_path):
    kfd_node(tmp_path, 0, vendor_id=0, device_id=0, gfx_target_version=0)
    kfd_node(tmp_path, 1, vendor_id=0x1002, device_id=0x743F, gfx_target_version=100300)
    kfd_node(tmp_path, 2, vendor_id=0x1002, device_id=1, gfx_target_version=90010)
    found = detect_gpus(tmp_path)
    assert [(card.gpu.arch, card.gpu.override) for card in found] == [("gfx1034", "10.3.0"), ("gfx90a", None)]
    assert found[0].memory_bytes == 4278190080


def test_auto_prefers_the_profiles_vendor_then_the_largest_card(monkeypatch):
    cards = [DetectedGpu(find_gpu(name), None, size) for name, size in [("780M", 64), ("T4", 16), ("L4", 24)]]
    monkeypatch.setattr(detect, "detect_gpus", lambda: cards)
    assert (find_gpu("auto").name, find_gpu("AUTO", "rocm").arch) == ("L4", "gfx1103")


def test_auto_without_a_gpu_asks_for_a_name(monkeypatch):
    monkeypatch.setattr(detect, "detect_gpus", list)
    with pytest.raises(InputError, match="found no GPU"):
        find_gpu("auto")


def test_amd_cards_come_in_the_kernels_order(tmp_path):
    kfd_node(tmp_path, 10, vendor_id=0x1002, device_id=0, gfx_target_version=110000)
    kfd_node(tmp_path, 2, vendor_id=0x1002, device_id=0, gfx_target_version=100300)
    assert [card.gpu.arch for card in detect_gpus(tmp_path)] == ["gfx1030", "gfx1100"]
