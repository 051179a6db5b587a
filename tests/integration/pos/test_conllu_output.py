"""`wsdist pos tag` prints CoNLL-U that follows UD's rules for tags and text."""

import random
import re
import unicodedata

import pytest

from pos.example import EXAMPLE, format_conll, get_column

pytest_plugins = ["pos.fixtures"]

UPOS_TAGS = {
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
}


@pytest.fixture
def run_tagger(wsdist, tagger):
    return lambda text, *flags: wsdist("pos", "tag", "--model", tagger, *flags, input=text).stdout


def assert_valid_conllu(output):
    """The checks of UD's validator up to level 2, except those of the dependency tree."""
    assert output.endswith("\n\n")
    sentence_ids = set()
    for block in output.removesuffix("\n\n").split("\n\n"):
        lines = block.split("\n")
        [sentence_id] = [line for line in lines if line.startswith("# sent_id = ")]
        assert sentence_id not in sentence_ids
        sentence_ids.add(sentence_id)
        [text] = [line.removeprefix("# text = ") for line in lines if line.startswith("# text =")]
        assert text == text.strip()
        rows = [line.split("\t") for line in lines if not line.startswith("#")]
        assert rows
        for number, (word_id, form, _, upos, *other_columns, misc) in enumerate(rows, 1):
            assert (word_id, other_columns) == (str(number), ["_"] * 5)
            assert form
            assert form == unicodedata.normalize("NFC", form.strip())
            assert not re.search(r"\s\s", form)
            assert upos in UPOS_TAGS
            assert text.startswith(form), block
            text = text.removeprefix(form)
            assert misc == ("SpaceAfter=No" if text[:1].strip() else "_"), block
            text = text.lstrip()
        assert not text


def test_raw_text_gets_ud_tags_and_space_after(run_tagger):
    output = run_tagger("El gato come.\n\n# Ella lee\n\n")
    assert output.startswith("# sent_id = 1\n# text = El gato come.\n1\tEl\t_\tDET" + "\t_" * 6)
    assert "\n\n# skipped_empty_line\n# sent_id = 3\n# text = # Ella lee\n" in output
    assert get_column(output, 1) == [["El", "gato", "come", "."], ["#", "Ella", "lee"]]
    assert get_column(output, 3)[0] == ["DET", "NOUN", "VERB", "PUNCT"]
    assert get_column(output, 9)[0] == ["_", "_", "SpaceAfter=No", "_"]
    assert_valid_conllu(output)
    assert run_tagger(output) == output


@pytest.mark.parametrize("input_format", ["text", "tokens"])
def test_random_text_gives_valid_conllu(wsdist, tmp_path, input_format):
    (tmp_path / "train").write_text(format_conll(*["l'/DET an/NOUN 's/PRT y/CONJ ./."] * 20))
    wsdist("pos", "train", "--treebank=train", "--model=m.h5")
    pieces = [*"   \t\u00a0\u2028\u200b\x01\x1c'’.,-#_|ls7字😀\u0301", "an", "y", "l ' "]
    rng = random.Random(1)
    text = "".join("".join(rng.choices(pieces, k=rng.randrange(9))) + "\n" for _ in range(3000))
    result = wsdist("pos", "tag", "--model=m.h5", f"--input_format={input_format}", input=text)
    assert_valid_conllu(result.stdout)


def test_tagset_selects_tag_names(run_tagger):
    text = (EXAMPLE / "text.es").read_text("utf-8")
    ud_tags, universal_tags = (
        [tag for tags in get_column(run_tagger(text, *flags), 3) for tag in tags]
        for flags in ([], ["--tagset=universal"])
    )
    assert {".", "CONJ"} <= set(universal_tags)
    ud_names = {".": "PUNCT", "CONJ": "CCONJ", "PRT": "PART"}
    assert ud_tags == [ud_names.get(tag, tag) for tag in universal_tags]


def test_tokens_format_keeps_input_tokens(run_tagger):
    output = run_tagger("Sr. (a) 1\u00a0000\n", "--input_format=tokens")
    assert get_column(output, 1) == [["Sr.", "(a)", "1\u00a0000"]]


def test_only_fourth_column_of_conll_changes(run_tagger):
    lines = "# note\n1-2\tdel{0}\n1\tde\tde\t{1}\tP\tF\t2\tcase\t_\tM\n2\tel\t_\t{2}{3}\n\n"
    original, expected = (
        lines.format("\t_" * 8, *tags, "\t_" * 6) for tags in (["_", "?"], ["ADP", "DET"])
    )
    assert run_tagger(original) == expected


def test_finer_ud_tag_is_kept_only_if_prediction_agrees(run_tagger):
    treebank = format_conll("El/PROPN gato/PROPN come/AUX y/SCONJ come/INTJ ./.")
    assert get_column(run_tagger(treebank), 3) == [
        ["DET", "PROPN", "AUX", "SCONJ", "VERB", "PUNCT"]
    ]
    assert get_column(run_tagger(treebank, "--tagset=universal"), 3) == [
        ["DET", "NOUN", "VERB", "CONJ", "VERB", "."]
    ]


def test_empty_conll_sentence_is_not_printed(run_tagger):
    output = run_tagger("# sent_id = 1\n# text =\n\n" + format_conll("El/_ gato/_"))
    assert output == "# skipped_empty_line\n" + format_conll("El/DET gato/NOUN")


def test_two_column_input_gives_valid_conllu(run_tagger):
    output = run_tagger("El DET\ngato VERB\n\ncome VERB\n")
    assert get_column(output, 1) == [["El", "gato"], ["come"]]
    assert get_column(output, 3)[0] == ["DET", "NOUN"]
    assert_valid_conllu(output)
