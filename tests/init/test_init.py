import pytest

from buildkit.cli.main import run
from buildkit.frameworks import known_facts
from buildkit.frameworks.interface import interface_of
from buildkit.hardware import find_gpu
from buildkit.hardware.chips import chip_of
from buildkit.hardware.toolkits import major_minor, numbers
from tests.frameworks import trees
from tests.support.projects import write_files


@pytest.mark.parametrize(
    ("card", "driver", "capability", "arch", "cuda", "warned"),
    [
        ("NVIDIA GeForce RTX 5090", "580.65.06", "12.0", "sm_120", "13", False),
        ("NVIDIA GeForce RTX 5090", "560.35.05", "12.0", "sm_120", "12.8.1", True),
        ("NVIDIA GeForce RTX 3090", "560.35.05", "8.6", "sm_86", "12.6.3", False),
        ("NVIDIA GeForce GTX 1080", "535.104.05", "6.1", "sm_61", "12.5.1", False),
        ("NVIDIA GeForce GTX 1080", "580.65.06", "6.1", "sm_61", "12.9.1", False),
        ("Tesla T4", "470.82.01", "7.5", "sm_75", "12.5.1", True),
        ("NVIDIA B300", "580.65.06", "10.3", "sm_103", "13", False),
    ],
)
def test_the_cuda_suits_the_card_and_its_driver(init, program, card, driver, capability, arch, cuda, warned):
    program("nvidia-smi", f"echo '{card}, {driver}, 16384, {capability}'")
    profile, said = init()
    assert (profile.framework, profile.archs, profile.cuda.version) == ("tensorflow", (arch,), cuda)
    assert (f"driver is {driver}" in said) is warned


def test_the_driver_here_says_nothing_of_a_card_elsewhere(init, program):
    program("nvidia-smi", "echo 'Tesla T4, 470.82.01, 16384, 7.5'")
    profile, said = init("--gpu", "RTX 4090")
    assert (profile.cuda.version, "driver is" in said) == ("13", False)


def test_a_small_radeon_gets_its_siblings_code_and_the_override(init):
    profile, said = init("--gpu", "RX 6400", "--framework", "JAX", "--version", "0.5")
    assert (profile.framework, profile.archs, profile.rocm.override) == ("jax", ("gfx1030",), "10.3.0")
    assert "HSA_OVERRIDE_GFX_VERSION=10.3.0" in said


def test_without_a_gpu_the_profile_is_for_the_cpu(init):
    assert init("--gpu", "none")[0].archs == ()


def test_the_python_is_the_users_own_if_the_framework_builds_for_it(init):
    assert init("--gpu", "5090")[0].python == "3.10"
    assert init("other", "--gpu", "5090", "--python", "3.13")[0].python == "3.13"


def test_a_python_that_the_framework_lacks_is_not_taken_over(init, program):
    program("python3", "echo Python 3.8.10")
    profile, said = init("--gpu", "5090")
    assert (profile.python, "on your PATH is 3.8" in said) == ("3.12", True)


@pytest.mark.parametrize("framework", ["tensorflow", "jax"])
@pytest.mark.parametrize("gpu", ["GTX 750", "H100", "sm_120a", "MI300X", "RX 7600"])
def test_every_kind_of_card_gets_a_profile_without_errors(init, framework, gpu):
    profile, said = init("--framework", framework, "--gpu", gpu)
    assert profile.archs[0] in (find_gpu(gpu).arch, find_gpu(gpu).build_arch)
    assert "does not build" not in said


@pytest.mark.parametrize("framework", ["tensorflow", "jax"])
@pytest.mark.parametrize("gpu", ["RX 9070", "MI355X"])
def test_no_rocm_is_chosen_that_predates_the_card(init, capsys, framework, gpu):
    if run(["init", "--framework", framework, "--gpu", gpu]):
        assert "too old" in capsys.readouterr().err
    else:
        capsys.readouterr()
        rocm = init("--framework", framework, "--gpu", gpu)[0].rocm
        assert major_minor(rocm.version) >= major_minor(chip_of(find_gpu(gpu).arch).rocm)


@pytest.mark.parametrize("framework", ["tensorflow", "jax"])
@pytest.mark.parametrize("gpu", ["5090", "none"])
def test_the_newest_release_is_chosen_and_named(capsys, init, framework, gpu):
    newest = max((release.version for release in interface_of(framework).releases), key=numbers)
    assert known_facts(init("--framework", framework, "--gpu", gpu)[0]).version == newest
    assert run(["init", "other", "--framework", framework, "--gpu", gpu]) == 0
    assert f"other.yaml: {interface_of(framework).name} {newest} for" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "ref", "cuda", "patches"),
    [
        (["--version", "v2.20.0"], "v2.20.0", "12.8.1", 0),
        (["--version", "2.19"], "v2.19.1", "12.8.1", 3),
        (["--version", "2.18"], "v2.18.0", "12.6.3", 1),
        (["--framework", "jax", "--version", "jax-v0.10.2"], "jax-v0.10.2", "13", 0),
        (["--framework", "jax", "--python", "3.13t"], "jax-v0.6.2", "12.8.1", 0),
    ],
)
def test_another_release_gets_the_cuda_and_patches_that_it_needs(init, arguments, ref, cuda, patches):
    profile, _ = init("--gpu", "3090", *arguments)
    assert (profile.source.ref, profile.cuda.version, len(profile.patches)) == (ref, cuda, patches)


@pytest.mark.parametrize(
    "arguments", [["--gpu", "GTX 1080", "--gpu", "5090"], ["--gpu", "GTX 1080, RTX 5090"]]
)
def test_two_cards_get_a_cuda_that_has_both(init, arguments):
    cuda = init(*arguments)[0].cuda
    assert (cuda.archs, cuda.version, cuda.cudnn) == (("sm_61", "sm_120"), "12.9.1", "9.10.2")


def test_two_pythons_get_a_release_that_has_both_and_the_command_for_both(capsys):
    assert run(["init", "two", "--gpu=none", "--framework=jax", "--python=3.12", "--python=3.11"]) == 0
    printed = capsys.readouterr().out
    assert "JAX 0.6.2" in printed
    assert "buildkit build two --python 3.12 --python 3.11" in printed


@pytest.mark.parametrize(
    ("framework", "tree", "bazel"),
    [
        ("tensorflow", trees.tensorflow("2.22.0", "7.7.0"), "7.7.1"),
        ("tensorflow", trees.tensorflow("2.23.0", "8.7.0"), None),
        ("jax", trees.jax("0.6.2"), None),
    ],
)
def test_a_checkout_is_built_from_anywhere_inside_it(init, tmp_path, monkeypatch, framework, tree, bazel):
    top = write_files(tmp_path / "my: tree", tree)
    monkeypatch.chdir(top / "cuda")  # a workspace of its own, as third_party/xla is
    profile, _ = init("--gpu", "5090")
    assert (profile.framework, profile.source.path, profile.toolchain.bazel) == (framework, str(top), bazel)
    profile, said = init("--gpu", "5090", "--framework", "jax", "--version", "0.6.2")
    assert (profile.source.ref, "not the checkout" in said) == ("jax-v0.6.2", True)


def test_a_workspace_gets_its_wheel_targets_and_no_gpu_unasked(init, tmp_path, program):
    program("nvidia-smi", "echo 'Tesla T4, 580.65.06, 16384, 7.5'")
    files = {
        "MODULE.bazel": "",
        "BUILD": 'cc_library(name = "core")\r\npy_wheel(\r\n  name = "dist",\r\n)\r\n',
        "a/BUILD.bazel": 'genrule(name = "zip", outs = ["a.whl"])\n# py_wheel(name = "no")',
        "broken/BUILD": "py_wheel(name = ",
        "inner/WORKSPACE": "",
        "inner/BUILD": 'py_wheel(name = "theirs")',
    }
    write_files(tmp_path, files)
    profile, _ = init()
    assert (profile.framework, profile.bazel.targets, profile.archs) == ("bazel", ("//:dist", "//a:zip"), ())
    assert profile.smoke and not profile.smoke.script
    assert init("--framework", "bazel", "--gpu", "auto")[0].archs == ("sm_75",)


def test_a_configure_file_in_another_kind_of_workspace_gets_a_fix_that_works(init, tmp_path):
    write_files(tmp_path, {"WORKSPACE": "", ".tf_configure.bazelrc": "build --copt=-O3\n"})
    profile, said = init("--from", ".tf_configure.bazelrc")
    assert profile.framework == "tensorflow" and "give --framework bazel" in said
    profile, _ = init("--from", ".tf_configure.bazelrc", "--framework", "bazel")
    assert (profile.framework, profile.source.path) == ("bazel", str(tmp_path))


def test_a_workspace_with_no_wheel_in_sight_says_so(init, tmp_path):
    write_files(tmp_path, {"WORKSPACE": ""})
    profile, said = init("--framework", "bazel")
    assert (profile.bazel.targets, "`bazel.targets`" in said) == (("//...",), True)


def test_a_file_is_replaced_only_when_asked(tmp_path, capsys):
    mine = tmp_path / "profiles" / "mine.yaml"
    mine.parent.mkdir()
    mine.write_text("my work")
    assert run(["init", "mine.yaml", "--gpu", "5090"]) == 2
    assert ("--force" in capsys.readouterr().err, mine.read_text()) == (True, "my work")
    assert run(["init", "mine", "--gpu", "5090", "--force"]) == 0
    assert "extends: rtx5090-tf" in mine.read_text()


def test_an_example_is_found_from_a_linked_folder_of_profiles(init, tmp_path):
    (tmp_path / "team/shared").mkdir(parents=True)
    (tmp_path / "profiles").symlink_to("team/shared")
    profile, _ = init("--example", "hello")
    assert (profile.source.path, profile.smoke.script) == (str(tmp_path), str(tmp_path / "smoke.py"))


def test_force_replaces_only_the_profile(tmp_path):
    example = ["init", "mine", "--example", "hello", "--force"]
    write_files(tmp_path, {"profiles/mine.yaml": "my work"})
    assert run(example) == 0 and "framework: bazel" in (tmp_path / "profiles/mine.yaml").read_text()
    write_files(tmp_path, {"smoke.py": "my work"})
    assert (run(example), (tmp_path / "smoke.py").read_text()) == (2, "my work")


@pytest.mark.parametrize("arguments", [["--example", "hello"], ["--gpu", "none"]])
@pytest.mark.parametrize("obstacle", ["profiles", "profiles/mine.yaml/notes"])
def test_nothing_is_written_if_the_profile_cannot_be(tmp_path, arguments, obstacle):
    before = set(write_files(tmp_path, {obstacle: "my work"}).rglob("*"))
    assert run(["init", "mine", "--force", *arguments]) == 2
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    "arguments",
    [
        ["../up"],
        ["--gpu", "voodoo2"],
        ["--gpu", "sm_35"],
        ["--python", "3.12\nx: y"],
        ["--gpu", "DGX Spark"],
        ["--gpu", "5090", "--gpu", "RX 9070"],
        ["--version", "2.15"],
        ["--version", "main"],
        ["--framework", "bazel"],
        ["--from", "absent"],
        ["--from", "."],
    ],
)
def test_bad_input_writes_nothing(tmp_path, arguments):
    assert run(["init", *arguments]) == 2
    assert list(tmp_path.rglob("*.yaml")) == []
