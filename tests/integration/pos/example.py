"""The files of examples/pos, and helpers for CoNLL."""

from conftest import ROOT

EXAMPLE = ROOT / "examples/pos"
TRANSFER = [
    "pos",
    "transfer",
    f"--source_treebank={EXAMPLE / 'english.conllu'}",
    f"--source={EXAMPLE / 'text.en'}",
    f"--target={EXAMPLE / 'text.es'}",
]


def format_conll(*sentences):
    """Formats sentences such as "the/DET dog/NOUN"."""
    lines = []
    for sentence in sentences:
        for number, word in enumerate(sentence.split(), 1):
            form, tag = word.split("/")
            lines.append(f"{number}\t{form}\t_\t{tag}" + "\t_" * 6)
        lines.append("")
    return "\n".join(lines) + "\n"


def get_column(text, index):
    """Returns column `index` of each sentence's words."""
    sentences = (block.split("\n") for block in text.strip("\n").split("\n\n"))
    return [[line.split("\t")[index] for line in lines if line[0] != "#"] for lines in sentences]
