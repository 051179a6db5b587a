"""The commands under `wsdist pos`, on examples/pos."""

import json
import re
import select
import shlex
import subprocess

import h5py
import pytest

from pos.example import EXAMPLE, TRANSFER, format_conll, get_column

pytest_plugins = ["pos.fixtures"]


def evaluate_tagger(wsdist, model, test=EXAMPLE / "test.conllu"):
    return json.loads(wsdist("pos", "evaluate", "--model", model, "--test", test, "--json").stdout)


@pytest.mark.parametrize(
    "flags", [[], ["--learner=crf"], ["--update=each"], ["--constraints=paper"]], ids=str
)
def test_transfer_learns_the_example(wsdist, flags):
    wsdist(*TRANSFER, "--dictionary", EXAMPLE / "dictionary.tsv", *flags, "--model=es.h5")
    assert evaluate_tagger(wsdist, "es.h5")["error_rate"] < 12


def test_transfer_needs_no_dictionary(wsdist):
    wsdist(*TRANSFER, "--model=es.h5")
    assert evaluate_tagger(wsdist, "es.h5")["error_rate"] < 15


def test_model_depends_on_seed_but_not_thread_count(wsdist, tmp_path):
    for name, flag in {"one": "--threads=1", "three": "--threads=3", "other": "--seed=2"}.items():
        wsdist(*TRANSFER, flag, "--model", name)
    one, three, other = ((tmp_path / name).read_bytes() for name in ("one", "three", "other"))
    assert one == three != other


@pytest.mark.parametrize("empty_line_indices", [[], [0, 7, 8]], ids=str)
def test_individual_steps_give_same_model_as_transfer(wsdist, tmp_path, empty_line_indices):
    def run_step(output, *args):
        (tmp_path / output).write_text(wsdist("pos", *args).stdout, "utf-8")

    lines = (EXAMPLE / "text.en").read_text("utf-8").splitlines(keepends=True)
    for index in empty_line_indices:
        lines[index] = "\n"
    (tmp_path / "text.en").write_text("".join(lines), "utf-8")
    dictionary = f"--dictionary={EXAMPLE / 'dictionary.tsv'}"
    pair = ["--source=en.conllu", "--target=words.es"]
    wsdist("pos", "train", "--treebank", EXAMPLE / "english.conllu", "--model=en.h5")
    run_step("en.conllu", "tag", "--model=en.h5", "--input=text.en")
    run_step("words.es", "tokenize", "--input", EXAMPLE / "text.es")
    run_step("links", "align", *pair)
    run_step("sets.conllu", "project", *pair, "--alignments=links", dictionary)
    wsdist("pos", "train", "--treebank=sets.conllu", dictionary, "--model=es.h5")
    target = f"--target={EXAMPLE / 'text.es'}"
    wsdist(*TRANSFER[:3], "--source=text.en", target, dictionary, "--model=transfer.h5")
    assert (tmp_path / "es.h5").read_bytes() == (tmp_path / "transfer.h5").read_bytes()


def test_override_applies_to_unknown_word(wsdist, tmp_path):
    (tmp_path / "overrides.tsv").write_text("muy\tX\nzzz\tPRT\n")
    wsdist(*TRANSFER, "--overrides=overrides.tsv", "--model=es.h5")
    output = wsdist("pos", "tag", "--model=es.h5", input="Muy zzz es muy\n").stdout
    assert get_column(output, 3) == [["X", "PART", "VERB", "X"]]


def test_two_column_treebank_gives_same_model_as_conllu(wsdist, tmp_path):
    conllu = (EXAMPLE / "english.conllu").read_text("utf-8")
    sentences = zip(get_column(conllu, 1), get_column(conllu, 3), strict=True)
    (tmp_path / "two-columns.txt").write_text(
        "\n".join(
            "".join(f"{form} {tag}\n" for form, tag in zip(forms, tags, strict=True))
            for forms, tags in sentences
        )
    )
    wsdist("pos", "train", "--treebank=two-columns.txt", "--model=two.h5")
    wsdist("pos", "train", "--treebank", EXAMPLE / "english.conllu", "--model=ten.h5")
    assert (tmp_path / "two.h5").read_bytes() == (tmp_path / "ten.h5").read_bytes()
    expected = evaluate_tagger(wsdist, "ten.h5", EXAMPLE / "english.conllu")
    assert evaluate_tagger(wsdist, "two.h5", "two-columns.txt") == expected


@pytest.mark.parametrize(
    "sentence", ["El gato\n", format_conll("El/_ gato/_")], ids=["text", "conll"]
)
def test_tag_flushes_each_sentence_to_a_pipe(wsdist, tagger, sentence):
    with wsdist.start("pos", "tag", "--model", tagger, stdin=subprocess.PIPE) as process:
        for _ in range(2):
            process.stdin.write(sentence)
            process.stdin.flush()
            assert select.select([process.stdout], [], [], 60)[0]
            assert get_column("".join(iter(process.stdout.readline, "\n")), 3) == [["DET", "NOUN"]]
        process.stdin.close()
    assert process.returncode == 0


def test_evaluate_reports_error_counts_and_confusions(wsdist, tmp_path):
    (tmp_path / "train.conllu").write_text(format_conll(*["the/DET dog/NOUN runs/VERB"] * 20))
    (tmp_path / "overrides.tsv").write_text("new\tADJ\n")
    gold = format_conll(
        "The/DET dog/VERB runs/VERB", "the/DET dog/VERB", "new/ADJ new/ADV dog/NOUN"
    )
    (tmp_path / "gold.conllu").write_text(gold)
    wsdist("pos", "train", "--treebank=train.conllu", "--overrides=overrides.tsv", "--model=m.h5")
    assert evaluate_tagger(wsdist, "m.h5", "gold.conllu") == {
        "error_rate": 37.5,
        "tokens": 8,
        "errors": 3,
        "unknown_tokens": 2,
        "unknown_error_rate": 50,
        "constrained_tokens": 7,
        "constraint_precision": pytest.approx(400 / 7),
        "confusions": [
            {"gold": "VERB", "predicted": "NOUN", "errors": 2},
            {"gold": "ADV", "predicted": "ADJ", "errors": 1},
        ],
        "worst_words": [
            {"word": "dog", "gold": "VERB", "predicted": "NOUN", "errors": 2},
            {"word": "new", "gold": "ADV", "predicted": "ADJ", "errors": 1},
        ],
    }
    text = wsdist("pos", "evaluate", "--model=m.h5", "--test=gold.conllu").stdout
    assert re.search(r"Error rate +37.50% of 8 tokens", text)
    assert re.search(r"2 +VERB +NOUN +dog", text)


def test_h5py_reads_a_tagger(tagger):
    with h5py.File(tagger, "r", locking=False) as file:
        settings = json.loads(file["settings"][:].tobytes())
        assert file["weights"].shape == (len(file["features"]), len(settings["tags"]))
        assert file["lexicon/entries"].shape == (len(file["lexicon/keys/offsets"]) - 1, 8)


def test_every_command_has_help_with_an_example_that_parses(wsdist):
    commands = re.findall(r"^  (\w+)  ", wsdist("pos").stdout, re.MULTILINE)
    assert commands == ["transfer", "tag", "evaluate", "tokenize", "align", "project", "train"]
    for command in commands:
        text = wsdist("help", "pos", command).stdout
        assert wsdist("pos", command, "--help").stdout == text
        assert max(map(len, text.splitlines())) <= 100
        example = shlex.split(text.splitlines()[-1].split(">")[0])
        assert example[:3] == ["wsdist", "pos", command]
        assert "No such file" in wsdist(*example[1:], code=2).stderr
