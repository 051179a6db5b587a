"""Invalid input to `wsdist pos` gives exit code 2 and one message; unusual input is accepted."""

import gzip
import os

import pytest

from conftest import ROOT
from pos.example import EXAMPLE, TRANSFER, format_conll, get_column

pytest_plugins = ["pos.fixtures"]

VALID_CONLL = format_conll("the/DET dog/NOUN")


@pytest.fixture
def expect_input_error(wsdist, tmp_path):
    """Writes the files, runs the command, and returns its message."""

    def run(*args, **files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        result = wsdist(*args, code=2)
        assert result.stdout == ""
        assert not (tmp_path / "new.h5").exists()
        return result.stderr.splitlines()[-1]

    return run


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (VALID_CONLL + format_conll("a/DT"), 'treebank:4: unknown tag "DT"'),
        (VALID_CONLL + format_conll("a/NOUN|"), 'treebank:4: unknown tag ""'),
        (
            VALID_CONLL + "1\ta\t_\tDET\n",
            "treebank:4: expected CoNLL's 10 columns between tabs but found 4",
        ),
        (VALID_CONLL.replace("\t", " "), "treebank:1: expected CoNLL's 10 columns"),
        (
            VALID_CONLL[:-1] + VALID_CONLL,
            'treebank:3: expected word number 3 but found "1"; a blank line ends',
        ),
        (VALID_CONLL.replace("dog", " "), "treebank:2: the word in column 2 is empty"),
        (format_conll("the/_"), "treebank has no tagged word in column 4"),
        ("", "treebank has no tagged word"),
        (VALID_CONLL.replace("dog", "é").encode("latin-1"), "treebank:2: "),
        (gzip.compress(VALID_CONLL.encode())[:-12], "treebank"),
        ("a DET\nb\n", "treebank:2: expected a word and its tag"),
        ("a DET\nb c NOUN\n", "treebank:2: expected a word and its tag"),
        ("a DET\n" + VALID_CONLL, "treebank:2: expected a word and its tag"),
        ("a DT\n", 'treebank:1: unknown tag "DT"'),
    ],
    ids=range(14),
)
def test_rejects_malformed_treebank(expect_input_error, text, expected_message):
    assert expected_message in expect_input_error(
        "pos", "train", "--treebank=treebank", "--model=new.h5", treebank=text
    )


@pytest.mark.parametrize("tag", ["_", "NOUN|VERB"])
def test_gold_needs_one_tag_per_word(expect_input_error, tagger, tag):
    message = expect_input_error(
        "pos", "evaluate", "--model", tagger, "--test=gold", gold=format_conll(f"a/{tag}")
    )
    assert f'gold:1: expected one tag in column 4 but found "{tag}"' in message


@pytest.mark.parametrize(
    ("flag", "text", "expected_message"),
    [
        ("source", "A dog.\n", "text.es:2: this sentence has no partner: the file has 60"),
        ("target", "Un perro.\n" * 61, "file:61: this sentence has no partner"),
        ("target", "\n" * 60, "has 0 sentence pairs; skipped 60 empty"),
        ("target", VALID_CONLL, "file is CoNLL, where one sentence a line is expected"),
        ("dictionary", "a\tNOUN\nb\tNN\n", 'file:2: unknown tag "NN"'),
        ("dictionary", "a\tNOUN\nb\n", "file:2: expected a word, a tab and a tag"),
        ("dictionary", "\n", "file lists no word"),
        ("dictionary", '{"word": "a"}\n', "file:1: expected wiktextract's JSON"),
        ("overrides", "a\tNOUNS\n", 'file:1: unknown tag "NOUNS"'),
        ("tag_map", "NN\tNOUN\nVB\n", "file:2: expected a fine tag and a universal tag"),
        ("tag_map", "NN\tNOUN\nNN\tVERB\n", 'file:2: "NN" is mapped to another tag above'),
        ("tag_map", "\n", "file lists no tag"),
        ("target", "Un perro.\n" * 60 + "\nOtro.\n", "file:61: this sentence has no partner"),
    ],
    ids=range(13),
)
def test_transfer_rejects_invalid_input(expect_input_error, flag, text, expected_message):
    other_arguments = [word for word in TRANSFER if not word.startswith(f"--{flag}=")]
    assert expected_message in expect_input_error(
        *other_arguments, f"--{flag}=file", "--model=new.h5", file=text
    )


@pytest.mark.parametrize(
    ("links", "expected_message"),
    [
        ("0-0\n1-2\n", "links:2: the link 1-2 is outside a pair of 2 and 2 words"),
        ("0-0\n1:1\n", 'links:2: expected a link such as 3-4 but found "1:1"'),
        ("0-0\n-1-1\n", "links:2: expected a link"),
        ("0-0\n65536-0\n", "links:2: expected a link"),
        ("0-0\n", "links:1: the file ends here, but there are 2 sentence pairs"),
        ("0-0\n0-0\n0-0\n", "links:3: the parallel text has only 2 sentence pairs"),
        ("", "links is empty"),
        ("\n\n", "no target word is linked"),
    ],
)
def test_rejects_invalid_links(expect_input_error, links, expected_message):
    files = {"source": VALID_CONLL * 2, "target": "el perro\n" * 2, "links": links}
    flags = ["--source=source", "--target=target", "--alignments=links"]
    assert expected_message in expect_input_error("pos", "project", *flags, **files)


def test_empty_and_overlong_pairs_are_skipped_and_counted(wsdist, tmp_path):
    (tmp_path / "en").write_text(f"dog\n\ndog\n{'dog ' * 151}\n{'dog ' * 150}\n")
    (tmp_path / "es").write_text(f"perro\nperro\n \nperro\n{'perro ' * 150}\n")
    result = wsdist("pos", "align", "--source=en", "--target=es")
    assert "using 2 sentence pairs; skipped 2 empty and 1 with over 150 words" in result.stderr
    assert result.stdout.splitlines()[:-1] == ["0-0", "", "", ""]


@pytest.mark.parametrize(
    "command",
    [TRANSFER, ["pos", "train", f"--treebank={EXAMPLE / 'english.conllu'}"]],
    ids=["transfer", "train"],
)
def test_model_replaces_only_a_tagger_without_overwrite(
    expect_input_error, wsdist, tmp_path, command
):
    student = (ROOT / "tests/formats/format-1/model.h5").read_bytes()
    for content in (b"Keep me.", student):
        assert "--overwrite" in expect_input_error(*command, "--model=other", other=content)
        assert (tmp_path / "other").read_bytes() == content
    wsdist(*command, "--model=other", "--overwrite")
    first_model = (tmp_path / "other").read_bytes()
    assert first_model != student

    (tmp_path / "link").symlink_to("other")
    wsdist(*command, "--model=link", "--learner=crf")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "other").read_bytes() != first_model

    os.mkfifo(tmp_path / "fifo")
    assert "FIFO" in expect_input_error(*command, "--model=fifo", "--overwrite")


def test_transfer_warns_about_swapped_sides(wsdist):
    swapped = [f"--source={EXAMPLE / 'text.es'}", f"--target={EXAMPLE / 'text.en'}"]
    warning = "the words of --source_treebank fit --target better than --source"
    assert warning in wsdist(*TRANSFER[:3], *swapped, "--model=es.h5").stderr
    assert warning not in wsdist(*TRANSFER, "--model=es.h5").stderr


def test_lone_carriage_return_is_a_space(wsdist, tmp_path):
    sides = {
        "en": "The cat\rsleeps.\nThe dog eats.\nA girl reads.\nThe boy runs.\n",
        "es": "El gato duerme.\nEl perro come.\nUna niña lee.\nEl niño\rcorre.\n",
    }
    for name, text in sides.items():
        (tmp_path / name).write_bytes(text.encode())
        (tmp_path / f"clean.{name}").write_bytes(text.replace("\r", " ").encode())
    result = wsdist(*TRANSFER[:3], "--source=en", "--target=es", "--model=es.h5")
    assert "using 4 sentence pairs" in result.stderr
    wsdist(*TRANSFER[:3], "--source=clean.en", "--target=clean.es", "--model=clean.h5")
    assert (tmp_path / "es.h5").read_bytes() == (tmp_path / "clean.h5").read_bytes()
    for name in sides:
        expected = wsdist("pos", "tag", "--model=es.h5", f"--input=clean.{name}").stdout
        assert len(get_column(expected, 1)) == 4
        assert wsdist("pos", "tag", "--model=es.h5", f"--input={name}").stdout == expected


def test_long_run_of_combining_marks_is_not_quadratic(wsdist, tmp_path, tagger):
    word = "a" + "\u0301\u0316" * 200_000
    normalized = "á" + "\u0316" * 200_000 + "\u0301" * 199_999
    (tmp_path / "text").write_text(f"{word} b\n", "utf-8")
    (tmp_path / "pairs.csv").write_text(f"mr,text\nname[b],{word} b\n", "utf-8")
    assert wsdist("pos", "tokenize", "--input=text", timeout=20).stdout.split() == [normalized, "b"]
    output = wsdist("pos", "tag", "--model", tagger, "--input=text", timeout=20).stdout
    assert get_column(output, 1) == [[normalized, "b"]]
    wsdist("check", "pairs.csv", timeout=20, code=0)


def test_rejects_corrupt_or_foreign_model(expect_input_error, tagger):
    original = tagger.read_bytes()
    middle = len(original) // 2
    flipped = original[:middle] + bytes([original[middle] ^ 1]) + original[middle + 1 :]
    student = (ROOT / "tests/formats/format-1/model.h5").read_bytes()
    for content in (original[:middle], flipped, b"", student):
        assert "corrupt" in expect_input_error("pos", "tag", "--model=corrupt", corrupt=content)


def test_tag_prints_sentences_before_malformed_line(wsdist, tagger):
    result = wsdist("pos", "tag", "--model", tagger, input=VALID_CONLL + "1\tcat\n", code=2)
    assert get_column(result.stdout, 1) == [["the", "dog"]]
    assert "standard input:4: expected CoNLL's 10 columns" in result.stderr


@pytest.mark.parametrize(
    ("words", "expected_message"),
    [
        ("pos trnsfer", "did you mean pos transfer?"),
        ("pos --model m tag", "a command must come before --model"),
        ("pos transfer --source a --target b --model m", "needs --source_treebank"),
        ("pos tag --model m --beam 2", "pos tag does not take --beam"),
        (
            "pos tag --model m --input_format conllu",
            'tokens|conll, not "conllu"; did you mean conll?',
        ),
        ("pos tag --model m --tagset penn", "--tagset takes ud|universal"),
        ("pos train --treebank t --model m --learner hmm", "--learner takes"),
    ],
)
def test_rejects_invalid_usage(expect_input_error, words, expected_message):
    assert expected_message in expect_input_error(*words.split())
