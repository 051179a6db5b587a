"""Time and peak memory of `transfer` and `tag`, at one size and at ten times that."""

import random
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path

from harness.process import ProcessResult
from harness.table import format_megabytes, format_number, print_header, print_row
from tagging import data
from tagging.commands import run_pos_command

GROWTH_FACTOR = 10
LARGEST_LANGUAGE = "de"  # The language with the most parallel text.


def write_pairs(work_directory: Path, languages: Iterable[str], count: int) -> dict[str, Path]:
    """A random sample, which repeats pairs only after all have been used."""
    pairs: list[tuple[str, ...]] = []
    for language in languages:
        pairs += zip(
            *map(data.read_lines, data.get_parallel_corpus(language).values()), strict=True
        )
    random.Random(1).shuffle(pairs)
    files = {"source": work_directory / "source.txt", "target": work_directory / "target.txt"}
    for side, file in enumerate(files.values()):
        with file.open("w", encoding="utf-8") as text:
            text.writelines(pair[side] + "\n" for pair in islice(cycle(pairs), count))
    return files


def report_scaling(work_directory: Path, pairs: int, threads: int, clock: str) -> None:
    def measure(text: str, languages: Iterable[str], count: int) -> None:
        def print_measurement(command: str, process_result: ProcessResult) -> None:
            cells = (
                format_number(process_result.seconds),
                format_megabytes(process_result.peak_bytes),
            )
            print_row(command, text, f"{count:,}", *cells)

        files = write_pairs(work_directory, languages, count)
        inputs = {
            "source_treebank": data.get_english_treebank("train"),
            "dictionary": data.get_dictionary(LARGEST_LANGUAGE),
        }
        model = work_directory / f"{text}-{count}.h5"
        print_measurement(
            "transfer",
            run_pos_command(
                "transfer", None, clock, model=model, threads=threads, **inputs, **files
            ),
        )
        print_measurement(
            "tag",
            run_pos_command(
                "tag", work_directory / "tagged.conllu", clock, model=model, input=files["target"]
            ),
        )

    print_header("Command", "Text", "Sentences", "Seconds", "Peak MB")
    measure(LARGEST_LANGUAGE, [LARGEST_LANGUAGE], pairs)
    # No language has enough text, and copies of one would keep the vocabulary from growing.
    for count in (pairs, GROWTH_FACTOR * pairs):
        measure("mixed", data.LANGUAGES, count)
