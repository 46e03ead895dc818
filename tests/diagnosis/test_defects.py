"""The table of each release's known defects."""

from dataclasses import asdict

import pytest
from pydantic import TypeAdapter

from buildkit.diagnosis.defects import Defect, defects, defects_of, defects_of_wheel, defects_shown_by


@pytest.mark.parametrize(
    ("framework", "version", "cuda", "said"),
    [
        ("tensorflow", "2.21.0", "12", "cusolver"),
        ("tensorflow", "2.21.0rc1", "12.5", "cusolver"),
        ("tensorflow", "2.22.1", "12", "F16C"),
        ("jax", "0.12.1", None, "AVX2"),
    ],
)
def test_a_published_wheel_has_its_releases_defect(framework, version, cuda, said):
    [defect] = defects_of_wheel(framework, version, cuda)
    assert said in defect.problem


@pytest.mark.parametrize(
    ("version", "cuda"), [("2.21.0", None), ("2.20.0", "12.9"), ("2.21.0+buildkit", "12"), ("latest", "12")]
)
def test_other_wheels_have_none(version, cuda):
    assert defects_of_wheel("tensorflow", version, cuda) == []


def test_a_defect_of_the_compile_depends_on_the_cuda():
    def compilers(cuda):
        return [row.compiler for row in defects_of("jax", "0.12.2", cuda) if row.when == "building"]

    assert (compilers("13.0.0"), compilers("13.4.1"), compilers(None)) == (["nvcc"], [], [])


def test_every_row_has_the_types_of_its_fields():
    assert TypeAdapter(tuple[Defect, ...]).validate_python(list(map(asdict, defects()))) == defects()


def test_a_symptom_leads_to_the_releases_that_have_it():
    [defect] = defects_shown_by("W0000 gpu_device.cc:2342] Cannot dlopen some GPU libraries. Please make")
    assert defect.versions == "==2.21.0"
    assert defects_shown_by("Build completed successfully") == []
