"""Small runs that many tests share."""

import shutil

import pytest

from conftest import Program
from small_pipeline import SIZE_FLAGS, boost_eos_embedding
from weak.run_helpers import HIKES


@pytest.fixture(scope="session")
def annotator(tiny_gpt2, tmp_path_factory):
    directory = shutil.copytree(tiny_gpt2, tmp_path_factory.mktemp("annotator") / "gpt2")
    boost_eos_embedding(directory)
    return directory


@pytest.fixture(scope="session")
def small_run_flags(annotator):
    """The flags of a run that takes a second or two. Later flags override all but --labeled."""
    return [
        f"--labeled={HIKES / 'labeled.csv'}",
        f"--unlabeled={HIKES / 'unlabeled.txt'}",
        f"--annotator={annotator}",
        *SIZE_FLAGS,
    ]


@pytest.fixture(scope="session")
def trained_run_directory(small_run_flags, tmp_path_factory):
    """A run directory that no test may change."""
    directory = tmp_path_factory.mktemp("finished")
    Program("wsdist", directory)("train", *small_run_flags)
    return directory / "run"


@pytest.fixture
def run_directory(trained_run_directory, tmp_path):
    """A copy of that, where `wsdist` looks by default."""
    return shutil.copytree(trained_run_directory, tmp_path / "run")
