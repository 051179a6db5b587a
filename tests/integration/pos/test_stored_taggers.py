"""A tagger that any release stored opens in this one, and tags as it did.

A sample's directory is named for its format and feature version. When either is new, run

    wsdist pos transfer --source_treebank english.conllu --source text.en --target text.es \\
        --dictionary dictionary.tsv --overrides overrides.tsv --model DIRECTORY/model.h5
    wsdist pos tag --model DIRECTORY/model.h5 --tagset universal --input stored/text.es \\
        > DIRECTORY/tagged.conllu

from the files of examples/pos. The model-written text.es is mostly of words that the example lacks,
whose tags therefore depend on the features' hashes.
"""

import json

import h5py
import pytest

from conftest import ROOT

pytest_plugins = ["pos.fixtures"]
STORED = ROOT / "tests/pos/stored"


@pytest.mark.parametrize("sample", sorted(STORED.glob("format-*")), ids=lambda sample: sample.name)
def test_stored_tagger_predicts_its_stored_tags(wsdist, sample):
    flags = ["--model", sample / "model.h5", "--input", STORED / "text.es", "--tagset=universal"]
    # The sample of format 1 has no SpaceAfter, which test_conllu_output.py covers.
    actual, expected = (
        text.replace("\tSpaceAfter=No\n", "\t_\n")
        for text in (
            wsdist("pos", "tag", *flags).stdout,
            (sample / "tagged.conllu").read_text("utf-8"),
        )
    )
    assert actual == expected


def test_current_format_has_stored_sample(tagger):
    with h5py.File(tagger, "r", locking=False) as file:
        features = json.loads(file["settings"][:].tobytes())["feature_version"]
        assert (STORED / f"format-{file.attrs['format']}-features-{features}").is_dir()
