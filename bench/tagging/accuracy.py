"""Error rates of transfer to ten languages, of supervised taggers and of the aligner."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from harness.process import BIN, log_info, require
from harness.table import print_header, print_row
from tagging import data
from tagging.commands import compute_error_rate, run_pos_command

OVERRIDES = Path(__file__).resolve().parent / "overrides"
MAX_OVERRIDE_LINES = 30  # Per language.
SYSTEMS = ("crf", "hbal", "overrides", "update-each", "paper-constraints", "no-dictionary")


def get_transfer_flags(language: str, system: str) -> dict[str, object]:
    base_flags = {
        "source_treebank": data.get_english_treebank("train"),
        **data.get_parallel_corpus(language),
    }
    if system == "no-dictionary":
        return dict(base_flags)
    overrides = OVERRIDES / f"{language}.tsv"
    if system == "overrides":
        line_count = len(data.read_lines(overrides))
        require(
            line_count <= MAX_OVERRIDE_LINES, f"{overrides} has over {MAX_OVERRIDE_LINES} lines"
        )
    changes: dict[str, dict[str, object]] = {
        "crf": {"learner": "crf"},
        "hbal": {},
        "overrides": {"overrides": overrides},
        "update-each": {"update": "each"},
        "paper-constraints": {"constraints": "paper"},
    }
    return {**base_flags, "dictionary": data.get_dictionary(language), **changes[system]}


def compute_fingerprint(flags: dict[str, object]) -> str:
    """Hashes the program, the flags and the contents of the files that they name."""
    digest = hashlib.sha256()
    for name, value in sorted({"program": BIN / "wsdist", **flags}.items()):
        if isinstance(value, Path):
            require(value.is_file(), f"{value} does not exist; see WSDIST_BIN and WSDIST_DATA")
            value = hashlib.sha256(value.read_bytes()).hexdigest()
        digest.update(f"{name}={value}\n".encode())
    return digest.hexdigest()[:16]


class AccuracyExperiment:
    def __init__(self, work_directory: Path, split: str, threads: int):
        self.work_directory = work_directory
        self.split = split
        self.threads = threads

    def get_or_train_model(self, name: str, command: str, flags: dict[str, object]) -> Path:
        """Reuses the model of an earlier call, which is safe as wsdist writes it atomically."""
        model = self.work_directory / f"{name}-{compute_fingerprint(flags)}.h5"
        if not model.exists():
            log_info(f"training {model.name}")
            threads = {"threads": self.threads} if command == "transfer" else {}
            run_pos_command(command, model=model, **flags, **threads)
        return model

    def compute_transfer_error(self, language: str, system: str) -> float:
        model = self.get_or_train_model(
            f"{language}-{system}", "transfer", get_transfer_flags(language, system)
        )
        return compute_error_rate(model, data.get_treebank(language, self.split))

    def report_transfer(self, languages: Sequence[str], systems: Sequence[str]) -> None:
        averaged = [language for language in languages if language in data.AVERAGED_LANGUAGES]
        print_header(f"Error on {self.split}, %", *languages, f"Mean of {' '.join(averaged)}")
        for system in systems:
            errors = {
                language: self.compute_transfer_error(language, system) for language in languages
            }
            average = f"{mean(errors[language] for language in averaged):.2f}" if averaged else ""
            print_row(system, *(f"{error:.1f}" for error in errors.values()), average)

    def report_components(self) -> None:
        print()
        print_header("Component", "Error, %")
        supervised = {
            "en": (data.get_english_treebank("train"), data.get_english_treebank(self.split)),
            "sv": (data.get_treebank("sv", "train"), data.get_treebank("sv", self.split)),
        }
        for language, (train, test) in supervised.items():
            for learner in ("hbal", "crf"):
                flags: dict[str, object] = {"treebank": train, "learner": learner}
                error = compute_error_rate(
                    self.get_or_train_model(f"{language}-gold-{learner}", "train", flags), test
                )
                print_row(f"{language}, {learner} on gold tags", f"{error:.2f}")
        # The gold links are one set, which stays unseen while tuning.
        if self.split == "test":
            output = run_pos_command("align", threads=self.threads, **data.HANSARDS).output
            error = data.compute_alignment_error(data.parse_links(output.splitlines()))
            print_row("Alignment of Hansards", f"{error:.2f}")
