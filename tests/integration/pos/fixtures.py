"""A tagger that many tests share."""

import pytest

from conftest import Program
from pos.example import EXAMPLE, TRANSFER


@pytest.fixture(scope="session")
def tagger(tmp_path_factory):
    """The path of a tagger trained on the example, with its dictionary."""
    directory = tmp_path_factory.mktemp("tagger")
    Program("wsdist", directory)(
        *TRANSFER, "--dictionary", EXAMPLE / "dictionary.tsv", "--model=m.h5"
    )
    return directory / "m.h5"
