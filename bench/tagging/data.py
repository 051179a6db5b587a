"""The public data, and how results on it are scored."""

import gzip
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from harness.process import DATA, CheckError

POS = DATA / "pos"
LANGUAGES = ("ar", "cs", "de", "el", "es", "fi", "fr", "id", "it", "sv")
# Those whose test set is from the Universal Dependency Treebank, as in Wisniewski et al. (2014).
AVERAGED_LANGUAGES = ("de", "es", "fi", "fr", "id", "it", "sv")
HANSARDS = {
    "source": POS / "gold-alignments/hansards.en.gz",
    "target": POS / "gold-alignments/hansards.fr.gz",
}
UD_TO_UNIVERSAL_TAG = {
    **{"PROPN": "NOUN", "AUX": "VERB", "CCONJ": "CONJ", "SCONJ": "CONJ"},
    **{"PART": "PRT", "PUNCT": ".", "SYM": "X", "INTJ": "X"},
}

Link = tuple[int, int, int]  # A sentence pair and a position on each side, all from 0.


def get_english_treebank(split: str) -> Path:
    return POS / f"english/en_ewt-ud-{split}.conllu.gz"


def get_treebank(language: str, split: str) -> Path:
    for file in (POS / "treebanks" / language).glob(f"{split}.conll*"):
        return file
    raise CheckError(f"{POS}/treebanks has no {language}/{split}; set WSDIST_DATA")


def get_parallel_corpus(language: str) -> dict[str, Path]:
    stem = POS / f"parallel/en-{language}"
    return {"source": Path(f"{stem}.en.gz"), "target": Path(f"{stem}.{language}.gz")}


def get_dictionary(language: str) -> Path:
    return POS / f"dictionaries/{language}.tsv.gz"


def read_lines(file: Path) -> list[str]:
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8") as lines:
        return [line.rstrip("\n") for line in lines]


def read_conll(file: Path) -> Iterator[list[tuple[str, str]]]:
    """Each sentence's words, with their tags among the 12."""
    for blank, lines in groupby(read_lines(file), lambda line: not line):
        rows = (line.split("\t") for line in lines)
        if not blank:
            yield [
                (row[1], UD_TO_UNIVERSAL_TAG.get(row[3], row[3]))
                for row in rows
                if row[0].isdigit()
            ]


def count_words(conll: Path) -> int:
    return sum(map(len, read_conll(conll)))


def parse_links(pharaoh: Iterable[str]) -> set[Link]:
    return {
        (pair, int(source), int(target))
        for pair, line in enumerate(pharaoh)
        for source, target in (link.split("-") for link in line.split())
    }


def compute_alignment_error(links: set[Link]) -> float:
    """Och and Ney's alignment error rate in %, on the Hansards pairs that have gold links."""
    possible: dict[Link, str] = {}
    for line in read_lines(POS / "gold-alignments/hansards.links"):
        pair, source, target, kind = line.split()
        possible[int(pair) - 1, int(source) - 1, int(target) - 1] = kind
    sure = {link for link, kind in possible.items() if kind == "S"}
    annotated_pairs = {link[0] for link in possible}
    links = {link for link in links if link[0] in annotated_pairs}
    hits = len(links & sure) + len(links & possible.keys())
    return 100 * (1 - hits / (len(links) + len(sure)))
